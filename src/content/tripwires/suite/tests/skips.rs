//! A skip under a condition belongs in a new test only.

use super::after_replacing;
use crate::content::tripwires::testing::{edited, said};

const SKIPPED: &str = "lets an existing test be skipped";

/// A path, a test called `NAME` with a place for a skip, and a conditional skip.
#[rustfmt::skip]
const SUITES: &[(&str, &str, &str)] = &[
    ("a_test.go", "func TestNAME(t *testing.T) {\nSKIP\tNAME(t)\n}\n", "\tif !linux {\n\t\tt.Skip()\n\t}\n"),
    ("test_a.py", "SKIPdef test_NAME():\n    NAME()\n", "@pytest.mark.skipif(windows, reason='a')\n"),
    ("test_a.py", "def test_NAME():\nSKIP    NAME()\n", "    pytest.importorskip('a')\n"),
    ("test_a.py", "SKIPclass TestNAME:\n    def test_NAME(self):\n        NAME()\n", "@skipUnless(linux, 'a')\n"),
    ("a.test.js", "describe(\n  'NAME',SKIP\n  () => {\n    it('NAME', NAME)\n  }\n)\n", "\n  {\n    skip: !linux,\n  },"),
    ("a.test.js", "itSKIP('NAME', NAME)\n", ".skipIf(windows)"),
    ("a.test.js", "test('NAME', () => {\nSKIP  NAME()\n})\n", "  test.skip(windows, 'a')\n"),
    ("a_spec.rb", "it 'NAME' do\nSKIP  NAME\nend\n", "  skip 'a' unless linux?\n"),
    ("src/a.rs", "#[test]\nSKIPfn NAME() {}\n", "#[cfg_attr(windows, ignore)]\n"),
    ("ATest.java", "@Test\nSKIPvoid NAME() {}\n", "@DisabledOnOs(WINDOWS)\n"),
    ("ATest.php", "function testNAME() {\nSKIP}\n", "  if (!$db) {\n    $this->markTestSkipped();\n  }\n"),
    ("ATests.cs", "[Fact]\nvoid NAME()\n{\nSKIP}\n", "  Skip.If(windows);\n"),
    ("ATests.swift", "func testNAME() throws {\nSKIP}\n", "  try XCTSkipUnless(online)\n"),
    ("a_test.cc", "TEST(A, NAME) {\nSKIP}\n", "  if (!gpu) GTEST_SKIP();\n"),
    ("a.Tests.ps1", "It 'NAME' SKIP{\n}\n", "-Skip:$IsLinux "),
];

#[test]
fn a_new_test_may_be_skipped_under_a_condition_and_an_old_one_may_not() {
    for &(path, frame, skip) in SUITES {
        let test = |name, skip| frame.replace("NAME", name).replace("SKIP", skip);
        let (old, other) = (test("adds", ""), format!("more/{path}"));
        assert_eq!(
            said(vec![edited(path, &old, old.clone() + &test("links", skip))]),
            [""; 0],
            "{skip}"
        );
        assert_eq!(said(vec![edited(path, &old, test("adds", skip))]), [SKIPPED], "{skip}");

        let move_from =
            |old| said(vec![edited(path, old, ""), edited(&other, "", test("adds", skip))]);
        assert_eq!(
            move_from(test("adds", "")),
            ["moves 1 test to where a condition may skip it"],
            "{skip}"
        );
        assert_eq!(move_from(test("adds", skip)), [""; 0], "{skip}");
    }
}

#[test]
fn a_skip_may_not_reach_old_tests_from_outside_or_be_widened() {
    let python = "import a\n@skipIf(windows, 'b')\ndef test_a():\n    b()\n";
    let group = "describe('a', { skip: ci }, () => {\n  it('c', c)\n})\nit('d', d)";
    let shared = "def test_a(self):\n  #\n";
    let for_all = "pytestmark = pytest.mark.skipif(ci, reason='a')";
    after_replacing(&[
        ("test_a.py", python, "import a", for_all, Some(SKIPPED)),
        ("conftest.py", "import a", "import a", "if ci:\n    pytest.skip()", Some(SKIPPED)),
        ("test_a.py", python, "windows", "windows or linux", Some(SKIPPED)),
        ("a.test.js", group, "'a'", "'b'", None),
        ("a.test.js", group, "})\nit('d', d)", "  it('d', d)\n})", Some(SKIPPED)),
        ("test_a.py", python, "'b'", "'c'", None),
        ("tests/base.py", shared, "#", "if ci:\n    self.skipTest('a')", Some(SKIPPED)),
        (
            "tests/base.py",
            shared,
            "#",
            "a()\ndef test_b(self):\n  if ci:\n    self.skipTest('a')",
            None,
        ),
    ]);
}

#[test]
fn a_return_that_depends_on_the_machine_is_a_conditional_skip() {
    let skips = Some("lets an existing test be skipped");
    let js = "it('a', () => {\n  run();\n  expect(b).toBe(1);\n})\n// end";
    let python = "def test_a():\n    run()\n    assert b == 1\n";
    let go = "func TestA(t *testing.T) {\n\trun()\n\trequire.Equal(t, 1, b)\n}";
    let new_test = "it('c', () => {\n  if (process.env.CI) return;\n  expect(c).toBe(2);\n})";
    super::after_replacing(&[
        ("a.test.js", js, "run();", "if (process.env.CI) return;", skips),
        ("a.test.js", js, "run();", "if (!process.env.SLOW) {\n    return;\n  }", skips),
        ("a.test.js", js, "run();", "if (process.env.CI) wait();", None),
        ("a.test.js", js, "// end", new_test, None),
        ("test_a.py", python, "run()", "if os.getenv('CI'):\n        return", skips),
        ("a_test.go", go, "run()", "if runtime.GOOS == \"linux\" {\n\t\treturn\n\t}", skips),
        ("a_test.go", go, "run()", "if c.wantErr {\n\t\treturn\n\t}", None),
    ]);
}

#[test]
fn a_new_subtest_of_go_may_be_skipped_unless_it_takes_over_old_code() {
    let test = "func TestA(t *testing.T) {\n\tpay(t)\n\t//\n}\n";
    let skipped = |title, work| {
        format!(
            "t.Run(\"{title}\", func(t *testing.T) {{\n\t\tif ci {{\n\t\t\tt.Skip()\n\t\t}}\n\t\t{work}\n\t}})"
        )
    };
    let (links, pays) = (skipped("links", "link(t)"), skipped("pays", "pay(t)"));
    let plain = test.replace("//", "t.Run(\"a\", func(t *testing.T) {\n\t\t//\n\t\tb(t)\n\t})");
    after_replacing(&[
        ("a_test.go", test, "//", &links, None),
        ("a_test.go", &test.replace("pay(t)", &pays), "//", &links, None),
        ("a_test.go", test, "pay(t)", &pays, Some(SKIPPED)),
        ("a_test.go", &plain, "//", "if ci {\n\t\t\tt.Skip()\n\t\t}", Some(SKIPPED)),
    ]);
}
