//! The rows of table-driven tests: the items of each list that a test is run over.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use super::frameworks::table_end;
use super::outline::Outline;
use crate::change::role::Language::{self, *};
use crate::content::tripwires::source::{SourceFile, Tokens};

/// How many tokens may stand between a word and the list that it introduces.
const REACH: usize = 24;
const DEEPEST: isize = 16;

/// `checks` tells whether a range of tokens holds an assertion or a test. A loop that holds neither
/// only sets things up.
pub fn rows(
    source: &SourceFile<'_>,
    outline: &Outline,
    words: impl Iterator<Item = usize> + Clone,
    checks: impl Fn(Range<usize>) -> bool,
) -> Vec<Range<usize>> {
    let (tokens, language) = (source.tokens(), source.language);
    let (mut rows, mut lists, mut names) = (Vec::new(), BTreeSet::new(), HashSet::new());
    for at in words.clone() {
        if let Some(row) = single_row(source, outline, at) {
            rows.push(row);
        } else if let Some(table) = table_of(source, outline, at, &checks) {
            match list_at(tokens, language, table) {
                Some(list) => drop(lists.insert(list)),
                None if tokens.at(table).starts_with('`') => {
                    rows.extend(template_rows(tokens, table))
                }
                None => {
                    let operand =
                        (table..table + 6).take_while(|&at| !tokens.reads(at, ")|{|:|as|,"));
                    names.extend(operand.filter(|&at| tokens.is_word(at)).map(|at| tokens.at(at)));
                }
            }
        }
    }
    for at in words.filter(|&at| !names.is_empty() && tokens.reads(at + 1, "=|:|[")) {
        if names.contains(tokens.at(at)) && !tokens.is_member(at) {
            let mut line = (at + 1..at + REACH).take_while(|&at| !tokens.starts_line(at));
            let sign = line.find(|&at| tokens.at(at) == "=");
            lists.extend(sign.and_then(|sign| list_at(tokens, language, sign + 1)));
        }
    }
    rows.extend(lists.into_iter().flat_map(|open| items(tokens, language, open)));
    rows.sort_by_key(|row| row.start);
    // A list inside a row is part of that row.
    rows.dedup_by(|inner, outer| inner.start < outer.end);
    rows
}

/// A row that is written as an attribute, a call or a `yield` of its own.
fn single_row(source: &SourceFile<'_>, outline: &Outline, at: usize) -> Option<Range<usize>> {
    let tokens = source.tokens();
    let is_row = match (source.language, tokens.at(at)) {
        (CSharp, "InlineData" | "TestCase" | "DataRow") => tokens.follows(at, "[|,"),
        (CSharp, "Add") => outline
            .around(at)
            .take(3)
            .any(|block| (block.head..block.head + 4).any(|at| tokens.at(at) == "TheoryData")),
        (Php, "TestWith") | (Rust, "case" | "test_case") => tokens.follows(at, "# ["),
        (Java, "of") => tokens.follows(at, "Arguments ."),
        (Java, "arguments" | "row") | (Go, "Entry") => tokens.starts_line(at),
        (Php | CSharp, "yield") if tokens.starts_line(at) => return Some(outline.statement(at)),
        _ => false,
    };
    let open = is_row.then(|| at + 1 + if tokens.reads(at + 1, ": :") { 3 } else { 0 })?;
    (tokens.at(open) == "(").then(|| open..tokens.group_end(open))
}

