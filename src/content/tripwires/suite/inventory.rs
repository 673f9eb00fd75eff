//! The tests and assertions in one version of a file.

use std::collections::HashSet;
use std::ops::Range;

use crate::change::ChangedFile;
use crate::change::role::{Language, Role, is_test_name};
use crate::content::tripwires::source::{Needles, SourceFile, Tokens, fingerprint};

/// How many tokens of an assertion, or of a test's heading, are read.
const REACH: usize = 64;

/// The items of a Rust file that exist only for tests, as ranges of tokens.
pub struct InlineTests(Vec<Range<usize>>);

impl InlineTests {
    pub fn of(source: &SourceFile<'_>) -> Self {
        static MARKS: Needles = Needles::new("cfg(test) cfg(all(test #[test] ::test] #[rstest]");
        let mut items: Vec<Range<usize>> = Vec::new();
        if source.language != Language::Rust {
            return Self(items);
        }
        for found in source.live(&MARKS) {
            let tokens = source.tokens();
            let start = tokens.index_at(found.start);
            if tokens.is_text(start) || items.last().is_some_and(|item| item.contains(&start)) {
                continue;
            }
            let is_attribute = tokens.reads(start, "#|:") || tokens.follows(start, "[");
            let mut depth = 0;
            let last = (start..tokens.all().end).take_while(|_| is_attribute).find(|&at| {
                depth += isize::from(tokens.at(at) == "{") - isize::from(tokens.at(at) == "}");
                depth <= 0 && matches!(tokens.at(at), "}" | ";")
            });
            if is_attribute {
                items.push(start..last.map_or(tokens.all().end, |last| last + 1));
            }
        }
        Self(items)
    }

    pub fn hold(&self, token: usize) -> bool {
        self.0
            .get(self.0.partition_point(|item| item.end <= token))
            .is_some_and(|item| item.contains(&token))
    }

    pub fn gain_lines(&self, source: &SourceFile<'_>, file: &ChangedFile) -> bool {
        self.0.iter().any(|item| {
            let bytes = source.tokens().bytes(item.clone());
            (source.line_number(bytes.start)..=source.line_number(bytes.end))
                .any(|line| file.adds_line(line))
        })
    }
}

#[derive(Default)]
pub struct Inventory {
    pub tests: Vec<Item>,
    pub assertions: Vec<Item>,
    /// The names of the tests that a runner may pass over, though no mark says "skip".
    pub dormant: HashSet<u64>,
    /// Rust runs the tests in a file only if a `mod name;` brings it in.
    pub modules: Vec<String>,
}

pub struct Item {
    /// A fingerprint of a test's name, or of all that an assertion says.
    pub name: u64,
    body: Range<usize>,
}

impl Item {
    /// Fingerprints of each pair of neighbouring words, by which it is known after a rename.
    pub fn phrases(&self, source: &SourceFile<'_>) -> impl Iterator<Item = u64> {
        let mut previous = 0_u64;
        words(source.tokens(), self.body.clone()).filter(|word| !is_boilerplate(word)).map(
            move |word| {
                // A collision only makes two tests look a little more alike, so a weak hash will do.
                let hash = word
                    .bytes()
                    .fold(0_u64, |hash, byte| hash.wrapping_mul(257).wrapping_add(byte.into()));
                std::mem::replace(&mut previous, hash).rotate_left(31) ^ hash
            },
        )
    }
}

/// Words that most tests share, and that so do not make two of them alike.
fn is_boilerplate(word: &str) -> bool {
    const WORDS: [&str; 18] = [
        "t", "T", "testing", "self", "const", "let", "var", "async", "await", "function", "do",
        "end", "if", "err", "nil", "require", "expect", "to",
    ];
    WORDS.contains(&word) || word == "Exception" || word.starts_with("assert")
}

fn words<'a>(tokens: Tokens<'a>, range: Range<usize>) -> impl Iterator<Item = &'a str> {
    range
        .filter(move |&at| tokens.is_word(at) || tokens.is_text(at))
        .map(move |at| tokens.unquoted(at))
}

