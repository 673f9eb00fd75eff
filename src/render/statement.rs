//! The sums of the ledger, for a terminal and a spreadsheet.

use rust_decimal::Decimal;

use super::spreadsheet;
use super::terminal::{CAUTION, FAINT, STRONG, paint, table};
use crate::base::Result;
use crate::base::text::{count, printable};
use crate::ledger::{Account, Period, Statement, Sums};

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

fn names<'a>(statement: &'a Statement<'_>, row: &'a Account) -> impl Iterator<Item = &'a String> {
    statement.by.iter().filter_map(|dimension| row.names.get(dimension))
}

/// With no row for the total, which a sum over a column would count twice.
pub fn csv(statement: &Statement<'_>) -> Result<String> {
    let dimensions = statement.by.iter().map(ToString::to_string);
    let header = dimensions.chain(COLUMNS.map(|(name, ..)| name.to_owned())).collect();
    let rows = statement.rows.iter().map(|row| {
        let names = names(statement, row).map(|name| spreadsheet::text(name));
        names.chain(COLUMNS.map(|(.., figure)| figure(&row.sums).to_string())).collect()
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

    let legend = "At list price. Measured figures come from GitLab, reported ones from the agent.";
    out += &format!("\n  {}\n", paint(FAINT, legend));
    if total.spend_unknown_runs > 0 || total.carbon_unknown_runs > 0 {
        let caveat = "The unknown columns count runs. Only their known part is in the sums.";
        out += &format!("  {}\n", paint(CAUTION, caveat));
    }
    out
}

/// A column with its points in line, and no digit dropped.
fn aligned(heading: [&str; 2], figures: &[Decimal]) -> Vec<String> {
    let places = figures.iter().map(Decimal::scale).max().unwrap_or(0);
    let figures = figures.iter().map(|&(mut figure)| {
        figure.rescale(places);
        figure.to_string()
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