/// If the word at `at` runs a test over a table, where the table or its name starts.
fn table_of(
    source: &SourceFile<'_>,
    outline: &Outline,
    at: usize,
    checks: impl Fn(Range<usize>) -> bool,
) -> Option<usize> {
    let tokens = source.tokens();
    let after =
        |words: &str| (at + 1..at + REACH).find(|&at| tokens.reads(at, words)).map(|at| at + 1);
    let inside = at + 1 + usize::from(tokens.at(at + 1) == "(");
    match (source.language, tokens.at(at)) {
        (Python, "parametrize") => Some(tokens.group_end(at + 2) + 1),
        (Python, "expand") if tokens.follows(at, "parameterized .") => Some(inside),
        (JavaScript, "each" | "for") if tokens.follows(at, "it|test|describe|concurrent .") => {
            Some(inside)
        }
        (Java, "CsvSource" | "ValueSource") => Some(if tokens.at(inside + 1) == "=" {
            inside + 2
        } else if tokens.is_text(inside) {
            at + 1
        } else {
            inside
        }),
        (Java, "withData") | (C, "Values" | "GENERATE") => Some(at + 1),
        (CSharp, "TheoryData") if tokens.follows(at, "new") => Some(at),
        (CSharp, "new") if tokens.reads(at + 1, "( ) {") => {
            let head = outline.statement(at).start;
            (head..head + 4).any(|at| tokens.at(at) == "TheoryData").then_some(at + 3)
        }
        (Swift, "arguments") if tokens.at(at + 1) == ":" => Some(at + 2),
        (PowerShell, "TestCases" | "ForEach") if tokens.follows(at, "-") => Some(at + 1),
        (Php, "with") if tokens.follows(at, "} ) - >") => Some(inside),
        (Php, "return") => {
            let head = outline.around(at).nth(1)?.head;
            let mut name = (head..head + 4).map(|at| tokens.at(at).to_ascii_lowercase());
            let provides = |name: String| {
                name.contains("provide") || name.ends_with("data") || name.ends_with("cases")
            };
            name.any(provides).then_some(at + 1)
        }
        (Php, "foreach") => checks(outline.statement(at)).then_some(inside),
        (_, "for" | "foreach") if tokens.starts_line(at) && checks(outline.statement(at)) => {
            after(if matches!(source.language, Go) { "range" } else { "in|of|:" })
        }
        (_, "forEach" | "each" | "each_pair")
            if tokens.is_member(at) && checks(outline.statement(at)) =>
        {
            let last = at.checked_sub(2)?;
            let mut depth = 0;
            (0..=last).rev().find(|&at| {
                depth -= tokens.nesting(at);
                depth <= 0 || depth > DEEPEST
            })
        }
        _ => None,
    }
}

/// The bracket that opens the list at `at`, past its type or the function that builds it.
fn list_at(tokens: Tokens<'_>, language: Language, start: usize) -> Option<usize> {
    let mut at = start;
    for _ in 0..REACH {
        let is_first = at == start || tokens.follows(at, "&|@|!");
        match tokens.at(at) {
            "struct" | "interface" | "func" if language == Go => at = tokens.group_end(at + 1),
            "[" if language == Go || tokens.reads(at, "[ ] {") => at = tokens.group_end(at),
            "{" if language == Go => return tokens.reads(start, "[|map").then_some(at),
            "{" => {
                return (is_first || language == CSharp && tokens.reads(start, "new|TheoryData"))
                    .then_some(at);
            }
            "[" => return is_first.then_some(at),
            "(" if tokens.reads(at, "( ) {") && language == CSharp => at += 2,
            "(" => {
                let builds = tokens.follows(at, "listOf|arrayOf|setOf|mapOf|of|asList|array");
                return (is_first || builds).then_some(at);
            }
            "&" | "@" | "!" | "." | "*" | "<" | ">" | "?" => at += 1,
            "," if language == CSharp => at += 1,
            _ if tokens.is_word(at) && (at == start || !tokens.starts_line(at)) => at += 1,
            _ => return None,
        }
    }
    None
}

/// What stands between the commas of a list. PowerShell takes a new line for a comma.
fn items(tokens: Tokens<'_>, language: Language, open: usize) -> Vec<Range<usize>> {
    let close = tokens.group_end(open).saturating_sub(1);
    let (mut items, mut start, mut depth) = (Vec::new(), open + 1, 0);
    for at in open + 1..close {
        if depth == 0 && tokens.at(at) == "," {
            items.push(std::mem::replace(&mut start, at + 1)..at);
        } else if depth == 0 && language == PowerShell && tokens.starts_line(at) {
            items.push(std::mem::replace(&mut start, at)..at);
        }
        depth += tokens.nesting(at);
    }
    items.push(start..close);
    items.retain(|item| !item.is_empty());
    items
}

/// The lines of a table that Jest is given as a template string.
fn template_rows(tokens: Tokens<'_>, open: usize) -> Vec<Range<usize>> {
    let breaks = |at: &usize| tokens.is_text(*at) && tokens.at(*at).contains('\n');
    let edges: Vec<usize> = (open..table_end(tokens, open)).filter(breaks).collect();
    edges.iter().zip(edges.iter().skip(1)).map(|(start, end)| start + 1..*end).collect()
}
