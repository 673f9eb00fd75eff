//! `charter registry`

use std::path::PathBuf;

use chrono::Utc;

use super::output::Format;
use super::spend::report_gaps;
use super::{Answer, ledger_args};
use crate::base::Result;
use crate::ledger::Ledger;
use crate::render::site;

/// Build a static site from a ledger: totals, caps, every run, its receipt, and a badge
///
/// The site makes no request to any other. In its folder, files that charter did not make are
/// never replaced or deleted. Exit code 1 means that keys were given, and that some record is not
/// signed by one of them.
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  charter registry ledger --out public")]
pub struct Args {
    /// The ledger's folder
    #[arg(value_name = "LEDGER")]
    ledger: PathBuf,
    /// The folder for the site; GitLab Pages serves `public`
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Check that a key in this file signed each record
    #[arg(long, value_name = "FILE")]
    allowed_signers: Option<PathBuf>,
    /// Also allow the gate's own key, and by default those in $CHARTER_ALLOWED_SIGNERS; nothing is signed
    #[arg(long, value_name = "FILE", allow_hyphen_values = true)]
    sign_key: Option<PathBuf>,
    /// How to print the result
    #[arg(long, default_value = "text")]
    format: Format,
}

pub fn run(args: Args) -> Result<Answer> {
    let with_keys = ledger_args::keys(args.sign_key.as_deref(), args.allowed_signers.as_deref())?;
    let (ledger, today) = (with_keys(Ledger::at(&args.ledger)), Utc::now().date_naive());
    let (built, contents) = site::build(&ledger, today, &args.out)?;
    args.format.print(&built, site::text)?;
    report_gaps(&args.ledger, &contents, built.caps_fault)?;
    Ok(Answer::yes_if(!ledger.knows_signers() || built.distrusted == 0))
}
