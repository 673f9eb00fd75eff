//! `charter receipt`

use std::time::Duration;

use chrono::{DateTime, TimeDelta, Utc};
use clap::ValueEnum;

use super::Answer;
use super::ledger_args::LedgerArgs;
use super::output;
use super::selection::Selection;
use super::source::FloorArg;
use super::sweep::{Line, sweep_over};
use crate::audit::{Options, Receipt, ReceiptSweep, Receipts};
use crate::base::text::printable;
use crate::base::{Error, Result};
use crate::forge::{Forge, Number};
use crate::gather::Workspace;
use crate::render;
use crate::render::receipt::Detail;

/// Audit a run in nine stages, keep one note about it and record it in the ledger
///
/// A merged request is judged as it landed, under the charter as it stood before the merge. The
/// token comes from CHARTER_TOKEN.
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Example:\n  charter receipt --project acme/shop --mr 7 --ledger ledger --sign-key gate_key",
    group = clap::ArgGroup::new("which").required(true).args(["mr", "commit", "all"])
)]
pub struct Args {
    /// The merge or pull request's number; it may still be open
    #[arg(long, visible_alias = "pr", value_name = "N")]
    mr: Option<Number>,
    /// The request that landed this commit
    #[arg(long, value_name = "SHA")]
    commit: Option<String>,
    /// Every request that was merged or closed lately, and those whose stages were still running
    #[arg(long)]
    all: bool,
    /// With --all: how far back to look, such as 12h or 30d
    #[arg(long, value_name = "TIME", default_value = "3d", conflicts_with_all = ["mr", "commit"], value_parser = humantime::parse_duration)]
    since: Duration,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    ledger: LedgerArgs,
    #[command(flatten)]
    floor: FloorArg,
    /// Show the receipt, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// How to print the result
    #[arg(long, default_value = "text")]
    format: Format,
    #[command(flatten)]
    verbosity: output::Verbosity,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    Text,
    Json,
    /// The note
    Markdown,
}

/// A receipt reports, and decides nothing: whatever it says, the exit code is 0.
pub fn run(args: Args) -> Result<Answer> {
    let ledger = args.ledger.open()?;
    let forge = &*args.selection.forge()?;
    let floor = args.floor.load(forge)?;
    let options = Options { ledger: ledger.as_ref(), floor: floor.as_ref(), dry_run: args.dry_run };
    if args.all {
        return sweep(&args, forge, options);
    }
    let workspace = args.selection.workspace(forge)?;
    let number = match args.mr {
        Some(number) => number,
        None => landed_by(&workspace, args.commit.as_deref().unwrap_or_default().trim())?,
    };
    if args.selection.falls_to_another_job(workspace.request_id(number))? {
        return Ok(Answer::Yes);
    }
    let receipt = Receipts::new(workspace, options).issue(number, true).inspect(warn)?;
    match (args.format, receipt.run.as_ref().zip(receipt.verdict.as_ref())) {
        (Format::Json, _) => output::print_json(&receipt)?,
        (Format::Markdown, _) => output::print(&markdown(&receipt)?)?,
        (Format::Text, Some((run, verdict))) => {
            let text = render::receipt::text(run, verdict, args.verbosity.method());
            output::print(&(text + "\n" + &written(&receipt)))?;
        }
        (Format::Text, None) => output::print(&line(&receipt))?,
    }
    Ok(Answer::Yes)
}

fn sweep(args: &Args, forge: &dyn Forge, options: Options<'_>) -> Result<Answer> {
    let since =
        TimeDelta::from_std(args.since).ok().and_then(|back| Utc::now().checked_sub_signed(back));
    let since = since.unwrap_or_default().max(DateTime::UNIX_EPOCH);
    let mut sweep = ReceiptSweep::new(forge, options);
    let (list, shard) = (args.selection.swept(forge)?, args.selection.shard()?);
    let due = sweep.due(&list, shard, since);
    let line: Option<Line<Receipt>> = match args.format {
        Format::Text => Some(&|receipt| Ok(line(receipt))),
        Format::Markdown => Some(&markdown),
        Format::Json => None,
    };
    let answer = sweep_over(due, "merged or closed request", line, |request| {
        sweep.visit(request).inspect(warn)
    });
    sweep.finish(shard);
    answer
}

fn landed_by(workspace: &Workspace<'_>, name: &str) -> Result<Number> {
    let (deliveries, project) = (workspace.forge.deliveries()?, workspace.project.id);
    let commit = deliveries.commit(project, name)?.id;
    deliveries.request_that_landed(project, &commit)?.map(|it| it.id.number).ok_or_else(|| {
        Error::new(format_args!(
            "no merged {} landed {}",
            workspace.forge.host().request_noun(),
            commit.short()
        ))
        .remedy("give `--mr` for one that is open; `charter guard` judges a direct push")
    })
}

fn warn(receipt: &Receipt) {
    for warning in &receipt.warnings {
        output::warn(&format!("{}: {warning}", receipt.name()));
    }
}

fn markdown(receipt: &Receipt) -> Result<String> {
    let Some((run, verdict)) = receipt.run.as_ref().zip(receipt.verdict.as_ref()) else {
        output::note(line(receipt).trim_end());
        return Ok(String::new());
    };
    Ok(render::receipt::note(run, verdict, Detail::Whole)? + "\n")
}

fn line(receipt: &Receipt) -> String {
    let audited = receipt.run.as_ref().zip(receipt.verdict.as_ref());
    let headline = audited.map(|(run, verdict)| render::receipt::headline(run, verdict));
    let words: Vec<&str> = headline.iter().chain(&receipt.reason).map(String::as_str).collect();
    let line = format!("{}: {}.", receipt.name(), words.join(". "));
    format!("{}\n", printable(&line))
}

fn written(receipt: &Receipt) -> String {
    let lines = (receipt.reason.iter().map(|reason| format!("{reason}.")))
        .chain(receipt.notes.iter().map(|url| format!("Note: {url}")))
        .chain(receipt.record.iter().map(|path| format!("Record: {}", path.display())));
    lines.map(|line| format!("{}\n", printable(&line))).collect()
}
