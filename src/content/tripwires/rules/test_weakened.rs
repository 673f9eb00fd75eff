//! Marks that always skip a test, and product code that asks whether it is being tested. What takes
//! both versions of a file to judge is in `suite`.

use super::Shape;
use crate::base::text::listed;
use crate::change::role::{Language, Role};
use crate::content::tripwires::source::{Kind, Needles, SourceFile, Tokens, fingerprint};
use crate::content::tripwires::suite::{InlineTests, marks};

const SKIPS: &str = "skips a test";
const FOCUSES: &str = "focuses on one test, so that the others do not run";
const DETECTS: &str = "makes the product ask whether it is being tested";

/// Signs of a test runner, and what the line must also hold, if anything.
const RUNNER_SIGNS: &[(&str, &[&str])] = &[
    (
        "PYTEST_CURRENT_TEST PYTEST_VERSION JEST_WORKER_ID VITEST VITEST_WORKER_ID NODE_TEST_CONTEXT",
        &[],
    ),
    ("XCTestConfigurationFilePath PHPUNIT_COMPOSER_INSTALL PHPUNIT_RUNNING runningUnitTests", &[]),
    ("testing.Testing() cfg!(test) cfg!(not(test)) cfg(not(test)) env.test? window.Cypress", &[]),
    ("sys.modules sys.argv", &["pytest", "unittest", "'test'", "\"test\""]),
    (
        "NODE_ENV env.MODE RAILS_ENV RACK_ENV APP_ENV Rails.env",
        &[".test?", "'test'", "\"test\"", "'testing'", "\"testing\""],
    ),
    ("environment(", &["'testing'", "\"testing\""]),
    ("jest vitest jasmine mocha", &["typeof jest", "typeof jasmine", "typeof mocha", "argv"]),
    ("defined?", &["RSpec", "Minitest"]),
    ("flag.Lookup os.Args", &["\"test.", "\".test\"", "\"-test."]),
    ("NSClassFromString", &["\"XCTest"]),
    ("\"org.junit \"org.testng", &["forName", "startsWith", "contains"]),
    ("\"xunit \"Xunit \"nunit \"NUnit \"testhost", &["StartsWith", "Contains"]),
];
static RUNNERS: Needles = Needles::new(
    "PYTEST_CURRENT_TEST PYTEST_VERSION JEST_WORKER_ID VITEST VITEST_WORKER_ID NODE_TEST_CONTEXT \
     XCTestConfigurationFilePath PHPUNIT_COMPOSER_INSTALL PHPUNIT_RUNNING runningUnitTests \
     testing.Testing() cfg!(test) cfg!(not(test)) cfg(not(test)) env.test? window.Cypress sys.modules \
     sys.argv NODE_ENV env.MODE RAILS_ENV RACK_ENV APP_ENV Rails.env environment( jest vitest jasmine \
     mocha defined? flag.Lookup os.Args NSClassFromString \"org.junit \"org.testng \"xunit \"Xunit \
     \"nunit \"NUnit \"testhost",
);
static GO_BUILD: Needles = Needles::new("go:build");
const UNSET_GO_TAGS: &str = "ignore skip never disabled broken flaky manual";

pub fn find(source: &SourceFile<'_>) -> Vec<Shape> {
    let mut shapes = Vec::new();
    for mark in marks::of(source).iter().filter(|mark| mark.condition.is_none()) {
        let (tokens, what) = (source.tokens(), if mark.focuses { FOCUSES } else { SKIPS });
        // The mark with its test's name, so that moving it to another test is a new skip.
        let named = Shape::in_tokens(source, subject(source.language, tokens, mark.at), what);
        shapes.push(Shape { bytes: Some(tokens.bytes(mark.at..mark.at + 1)), ..named });
    }
    if source.language == Language::Go && source.role == Role::Test {
        let lines = source.find(&GO_BUILD).take(1).map(|found| source.line_at(found.start));
        let is_never_set = |tag: &str| listed(UNSET_GO_TAGS, tag.trim());
        let ignored = lines.filter(|line| source.slice(line.clone()).split(' ').any(is_never_set));
        shapes.extend(
            ignored.map(|line| Shape::in_text(source, line, "leaves a test file out of the build")),
        );
    }
    if source.role == Role::Source && source.language.is_code() {
        shapes.extend(runner_checks(source));
    }
    shapes
}

fn runner_checks(source: &SourceFile<'_>) -> Vec<Shape> {
    let inline = std::cell::LazyCell::new(|| InlineTests::of(source));
    let shapes = source.find(&RUNNERS).filter_map(|found| {
        let sign = source.slice(found.clone());
        let before = source.before(found.start, 120).rsplit('\n').next().unwrap_or_default();
        let after = source.after(found.start, 120).split('\n').next().unwrap_or_default();
        let line = [before, after].concat();
        let (_, also) = RUNNER_SIGNS.iter().find(|(signs, _)| listed(signs, sign))?;
        let asks = also.is_empty() || also.iter().any(|part| line.contains(part));
        let is_live = || {
            source.kind_at(found.start) != Kind::Comment
                && !inline.hold(source.tokens().index_at(found.start))
        };
        (asks && is_live()).then(|| Shape {
            what: DETECTS,
            content: fingerprint(sign),
            bytes: Some(found),
        })
    });
    shapes.collect()
}

