//! A charter's errors and warnings, each with the line that it is about.

use std::collections::HashMap;

use super::terminal::{BAD, CAUTION, FAINT, GOOD, paint, table};
use crate::base::Error;
use crate::base::text::{count, printable, typed_lines};
use crate::policy::Setting;

/// A line is shown again for each problem in it.
const LONGEST_LINE: usize = 200;

/// Each value of a charter with parents, and the line that it came from.
pub fn settings(settings: &[Setting]) -> String {
    let row = |Setting { key, value, file, line }: &Setting| {
        let place = paint(FAINT, printable(&format!("{file}:{line}")));
        vec![place, printable(&format!("{key}: {value}")).into_owned()]
    };
    let gap = if settings.is_empty() { "" } else { "\n" };
    gap.to_owned() + &table(&Vec::from_iter(settings.iter().map(row)))
}

/// `sources` has the name and text of each file that was read.
pub fn text(
    file: &str,
    sources: &[(String, String)],
    errors: &[Error],
    warnings: &[Error],
) -> String {
    let lines: HashMap<&str, Vec<&str>> =
        sources.iter().map(|(name, text)| (name.as_str(), typed_lines(text).collect())).collect();
    let labelled = errors.iter().map(|error| (paint(BAD, "error:"), error));
    let state = match (errors.len() as u64, warnings.len() as u64) {
        (0, 0) => paint(GOOD, "is valid"),
        (0, n) => format!("{}, with {}", paint(GOOD, "is valid"), count(n, "warning")),
        (n, _) => paint(BAD, format_args!("has {}", count(n, "error"))),
    };
    let mut out = format!("{} {state}\n", printable(file));
    for (label, problem) in
        labelled.chain(warnings.iter().map(|warning| (paint(CAUTION, "warning:"), warning)))
    {
        out += &format!("\n{label} {}\n", printable(&problem.to_string()));
        if let Some(place) = &problem.place
            && let Some((number, lines)) = place.line.zip(lines.get(place.file.as_str()))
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
    }
    out
}