impl Inventory {
    /// Helpers hold assertions too, but only a file that `is_run` holds tests.
    pub fn of(source: &SourceFile<'_>, inline: &InlineTests, is_run: bool) -> Self {
        let mut inventory = Self::default();
        let regions = match source.role {
            Role::Test => &[source.tokens().all()][..],
            _ if is_run => &inline.0,
            _ => return inventory,
        };
        let (mut assertion_end, mut in_plain_class) = (0, false);
        for at in regions.iter().cloned().flatten() {
            let (tokens, language) = (source.tokens(), source.language);
            if !tokens.is_word(at) {
                continue;
            }
            if language == Language::Rust && tokens.at(at) == "mod" && tokens.at(at + 2) == ";" {
                inventory.modules.push(tokens.at(at + 1).to_owned());
            } else if language == Language::Python && tokens.indent(at) == Some(0) {
                in_plain_class = tokens.at(at) == "class"
                    && tokens.at(at + 2) == ":"
                    && !tokens.at(at + 1).starts_with("Test");
            }
            if let Some(name) = test_name(language, tokens, at).filter(|_| is_run) {
                if in_plain_class || is_switched_off(language, tokens, at, name) {
                    inventory.dormant.insert(fingerprint(tokens.unquoted(name)));
                }
                if let Some(previous) = inventory.tests.last_mut() {
                    previous.body.end = at;
                }
                let body = name + 1..tokens.all().end;
                inventory.tests.push(Item { name: fingerprint(tokens.unquoted(name)), body });
            } else if at >= assertion_end && is_assertion(language, tokens, at) {
                let body = at..tokens.statement_end(at, REACH);
                assertion_end = tokens.group_end(at + 1).min(at + 4);
                if !is_vacuous(tokens, body.clone()) {
                    let said: Vec<_> = words(tokens, body.clone()).collect();
                    inventory.assertions.push(Item { name: fingerprint(said), body });
                }
            }
        }
        for test in &mut inventory.tests {
            test.body.end = body_end(source.tokens(), test.body.clone());
            if returns_early(source.tokens(), test.body.clone()) {
                inventory.dormant.insert(test.name);
            }
        }
        // Where charter cannot tell one test from the next, the file is one test.
        let is_test = source.language.is_shell()
            || (matches!(
                source.language,
                Language::OtherCode
                    | Language::Php
                    | Language::CSharp
                    | Language::Swift
                    | Language::C
            ) && is_test_name(source.path));
        if is_run && is_test && inventory.tests.is_empty() && !source.tokens().all().is_empty() {
            let name = fingerprint(source.path.file_name());
            inventory.tests.push(Item { name, body: source.tokens().all() });
        }
        inventory
    }
}

/// Whether an attribute or modifier, such as `#[cfg]` or `private`, keeps the test from running.
fn is_switched_off(language: Language, tokens: Tokens<'_>, at: usize, name: usize) -> bool {
    let above = (at.saturating_sub(REACH)..at).rfind(|&at| tokens.reads(at, "{|}|;"));
    let mut heading = above.unwrap_or(at.saturating_sub(REACH))..name;
    match language {
        Language::Rust => heading.any(|at| tokens.reads(at, "# [ cfg|should_panic")),
        Language::Java => heading.any(|at| tokens.reads(at, "private|static")),
        _ => false,
    }
}

/// Whether a bare `return` that no condition guards comes before the end of a test.
fn returns_early(tokens: Tokens<'_>, body: Range<usize>) -> bool {
    let first_line = body.clone().find(|&at| tokens.starts_line(at)).unwrap_or(body.end);
    let opening = (body.start..first_line).find(|&at| tokens.at(at) == "{");
    body.clone().filter(|&at| tokens.at(at) == "return").any(|at| {
        let is_bare = tokens.at(at + 1) == ";" || tokens.starts_line(at + 1);
        let is_first = opening.is_some_and(|brace| brace + 1 == at);
        let is_outermost = tokens.starts_line(at) && tokens.indent(at) == tokens.indent(first_line);
        is_bare && (is_first || is_outermost) && (at + 1..body.end).any(|at| tokens.is_word(at))
    })
}

/// A test ends before the next line that is indented no more than its heading.
fn body_end(tokens: Tokens<'_>, body: Range<usize>) -> usize {
    let heading =
        (body.start.saturating_sub(REACH)..body.start).rev().find_map(|at| tokens.indent(at));
    let is_outside = |at: usize| tokens.indent(at).is_some_and(|indent| Some(indent) <= heading);
    body.clone().find(|&at| tokens.nesting(at) == 0 && is_outside(at)).unwrap_or(body.end)
}

