//! A charter's errors and warnings, each with the line that it is about.

use super::terminal::{BAD, CAUTION, FAINT, GOOD, paint};
use crate::base::Error;
use crate::base::text::{count, printable};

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
            out +=
                &format!("{} {}\n", paint(FAINT, format_args!("{number:>5} |")), printable(line));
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
