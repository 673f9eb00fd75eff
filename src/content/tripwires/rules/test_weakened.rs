//! Marks that skip a test, or focus on one so that the rest are skipped. Tests and assertions that
//! are removed take the whole change to judge, which `suite` does.

use super::Shape;
use crate::change::role::{Language, Role};
use crate::content::tripwires::source::{Needles, SourceFile, Tokens};

const SKIPS: &str = "skips a test";
const FOCUSES: &str = "focuses on one test, so that the others do not run";

static MARKS: Needles = Needles::new(
    "skip skipIf skipif skipUnless skipTest SkipTest importorskip xfail expectedFailure __test__ only \
     todo fixme failing fails xit xtest xdescribe xcontext xspecify fit fdescribe fcontext focus \
     pending Skip Skipf SkipNow Disabled Ignore enabled assumeTrue assumeFalse collect_ignore \
     collect_ignore_glob pytest_ignore_collect TestMain",
);
static RUST_MARKS: Needles = Needles::new("ignore cfg(any()) cfg(false) cfg(FALSE)");
static GO_BUILD: Needles = Needles::new("go:build");

pub fn find(source: &SourceFile<'_>) -> Vec<Shape> {
    let marks = match (source.language, source.role) {
        (_, Role::Fixture | Role::Generated) => return Vec::new(),
        (Language::Rust, _) => &RUST_MARKS,
        (_, Role::Test) => &MARKS,
        _ => return Vec::new(),
    };
    let mut shapes = Vec::new();
    for found in source.live(marks) {
        let tokens = source.tokens();
        let at = tokens.index_at(found.start);
        if let Some(what) = meaning(source.language, tokens, at) {
            // The mark with its test's name, so that moving it to another test is a new skip.
            let content =
                Shape::in_tokens(source, subject(source.language, tokens, at), what).content;
            shapes.push(Shape { what, content, bytes: Some(found) });
        }
    }
    if source.language == Language::Go {
        let lines = GO_BUILD.find(&source.text).take(1).map(|found| source.line_at(found.start));
        let ignored = lines
            .filter(|line| source.slice(line.clone()).split(' ').any(|tag| tag.trim() == "ignore"));
        shapes.extend(
            ignored.map(|line| Shape::in_text(source, line, "leaves a test file out of the build")),
        );
    }
    shapes
}

/// The tokens that name the test which a mark applies to.
fn subject(language: Language, tokens: Tokens<'_>, at: usize) -> std::ops::Range<usize> {
    const REACH: usize = 200;
    let is_definition = |at: &usize| tokens.reads(*at, "def|class|fn|func|void|it");
    let decorates = (1..=6).any(|steps| matches!(tokens.back(at, steps), "@" | "#"));
    let definition = match language {
        Language::JavaScript => None,
        _ if tokens.at(at).starts_with("collect_ignore") => {
            return at..tokens.statement_end(at, REACH);
        }
        _ if decorates || language == Language::Rust => (at..at + REACH).find(is_definition),
        _ if tokens.at(at).starts_with(['x', 'f']) => None,
        _ => (at.saturating_sub(REACH)..at).rfind(is_definition),
    };
    definition.map_or(at..at + 3, |keyword| keyword + 1..keyword + 2)
}

