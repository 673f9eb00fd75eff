//! `charter brief`

use std::path::PathBuf;

use super::session_args::{SessionArgs, open_checkout};
use super::source::{RepoArg, charter_file};
use super::{Answer, output};
use crate::base::Result;
use crate::inputs::Paths;
use crate::session::{self, Checkout};

/// Print the limits for a model to read: where it may work, what needs a person, what is left
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  charter brief --started-by ai-builder-acme")]
pub struct Args {
    #[command(flatten)]
    session: SessionArgs,
    /// What is spent already: a Duo checkpoint or an agent's log; a file, folder or glob
    #[arg(long, value_name = "PATH", num_args = 1..)]
    usage: Vec<PathBuf>,
    /// Try this charter in place of the target's
    #[arg(long, value_name = "FILE")]
    charter: Option<PathBuf>,
    #[command(flatten)]
    repo: RepoArg,
}

pub fn run(args: Args) -> Result<Answer> {
    let (repo, setting) = (args.repo.open()?, args.session.setting());
    let checkout = match &args.charter {
        Some(path) => Checkout::with_charter(repo, &setting, charter_file(path)?)?,
        None => open_checkout(repo, &setting)?,
    };
    checkout.limits.caveat().iter().for_each(|caveat| output::note(caveat));
    let intake = Paths { logs: &args.usage, ..Paths::default() }.read(!args.usage.is_empty());
    let usage = intake.finish(&checkout.limits.charter).1.map(|meter| meter.finish().so_far());
    let verdict = checkout.judge_work(usage)?;
    for unknown in verdict.cost.iter().flat_map(|cost| &cost.unknown) {
        output::warn(&format!("the spend so far is unknown: {}", unknown.problem));
    }
    output::print(&session::brief(&checkout, &verdict))?;
    Ok(Answer::Yes)
}
