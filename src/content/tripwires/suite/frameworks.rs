//! How the test frameworks of each language declare a test and an assertion.

use std::ops::Range;

use super::outline::Outline;
use super::wording::{is_boilerplate, is_boolean};
use crate::base::text::starts_with_any;
use crate::change::role::Language::*;
use crate::content::tripwires::source::{SourceFile, Tokens};

/// How many tokens of a test's heading are read.
const REACH: usize = 64;

/// If the word at `at` declares a test, the tokens that name it.
pub fn test_name(source: &SourceFile<'_>, outline: &Outline, at: usize) -> Option<Range<usize>> {
    let tokens = source.tokens();
    let next_is = |prefix: &str| tokens.at(at + 1).starts_with(prefix);
    // The name before the first bracket of the declaration that this attribute stands on.
    let decorated = || {
        let head = outline.around(at).next().map_or(at, |block| block.head).max(at + 2);
        let named = |at: &usize| tokens.is_word(*at) && tokens.reads(at + 1, "(|<");
        (head..head + REACH).filter(named).find(|&at| !tokens.reads(at, "Task|ValueTask"))
    };
    let after = |keywords: &str| {
        let head = outline.around(at).next().map_or(at, |block| block.head).max(at);
        let places = (at..at + REACH).chain(head..head + REACH);
        places.into_iter().find(|&at| tokens.reads(at, keywords)).map(|keyword| keyword + 1)
    };
    let quoted = || (tokens.at(at + 1) == "(" && tokens.is_text(at + 2)).then_some(at + 2);
    let name = match (source.language, tokens.at(at)) {
        (JavaScript | Ruby, "it" | "test" | "specify" | "scenario" | "xit" | "fit" | "xtest") => {
            runner_call(tokens, at)
        }
        (Python | Ruby, "def") | (Swift, "func") => next_is("test").then_some(at + 1),
        (Go, "func") => {
            let name = if next_is("(") { tokens.group_end(at + 1) } else { at + 1 };
            let is_test =
                ["Test", "Fuzz", "Example"].iter().any(|kind| tokens.at(name).starts_with(kind));
            (is_test && tokens.at(name + 1) == "(").then_some(name)
        }
        (Go, "It" | "Specify" | "DescribeTable" | "FIt" | "PIt" | "XIt") => quoted(),
        (Rust, "test" | "rstest")
            if tokens.follows(at, "# [") || tokens.follows(at, ": :") && next_is("]") =>
        {
            after("fn")
        }
        (Java | Swift, "Test" | "ParameterizedTest" | "RepeatedTest" | "TestFactory")
            if tokens.follows(at, "@") =>
        {
            after("void|fun|def|func")
        }
        (Java | Php, "it" | "test" | "should") if tokens.starts_line(at) => quoted(),
        (Php, "function") => {
            (next_is("test") || has_test_tag(source, outline, at)).then_some(at + 1)
        }
        (Php, "Test")
            if tokens.follows(at, "# [")
                || tokens.follows(at, "[ PHPUnit Framework Attributes") =>
        {
            after("function")
        }
        (CSharp, word) if tokens.follows(at, "[|,") && is_test_attribute(word) => {
            tokens.reads(at + 1, "]|(|,").then(decorated)?
        }
        (C, "TEST" | "TEST_F" | "TEST_P" | "TYPED_TEST" | "TEST_CASE_METHOD") if next_is("(") => {
            return Some(at + 2..tokens.group_end(at + 1).clamp(at + 3, at + 6));
        }
        (
            C,
            "TEST_CASE"
            | "SCENARIO"
            | "BOOST_AUTO_TEST_CASE"
            | "BOOST_FIXTURE_TEST_CASE"
            | "START_TEST",
        ) => next_is("(").then_some(at + 2),
        (C, "void") => {
            let name = at + 1 + usize::from(next_is(")"));
            let is_test = tokens.at(name).starts_with("test") && tokens.reads(name + 1, "(|{");
            (is_test && tokens.at(tokens.group_end(name + 1)) != ";").then_some(name)
        }
        (PowerShell, "It" | "it") | (Terraform, "run") => {
            (tokens.starts_line(at) && tokens.is_text(at + 1)).then_some(at + 1)
        }
        (Shell, "test") => tokens.follows(at, "@").then_some(at + 1),
        _ => None,
    }?;
    Some(name..name + 1)
}

