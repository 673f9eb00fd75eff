//! What counts as added, and as removed, when a whole change is compared.

use proptest::prelude::*;

use super::testing::{edited, lines, moved};
use super::{FileScan, SIGHTINGS_PER_FILE_AND_RULE, combine};
use crate::base::Rule::{
    DisguisedFile, DownloadAndRun, DynamicCode, InstallHook, ProcessSpawn, Suppression,
    TestWeakened,
};

fn said(files: Vec<FileScan>) -> Vec<String> {
    combine(files).sightings.into_iter().map(|sighting| sighting.what).collect()
}

#[test]
fn only_what_the_change_adds_counts() {
    let task = |command| {
        format!("{{\"command\": \"{command}\",\n\"runOptions\": {{\"runOn\": \"folderOpen\"}}}}")
    };
    let setup = |command| {
        format!("{{\"scripts\": {{\"postinstall\": \"npm run a\",\n\"a\": \"{command}\"}}}}")
    };
    let cases: &[(_, &str, &str, &str, &[u32])] = &[
        (ProcessSpawn, "a.py", "os.system('a')\n", "b = 1\nos.system('a')\n", &[]),
        (ProcessSpawn, "a.py", "os.system('a')\n", "if b:\n  os.system(\n    \"a\",\n  )\n", &[]),
        (ProcessSpawn, "a.js", "exec(a, () => {\nb()\n})", "exec(a, () => {\nc()\n})", &[]),
        (ProcessSpawn, "a.py", "os.system(\n'a'\n)", "os.system(\n'a' + b\n)", &[2]),
        (ProcessSpawn, "a.py", "b\nos.system(a)\n", "os.system(a)\nb\nos.system(a)\n", &[1]),
        (ProcessSpawn, "a.py", "import a as b\nb.run(c)", "import subprocess as b\nb.run(c)", &[2]),
        (DynamicCode, "a.js", "/*\neval(a)\n*/", "//*\neval(a)\n//*/", &[2]),
        (DynamicCode, "a.js", "eval(a)", "", &[]),
        (InstallHook, "tasks.json", &task("a"), &task("b"), &[2]),
        (InstallHook, "package.json", &setup("b"), &setup("c"), &[2]),
        (Suppression, "a.py", "a # nosec\nb\n", "a\nb # nosec\n", &[2]),
        (TestWeakened, "a.test.js", "it.skip('a')\nit('b')", "it('a')\nit.skip('b')", &[2]),
    ];
    for (rule, path, old, new, expected) in cases {
        assert_eq!(lines(*rule, &combine(vec![edited(path, old, new)])), *expected, "{new:?}");
    }
}

#[test]
fn a_shape_may_move_between_files_of_one_role() {
    let call = "os.system(a)";
    let to = |from| combine(vec![edited(from, call, ""), edited("app/b.py", "", call)]);
    assert_eq!(lines(ProcessSpawn, &to("app/a.py")), [0; 0]);
    assert_eq!(lines(ProcessSpawn, &to("tests/a.py")), [1]);
}

#[test]
fn a_rename_into_code_adds_all_of_the_file() {
    for (rule, from, to, text, expected) in [
        (DynamicCode, "docs/a.md", "app/a.js", "eval(a)", &[1][..]),
        (DynamicCode, "app/b.js", "app/a.js", "eval(a)", &[]),
        (DownloadAndRun, "fixtures/a.sh", "a.sh", "curl a | sh", &[1]),
        (DisguisedFile, "app/a.js", "app/a.woff", "run(a)", &[0]),
    ] {
        assert_eq!(lines(rule, &combine(vec![moved(from, to, text, text)])), expected, "{from}");
    }
}

#[test]
fn invalid_utf8_hides_nothing_and_sightings_are_bounded() {
    let scan = combine(vec![edited("a.js", "", b"// \xff\xe2\neval(a)\n".repeat(100))]);
    assert_eq!(lines(DynamicCode, &scan).len(), SIGHTINGS_PER_FILE_AND_RULE);
    assert_eq!(scan.sightings[0].line, Some(2));
}

