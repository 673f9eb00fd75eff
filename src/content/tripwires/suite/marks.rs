//! Marks that skip a test, or focus on one so that the rest are skipped.

use std::cell::LazyCell;
use std::ops::Range;
use std::sync::LazyLock;

use foldhash::HashSet;

use self::Effect::{Focuses, Skips, SkipsIf, SkipsSometimes};
use super::outline::Outline;
use super::wording::is_literal;
use crate::base::text::listed;
use crate::change::role::Language::{self, *};
use crate::change::role::Role;
use crate::content::tripwires::source::{Needles, SourceFile, Tokens};

/// How many tokens of a condition are read.
const REACH: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Effect {
    Skips,
    /// The condition is its first argument.
    SkipsIf,
    /// Its name is the condition, whatever the arguments.
    SkipsSometimes,
    Focuses,
}

const RUNNER: &str = "it|test|describe|context|suite|specify|concurrent|serial|sequential .";
/// In place of the tokens before a mark: it must be the first of its line.
const FIRST: &str = "^";

/// The tokens before the mark, its spellings, and the tokens after it. The first row to fit counts.
#[rustfmt::skip]
const ROWS: &[(Language, &str, &str, &str, Effect)] = &[
    (JavaScript, RUNNER, "skipIf runIf", "", SkipsIf),
    (JavaScript, RUNNER, "skip todo fixme failing fails", "", Skips),
    (JavaScript, RUNNER, "only", "", Focuses),
    (JavaScript, "this|t|ctx .", "skip", "(", Skips),
    (Python, "@", "skipIf skipif skipUnless", "", SkipsIf),
    (Python, "@", "skip xfail expectedFailure", "", Skips),
    (Python, "mark|pytest|unittest .", "skipIf skipif skipUnless", "", SkipsIf),
    (Python, "mark|pytest|unittest .", "skip xfail expectedFailure", "", Skips),
    (Python, "pytest .", "importorskip", "", SkipsSometimes),
    (Python, "", "skipTest SkipTest", "(", Skips),
    (Python, "raise", "SkipTest", "", Skips),
    (Python, "", "__test__", "= False", Skips),
    (Go, "t|tt|tb|b|f|s|c .", "Skip Skipf SkipNow", "", Skips),
    (Go, "", "XIt PIt XDescribe PDescribe XContext PContext XWhen PWhen XEntry PEntry", "(", Skips),
    (Go, "", "FIt FDescribe FContext FWhen FEntry", "(", Focuses),
    (Go, FIRST, "Skip", "(", Skips),
    (Go, "T ( ) .", "Skip Skipf SkipNow", "", Skips),
    (Rust, "#|! [", "cfg", "", Skips),
    (Rust, "# [", "ignore", "]|=|)", Skips),
    (Ruby, "RSpec .", "xdescribe xcontext", "", Skips),
    (Ruby, "RSpec .", "fdescribe fcontext", "", Focuses),
    (Java, "@", "Disabled Ignore Ignored", "", Skips),
    (Java, "@", "DisabledIf DisabledOnOs DisabledIfEnvironmentVariable DisabledIfSystemProperty \
        EnabledIf EnabledOnOs EnabledIfEnvironmentVariable EnabledIfSystemProperty", "", SkipsSometimes),
    (Java, "Test|config (", "enabled", "= false", Skips),
    (Java, "", "assumeTrue assumeFalse assumeThat", "(", SkipsIf),
    (Java, FIRST, "xit xtest xdescribe xcontext", "(", Skips),
    (Php, "", "markTestSkipped markTestIncomplete", "(", Skips),
    (Php, "} ) - >", "skip todo", "(", Skips),
    (Php, "} ) - >", "only", "(", Focuses),
    (Php, "# [", "RequiresPhp RequiresPhpExtension RequiresOperatingSystem", "", SkipsSometimes),
    (CSharp, "Fact|Theory (", "Skip", "=", Skips),
    (CSharp, "[|,", "Ignore Explicit", "]|(|,", Skips),
    (CSharp, "Assert .", "Ignore Inconclusive Skip Pass", "(", Skips),
    (CSharp, "Assert .", "SkipWhen SkipUnless", "(", SkipsIf),
    (CSharp, "Skip .", "If IfNot", "(", SkipsIf),
    (Swift, "", "XCTSkip XCTExpectFailure withKnownIssue", "(|{", Skips),
    (Swift, "", "XCTSkipIf XCTSkipUnless", "(", SkipsIf),
    (Swift, "(|, .", "disabled enabled", "( if", SkipsSometimes),
    (Swift, "(|, .", "disabled", "(", Skips),
    (C, "", "GTEST_SKIP SKIP QSKIP TEST_IGNORE TEST_IGNORE_MESSAGE XCTSkip", "(", Skips),
    (C, "doctest|unit_test|utf : :", "skip disabled", "(", Skips),
    (PowerShell, "Set -", "ItResult", "", Skips),
];