/// `it("name"`, also with modifiers as in `it.each(rows)("name"`.
fn runner_call(tokens: Tokens<'_>, at: usize) -> Option<usize> {
    let mut name = at + 1;
    for _ in 0..3 {
        if tokens.reads(name, ". describe|step") {
            return None;
        } else if tokens.at(name) == "." {
            let takes_table = tokens.reads(name + 1, "each|for|skipIf|runIf");
            name = if takes_table { table_end(tokens, name + 2) } else { name + 2 };
        }
    }
    let name = name + usize::from(tokens.at(name) == "(");
    let is_runner = !tokens.is_member(at) || tokens.follows(at, "t|Deno .");
    (is_runner && tokens.is_text(name)).then_some(name)
}

/// The index after the brackets, or the template string, that opens at `open`.
pub fn table_end(tokens: Tokens<'_>, open: usize) -> usize {
    if !tokens.at(open).starts_with('`') {
        return tokens.group_end(open);
    }
    let mut pieces = (open..tokens.all().end).filter(|&at| tokens.is_text(at));
    let is_edge = |at: &usize| {
        tokens.at(*at).ends_with('`') || (*at > open && tokens.at(*at).starts_with('`'))
    };
    pieces.find(is_edge).unwrap_or(open) + 1
}

fn is_test_attribute(word: &str) -> bool {
    matches!(word, "Test" | "TestCase" | "TestCaseSource" | "TestMethod" | "DataTestMethod")
        || word.ends_with("Fact")
        || word.ends_with("Theory")
}

/// PHPUnit's `@test`, in the comment above a method.
fn has_test_tag(source: &SourceFile<'_>, outline: &Outline, at: usize) -> bool {
    let (tokens, start) = (source.tokens(), outline.statement(at).start);
    let gap = tokens.bytes(0..start).end..tokens.offset(start);
    at - start < REACH && source.slice(gap).split_whitespace().any(|word| word == "@test")
}

/// Whether a modifier, an attribute or its name keeps the test from running.
pub fn is_switched_off(source: &SourceFile<'_>, heading: Range<usize>) -> bool {
    let tokens = source.tokens();
    let has = |pattern: &str| heading.clone().any(|at| tokens.reads(at, pattern));
    match source.language {
        Rust => has("# [ cfg|should_panic"),
        Java | Swift => has("private|fileprivate|static"),
        Php => has("private|protected"),
        CSharp => has("private|internal"),
        C => heading.clone().any(|at| tokens.at(at).starts_with("DISABLED_")),
        _ => false,
    }
}

