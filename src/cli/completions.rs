//! `charter completions`

use clap::CommandFactory;
use clap_complete::Shell;

use super::{Answer, Cli, output};
use crate::base::{Result, text};

/// Print the completion script for a shell
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  charter completions bash")]
pub struct Args {
    /// The shell that will load it
    shell: Shell,
}

pub fn run(args: Args) -> Result<Answer> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "charter", &mut script);
    output::print(&text::decode(&script))?;
    Ok(Answer::Yes)
}
