//! A calibration, for a terminal.

use super::{auc, heading, section};
use crate::base::text::{count, printable};
use crate::history::{Aim, Calibration, Performance};
use crate::render::terminal::{BAD, CAUTION, FAINT, GOOD, STRONG, paint, table};

pub fn calibration(result: &Calibration) -> String {
    let aim = match result.aim {
        Aim::Merge => "changes merge unattended",
        Aim::Stop => "the changes that went wrong are stopped",
    };
    let headline = match result.diff.is_empty() {
        true => "Nothing to change".to_owned(),
        false => format!("{} proposed", count(result.proposals.len() as u64, "setting")),
    };
    let mut out = paint(STRONG, headline);
    out += &format!(
        "\nTarget: {:.0}% of {aim}\n{}\n",
        100.0 * result.target,
        paint(
            FAINT,
            format_args!(
                "Fitted on the {} older changes and tested on the {} newer ones, starting from {}",
                result.fitted_on,
                result.tested_on,
                printable(&result.charter),
            )
        ),
    );
    let row = |name: &str, of: &Performance| {
        vec![name.to_owned(), of.merged.to_string(), of.stopped.to_string(), auc(of.auc)]
    };
    let mut rows = vec![
        heading(&["", "merges unattended", "stops, of what went wrong", "AUC"]),
        row("now", &result.current),
    ];
    rows.extend(result.proposed.as_ref().map(|proposed| row("proposed", proposed)));
    out += &section("On the newer changes", &table(&rows));
    if !result.proposals.is_empty() {
        let rows: Vec<_> = (result.proposals.iter())
            .map(|proposal| {
                vec![format!("{}: {}", proposal.key, proposal.value), proposal.reason.clone()]
            })
            .collect();
        out += &section("Proposed", &table(&rows));
    }
    if !result.kept.is_empty() {
        out += &section(
            "Kept as they are",
            &result.kept.iter().map(|why| format!("  {why}\n")).collect::<String>(),
        );
    }
    if result.diff.is_empty() {
        return out
            + "\n`charter backtest` shows what each risk limit would do, and the paths behind the other rules.\n";
    }
    if result.reports_replayed.count < result.reports_replayed.of {
        out += &format!(
            "\n{} reports. Findings and uncovered lines add to the risk, so fewer changes may merge.\n",
            paint(CAUTION, "Not replayed:")
        );
    }
    out.push('\n');
    for line in result.diff.lines() {
        out += &match line.chars().next() {
            Some('+') => paint(GOOD, printable(line)),
            Some('-') => paint(BAD, printable(line)),
            _ => printable(line).into_owned(),
        };
        out.push('\n');
    }
    out + "\nNothing was edited. To take the proposal, run this again with `--format diff | git apply`.\n"
}
