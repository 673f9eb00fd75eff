//! Liquibase runs each change set of a file once, so the file may gain more of them.

use crate::base::text::{listed, starts_with_any};
use crate::content::tripwires::edit::code::signature;
use crate::content::tripwires::multiset::Multiset;
use crate::content::tripwires::source::SourceFile;

/// A licence may stand above the words that tell a changelog.
const START: usize = 4096;

/// Comments, and what stands between change sets.
const NO_PART: [&str; 8] =
    ["#", "--", "<!--", "<include", "- include", "file:", "relativeTo", "</databaseChangeLog"];

pub fn is_changelog(source: &SourceFile<'_>) -> bool {
    let start = source.after(0, START);
    match source.path.extension().as_str() {
        "sql" => start.to_ascii_lowercase().contains("liquibase formatted sql"),
        extension => listed("xml yml yaml", extension) && start.contains("databaseChangeLog"),
    }
}

pub fn keeps_change_sets(old: &SourceFile<'_>, new: &SourceFile<'_>) -> bool {
    let mut kept: Multiset<_> = change_sets(new).into_iter().collect();
    change_sets(old).iter().all(|set| kept.take(set))
}

/// A fingerprint of each.
fn change_sets(source: &SourceFile<'_>) -> Vec<u64> {
    let opens = |line: &str| {
        starts_with_any(line, &["<changeSet", "- changeSet:", "--changeset ", "-- changeset "])
    };
    let lines = source.text.lines().map(str::trim).skip_while(|line| !opens(line));
    let lines =
        Vec::from_iter(lines.filter(|line| opens(line) || !starts_with_any(line, &NO_PART)));
    lines.chunk_by(|_, next| !opens(next)).map(|set| signature(&set.concat())).collect()
}