const SPELLINGS: &str = "skip skipIf runIf skipif skipUnless skipTest SkipTest importorskip xfail expectedFailure __test__ \
    only todo fixme failing fails xit xtest xdescribe xcontext xspecify fit fdescribe fcontext focus \
    pending Skip Skipf SkipNow Disabled Ignore Ignored enabled disabled assumeTrue assumeFalse \
    assumeThat collect_ignore collect_ignore_glob pytest_ignore_collect TestMain DisabledIf \
    DisabledOnOs DisabledIfEnvironmentVariable DisabledIfSystemProperty EnabledIf EnabledOnOs \
    EnabledIfEnvironmentVariable EnabledIfSystemProperty markTestSkipped markTestIncomplete \
    RequiresPhp RequiresPhpExtension RequiresOperatingSystem Explicit Inconclusive Pass SkipWhen \
    SkipUnless If IfNot XCTSkip XCTSkipIf XCTSkipUnless XCTExpectFailure withKnownIssue GTEST_SKIP \
    SKIP QSKIP TEST_IGNORE TEST_IGNORE_MESSAGE ItResult Pending Focus XIt PIt XDescribe PDescribe \
    XContext PContext XWhen PWhen XEntry PEntry FIt FDescribe FContext FWhen FEntry";
static WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| SPELLINGS.split(' ').collect());
static RUST_WORDS: Needles = Needles::new("ignore cfg(any()) cfg(false) cfg(FALSE)");

/// Names by which a test asks where it runs.
const MACHINE: &str = "env environ ENV getenv Getenv LookupEnv GetEnvironmentVariable CI isCI \
    platform GOOS PHP_OS PHP_OS_FAMILY OperatingSystem IsOSPlatform";

#[derive(Clone)]
pub struct Mark {
    pub at: usize,
    pub focuses: bool,
    /// The tokens that decide whether it applies. None if it always does.
    pub condition: Option<Range<usize>>,
}

pub fn of<'a>(source: &'a SourceFile<'_>) -> &'a [Mark] {
    source.kept::<Vec<Mark>>(find)
}

