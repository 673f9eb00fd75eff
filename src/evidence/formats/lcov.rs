//! LCOV tracefiles. `DA` is the only record that measures a line.

use super::format::{File, cut_off, malformed};
use super::lines::{self, Lines};
use crate::base::Result;
use crate::evidence::Reading;

const BAD_RECORD: &str = "expected `DA:line,hits` after an `SF:` line";

pub fn may_start(head: &str) -> bool {
    // A document on one long line is not searched for its end.
    let mut lines = head.lines().map(str::trim).filter(|it| !it.is_empty() && !it.starts_with('#'));
    !head.starts_with(['<', '{'])
        && lines.next().is_some_and(|first| first.starts_with("TN:") || first.starts_with("SF:"))
}

pub fn read(File { text, .. }: File<'_>) -> Result<Option<Reading>> {
    let mut files = Lines::default();
    let mut file = None;
    let (mut whole, mut last) = (false, 1);
    for (number, line) in (1..).zip(text.lines()) {
        last = number;
        match line.trim().split_once(':') {
            Some(("TN", _)) => whole = false,
            Some(("SF", _)) if file.is_some() => return Err(cut_off(number)),
            Some(("SF", path)) => (file, whole) = (Some(files.of(path.trim())?), false),
            Some(("DA", fields)) => {
                let mut fields = fields.split(',');
                let record = fields.next().zip(fields.next());
                match (&mut file, record.and_then(|(line, hits)| lines::record(line, hits))) {
                    (Some(file), Some(record)) => file.push(record),
                    (Some(_), None) if text.lines().count() as u64 == number => break,
                    _ => return Err(malformed(BAD_RECORD, number)),
                }
            }
            _ if line.trim_start().starts_with("end_of_record") => (file, whole) = (None, true),
            _ => {}
        }
    }
    if whole { Ok(Some(files.into_report(&[]))) } else { Err(cut_off(last)) }
}