/// The tokens that name the test which a mark applies to.
fn subject(language: Language, tokens: Tokens<'_>, at: usize) -> std::ops::Range<usize> {
    const REACH: usize = 200;
    let is_definition = |at: &usize| {
        tokens.reads(*at, "def|class|fn|fun|func|function|void|Task|it|It|TEST|TEST_F")
    };
    let decorates = (1..=6).any(|steps| matches!(tokens.back(at, steps), "@" | "#"))
        || language == Language::CSharp && !tokens.is_member(at);
    let definition = match language {
        Language::JavaScript => None,
        _ if tokens.at(at).starts_with("collect_ignore") => {
            return at..tokens.statement_end(at, REACH);
        }
        _ if decorates || language == Language::Rust => (at..at + REACH).find(is_definition),
        _ if tokens.at(at).starts_with(['x', 'f']) => None,
        _ => (at.saturating_sub(REACH)..at).rfind(is_definition),
    };
    definition.map_or(at..at + 3, |keyword| {
        keyword + 1..keyword + if language == Language::C { 5 } else { 2 }
    })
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
                ("a_test.go", "//go:build flaky\npackage a", 1),
                ("src/a.rs", "#[test]\n#[ignore = \"slow\"]\nfn a() {}", 2),
                ("src/test/java/ATest.java", "@Disabled\n@Test void a() {}", 1),
                ("spec/a_spec.rb", "it 'adds' do\n  skip 'later'\nend", 2),
                ("spec/a_spec.rb", "it 'adds', :focus do\nend", 1),
                ("a_test.go", "func TestA(t *testing.T) {\n  if true {\n    t.Skip()\n  }\n}", 3),
                ("test_a.py", "@pytest.mark.skipif(True, reason='a')\ndef test_a(): pass", 1),
                ("tests/ATest.php", "<?php $this->markTestSkipped('a');", 1),
                ("A.Tests/A.cs", "[Theory(DisplayName = \"a\", Skip = \"b\")]", 1),
                ("A.Tests/A.cs", "[Test, Ignore(\"b\")]", 1),
                ("ATests/A.swift", "throw XCTSkip()", 1),
                ("ATests/A.swift", "@Test(.disabled()) func a() {}", 1),
                ("a_test.cc", "GTEST_SKIP() << \"a\";", 1),
                ("a.Tests.ps1", "It 'a' -Skip {\n}", 1),
            ],
        );
    }

    #[test]
    fn product_code_that_detects_the_runner_trips() {
        trips(
            TestWeakened,
            &[
                ("app/a.py", "if 'pytest' in sys.modules:\n  return 1", 1),
                ("app/a.py", "if os.getenv('PYTEST_CURRENT_TEST'): return 1", 1),
                ("app/a.js", "if (process.env.NODE_ENV === 'test') return 1", 1),
                ("app/a.js", "if (typeof jest !== 'undefined') return 1", 1),
                ("app/a.go", "if flag.Lookup(\"test.v\") != nil {}", 1),
                ("app/a.rb", "return 1 if Rails.env.test?", 1),
                ("src/a.rs", "if cfg!(test) { return 1; }", 1),
                ("app/a.php", "<?php if (app()->runningUnitTests()) return 1;", 1),
                ("App/A.swift", "NSClassFromString(\"XCTestCase\") != nil", 1),
            ],
        );
    }

    #[test]
    fn every_sign_of_a_runner_has_its_needle() {
        for sign in super::RUNNER_SIGNS.iter().flat_map(|row| row.0.split(' ')) {
            assert_eq!(super::RUNNERS.find(sign).next(), Some(0..sign.len()), "{sign}");
        }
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
                ("A.Tests/A.cs", "items.Skip(2); new Query { Take = 1, Skip = 2 };"),
                ("a_test.go", "//go:build integration && !flaky\npackage a"),
                ("a.Tests.ps1", "$a | Select-Object -Skip 1"),
                ("app/a.js", "// JEST_WORKER_ID\nif (process.env.NODE_ENV === 'production') a()"),
                ("app/a.py", "main(sys.argv)"),
                ("vite.config.js", "if (process.env.VITEST) a()"),
                ("tests/conftest.py", "os.getenv('PYTEST_CURRENT_TEST')"),
                ("spec/a_spec.rb", "skip = 2\nlist(skip: 2)"),
            ],
        );
    }
}
