//! The tests, assertions and table rows in one version of a file.

use std::ops::Range;

use super::assertions::{REACH, extent, helpers};
use super::frameworks::{is_assertion, is_switched_off, is_vacuous, test_name};
use super::marks::{self, Mark, quiet_skip};
use super::outline::{Block, Outline};
use super::{InlineTests, swallowed, tables};
use crate::base::text::{listed, starts_with_any};
use crate::change::role::{Language, Role, is_test_name};
use crate::content::tripwires::source::{SourceFile, Tokens, fingerprint, fingerprint_of_all};

const HELPER_MODULES: &str = "common fixtures helper helpers support util utils";

/// How many blocks around a skip are looked at.
const DEEPEST: usize = 4;

/// All places are tokens.
#[derive(Debug, Default)]
pub struct Inventory {
    pub tests: Vec<Test>,
    pub assertions: Vec<Check>,
    pub rows: Vec<Check>,
    /// Statements such as `want := 3`.
    pub expectations: Vec<Check>,
    pub skips: Vec<ConditionalSkip>,
    /// Rust runs the tests in a file only if a `mod name;` brings it in.
    pub modules: Vec<String>,
}

#[derive(Debug)]
pub struct Test {
    pub name: u64,
    pub title: Range<usize>,
    /// With its decorators.
    pub whole: Range<usize>,
    /// What follows its name.
    pub body: Range<usize>,
    /// A runner may pass over it, though no mark says "skip".
    pub is_dormant: bool,
    /// It never runs: a mark skips it, or it is a private helper that is named as a test is.
    pub is_idle: bool,
    /// A conditional skip covers it.
    pub is_conditional: bool,
}

#[derive(Debug)]
pub struct Check {
    /// A fingerprint of all that it says.
    pub said: u64,
    /// The name of the test that holds it, if one does.
    pub test: Option<u64>,
    pub range: Range<usize>,
    /// The token that asserts.
    pub word: usize,
    /// Its failure is caught and dropped.
    pub is_swallowed: bool,
    /// It calls a function of its own file that asserts.
    pub is_helper: bool,
}

#[derive(Debug)]
pub struct ConditionalSkip {
    /// A fingerprint of its condition and of the test that holds it.
    pub said: u64,
    pub at: usize,
    /// As indexes into the file's tests.
    pub covers: Range<usize>,
    /// The `t.Run` that holds it, which is all that it skips.
    pub subtest: Option<Range<usize>>,
}

impl Inventory {
    /// Helpers hold assertions too, but only a file that `is_run` holds tests.
    pub fn of(source: &SourceFile<'_>, inline: &InlineTests, is_run: bool) -> Self {
        let mut inventory = Self::default();
        let regions = match source.role {
            Role::Test => &[source.tokens().all()][..],
            _ if is_run && !inline.items().is_empty() => inline.items(),
            _ => return inventory,
        };
        let tokens = source.tokens();
        let outline = Outline::of(tokens, source.language);
        let words = tokens.words_in(regions);
        if is_run {
            inventory.read_tests(source, &outline, &words);
        }
        inventory.read_assertions(source, &outline, &words);
        let checks = |range: Range<usize>| {
            let assertion = inventory.assertions.partition_point(|it| it.word < range.start);
            let test = inventory.tests.partition_point(|it| it.body.start < range.start);
            inventory.assertions.get(assertion).is_some_and(|it| it.word < range.end)
                || inventory.tests.get(test).is_some_and(|it| it.body.start < range.end)
                || range.take(REACH).any(|at| tokens.reads(at, "Run|subTest ("))
        };
        let rows = tables::rows(source, &outline, words.iter().copied(), checks);
        inventory.rows =
            rows.into_iter().map(|row| inventory.check(tokens, row.start, row)).collect();
        inventory.read_skips(source, &outline);
        inventory
    }

