//! The profile of `go test -coverprofile`. It measures blocks, and names a file by its import path.

use std::collections::BTreeMap;

use super::format::{File, cut_off, malformed};
use super::lines::{self, Lines};
use crate::base::{Result, limits};
use crate::evidence::Reading;

pub fn may_start(head: &str) -> bool {
    head.lines().next().is_some_and(is_mode)
}

fn is_mode(line: &str) -> bool {
    matches!(line.trim(), "mode: set" | "mode: count" | "mode: atomic")
}

pub fn read(File { text, .. }: File<'_>) -> Result<Option<Reading>> {
    // With `-coverpkg`, every package's tests list every block.
    let mut blocks: BTreeMap<(&str, u32, u32), bool> = BTreeMap::new();
    let records = (1..).zip(text.lines().map(str::trim));
    // Profiles are often joined with `cat`, which repeats the mode.
    for (number, line) in records.filter(|(_, line)| !line.is_empty() && !is_mode(line)) {
        match block(line) {
            Some((_, 0, _)) => {}
            Some((place, _, ran)) => *blocks.entry(place).or_default() |= ran,
            None if text.trim_end().lines().count() as u64 == number => {
                return Err(cut_off(number));
            }
            None => return Err(malformed("expected `file:1.2,3.4 statements hits`", number)),
        }
        limits::REPORT_ENTRIES.check(blocks.len() as u64)?;
    }
    limits::GO_LINES
        .check(blocks.keys().map(|(_, first, last)| u64::from(last - first) + 1).sum())?;
    let mut files = Lines::default();
    for ((file, first, last), ran) in blocks {
        files.of(file)?.extend((first..=last).map(|line| (line, ran)));
    }
    Ok(Some(files.into_report(&[])))
}

/// Its file and its first and last line, its number of statements, and whether it ran.
fn block(line: &str) -> Option<((&str, u32, u32), u64, bool)> {
    let (file, rest) = line.rsplit_once(':')?;
    let [start, end, statements, hits] = rest.split([',', ' ']).collect::<Vec<_>>()[..] else {
        return None;
    };
    let (first, ran) = lines::record(start.split_once('.')?.0, hits)?;
    let last = end.split_once('.')?.0.parse().ok().filter(|last| *last >= first)?;
    Some(((file, first, last), statements.parse().ok()?, ran))
}
