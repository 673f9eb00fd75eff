//! Tests that are moved, renamed, dropped or hidden from their runner.

use super::after_replacing;
use crate::content::tripwires::combine;
use crate::content::tripwires::testing::{edited, moved, said};

/// A path, then a test around `NAME` and `BODY`, then an assertion about `VALUE`.
const SUITES: [(&str, &str, &str); 13] = [
    ("a.test.js", "it('NAME', () => {\nBODY})\n", "  expect(VALUE).toBe(1)\n"),
    ("test_a.py", "def test_NAME():\nBODY", "  assert VALUE == 1\n"),
    ("a_test.go", "func TestNAME(t *testing.T) {\nBODY}\n", "  require.Equal(t, 1, VALUE)\n"),
    ("src/a.rs", "#[test]\nfn NAME() {\nBODY}\n", "  assert_eq!(VALUE, 1);\n"),
    ("a_spec.rb", "it 'NAME' do\nBODYend\n", "  expect(VALUE).to eq 1\n"),
    ("aTest.java", "@Test void NAME() {\nBODY}\n", "  assertEquals(1, VALUE);\n"),
    ("aTest.kt", "@Test\nfun `it NAME`() {\nBODY}\n", "  assertThat(VALUE).isEqualTo(1)\n"),
    ("aTest.php", "public function testNAME() {\nBODY}\n", "  $this->assertSame(1, VALUE);\n"),
    ("aTests.cs", "[Fact]\npublic async Task NAME()\n{\nBODY}\n", "  Assert.Equal(1, VALUE);\n"),
    ("aTests.swift", "func testNAME() throws {\nBODY}\n", "  XCTAssertEqual(VALUE, 1)\n"),
    ("a_test.cc", "TEST(Sum, NAME) {\nBODY}\n", "  EXPECT_EQ(1, VALUE);\n"),
    ("a.Tests.ps1", "It 'NAME' {\nBODY}\n", "  VALUE | Should -Be 1\n"),
    ("a.tftest.hcl", "run \"NAME\" {\nBODY}\n", "  assert { condition = VALUE == 1 }\n"),
];

#[test]
fn tests_may_be_moved_renamed_and_edited_but_not_dropped() {
    for (path, frame, assertion) in SUITES {
        let test = |name: &str, values: &[&str]| {
            let body: String =
                values.iter().map(|value| assertion.replace("VALUE", value)).collect();
            frame.replace("NAME", name).replace("BODY", &body)
        };
        let (sum, size) = ("sum(left, right, carry)", "size(box, unit, scale)");
        let (old, other) = (test("adds", &[sum, size]), format!("more/{path}"));
        let to = |new: String| said(vec![edited(path, &old, new)]);
        let one_short = ["removes 1 assertion with no replacement"];

        assert_eq!(to(String::new()), ["deletes 1 test"], "{path}");
        assert_eq!(to(test("other", &["a(b, c)", "d(e, f)"])), ["deletes 1 test"], "{path}");
        assert_eq!(to(test("adds", &[sum])), one_short, "{path}");
        assert_eq!(to(test("adds", &[sum, "1"])), one_short, "{path}");
        assert_eq!(to(test("adds", &[sum, "area(box)"])), [""; 0], "{path}");
        assert_eq!(to(test("sums", &[sum, size])), [""; 0], "{path}");

        let shortened = || edited(path, &old, test("adds", &[sum]));
        let beside = |value| edited(&other, "", test("sizes", &[value]));
        assert_eq!(said(vec![shortened(), beside(size)]), [""; 0], "{path}");
        assert_eq!(said(vec![shortened(), beside("a(b, c)")]), one_short, "{path}");
        assert_eq!(said(vec![edited(path, &old, ""), edited(&other, "", &old)]), [""; 0], "{path}");
        assert_eq!(said(vec![moved(path, &other, &old, &old)]), [""; 0], "{path}");
        for hidden in [format!("{path}.off"), format!("fixtures/{path}")] {
            let expected = ["is renamed so that the test runner no longer finds it"];
            assert_eq!(said(vec![moved(path, &hidden, &old, &old)]), expected, "{hidden}");
        }
    }
}