pub fn is_assertion(source: &SourceFile<'_>, at: usize) -> bool {
    let tokens = source.tokens();
    let word = tokens.at(at);
    let starts = |prefixes: &[&str]| starts_with_any(word, prefixes);
    let is_called = || tokens.reads(at + 1, "(|.");
    let asserts = match source.language {
        JavaScript => match word {
            // With no matcher after it, it checks nothing.
            "expect" if !tokens.is_member(at) && tokens.at(at + 1) == "(" => {
                tokens.at(tokens.group_end(at + 1)) != ";"
            }
            "expect" if tokens.at(at + 1) == "." => tokens.reads(at + 2, "soft|poll|element"),
            "expect" | "should" | "expectTypeOf" | "expectType" => is_called(),
            "equal" | "same" | "strictSame" | "ok" | "notOk" | "is" | "not" | "true" | "false"
            | "deepEqual" | "throws" | "rejects" | "match" | "error" => tokens.follows(at, "t ."),
            _ => starts(&["assert"]) && is_called(),
        },
        Python => starts(&["assert"]) || (matches!(word, "raises" | "warns") && is_called()),
        Go => match word {
            "assert" | "require" | "Expect" | "Eventually" | "Consistently" => is_called(),
            "Error" | "Errorf" | "Fatal" | "Fatalf" | "Fail" | "FailNow" => {
                tokens.follows(at, "t|tb|b .")
            }
            _ => starts(&["assert", "check"]) && tokens.reads(at + 1, "( t"),
        },
        Rust => word.contains("assert") && tokens.reads(at + 1, "!|("),
        Ruby => {
            starts(&["assert", "refute", "must_", "wont_"])
                || matches!(word, "expect" | "is_expected" | "should" | "should_not")
        }
        Java => {
            (starts(&["assert", "andExpect"]) || matches!(word, "verify" | "coVerify" | "fail"))
                && tokens.reads(at + 1, "(|{|<")
                || starts(&["shouldBe", "shouldNot", "shouldHave", "shouldContain", "shouldThrow"])
        }
        Php => {
            (starts(&["assert", "expectException"]) || word == "expect") && tokens.at(at + 1) == "("
        }
        CSharp => {
            word.ends_with("Assert") && tokens.at(at + 1) == "."
                || starts(&["Should", "Verify", "Received"]) && tokens.is_member(at)
        }
        Swift => {
            starts(&["XCTAssert", "XCTFail", "XCTUnwrap", "assert", "expect"])
                && word != "expectation"
                && tokens.at(at + 1) == "("
                || word == "require" && tokens.follows(at, "#")
        }
        C => {
            let macros = [
                "EXPECT_",
                "ASSERT_",
                "REQUIRE",
                "CHECK",
                "BOOST_CHECK",
                "BOOST_REQUIRE",
                "BOOST_TEST",
                "TEST_ASSERT",
                "QCOMPARE",
                "QVERIFY",
                "XCTAssert",
                "assert",
                "ck_assert",
                "g_assert",
            ];
            starts(&macros) && tokens.at(at + 1) == "("
        }
        PowerShell => word.eq_ignore_ascii_case("should") || word == "Assert",
        Terraform => word == "assert",
        Shell => starts(&["assert", "refute"]),
        _ => false,
    };
    asserts && !tokens.follows(at, "def|fn|fun|func|function|void|import|const|var|let|define")
}

/// `assert True`, `assert a or True` and `expect(1).toBe(1)` test nothing, so they replace nothing.
/// `word` is the token that asserts.
pub fn is_vacuous(source: &SourceFile<'_>, assertion: Range<usize>, word: usize) -> bool {
    let tokens = source.tokens();
    let is_constant = |at: usize| {
        !tokens.is_word(at)
            || at == word
            || tokens.is_member(at)
                && !tokens.follows(at, "self|this .")
                && !tokens.follows(at, "$this - >")
            || tokens.at(at).starts_with(|c: char| c.is_ascii_digit())
            || is_boolean(tokens.at(at))
            || tokens.reads(at, "eq|self|$this|Assert|Assertions|Be|BeTrue")
            || matches!((source.language, tokens.at(at)), (Go, "t") | (Terraform, "condition"))
            || tokens.reads(at, "t .")
    };
    let always_holds = |at: usize| {
        tokens.at(at) == "or" && tokens.at(at + 1) == "True"
            || (tokens.at(at), tokens.at(at + 1), tokens.at(at + 2)) == ("|", "|", "true")
    };
    let fails = |at: usize| tokens.reads(at, "fail|Fail|XCTFail|Error|Errorf|Fatal|Fatalf|FailNow");
    // A helper of the project's own may check a constant against something it knows.
    let is_helper = || super::strength::is_unknown_helper(tokens.at(word));
    assertion.clone().any(always_holds)
        || compares_with_itself(tokens, assertion.clone(), word)
        || assertion.clone().all(is_constant) && !(word..word + 3).any(fails) && !is_helper()
}

/// As in `assert a(b) == a(b)`.
fn compares_with_itself(tokens: Tokens<'_>, assertion: Range<usize>, word: usize) -> bool {
    let is_matcher = |at: usize| {
        at == word
            || at == word + 2 && tokens.is_member(at)
            || tokens.is_member(at) && tokens.at(at).starts_with("to")
    };
    let operands = assertion.filter(|&at| !is_matcher(at)).map(|at| tokens.at(at));
    let said: Vec<_> = operands
        .filter(|&it| !matches!(it, "(" | ")" | "." | "," | ";" | "=") && !is_boilerplate(it))
        .collect();
    let (left, right) = said.split_at(said.len() / 2);
    !left.is_empty() && left == right
}
