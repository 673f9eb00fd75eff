//! Backtests, for a terminal and a spreadsheet.

mod calibration;

use std::collections::HashMap;

use chrono::DateTime;

pub use self::calibration::calibration;
use super::spreadsheet;
use super::terminal::{BAD, CAUTION, FAINT, GOOD, STRONG, paint, table};
use crate::base::Result;
use crate::base::text::{count, printable};
use crate::history::stats::Rate;
use crate::history::{Backtest, Comparison, Outcomes, PathCount, Row};

const BAR_WIDTH: u64 = 40;
const PATHS_SHOWN: usize = 3;
const DIFFERENCES_SHOWN: usize = 30;
const TITLE_WIDTH: usize = 60;

/// Below this many changes that went wrong, the rates swing widely.
const FEW_MISHAPS: u64 = 20;

pub fn backtest(test: &Backtest) -> String {
    let (oldest, newest) = (test.changes.last(), test.changes.first());
    let author = test.author.as_ref().map(|author| format!(" by `{}`", printable(author)));
    let mut out = format!(
        "{} would have merged unattended\n{}\n",
        paint(GOOD, test.merged),
        paint(
            FAINT,
            format_args!(
                "{} of {}{}, {} to {}, under {}",
                count(test.merged.of, "change"),
                printable(&test.branch),
                author.unwrap_or_default(),
                oldest.map(day).unwrap_or_default(),
                newest.map(day).unwrap_or_default(),
                printable(&test.charter),
            )
        ),
    );
    out += &not_replayed(test);
    if test.in_former_folders > 0 {
        out += &format!(
            "`paths.allow` is not applied to folders and lockfiles that no longer exist, which {} touched.\n",
            count(test.in_former_folders, "change")
        );
    }
    if !test.stops.is_empty() {
        out += &section("What stopped the rest", &stops(test));
    }
    out += &section("Risk", &histogram(test));
    if let Some(outcomes) = &test.outcomes {
        out += &section("What went wrong", &trade(outcomes, test.risk_limit));
    }
    if let Some(comparison) = &test.comparison {
        let title = format!("Under {}", printable(&comparison.charter));
        out += &section(&title, &differences(comparison, test));
    }
    out
}

fn section(title: &str, body: &str) -> String {
    format!("\n{}\n{body}", paint(STRONG, title))
}

fn heading(names: &[&str]) -> Vec<String> {
    names.iter().map(|name| paint(FAINT, name)).collect()
}

fn day(row: &Row) -> String {
    DateTime::from_timestamp(row.committed_at, 0)
        .map(|at| at.date_naive().to_string())
        .unwrap_or_default()
}

fn rules(row: &Row) -> String {
    row.ruling.rules.iter().map(ToString::to_string).collect::<Vec<_>>().join(" ")
}

fn auc(value: Option<f64>) -> String {
    value.map_or("unknown".into(), |value| format!("{value:.3}"))
}

fn not_replayed(test: &Backtest) -> String {
    let gaps = [
        ("spend (credits, usd, carbon_g)", test.spend_replayed),
        ("reports", test.reports_replayed),
    ];
    let describe = |(what, known): (&str, Rate)| match known.count {
        0 => Some(what.to_owned()),
        all if all == known.of => None,
        some => Some(format!(
            "{what} of the {} that the ledger lacks",
            count(known.of - some, "change")
        )),
    };
    let gaps: Vec<_> = gaps.into_iter().filter_map(describe).collect();
    if gaps.is_empty() {
        return String::new();
    }
    format!(
        "{} {}. They can only stop more.\n",
        paint(CAUTION, "Not replayed:"),
        gaps.join(" and ")
    )
}

fn stops(test: &Backtest) -> String {
    let mut rows = vec![heading(&["rule", "changes", "alone", "most often on"])];
    for stop in &test.stops {
        let (changes, alone) = (stop.changes.to_string(), stop.alone.to_string());
        rows.push(vec![stop.rule.to_string(), changes, alone, busiest(&stop.paths)]);
        if !stop.paths_alone.is_empty() && stop.alone < stop.changes {
            let paths = format!("{} {}", paint(FAINT, "alone:"), busiest(&stop.paths_alone));
            rows.push(vec![String::new(), String::new(), String::new(), paths]);
        }
    }
    table(&rows)
}

fn busiest(paths: &[PathCount]) -> String {
    let paths = paths.iter().take(PATHS_SHOWN).map(|at| format!("{} ({})", at.path, at.changes));
    paths.collect::<Vec<_>>().join(", ")
}

fn histogram(test: &Backtest) -> String {
    let tallest = test.histogram.iter().map(|band| band.changes).max().unwrap_or(0).max(1);
    let mut rows = Vec::new();
    for band in &test.histogram {
        let bar = "█".repeat((band.changes * BAR_WIDTH).div_ceil(tallest) as usize);
        let bar = paint(if band.to > test.risk_limit { BAD } else { GOOD }, bar);
        rows.push(vec![format!("{}-{}", band.from, band.to), band.changes.to_string(), bar]);
        if band.to == test.risk_limit {
            let mark = format!("{} limit {}", "─".repeat(BAR_WIDTH as usize), test.risk_limit);
            rows.push(vec![String::new(), String::new(), mark]);
        }
    }
    table(&rows)
}

