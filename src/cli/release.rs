//! `charter release`

use super::Answer;
use super::output::Format;
use super::version::Subject;
use crate::base::{Error, Result};
use crate::delivery::text;

/// Create the tag and the release of a merged commit, once
///
/// The job's own CI_JOB_TOKEN or GITHUB_TOKEN is enough. Run again, it finds the release that it made.
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  charter release --dry-run")]
pub struct Args {
    #[command(flatten)]
    subject: Subject,

    /// Say what would be released, and create nothing
    #[arg(long)]
    dry_run: bool,

    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(Args { subject, dry_run, format }: Args) -> Result<Answer> {
    if !dry_run && subject.connect.ci().request.is_some() {
        let request = subject.connect.host().request_noun();
        return Err(Error::new(format_args!("a {request}'s job has nothing merged to release"))
            .remedy("run this job on the default branch, or add --dry-run"));
    }
    let released = subject.on_host(|commit| commit.release(dry_run, text::release_notes))?;
    format.print(&released, text::released)?;
    Ok(Answer::Yes)
}