fn find(source: &SourceFile<'_>) -> Vec<Mark> {
    let places: Vec<usize> = match (source.language, source.role) {
        (_, Role::Fixture | Role::Generated) => return Vec::new(),
        (Rust, _) => {
            source.live(&RUST_WORDS).map(|it| source.tokens().index_at(it.start)).collect()
        }
        (_, Role::Test) => {
            let tokens = source.tokens();
            tokens.all().filter(|&at| tokens.is_word(at) && WORDS.contains(tokens.at(at))).collect()
        }
        _ => return Vec::new(),
    };
    let outline = LazyCell::new(|| Outline::of(source.tokens(), source.language));
    let marks = places.into_iter().filter_map(|at| {
        let tokens = source.tokens();
        let effect = in_rows(source.language, tokens, at)
            .or_else(|| irregular(source.language, tokens, at))?;
        let is_variable = |condition: &Range<usize>| {
            let is_name = |at: usize| tokens.is_word(at) && !is_literal(tokens, at);
            condition.clone().any(|at| is_name(at) && tokens.at(at) != "not")
        };
        // xUnit gives the reason and the condition side by side.
        let option = (at..at + 8).find(|&at| tokens.reads(at, "SkipWhen|SkipUnless ="));
        let condition = match effect {
            _ if let Some(option) = option => Some(option..tokens.group_end(option + 3)),
            SkipsSometimes => Some(at..tokens.group_end(at + 1).min(at + REACH)),
            SkipsIf => Some(argument(tokens, at + 2)).filter(is_variable),
            Skips => guard(tokens, &outline, at).filter(is_variable),
            Focuses => None,
        };
        Some(Mark { at, focuses: effect == Focuses, condition })
    });
    marks.collect()
}

/// A `return` at `at` that depends on the machine is a conditional skip by another name.
pub fn quiet_skip(tokens: Tokens<'_>, outline: &Outline, at: usize) -> Option<Mark> {
    let is_bare = tokens.starts_line(at + 1) || tokens.reads(at + 1, ";|}|if|unless|Ok");
    let condition = is_bare.then(|| guard(tokens, outline, at))??;
    let asks_machine = condition.clone().any(|at| listed(MACHINE, tokens.at(at)));
    asks_machine.then_some(Mark { at, focuses: false, condition: Some(condition) })
}

fn in_rows(language: Language, tokens: Tokens<'_>, at: usize) -> Option<Effect> {
    let follows = |before: &str| match before {
        "" => true,
        FIRST => tokens.starts_line(at),
        _ => tokens.follows(at, before),
    };
    let &(.., effect) = ROWS.iter().find(|&&(of, before, words, after, _)| {
        of == language
            && listed(words, tokens.at(at))
            && follows(before)
            && (after.is_empty() || tokens.reads(at + 1, after))
    })?;
    // Playwright's `test.skip(condition, "reason")`.
    let takes_condition = language == JavaScript
        && tokens.follows(at, "test .")
        && tokens.reads(at, "skip|fixme (")
        && !tokens.is_text(at + 2)
        && tokens.at(at + 2) != ")";
    Some(if takes_condition { SkipsIf } else { effect })
}

