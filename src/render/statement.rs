//! The sums of the ledger, for a terminal and a spreadsheet.

use rust_decimal::{Decimal, RoundingStrategy};

use super::spreadsheet;
use super::terminal::{CAUTION, FAINT, STRONG, paint, table};
use crate::base::Result;
use crate::base::text::{count, printable};
use crate::ledger::{Account, CapAccount, Merges, Period, Results, Statement, Sums};

/// Its name in CSV, its heading in two lines, and its figure.
type Column = (&'static str, [&'static str; 2], fn(&Sums) -> Decimal);

const COLUMNS: [Column; 10] = [
    ("runs", ["", "runs"], |sums| sums.runs.into()),
    ("credits_measured", ["credits", "measured"], |sums| sums.credits.measured),
    ("credits_reported", ["credits", "reported"], |sums| sums.credits.reported),
    ("credits_estimated", ["credits", "estimated"], |sums| sums.credits.estimated),
    ("usd_measured", ["dollars", "measured"], |sums| sums.usd.measured),
    ("usd_reported", ["dollars", "reported"], |sums| sums.usd.reported),
    ("usd_estimated", ["dollars", "estimated"], |sums| sums.usd.estimated),
    ("carbon_g", ["", "gCO2e"], |sums| sums.carbon_g),
    ("spend_unknown_runs", ["spend", "unknown"], |sums| sums.spend_unknown_runs.into()),
    ("carbon_unknown_runs", ["carbon", "unknown"], |sums| sums.carbon_unknown_runs.into()),
];

/// Its name in CSV, its heading, and its figure.
type ResultColumn = (&'static str, &'static str, fn(&Results) -> u64);

const RESULTS: [ResultColumn; 6] = [
    ("merges", "merges", |results| results.merges),
    ("well", "well", |results| results.well),
    ("reverted", "reverted", |results| results.reverted),
    ("broke_pipeline", "broke pipeline", |results| results.broke_pipeline),
    ("canary_failed", "canary failed", |results| results.canary_failed),
    ("no_result", "no result yet", |results| results.no_result),
];

/// Each CSV column about merges, with its cell.
fn merge_cells(merges: &Merges) -> Vec<(String, String)> {
    let mut cells = Vec::new();
    for (kind, results) in [
        ("unattended", &merges.unattended),
        ("attended", &merges.attended),
        ("would_have_merged", &merges.would_have_merged),
    ] {
        let counts = RESULTS.map(|(name, _, figure)| (name, figure(results).to_string()));
        let rate = ("bad_percent", results.bad_percent().unwrap_or_default());
        cells.extend(
            counts.into_iter().chain([rate]).map(|(name, cell)| (format!("{kind}_{name}"), cell)),
        );
    }
    let unmerged = [
        ("closed", merges.would_have_merged_but_closed),
        ("open", merges.would_have_merged_but_open),
    ];
    cells.extend(
        unmerged.map(|(end, runs)| (format!("would_have_merged_but_{end}"), runs.to_string())),
    );
    cells
}

fn names<'a>(statement: &'a Statement<'_>, row: &'a Account) -> impl Iterator<Item = &'a String> {
    statement.by.iter().filter_map(|dimension| row.names.get(dimension))
}

/// With no row for the total, which a sum over a column would count twice.
pub fn csv(statement: &Statement<'_>) -> Result<String> {
    let dimensions = statement.by.iter().map(ToString::to_string);
    let of_merges = merge_cells(&Merges::default()).into_iter().map(|(name, _)| name);
    let header =
        dimensions.chain(COLUMNS.map(|(name, ..)| name.to_owned())).chain(of_merges).collect();
    let rows = statement.rows.iter().map(|row| {
        let names = names(statement, row).map(|name| spreadsheet::text(name));
        let of_merges = merge_cells(&row.sums.merges).into_iter().map(|(_, cell)| cell);
        names
            .chain(COLUMNS.map(|(.., figure)| figure(&row.sums).to_string()))
            .chain(of_merges)
            .collect()
    });
    spreadsheet::csv([header].into_iter().chain(rows))
}

/// Columns that hold only zeros are left out.
pub fn text(statement: &Statement<'_>) -> String {
    let total = &statement.total;
    let title = format!("{}{}", count(total.runs, "run"), period(statement.period));
    let mut out = format!("{}  {title}\n", paint(STRONG, "Spend"));
    if statement.rows.is_empty() {
        return out;
    }

    let labelled = |label: &str| {
        let blanks = statement.by.iter().skip(1).map(|_| String::new());
        [label.to_owned()].into_iter().chain(blanks).collect::<Vec<_>>()
    };
    let mut rows = vec![labelled(""), statement.by.iter().map(ToString::to_string).collect()];
    let printed = |row| names(statement, row).map(|name| printable(name).into()).collect();
    rows.extend(statement.rows.iter().map(printed));
    rows.push(labelled("total"));

    let sums = statement.rows.iter().map(|row| &row.sums).chain([total]);
    for (_, heading, figure) in COLUMNS {
        let column: Vec<_> = sums.clone().map(figure).collect();
        if !column.iter().all(Decimal::is_zero) {
            rows.iter_mut().zip(aligned(heading, &column)).for_each(|(row, cell)| row.push(cell));
        }
    }
    let last = rows.len() - 1;
    for (index, line) in table(&rows).lines().enumerate() {
        out += &match index {
            0 | 1 => paint(FAINT, line),
            _ if index == last => paint(STRONG, line),
            _ => line.to_owned(),
        };
        out.push('\n');
    }

    let legend =
        "At list price. Measured figures come from GitLab Duo, reported ones from the agent.";
    out += &format!("\n  {}\n", paint(FAINT, legend));
    if total.spend_unknown_runs > 0 || total.carbon_unknown_runs > 0 {
        let caveat = "The unknown columns count runs. Only their known part is in the sums.";
        out += &format!("  {}\n", paint(CAUTION, caveat));
    }
    out
}

