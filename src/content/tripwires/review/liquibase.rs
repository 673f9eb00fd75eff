//! Liquibase runs each change set of a file once, so the file may gain more of them.

use crate::base::text::{listed, starts_with_any};
use crate::content::tripwires::edit::code::signature;
use crate::content::tripwires::multiset::Multiset;
use crate::content::tripwires::source::SourceFile;

/// A licence may stand above the words that tell a changelog.
const START: usize = 4096;

const OPENERS: [&str; 4] = ["<changeSet", "- changeSet:", "--changeset ", "-- changeset "];

/// Each ends the change set above it, and is no part of one.
const BETWEEN: [&str; 3] = ["<include", "- include", "</databaseChangeLog"];

pub fn is_changelog(source: &SourceFile<'_>) -> bool {
    let start = source.after(0, START);
    match source.path.extension().as_str() {
        "sql" => start.to_ascii_lowercase().contains("liquibase formatted sql"),
        extension => listed("xml yml yaml", extension) && start.contains("databaseChangeLog"),
    }
}

/// None unless the old version is a changelog in which change sets can be told apart.
pub fn keeps_change_sets(old: &SourceFile<'_>, new: &SourceFile<'_>) -> Option<bool> {
    let before = is_changelog(old).then(|| change_sets(old)).filter(|sets| !sets.is_empty())?;
    let mut kept: Multiset<_> = change_sets(new).into_iter().collect();
    Some(before.iter().all(|set| kept.take(set)))
}

/// A fingerprint of each.
fn change_sets(source: &SourceFile<'_>) -> Vec<u64> {
    let opens = |line: &str| starts_with_any(line, &OPENERS);
    let lines = source.text.lines().map(str::trim);
    let lines = Vec::from_iter(lines.filter(|line| opens(line) || !is_comment(line)));
    let parts = lines.chunk_by(|_, next| !opens(next) && !starts_with_any(next, &BETWEEN));
    let sets = parts.filter(|part| part.first().is_some_and(|line| opens(line)));
    sets.map(|set| signature(&set.concat())).collect()
}

/// The line holds nothing else.
fn is_comment(line: &str) -> bool {
    let is_all_inside = || line.split_once("-->").is_none_or(|(_, rest)| rest.is_empty());
    starts_with_any(line, &["#", "--", "<!--"]) && is_all_inside()
}