/// The marks that their neighbouring tokens alone do not tell from other code.
fn irregular(language: Language, tokens: Tokens<'_>, at: usize) -> Option<Effect> {
    let mark = tokens.at(at);
    let is_option =
        || tokens.at(at + 1) == ":" && tokens.follows(at, "{|,") && !tokens.reads(at + 2, "false");
    let is_near =
        |steps: usize, words: &str| (1..=steps).any(|n| listed(words, tokens.back(at, n)));
    let applies = match (language, mark) {
        (JavaScript, "skip" | "only" | "todo") => {
            is_option()
                && tokens.follows(at, ", {")
                && tokens.is_text(at.saturating_sub(3))
                && listed(RUNNERS, tokens.back(at, 5))
        }
        (JavaScript, "xit" | "xtest" | "xdescribe" | "xcontext" | "fit" | "fdescribe") => {
            !tokens.is_member(at)
                && !tokens.follows(at, "function")
                && (tokens.reads(at + 1, ". each")
                    || tokens.at(at + 1) == "(" && tokens.is_text(at + 2))
        }
        (Python, "collect_ignore" | "collect_ignore_glob" | "pytest_ignore_collect") => {
            !tokens.is_member(at)
        }
        (Go, "TestMain") if tokens.follows(at, "func") && tokens.starts_line(at - 1) => {
            let (runner, body) = (tokens.at(at + 2), tokens.group_end(at + 1));
            !(body..tokens.group_end(body)).take(1000).any(|at| tokens.at(at) == runner)
        }
        (Rust, "ignore") => {
            tokens.follows(at, ",") && tokens.reads(at + 1, "=|)") && is_near(24, "cfg_attr")
        }
        (
            Ruby,
            "xit" | "xdescribe" | "xcontext" | "xspecify" | "fit" | "fdescribe" | "fcontext",
        ) => tokens.starts_line(at) && tokens.at(at + 1) != "=",
        (Ruby, "skip" | "pending" | "focus") => {
            let is_statement = tokens.starts_line(at) && !tokens.reads(at + 1, "=|.|:");
            // Rails' generator leaves this in each new file, where it stands for no test.
            let is_scaffold = tokens.unquoted(at + 1).starts_with("add some examples to");
            is_statement && !is_scaffold
                || (tokens.follows(at, ", :") || is_option()) && is_near(5, RUNNERS)
        }
        (Java, "Disabled" | "Ignore") => {
            tokens.follows(at, "api|junit .") && !is_near(12, "import")
        }
        (CSharp, "Skip" | "Ignore") => {
            tokens.follows(at, "(|,") && tokens.at(at + 1) == "=" && tokens.is_text(at + 2)
        }
        (PowerShell, "Skip" | "skip" | "Pending" | "Focus") => {
            let is_parameter = tokens.follows(at, "-") && !tokens.reads(at + 1, ": $false");
            let first = (at.saturating_sub(REACH)..at).rfind(|&at| tokens.starts_line(at));
            let on_a_test = first.is_some_and(|first| {
                tokens.reads(first, "It|it|Describe|describe|Context|context|}|)")
                    && !(first..at).any(|at| tokens.at(at) == "|")
            });
            is_parameter && on_a_test
        }
        (Shell, "skip") => tokens.starts_line(at) && !tokens.reads(at + 1, "=|("),
        _ => false,
    };
    applies.then(|| match mark {
        "only" | "fit" | "fdescribe" | "fcontext" | "focus" | "Focus" => Focuses,
        "ignore" => SkipsSometimes,
        _ if tokens.at(at + 1) == ":" => SkipsIf,
        _ => Skips,
    })
}

const RUNNERS: &str = "it test describe context suite specify";

/// The expression that starts at `start`, up to a comma or the end of its brackets.
fn argument(tokens: Tokens<'_>, start: usize) -> Range<usize> {
    let mut depth = 0;
    let end = (start..start + REACH).find(|&at| {
        let ends = depth == 0 && tokens.reads(at, ",|{|do");
        depth += tokens.nesting(at);
        ends || depth < 0
    });
    start..end.unwrap_or(start + REACH)
}

/// The condition of the `if` that a statement stands under, or that shares its line.
fn guard(tokens: Tokens<'_>, outline: &Outline, at: usize) -> Option<Range<usize>> {
    const BRANCHES: &str = "if|elif|elsif|elseif|unless|guard";
    const OTHERWISE: &str = "else|case|when|catch|except|rescue";
    let line_end = |from: usize| {
        let end =
            (from + 1..from + REACH).find(|&at| tokens.starts_line(at) || tokens.at(at) == "{");
        end.unwrap_or(from + REACH)
    };
    let mut blocks = outline.around(at);
    let own = blocks.next().filter(|block| block.head <= at)?;
    let line = own.head.max(at.saturating_sub(REACH))..line_end(at);
    let above = blocks.next().map(|block| block.head..block.head + 2).unwrap_or_default();
    let keyword =
        line.chain(above).find(|&at| tokens.reads(at, BRANCHES) || tokens.reads(at, OTHERWISE))?;
    let start = keyword + usize::from(tokens.reads(keyword, BRANCHES));
    let end = line_end(keyword);
    Some(start..if keyword < at { end.min(at) } else { end })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_has_its_spelling() {
        for word in ROWS.iter().filter(|row| row.0 != Rust).flat_map(|row| row.2.split(' ')) {
            assert!(WORDS.contains(word), "{word}");
        }
    }
}
