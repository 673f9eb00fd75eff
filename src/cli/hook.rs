//! `charter hook`

use super::session_args::SessionArgs;
use super::{Answer, output};
use crate::base::{Result, limits, text};
use crate::session::{Program, hook};

/// Answer an agent's hook: give the brief, deny a forbidden edit, send back unfinished work
///
/// The agent starts it, with the event on standard input. `charter init --hooks AGENT` sets that up.
/// It never exits with 2, which an agent would take for a refusal.
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  charter hook claude")]
pub struct Args {
    /// The program that calls it
    #[arg(value_name = "AGENT", ignore_case = true)]
    program: Program,
    #[command(flatten)]
    session: SessionArgs,
}

pub fn run(args: Args) -> Result<Answer> {
    let answer = match text::read_limited(std::io::stdin(), limits::LOG_RECORD) {
        Ok(input) => hook::answer(args.program, &input, &args.session.setting()),
        Err(error) => hook::Answer::failed(&error),
    };
    answer.message().into_iter().flat_map(str::lines).for_each(output::warn);
    if let Some(json) = answer.json(args.program) {
        output::print(&format!("{json}\n"))?;
    }
    Ok(Answer::Yes)
}
