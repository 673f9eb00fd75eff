//! A charter's errors and warnings, each with the line that it is about.

use super::terminal::{BAD, CAUTION, FAINT, GOOD, paint};
use crate::base::Error;
use crate::base::text::{count, printable};

/// A line is shown again for each problem in it.
const LONGEST_LINE: usize = 200;

pub fn text(file: &str, source: &str, errors: &[Error], warnings: &[Error]) -> String {
    let lines: Vec<&str> = source.lines().collect();
    let labelled = errors.iter().map(|error| (paint(BAD, "error:"), error));
    let mut out = String::new();
    for (label, problem) in
        labelled.chain(warnings.iter().map(|warning| (paint(CAUTION, "warning:"), warning)))
    {
        out += &format!("{label} {}\n", printable(&problem.to_string()));
        if let Some(number) = problem.place.as_ref().and_then(|place| place.line)
            && let Some(line) = number.checked_sub(1).and_then(|index| lines.get(index as usize))
        {
            let (shown, rest) = line.split_at(line.floor_char_boundary(LONGEST_LINE));
            let gutter = paint(FAINT, format_args!("{number:>5} |"));
            let more = if rest.is_empty() { "" } else { "…" };
            out += &format!("{gutter} {}{more}\n", printable(shown));
        }
        if let Some(remedy) = &problem.remedy {
            out += &format!("{} {}\n", paint(FAINT, "  help:"), printable(remedy));
        }
        out.push('\n');
    }
    let state = match errors.len() as u64 {
        0 => paint(GOOD, "is valid"),
        n => paint(BAD, format_args!("has {}", count(n, "error"))),
    };
    out + &format!("{} {state}\n", printable(file))
}