fn trade(outcomes: &Outcomes, limit: u32) -> String {
    let Outcomes { went_wrong, settle_days, .. } = outcomes;
    let days = count((*settle_days).into(), "day");
    if went_wrong.of == 0 {
        return format!(
            "  Every change is from the last {days}, too recent to tell. Raise --last, or lower --settle-days.\n"
        );
    }
    let mut out = format!(
        "  {went_wrong} were reverted, or had lines rewritten by a later fix.\n  Left out as too recent: {} from the last {days}.\n  \
         This label is rough: it trusts commit titles, blames whoever last touched a line,\n  \
         and misses faults that were never fixed or were fixed by adding lines.\n",
        count(outcomes.too_recent, "change"),
    );
    if went_wrong.count == 0 {
        return out;
    }
    let mut rows = vec![heading(&[
        "risk limit",
        "merges unattended",
        "stops, of what went wrong",
        "wrong, of what merges",
    ])];
    let mut last = None;
    for step in &outcomes.trade {
        let is_current = step.risk_limit == limit;
        if last.replace(step.merged) != Some(step.merged) || is_current {
            let now = if is_current { " (now)" } else { "" };
            let rates =
                [step.merged, step.stopped, step.merged_and_wrong].map(|rate| rate.to_string());
            rows.push([&[format!("{}{now}", step.risk_limit)], &rates[..]].concat());
        }
    }
    out += &format!(
        "\n{}\n  AUC of the risk score {}, of lines added alone {}; 0.5 is chance.\n",
        table(&rows),
        auc(outcomes.auc),
        auc(outcomes.auc_of_lines_added),
    );
    if went_wrong.count < FEW_MISHAPS {
        out += "  With so few that went wrong, these figures are loose. Raise --last.\n";
    }
    out
}

fn differences(comparison: &Comparison, test: &Backtest) -> String {
    let Comparison { merged, differences, .. } = comparison;
    let row = |row: &Row| {
        let first = test.changes.iter().find(|first| first.commit == row.commit);
        let (verdict, stopped) = match row.ruling.merges() {
            true => (paint(GOOD, "merges, despite"), first),
            false => (paint(BAD, "is stopped by"), Some(row)),
        };
        let mishap = row.fate.as_ref().and_then(|fate| fate.went_wrong.as_ref());
        let title: String = printable(&row.title).chars().take(TITLE_WIDTH).collect();
        vec![
            row.commit.short().to_owned(),
            title,
            format!("{verdict} {}", stopped.map(rules).unwrap_or_default()),
            mishap.map(|mishap| format!("later {}", mishap.how)).unwrap_or_default(),
        ]
    };
    let rows: Vec<_> = differences.iter().take(DIFFERENCES_SHOWN).map(row).collect();
    let differing = count(differences.len() as u64, "change");
    let mut out = format!(
        "  {merged} would have merged. The verdict differs on {differing}.\n{}",
        table(&rows)
    );
    if differences.len() > rows.len() {
        out +=
            &format!("  and {} more, which --format json lists\n", differences.len() - rows.len());
    }
    out
}

/// One row a change.
pub fn csv(test: &Backtest) -> Result<String> {
    let mut header = vec![
        "commit",
        "outcome",
        "risk",
        "rules",
        "files",
        "added",
        "deleted",
        "date",
        "settled",
        "went_wrong",
        "went_wrong_by",
        "title",
    ];
    header.extend(test.comparison.as_ref().map(|_| "compared_outcome"));
    let mut records = vec![header.into_iter().map(String::from).collect()];
    let compared: Option<HashMap<_, _>> = (test.comparison.as_ref()).map(|other| {
        other.differences.iter().map(|row| (&row.commit, row.ruling.outcome)).collect()
    });
    for row in &test.changes {
        let ruling = &row.ruling;
        let mishap = row.fate.as_ref().and_then(|fate| fate.went_wrong.as_ref());
        let mut record = vec![
            row.commit.to_string(),
            ruling.outcome.to_string(),
            cell(ruling.risk),
            rules(row),
            cell(ruling.files),
            cell(ruling.added),
            cell(ruling.deleted),
            day(row),
            cell(row.fate.as_ref().map(|fate| fate.settled)),
            cell(mishap.map(|mishap| mishap.how)),
            cell(mishap.map(|mishap| &mishap.by)),
            spreadsheet::text(&row.title),
        ];
        record.extend(
            compared
                .as_ref()
                .map(|other| other.get(&row.commit).unwrap_or(&ruling.outcome).to_string()),
        );
        records.push(record);
    }
    spreadsheet::csv(records)
}

fn cell(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}