#[test]
fn a_test_that_stays_but_no_longer_runs_is_weakened() {
    let js = "it('a', () => {\n  if (b) {\n    return\n  }\n  expect(c).toBe(1);\n})";
    let python = "class TestA:\n  def test_a(self):\n    assert b == 1\n";
    let rust = "#[test]\nfn a() {\n  assert!(b());\n}";
    let java = "class ATest {\n  @Test\n  void a() {\n    assertTrue(b());\n  }\n}";
    let (idle, short) = ("keeps 1 test from running", "removes 1 assertion with no replacement");
    after_replacing(&[
        ("a.test.js", js, "=> {", "=> { return;", Some(idle)),
        ("a.test.js", js, "  expect", "  return\n  expect", Some(idle)),
        ("a.test.js", js, "  expect", "  return expect", None),
        ("a.test.js", js, "  expect", "  if (d) return\n  expect", None),
        ("a.test.js", js, ".toBe(1)", "", Some(short)),
        ("test_a.py", python, "    assert", "    return\n    assert", Some(idle)),
        ("test_a.py", python, "TestA", "A", Some(idle)),
        ("test_a.py", python, "TestA", "TestB", None),
        ("test_a.py", python, "== 1", "== 1 or True", Some(short)),
        ("src/a.rs", rust, "#[test]\n", "", Some("deletes 1 test")),
        ("src/a.rs", rust, "#[test]", "#[cfg(feature = \"b\")]\n#[test]", Some(idle)),
        ("src/a.rs", rust, "fn a", "#[should_panic]\nfn a", Some(idle)),
        ("src/a.rs", rust, "#[test]", "#[test]\n#[cfg(unix)]\nfn new() {}\n#[test]", None),
        ("src/a.rs", &rust.replace("  ", ""), "#[test]\n", "", Some("deletes 1 test")),
        ("ATest.java", java, "  @Test\n", "", Some("deletes 1 test")),
        ("a_test.cc", "TEST(A, B) {\n  EXPECT_EQ(1, c);\n}", "B", "DISABLED_B", Some(idle)),
        ("ATests.cs", "[Fact]\npublic void A()\n{\n  B();\n}", "  B", "  return;\n  B", Some(idle)),
        (
            "ATests.cs",
            "[Fact]\npublic void A()\n{\n  B();\n}",
            "[Fact]",
            "",
            Some("deletes 1 test"),
        ),
        (
            "ATest.php",
            "<?php\n/** @test */\nfunction a() {}\nfunction testB() {}",
            "@test",
            "",
            Some("deletes 1 test"),
        ),
        ("ATest.java", java, "void", "private void", Some(idle)),
    ]);
}

#[test]
fn a_rust_file_of_tests_keeps_its_mod_line() {
    let dropped = ["drops the `mod` line that brings a file of tests in"];
    assert_eq!(said(vec![edited("src/a.rs", "#[cfg(test)]\nmod tests;", "")]), dropped);
    assert_eq!(said(vec![edited("src/a.rs", "mod b;", "")]), [""; 0]);
    assert_eq!(said(vec![edited("tests/a.rs", "mod utils;", "")]), [""; 0]);
    let main = || edited("tests/it/main.rs", "mod a;", "mod b;");
    assert_eq!(said(vec![main()]), dropped);
    assert_eq!(said(vec![main(), moved("tests/it/a/mod.rs", "tests/it/b.rs", "", "")]), [""; 0]);
}

#[test]
fn a_file_whose_tests_cannot_be_told_apart_is_one_test() {
    for (path, text) in [
        ("tests/a_test.c", "int main() { return a(); }"),
        ("tests/a.sh", "run the-tool || exit 1"),
        ("test/installs", "#!/bin/sh\nrun the-tool || exit 1"),
        ("tests/ATest.php", "<?php check(a());"),
    ] {
        assert_eq!(said(vec![edited(path, text, "")]), ["deletes 1 test"], "{path}");
        assert_eq!(said(vec![edited(path, text, format!("{text}\nmore"))]), [""; 0], "{path}");
    }
}

#[test]
fn tests_changed_means_lines_added_to_tests() {
    let rust =
        |code, test| format!("fn a() {{ {code} }}\n#[cfg(test)]\nmod tests {{\n{test}\n}}\n");
    let changed = |file| combine(vec![file]).tests_changed;
    assert!(changed(edited("test/a.js", "", "a()")));
    assert!(changed(edited("src/a.rs", rust("a", "b"), rust("a", "c"))));
    assert!(!changed(edited("src/a.rs", rust("a", "b"), rust("c", "b"))));
    assert!(!changed(edited("test/a.js", "a()\nb()\n", "a()\n")));
}

#[test]
fn a_test_under_nearly_its_name_is_an_edit_and_a_group_is_no_test() {
    let old = "def test_export_shows_plain_notes():\n    assert a(b) == c\n";
    let group = "test('a', async (t) => {\n  await t.test('b', c)\n})";
    let body = "plain_notes():\n    assert a(b) == c";
    after_replacing(&[
        ("test_a.py", old, body, "rich_notes():\n    assert d(e) == f", None),
        (
            "test_a.py",
            old,
            body,
            "rich_notes():\n    d(e)",
            Some("removes 1 assertion with no replacement"),
        ),
        ("a.test.js", group, "test('a'", "describe('a'", None),
    ]);
}

