//! Runs tables of small edits, for the tests of the rules that compare two versions.
//!
//! A case is one line: a path, a space, and the file's text with `\n` for line ends. `«old¦new»`
//! marks what the change replaces. Text with no mark is a new file. ` ++ ` joins files.

use crate::base::Rule;
use crate::content::tripwires::testing::edited;
use crate::content::tripwires::{Scan, combine};

pub fn scan(case: &str, line_end: &str) -> Scan {
    let file = |file: &str| {
        let (path, text) = file.split_once(' ').unwrap();
        let text = text.replace("\\n", line_end).replace("\\t", "\t");
        let version = |side: usize| -> String {
            let pieces = text.split(['«', '»']).enumerate();
            pieces.map(|(at, piece)| piece.split('¦').nth(side * (at % 2)).unwrap()).collect()
        };
        edited(path, if text.contains('«') { version(0) } else { String::new() }, version(1))
    };
    combine(case.trim().split(" ++ ").map(file).collect())
}

#[track_caller]
pub fn trip(rule: Rule, cases: &str) {
    check(rule, true, cases);
}

#[track_caller]
pub fn pass(rule: Rule, cases: &str) {
    check(rule, false, cases);
}

#[track_caller]
fn check(rule: Rule, expected: bool, cases: &str) {
    let is_wrong = |case: &&str| {
        ["\n", "\r\n"].into_iter().map(|line_end| scan(case, line_end)).any(|scan| {
            let trips = match rule {
                Rule::NewHost => !scan.hosts.is_empty(),
                _ => scan.sightings.iter().any(|sighting| sighting.rule == rule),
            };
            trips != expected
        })
    };
    let wrong: Vec<_> =
        cases.lines().filter(|case| !case.trim().is_empty()).filter(is_wrong).collect();
    assert!(wrong.is_empty(), "{rule}:\n{}", wrong.join("\n"));
}
