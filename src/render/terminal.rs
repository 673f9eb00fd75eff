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
    let mut widths = vec![0; rows.iter().map(Vec::len).max().unwrap_or(0)];
    for row in rows {
        widths.iter_mut().zip(row).for_each(|(most, cell)| *most = width(cell).max(*most));
    }
    let padded =
        |(cell, most): (&String, &usize)| format!("  {cell}{}", " ".repeat(most - width(cell)));
    let lines = rows.iter().map(|row| String::from_iter(row.iter().zip(&widths).map(padded)));
    lines.map(|line| format!("{}\n", line.trim_end())).collect()
}
