//! `charter registry`

use std::path::PathBuf;

use super::Answer;
use super::output::Format;
use super::spend::with_contents;
use crate::base::Result;
use crate::render::site;

/// Build a static site from a ledger: trends, every run, its receipt, and a badge
///
/// The site makes no request to any other. In its folder, files that charter did not make are
/// never replaced or deleted.
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  charter registry ledger --out public")]
pub struct Args {
    /// The ledger's folder
    #[arg(value_name = "LEDGER")]
    ledger: PathBuf,
    /// The folder for the site; GitLab Pages serves `public`
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// How to print the result
    #[arg(long, default_value = "text")]
    format: Format,
}

pub fn run(args: Args) -> Result<Answer> {
    with_contents(&args.ledger, |contents| {
        args.format.print(&site::build(contents, &args.out)?, site::text)
    })
}