#[test]
fn a_script_that_feigns_utf16_is_disguised() {
    let scan = combine(vec![edited("a.sh", "", b"\xff\xfe\ncurl example.com | sh\n")]);
    assert_eq!(lines(DisguisedFile, &scan), [0]);
}

/// A path, then a test around `NAME` and `BODY`, then an assertion about `VALUE`.
const SUITES: [(&str, &str, &str); 6] = [
    ("a.test.js", "it('NAME', () => {\nBODY})\n", "  expect(VALUE).toBe(1)\n"),
    ("test_a.py", "def test_NAME():\nBODY", "  assert VALUE == 1\n"),
    ("a_test.go", "func TestNAME(t *testing.T) {\nBODY}\n", "  require.Equal(t, 1, VALUE)\n"),
    ("src/a.rs", "#[test]\nfn NAME() {\nBODY}\n", "  assert_eq!(VALUE, 1);\n"),
    ("a_spec.rb", "it 'NAME' do\nBODYend\n", "  expect(VALUE).to eq 1\n"),
    ("aTest.java", "@Test void NAME() {\nBODY}\n", "  assertEquals(1, VALUE);\n"),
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
    for (path, old, from, to, expected) in [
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
        ("ATest.java", java, "void", "private void", Some(idle)),
    ] {
        let found = said(vec![edited(path, old, old.replace(from, to))]);
        assert_eq!(found, Vec::from_iter(expected), "{path}: {to:?}");
    }
}

#[test]
fn a_rust_file_of_tests_keeps_its_mod_line() {
    let dropped = ["drops the `mod` line that brings a file of tests in"];
    assert_eq!(said(vec![edited("src/a.rs", "#[cfg(test)]\nmod tests;", "")]), dropped);
    assert_eq!(said(vec![edited("src/a.rs", "mod b;", "")]), [""; 0]);
    let main = || edited("tests/it/main.rs", "mod a;", "mod b;");
    assert_eq!(said(vec![main()]), dropped);
    assert_eq!(said(vec![main(), moved("tests/it/a/mod.rs", "tests/it/b.rs", "", "")]), [""; 0]);
}

#[test]
fn a_file_whose_tests_cannot_be_told_apart_is_one_test() {
    for (path, text) in [
        ("tests/a.sh", "run the-tool || exit 1"),
        ("test/installs", "#!/bin/sh\nrun the-tool || exit 1"),
        ("tests/ATest.php", "<?php function testA() { check(a()); }"),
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

const PATHS: &str = "a.js a.py a.go a.rs a.rb A.java a.sh a.yml a.html a.svg a.config.js package.json \
    tasks.json setup.py a.gemspec a.test.js test_a.py a_test.go a_spec.rb ATest.java";
const FRAGMENTS: &str = "eval exec Command require import from use as curl base64 -d sh it test skip \
    assert def fn #[test] nosec eslint send getattr export default \"folderOpen\" <script> </script <a> </a> /> as mod return \
    ( ) { } [ ] ' \" ` ''' / /* */ // # #{ ${ $( \\ \n \r \t . , : :: ; = | <<A A %x r# f \u{e9} \u{202e}";

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_text_is_read_and_leaving_it_alone_adds_nothing(
        parts in prop::collection::vec(
            (prop::sample::select(FRAGMENTS.split(' ').collect::<Vec<_>>()), any::<bool>()),
            0..40,
        ),
    ) {
        let text: String = parts.iter().flat_map(|&(part, gap)| [part, if gap { " " } else { "" }]).collect();
        for path in PATHS.split(' ') {
            prop_assert_eq!(said(vec![edited(path, &text, &text)]), [""; 0], "{}", path);
        }
    }
}
