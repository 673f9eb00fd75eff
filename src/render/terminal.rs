//! The styles of terminal output. `cli::output` strips them when stdout is not a terminal.

use std::fmt::Display;

use anstyle::{AnsiColor, Style};

pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const CAUTION: Style = AnsiColor::Yellow.on_default().bold();
pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();

/// Text from outside must pass through [`crate::base::text::printable`] first.
pub fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

/// Left-aligned columns, two spaces apart, each line indented by two. Styles take no width.
pub fn table(rows: &[Vec<String>]) -> String {
    let width = |cell: &str| {
        anstream::adapter::strip_str(cell).map(|part| part.chars().count()).sum::<usize>()
    };
    let columns = rows.iter().map(Vec::len).max().unwrap_or(0);
    let widths: Vec<usize> = (0..columns)
        .map(|column| {
            rows.iter().filter_map(|row| row.get(column)).map(|cell| width(cell)).max().unwrap_or(0)
        })
        .collect();
    let mut out = String::new();
    for row in rows {
        let line: String = row
            .iter()
            .zip(&widths)
            .map(|(cell, column)| format!("  {cell}{}", " ".repeat(column - width(cell))))
            .collect();
        out += line.trim_end();
        out.push('\n');
    }
    out
}