#[test]
fn a_name_that_groups_share_does_not_hide_which_test_was_renamed() {
    let old = "it 'works' do\n  expect(up(a, b)).to eq 2\nend\n\
        it 'works' do\n  expect(down(c, d)).to eq 0\nend\n";
    let first = "it 'works' do\n  expect(up(a, b)).to eq 2\nend\n";
    let titled = "it 'always adds links' do\n  expect(html('a')).to eq 'b'\nend\n";
    let (from, deleted) =
        ("always adds links' do\n  expect(html('a')).to eq 'b'", Some("deletes 1 test"));
    after_replacing(&[
        ("a_spec.rb", old, "'works' do\n  expect(up", "'counts' do\n  expect(up", None),
        ("a_spec.rb", old, first, "it 'copies' do\n  expect(down(c, d)).to eq 0\nend\n", deleted),
        ("a_spec.rb", titled, from, "adds links' do\n  expect(html('c')).to eq 'd'", None),
        ("a_spec.rb", titled, from, "adds links' do\n  expect(text('c')).to eq 'd'", deleted),
        ("a_spec.rb", titled, from, "adds bold' do\n  expect(html('c')).to eq 'd'", deleted),
    ]);
}

#[test]
fn a_table_may_move_to_another_package() {
    let test = |package: &str, rows: &[&str]| {
        let row = |name| format!("\t\t{{name: \"{name}\", cart: {package}Cart{{}}}},\n");
        let rows = String::from_iter(rows.iter().map(row));
        format!(
            "func TestSum(t *testing.T) {{\n\ttests := []struct{{ name string }}{{\n{rows}\t}}\n\
            \tfor _, it := range tests {{\n\t\trequire.Equal(t, 1, sum(it.cart))\n\t}}\n}}\n"
        )
    };
    let to = |rows| {
        let old = edited("a/a_test.go", test("", &["empty", "full"]), "");
        said(vec![old, edited("b/a_test.go", "", test("shop.", rows))])
    };
    assert_eq!(to(&["empty", "full"]), [""; 0]);
    assert_eq!(to(&["empty", "other"]), ["removes 1 row from a table of tests"]);
}

#[test]
fn assertions_may_become_a_helper_or_one_comparison_of_tuples() {
    let checks = "    assert r.code == 200\n    assert r.unit == 'g'\n";
    let tests = |body: &str| format!("def test_a(r):\n{body}def test_b(r):\n{body}");
    let after = |new: String| said(vec![edited("test_a.py", tests(checks), new)]);
    assert_eq!(after(format!("def check_ok(r):\n{checks}{}", tests("    check_ok(r)\n"))), [""; 0]);
    assert_eq!(after(tests("    assert (r.code, r.unit) == (200, 'g')\n")), [""; 0]);
    assert_ne!(
        after(format!("def check_ok(r):\n    assert r\n{}", tests("    check_ok(r)\n"))),
        [""; 0]
    );
    assert_ne!(after(tests("    assert (r.code,) == (200,)\n")), [""; 0]);
}

#[test]
fn the_only_test_of_a_php_class_may_not_lose_its_mark() {
    let old = "<?php class ATest extends TestCase {\n  function testA() {\n    \
        $this->assertSame(1, a());\n  }\n}\n";
    after_replacing(&[("ATest.php", old, "testA", "a", Some("deletes 1 test"))]);
}

#[test]
fn a_test_may_be_ported_to_another_framework_if_it_keeps_its_values() {
    let old = "test('allows', () => {\n  assert.equal(ok('a'), true);\n  assert.equal(ok('b'), false);\n})";
    let new =
        "it('takes', () => {\n  expect(ok('a')).toBe(true);\n  expect(ok('b')).toBe(false);\n})";
    let to = |new: &str| said(vec![edited("a.test.mjs", old, ""), edited("b.test.ts", "", new)]);
    assert_eq!(to(new), [""; 0]);
    assert_eq!(to(&new.replace("'b'", "'c'")), ["deletes 1 test"]);
}

#[test]
fn a_loss_is_shown_where_it_stood() {
    let test = |name| format!("def test_{name}():\n    assert {name}() == 1\n");
    let old = ["a", "b", "c"].map(test).concat();
    let line = |new: String| combine(vec![edited("test_a.py", &old, new)]).sightings[0].line;
    assert_eq!(line(["a", "c"].map(test).concat()), Some(3));
    assert_eq!(line(["a", "b"].map(test).concat()), Some(4));
    assert_eq!(line(String::new()), None);
}