    fn read_tests(&mut self, source: &SourceFile<'_>, outline: &Outline, words: &[usize]) {
        let (tokens, language) = (source.tokens(), source.language);
        let mut in_plain_class = false;
        for &at in words {
            if language == Language::Python && tokens.indent(at) == Some(0) {
                in_plain_class = tokens.at(at) == "class"
                    && tokens.at(at + 2) == ":"
                    && !tokens.at(at + 1).starts_with("Test");
            }
            // A second attribute on the test that was just read.
            if self.tests.last().is_some_and(|last| at < last.body.start) {
                continue;
            }
            let Some(name) = test_name(source, outline, at) else { continue };
            let mut whole = outline.statement(at);
            // A test that only holds others is a group.
            self.tests.pop_if(|outer| {
                outer.body.contains(&whole.start)
                    && !(outer.body.start..at).any(|at| is_assertion(source, at))
            });
            if let Some(previous) = self.tests.last_mut() {
                whole.start = if whole.start < previous.body.start { at } else { whole.start };
                previous.whole.end = previous.whole.end.min(whole.start);
                previous.body.end = previous.whole.end;
            }
            whole.end = whole.end.max(name.end);
            let spelling =
                name.clone().map(|at| tokens.unquoted(at).trim_start_matches("DISABLED_"));
            let is_off = is_switched_off(source, whole.start..name.end);
            self.tests.push(Test {
                name: fingerprint_of_all(spelling),
                is_dormant: in_plain_class || is_off,
                is_idle: is_off && language == Language::Php,
                is_conditional: false,
                body: name.end..whole.end,
                title: name,
                whole,
            });
        }
        for test in &mut self.tests {
            test.is_dormant |= returns_early(tokens, test.body.clone());
        }
        // Where charter cannot tell one test from the next, the file is one test.
        let is_one_test = match language {
            // `scripts/test.sh` only starts the runner.
            Language::Shell => !source.path.as_str().ends_with("scripts/test.sh"),
            Language::Php if source.text.contains("TestCase") => false,
            Language::OtherCode | Language::C | Language::Php | Language::PowerShell => {
                is_test_name(source.path)
            }
            _ => false,
        };
        if is_one_test && self.tests.is_empty() && !tokens.all().is_empty() {
            let (name, whole, body) =
                (fingerprint(source.path.file_name()), tokens.all(), tokens.all());
            self.tests.push(Test {
                name,
                title: 0..0,
                whole,
                body,
                is_dormant: false,
                is_idle: false,
                is_conditional: false,
            });
        }
    }

    fn read_assertions(&mut self, source: &SourceFile<'_>, outline: &Outline, words: &[usize]) {
        let (tokens, language) = (source.tokens(), source.language);
        let mut stretches: Vec<_> =
            words.iter().filter_map(|&at| swallowed::stretch(source, outline, at)).collect();
        stretches.sort_by_key(|stretch| std::cmp::Reverse(stretch.start));
        let helpers = helpers(source, outline, &self.outside_tests(words));
        let (mut swallowed_to, mut read_to) = (0, 0);
        for &at in words {
            let word = tokens.at(at);
            let calls_helper =
                || tokens.at(at + 1) == "(" && helpers.contains(word) && self.test_at(at).is_some();
            if language == Language::Rust && word == "mod" && tokens.at(at + 2) == ";" {
                let name = Some(tokens.at(at + 1)).filter(|name| !listed(HELPER_MODULES, name));
                self.modules.extend(name.map(str::to_owned));
            } else if is_expectation(word) && tokens.reads(at + 1, "=|:") {
                let range = at..tokens.statement_end(at, REACH).min(outline.statement(at).end);
                self.expectations.push(self.check(tokens, at, range));
            } else if at >= read_to && (is_assertion(source, at) || calls_helper()) {
                read_to = tokens.group_end(at + 1).min(at + 4);
                while let Some(stretch) = stretches.pop_if(|stretch| stretch.start <= at) {
                    swallowed_to = swallowed_to.max(stretch.end);
                }
                let range = extent(source, outline, at);
                if !is_vacuous(source, range.clone(), at) {
                    let (check, is_swallowed) = (self.check(tokens, at, range), at < swallowed_to);
                    let said = check.said ^ u64::from(is_swallowed);
                    let is_helper = calls_helper();
                    self.assertions.push(Check { said, is_swallowed, is_helper, ..check });
                }
            }
        }
    }