/// How the merges ended. Empty where there is nothing to say.
pub fn merges(statement: &Statement<'_>) -> String {
    let total = &statement.total.merges;
    if *total == Merges::default() {
        return String::new();
    }
    let headings = RESULTS.map(|(_, heading, _)| heading).into_iter().chain(["   bad"]);
    let line = |names: &[String], (kind, results): (&str, Results)| {
        let rate = results.bad_percent().map_or("-".to_owned(), |rate| rate + "%");
        let cells =
            RESULTS.map(|(.., figure)| figure(&results).to_string()).into_iter().chain([rate]);
        let cells =
            cells.zip(headings.clone()).map(|(cell, over)| format!("{cell:>0$}", over.len()));
        names.iter().cloned().chain([kind.to_owned()]).chain(cells).collect::<Vec<_>>()
    };
    let dimensions = statement.by.iter().map(ToString::to_string);
    let mut rows = vec![
        dimensions
            .chain(["merged"].into_iter().chain(headings.clone()).map(str::to_owned))
            .collect(),
    ];
    for row in statement.rows.iter().filter(|_| !statement.by.is_empty()) {
        let names: Vec<String> = names(statement, row).map(|name| printable(name).into()).collect();
        rows.extend(row.sums.merges.kinds().map(|kind| line(&names, kind)));
    }
    let first_total = rows.len();
    let label = (0..statement.by.len()).map(|at| if at == 0 { "total" } else { "" }.to_owned());
    let label: Vec<_> = label.collect();
    rows.extend(total.kinds().map(|kind| line(&label, kind)));

    let mut out = format!("\n{}\n", paint(STRONG, "How merges ended"));
    for (index, line) in table(&rows).lines().enumerate().filter(|_| rows.len() > 1) {
        out += &match index {
            0 => paint(FAINT, line),
            _ if index >= first_total => paint(STRONG, line),
            _ => line.to_owned(),
        };
        out.push('\n');
    }
    let legend = "Bad is the share of those with a result that did not end well.".to_owned();
    let notes = [Some(legend).filter(|_| rows.len() > 1), observed(total)];
    out + "\n"
        + &String::from_iter(notes.iter().flatten().map(|it| format!("  {}\n", paint(FAINT, it))))
}

/// The use of each cap in its present period. Empty without caps.
pub fn caps(accounts: &[CapAccount]) -> String {
    let row = |CapAccount { project, agent, measure, per, since, used, limit }: &CapAccount| {
        let share = used.saturating_mul(Decimal::ONE_HUNDRED).checked_div(*limit);
        vec![
            printable(project.as_deref().unwrap_or("all projects")).into(),
            printable(agent.as_ref().map_or("all agents", |it| it.as_str())).into(),
            format!("{} of {} a {per}", measure.show(*used), measure.show_exactly(*limit)),
            share.map_or_else(String::new, |share| format!("{}%", share.floor())),
            format!("since {since}"),
        ]
    };
    match Vec::from_iter(accounts.iter().map(row)) {
        rows if rows.is_empty() => String::new(),
        rows => format!("\n{}\n{}", paint(STRONG, "Caps today"), table(&rows)),
    }
}

/// What an observing gate would have merged, if anything.
pub(super) fn observed(merges: &Merges) -> Option<String> {
    let (merged, closed, open) = (
        merges.would_have_merged.merges,
        merges.would_have_merged_but_closed,
        merges.would_have_merged_but_open,
    );
    (merged + closed + open > 0).then(|| {
        format!(
            "An enforcing gate would have merged {}. People merged {merged}, closed {closed} and have left {open} open.",
            count(merged + closed + open, "observed run")
        )
    })
}

/// A column with its points in line.
fn aligned(heading: [&str; 2], figures: &[Decimal]) -> Vec<String> {
    let places = if figures.iter().all(Decimal::is_integer) { 0 } else { 2 };
    let figures = figures.iter().map(|figure| {
        let mut shown =
            figure.round_dp_with_strategy(places, RoundingStrategy::MidpointAwayFromZero);
        shown.rescale(places);
        if shown.is_zero() && !figure.is_zero() { "<0.01".to_owned() } else { shown.to_string() }
    });
    let cells: Vec<String> = heading.map(str::to_owned).into_iter().chain(figures).collect();
    let width = cells.iter().map(String::len).max().unwrap_or(0);
    cells.iter().map(|cell| format!("{cell:>width$}")).collect()
}

fn period(period: Period) -> String {
    match (period.since, period.until) {
        (Some(since), Some(until)) => format!(" from {since} to {until}"),
        (Some(since), None) => format!(" since {since}"),
        (None, Some(until)) => format!(" until {until}"),
        (None, None) => String::new(),
    }
}