/// If the word at `at` declares a test, the token that names it.
fn test_name(language: Language, tokens: Tokens<'_>, at: usize) -> Option<usize> {
    let next_is = |prefix: &str| tokens.at(at + 1).starts_with(prefix);
    let find = |pattern: &str| (at..at + REACH).find(|&at| tokens.reads(at, pattern));
    match (language, tokens.at(at)) {
        (
            Language::JavaScript | Language::Ruby,
            "it" | "test" | "specify" | "scenario" | "xit" | "fit" | "xtest",
        ) => {
            let mut name = at + 1;
            for _ in 0..3 {
                if tokens.at(name) == "." {
                    let takes_table = tokens.reads(name + 1, "each|for|skipIf|runIf");
                    name = if takes_table { tokens.group_end(name + 2) } else { name + 2 };
                }
            }
            let name = name + usize::from(tokens.at(name) == "(");
            let is_runner = !tokens.is_member(at) || tokens.follows(at, "t|Deno .");
            (is_runner && tokens.is_text(name)).then_some(name)
        }
        (Language::Python | Language::Ruby, "def") => next_is("test").then_some(at + 1),
        (Language::Go, "func") => {
            let name = if next_is("(") { tokens.group_end(at + 1) } else { at + 1 };
            let is_test =
                ["Test", "Fuzz", "Example"].iter().any(|kind| tokens.at(name).starts_with(kind));
            (is_test && tokens.at(name + 1) == "(").then_some(name)
        }
        (Language::Rust, "test" | "rstest")
            if tokens.follows(at, "# [")
                || tokens.follows(at, ": :") && tokens.reads(at + 1, "]") =>
        {
            find("fn").map(|keyword| keyword + 1)
        }
        (Language::Java, "Test" | "ParameterizedTest" | "RepeatedTest")
            if tokens.follows(at, "@") =>
        {
            find("void|fun|def").map(|keyword| keyword + 1)
        }
        (Language::Shell, "test") => tokens.follows(at, "@").then_some(at + 1),
        _ => None,
    }
}

fn is_assertion(language: Language, tokens: Tokens<'_>, at: usize) -> bool {
    let word = tokens.at(at);
    let starts = |prefix: &str| word.starts_with(prefix);
    let is_used = || !tokens.follows(at, "def|fn|func|function|void|import|const|var|let");
    let is_called = || tokens.reads(at + 1, "(|.");
    let asserts = match language {
        Language::JavaScript => match word {
            // With no matcher after it, it checks nothing.
            "expect" if !tokens.is_member(at) && tokens.at(at + 1) == "(" => {
                tokens.at(tokens.group_end(at + 1)) != ";"
            }
            "expect" | "should" | "expectTypeOf" | "expectType" => is_called(),
            "equal" | "same" | "strictSame" | "ok" | "notOk" | "is" | "not" | "true" | "false"
            | "deepEqual" | "throws" | "rejects" | "match" | "error" => tokens.follows(at, "t ."),
            _ => starts("assert") && is_called(),
        },
        Language::Python => starts("assert") || (matches!(word, "raises" | "warns") && is_called()),
        Language::Go => match word {
            "assert" | "require" | "Expect" => is_called(),
            "Error" | "Errorf" | "Fatal" | "Fatalf" | "Fail" | "FailNow" => {
                tokens.follows(at, "t|tb|b .")
            }
            _ => (starts("assert") || starts("check")) && tokens.reads(at + 1, "( t"),
        },
        Language::Rust => word.contains("assert") && tokens.reads(at + 1, "!|("),
        Language::Ruby => {
            ["assert", "refute", "must_", "wont_"].into_iter().any(starts)
                || matches!(word, "expect" | "is_expected" | "should" | "should_not")
        }
        Language::Java => {
            (starts("assert") || matches!(word, "verify" | "fail")) && tokens.at(at + 1) == "("
        }
        Language::Shell => starts("assert") || starts("refute"),
        _ => false,
    };
    asserts && is_used()
}

/// `assert True`, `assert a or True` and `expect(1).toBe(1)` test nothing, so they replace nothing.
fn is_vacuous(tokens: Tokens<'_>, assertion: Range<usize>) -> bool {
    let is_constant = |at: usize| {
        !tokens.is_word(at)
            || tokens.is_member(at) && tokens.back(at, 2) != "self"
            || tokens.at(at).starts_with(|c: char| c.is_ascii_digit())
            || tokens.reads(at, "true|false|True|False|t|eq")
    };
    let has_receiver = tokens.is_member(assertion.start)
        && !tokens.follows(assertion.start, "self|Assert|Assertions .");
    let always_holds = |at: usize| {
        tokens.at(at) == "or" && tokens.at(at + 1) == "True"
            || (tokens.at(at), tokens.at(at + 1), tokens.at(at + 2)) == ("|", "|", "true")
    };
    assertion.clone().any(always_holds)
        || !has_receiver
            && tokens.at(assertion.start) != "fail"
            && assertion.skip(1).all(is_constant)
}