    /// A skip covers the test that holds it, the group that it stands on or in, or else the whole file.
    fn read_skips(&mut self, source: &SourceFile<'_>, outline: &Outline) {
        let tokens = source.tokens();
        let bodies = self.tests.iter().flat_map(|test| test.body.clone());
        let returns = bodies.filter(|&at| tokens.at(at) == "return");
        let quiet: Vec<_> = returns.filter_map(|at| quiet_skip(tokens, outline, at)).collect();
        for Mark { at, condition, focuses } in marks::of(source).iter().cloned().chain(quiet) {
            let Some(condition) = condition else {
                // Further down, it may follow assertions that do run.
                let heads = |test: &usize| {
                    source.line_of_token(at)
                        <= source.line_of_token(self.tests[*test].title.start) + 1
                };
                let still_runs = focuses || tokens.reads(at, "xfail|expectedFailure|failing|fails");
                if let Some(test) = self.test_at(at).filter(heads).filter(|_| !still_runs) {
                    self.tests[test].is_idle = true;
                }
                continue;
            };
            let is_group = |block: &&Block| {
                tokens.reads(block.head, "describe|Describe|context|Context|When|suite|test|RSpec")
            };
            let is_subtest = |block: &&Block| {
                tokens.reads(block.head, "t . Run (") && tokens.is_text(block.head + 4)
            };
            let stands_on = |block: &&Block| at < block.head || is_group(block);
            let is_heading = !tokens.starts_line(at) && !tokens.follows(at, "test|this .")
                || tokens.at(at + 1) == ":";
            let group = outline
                .around(at)
                .take(if tokens.at(at + 1) == ":" { 3 } else { 1 })
                .find(stands_on);
            // One in a group's set-up covers that group.
            let group = group
                .filter(|_| is_heading)
                .or_else(|| outline.around(at).take(DEEPEST).find(is_group));
            let (covers, subject) = match (self.test_at(at), group) {
                (Some(test), _) => (test..test + 1, self.tests[test].name),
                (None, Some(group)) => {
                    let before = |at| self.tests.partition_point(|test| test.body.start <= at);
                    (before(group.start)..before(group.end), 1)
                }
                (None, None) => (0..self.tests.len(), 0),
            };
            self.skips.push(ConditionalSkip {
                said: fingerprint((subject, said(tokens, condition))),
                at,
                covers,
                subtest: outline.around(at).take(DEEPEST).find(is_subtest).map(Block::range),
            });
        }
        let mut ranges: Vec<_> = self.skips.iter().map(|skip| skip.covers.clone()).collect();
        ranges.sort_by_key(|range| range.start);
        ranges.into_iter().fold(0, |done, range| {
            let tests = self.tests.get_mut(range.start.max(done)..range.end).unwrap_or_default();
            tests.iter_mut().for_each(|test| test.is_conditional = true);
            done.max(range.end)
        });
    }

    fn outside_tests(&self, words: &[usize]) -> Vec<usize> {
        let mut tests = self.tests.iter().peekable();
        let is_outside = |at: &usize| {
            while tests.next_if(|test| test.whole.end <= *at).is_some() {}
            tests.peek().is_none_or(|test| !test.whole.contains(at))
        };
        words.iter().copied().filter(is_outside).collect()
    }

    pub fn test_at(&self, at: usize) -> Option<usize> {
        let index = self.tests.partition_point(|test| test.whole.end <= at);
        self.tests.get(index).filter(|test| test.whole.contains(&at)).map(|_| index)
    }

    fn check(&self, tokens: Tokens<'_>, word: usize, range: Range<usize>) -> Check {
        let test = self.test_at(word).map(|test| self.tests[test].name);
        Check {
            said: said(tokens, range.clone()),
            test,
            range,
            word,
            is_swallowed: false,
            is_helper: false,
        }
    }
}

/// A fingerprint that layout and the kind of quotes do not change.
pub fn said(tokens: Tokens<'_>, range: Range<usize>) -> u64 {
    let kept = range.filter(|&at| !matches!(tokens.at(at), "," | ";" | "(" | ")"));
    fingerprint_of_all(kept.map(|at| tokens.unquoted(at)))
}

fn is_expectation(word: &str) -> bool {
    starts_with_any(word.trim_start_matches('$'), &["want", "expected", "EXPECTED"])
}

/// Whether a bare `return` that no condition guards comes before the end of a test.
fn returns_early(tokens: Tokens<'_>, body: Range<usize>) -> bool {
    let first_line =
        body.clone().find(|&at| tokens.starts_line(at) && tokens.at(at) != "{").unwrap_or(body.end);
    let opening = (body.start..first_line).find(|&at| tokens.at(at) == "{");
    body.clone().filter(|&at| tokens.at(at) == "return").any(|at| {
        let is_bare = tokens.at(at + 1) == ";" || tokens.starts_line(at + 1);
        let is_first = opening.is_some_and(|brace| brace + 1 == at);
        let is_outermost = tokens.starts_line(at) && tokens.indent(at) == tokens.indent(first_line);
        is_bare && (is_first || is_outermost) && (at + 1..body.end).any(|at| tokens.is_word(at))
    })
}
