//! `charter verify`

use std::path::PathBuf;

use super::Answer;
use super::output::Format;
use crate::base::{Error, Result};
use crate::change::Repo;
use crate::ledger::AllowedSigners;
use crate::ledger::verify::verify;
use crate::render;

/// Check a record of the ledger: its bytes, its signature, its sums, its verdict and the repository
///
/// It asks the host nothing. Exit code 1 means that the record is false.
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Example:\n  charter verify ledger/42/7.json --allowed-signers allowed_signers"
)]
pub struct Args {
    /// The record; its signature is the same name with `.sig` added
    #[arg(value_name = "RECEIPT")]
    receipt: PathBuf,
    /// Demand a signature by a key in this file, which is in the format of `ssh-keygen`
    #[arg(long, value_name = "FILE")]
    allowed_signers: Option<PathBuf>,
    /// A clone to compare the record with [default: the current repository, if there is one]
    #[arg(long, value_name = "DIR")]
    repo: Option<PathBuf>,
    /// How to print the result
    #[arg(long, default_value = "text")]
    format: Format,
}

pub fn run(args: Args) -> Result<Answer> {
    if args.receipt.is_dir() {
        return Err(Error::new("it is a folder")
            .in_file(args.receipt.display())
            .remedy("name one record, such as `ledger/42/7.json`"));
    }
    let signers = args.allowed_signers.as_deref().map(AllowedSigners::read).transpose()?;
    let repo = args.repo.map(Repo::open).transpose()?.or_else(|| Repo::open(".").ok());
    let report = verify(&args.receipt, signers.as_ref(), repo.as_ref())?;
    args.format.print(&report, render::receipt::verified)?;
    Ok(Answer::yes_if(report.valid))
}