fn meaning(language: Language, tokens: Tokens<'_>, at: usize) -> Option<&'static str> {
    let mark = tokens.at(at);
    let is_option =
        || tokens.at(at + 1) == ":" && tokens.follows(at, "{|,") && !tokens.reads(at + 2, "false");
    let is_bare_call = || !tokens.is_member(at) && !tokens.follows(at, "function|def");
    let applies = match (language, mark) {
        (
            Language::JavaScript,
            "skip" | "skipIf" | "only" | "todo" | "fixme" | "failing" | "fails",
        ) => {
            let runner = "it|test|describe|context|suite|specify|concurrent|serial|sequential .";
            tokens.follows(at, runner)
                || (mark == "skip"
                    && tokens.follows(at, "this|t|ctx .")
                    && tokens.at(at + 1) == "(")
                || (is_option()
                    && tokens.follows(at, ", {")
                    && tokens.is_text(at.saturating_sub(3))
                    && is_runner(tokens.back(at, 5)))
        }
        (
            Language::JavaScript,
            "xit" | "xtest" | "xdescribe" | "xcontext" | "fit" | "fdescribe",
        ) => {
            is_bare_call()
                && (tokens.reads(at + 1, ". each")
                    || (tokens.at(at + 1) == "(" && tokens.is_text(at + 2)))
        }
        (
            Language::Python,
            "skip" | "skipIf" | "skipif" | "skipUnless" | "xfail" | "expectedFailure"
            | "importorskip",
        ) => tokens.follows(at, "@") || tokens.follows(at, "mark|pytest|unittest ."),
        (Language::Python, "skipTest" | "SkipTest") => {
            tokens.at(at + 1) == "(" || tokens.follows(at, "raise")
        }
        (Language::Python, "__test__") => tokens.reads(at + 1, "= False"),
        (Language::Python, "collect_ignore" | "collect_ignore_glob" | "pytest_ignore_collect") => {
            !tokens.is_member(at)
        }
        (Language::Go, "TestMain") if tokens.follows(at, "func") && tokens.starts_line(at - 1) => {
            let (runner, body) = (tokens.at(at + 2), tokens.group_end(at + 1));
            !(body..tokens.group_end(body)).take(1000).any(|at| tokens.at(at) == runner)
        }
        (Language::Rust, "cfg") => tokens.follows(at, "#|! ["),
        (Language::Go, "Skip" | "Skipf" | "SkipNow") => {
            tokens.follows(at, "t|tt|tb|b|f|s|c .") || tokens.follows(at, "T ( ) .")
        }
        (Language::Rust, "ignore") => {
            let in_cfg_attr = || {
                tokens.follows(at, ",") && (1..24).any(|steps| tokens.back(at, steps) == "cfg_attr")
            };
            tokens.reads(at + 1, "]|=|)") && (tokens.follows(at, "# [") || in_cfg_attr())
        }
        (
            Language::Ruby,
            "xit" | "xdescribe" | "xcontext" | "xspecify" | "fit" | "fdescribe" | "fcontext",
        ) => tokens.starts_line(at) && tokens.at(at + 1) != "=" || tokens.follows(at, "RSpec ."),
        (Language::Ruby, "skip" | "pending" | "focus") => {
            let is_statement = tokens.starts_line(at) && !tokens.reads(at + 1, "=|.|:");
            let is_tag = (tokens.follows(at, ", :") || is_option())
                && (2..=5).any(|steps| is_runner(tokens.back(at, steps)));
            is_statement || is_tag
        }
        (Language::Java, "Disabled" | "Ignore") => {
            tokens.follows(at, "@")
                || tokens.follows(at, "api|junit .") && !tokens.reads(at + 1, ";")
        }
        (Language::Java, "enabled") => {
            tokens.follows(at, "Test (") && tokens.reads(at + 1, "= false")
        }
        (Language::Java, "assumeTrue" | "assumeFalse") => tokens.reads(at + 1, "( true|false"),
        (Language::Shell, "skip") => tokens.starts_line(at) && !tokens.reads(at + 1, "=|("),
        _ => false,
    };
    let focuses = matches!(mark, "only" | "fit" | "fdescribe" | "fcontext" | "focus");
    applies.then_some(if focuses { FOCUSES } else { SKIPS })
}

fn is_runner(word: &str) -> bool {
    matches!(word, "it" | "test" | "describe" | "context" | "suite" | "specify")
}

#[cfg(test)]
mod tests {
    use crate::base::Rule::TestWeakened;
    use crate::content::tripwires::testing::{passes, trips};

    #[test]
    fn skipping_and_focusing_trip() {
        trips(
            TestWeakened,
            &[
                ("a.test.js", "a\nit.skip('adds', f)", 2),
                ("a.test.ts", "describe\n  .only('adds', f)", 2),
                ("test/a.js", "xit('adds', f)", 1),
                ("test/a.js", "test('adds', { skip: true }, f)", 1),
                ("test_a.py", "@pytest.mark.skip(reason='a')\ndef test_a(): pass", 1),
                ("test_a.py", "def test_a(self):\n  self.skipTest('a')", 2),
                ("a_test.go", "func TestA(t *testing.T) {\n  t.Skip()\n}", 2),
                ("conftest.py", "collect_ignore = ['test_a.py']", 1),
                ("a_test.go", "func TestMain(m *testing.M) { os.Exit(0) }", 1),
                ("src/a.rs", "#[cfg(any())]\nmod tests {}", 1),
                ("a_test.go", "//go:build ignore\npackage a", 1),
                ("src/a.rs", "#[test]\n#[ignore = \"slow\"]\nfn a() {}", 2),
                ("src/test/java/ATest.java", "@Disabled\n@Test void a() {}", 1),
                ("spec/a_spec.rb", "it 'adds' do\n  skip 'later'\nend", 2),
                ("spec/a_spec.rb", "it 'adds', :focus do\nend", 1),
            ],
        );
    }

    #[test]
    fn lookalikes_pass() {
        passes(
            TestWeakened,
            &[
                ("a.test.js", "// it.skip('a')\nquery.skip(5); fit(model); find({ skip: 2 })"),
                ("test_a.py", "reader.skip(2)\nQuery.only('a')"),
                ("a_test.go", "reader.Skip(2)\nfunc TestMain(m *testing.M) { os.Exit(m.Run()) }"),
                ("src/a.rs", "use ignore::Walk;\n/// ```ignore\nf(a, ignore)"),
                ("src/test/java/ATest.java", "import org.junit.jupiter.api.Disabled;"),
                ("spec/a_spec.rb", "skip = 2\nlist(skip: 2)"),
            ],
        );
    }
}
