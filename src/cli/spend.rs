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
    /// `None` if they cannot be read.
    caps: Option<&'a [CapAccount]>,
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
    let (ledger, today) = (Ledger::at(&args.ledger), Utc::now().date_naive());
    let contents = LedgerContents::read(&ledger)?;
    let sums = Statement::new(&contents, &by, period);
    let caps = match period.includes(today) && !matches!(args.format, TableFormat::Csv) {
        true => cap_accounts(&ledger, &contents.runs, today),
        false => Ok(Vec::new()),
    };
    match args.format {
        TableFormat::Text => {
            // No model answers for a merge alone.
            let by = Vec::from_iter(by.iter().copied().filter(|it| *it != Dimension::Model));
            let merges = statement::merges(&Statement::new(&contents, &by, period));
            let caps = statement::caps(caps.as_deref().unwrap_or_default());
            output::print(&(statement::text(&sums) + &merges + &caps))?
        }
        TableFormat::Json => output::print_json(&WithCaps { sums, caps: caps.as_deref().ok() })?,
        TableFormat::Csv => output::print(&statement::csv(&sums)?)?,
    }
    report_gaps(&args.ledger, &contents, caps.err())?;
    Ok(Answer::Yes)
}

/// After the report on what could be read of a ledger, fails if that was not all of it.
pub(super) fn report_gaps(
    folder: &Path,
    contents: &LedgerContents,
    caps_fault: Option<Error>,
) -> Result<()> {
    if contents.runs.is_empty() && contents.unreadable.is_empty() {
        let folder = folder.display();
        output::warn(&format!("{folder} holds no record; a ledger has files such as `42/7.json`"));
    }
    let unreadable = contents.unreadable.iter().map(|record| record.error.clone());
    let shortfall = contents.shortfall().map(Error::new);
    let mut faults = Vec::from_iter(caps_fault.into_iter().chain(unreadable).chain(shortfall));
    let last = faults.pop();
    faults.iter().for_each(output::error);
    last.map_or(Ok(()), Err)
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
