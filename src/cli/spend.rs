//! `charter spend`

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use chrono::{Months, NaiveDate, Utc};
use serde::Serialize;
use strum::VariantNames;

use super::output::TableFormat;
use super::{Answer, output};
use crate::base::{Error, Result};
use crate::ledger::{
    CapAccount, Dimension, Ledger, LedgerContents, Period, Statement, cap_accounts,
};
use crate::render::statement;

/// Sum the credits, dollars and carbon of the runs in a ledger, and count how merges ended
///
/// What GitLab Duo measured, what agents reported and what is unknown are kept apart. A run belongs to
/// the day, in UTC, on which it ended.
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Example:\n  charter spend ledger --month 2026-11 --by project --format csv"
)]
pub struct Args {
    /// The ledger's folder
    #[arg(value_name = "LEDGER")]
    ledger: PathBuf,
    /// What to group by: any of project, agent, model and month, with commas between
    #[arg(long, value_name = "WHAT", value_delimiter = ',', default_value = "project,agent,model", value_parser = dimension)]
    by: Vec<Dimension>,
    /// Only this month
    #[arg(long, value_name = "YYYY-MM", value_parser = month, conflicts_with_all = ["since", "until"])]
    month: Option<Period>,
    /// Only this day and later ones
    #[arg(long, value_name = "YYYY-MM-DD", value_parser = day)]
    since: Option<NaiveDate>,
    /// Only this day and earlier ones
    #[arg(long, value_name = "YYYY-MM-DD", value_parser = day)]
    until: Option<NaiveDate>,
    /// How to print the sums
    #[arg(long, default_value = "text")]
    format: TableFormat,
}

#[derive(Serialize)]
struct WithCaps<'a> {
    #[serde(flatten)]
    sums: Statement<'a>,
    caps: Vec<CapAccount>,
}

pub fn run(args: Args) -> Result<Answer> {
    if let Some((since, until)) = args.since.zip(args.until).filter(|(since, until)| since > until)
    {
        return Err(Error::new(format_args!("--since {since} is after --until {until}"))
            .remedy("swap the two days"));
    }
    let period = args.month.unwrap_or(Period { since: args.since, until: args.until });
    let (mut by, mut seen) = (args.by, HashSet::new());
    by.retain(|dimension| seen.insert(*dimension));
    with_contents(&args.ledger, |contents| {
        let sums = Statement::new(contents, &by, period);
        let today = Utc::now().date_naive();
        let caps = || match period.includes(today) {
            true => cap_accounts(&Ledger::at(&args.ledger), &contents.entries, today),
            false => Ok(Vec::new()),
        };
        match args.format {
            TableFormat::Text => {
                // No model answers for a merge alone.
                let by = Vec::from_iter(by.iter().copied().filter(|it| *it != Dimension::Model));
                let merges = statement::merges(&Statement::new(contents, &by, period));
                output::print(&(statement::text(&sums) + &merges + &statement::caps(&caps()?)))
            }
            TableFormat::Json => output::print_json(&WithCaps { sums, caps: caps()? }),
            TableFormat::Csv => output::print(&statement::csv(&sums)?),
        }
    })
}

/// Reports on what can be read of a ledger, and then fails if that was not all of it.
pub(super) fn with_contents(
    folder: &Path,
    report: impl FnOnce(&LedgerContents) -> Result<()>,
) -> Result<Answer> {
    let contents = LedgerContents::read(&Ledger::at(folder))?;
    if contents.entries.is_empty() && contents.unreadable.is_empty() {
        let folder = folder.display();
        output::warn(&format!("{folder} holds no record; a ledger has files such as `42/7.json`"));
    }
    report(&contents)?;
    contents.unreadable.iter().for_each(|record| output::error(&record.error));
    contents.shortfall().map_or(Ok(Answer::Yes), |shortfall| Err(Error::new(shortfall)))
}

fn dimension(typed: &str) -> Result<Dimension> {
    let known = Dimension::VARIANTS.join(", ");
    typed.trim().parse().map_err(|_| Error::new(format_args!("expected one of {known}")))
}

/// The year has four digits, or `26-11-01` would be a day in antiquity.
fn day(typed: &str) -> Result<NaiveDate> {
    (typed.trim().parse().ok().filter(|_| typed.trim().find('-') == Some(4)))
        .ok_or_else(|| Error::new("expected a day such as 2026-11-30"))
}

fn month(typed: &str) -> Result<Period> {
    let first = day(&format!("{}-01", typed.trim()))
        .map_err(|_| Error::new("expected a month such as 2026-11"))?;
    let last = first.checked_add_months(Months::new(1)).and_then(|next| next.pred_opt());
    Ok(Period { since: Some(first), until: last })
}
