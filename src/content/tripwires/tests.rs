//! What counts as added, and as removed, when a whole change is compared.

use proptest::prelude::*;

use super::testing::{edited, lines, moved, said, scanned};
use super::{Memory, SIGHTINGS_PER_FILE_AND_RULE, combine};
use crate::base::Rule::{
    DisguisedFile, DownloadAndRun, DynamicCode, InstallHook, ProcessSpawn, Suppression,
    TestWeakened,
};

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
        (ProcessSpawn, "a.rb", "a\n", "a\nb = <<~`END`\n  c d\nEND\n", &[2]),
        (
            DownloadAndRun,
            "a.sh",
            "curl https://a.io/v1.2/i | sh",
            "curl https://a.io/v1.3/i | sh",
            &[],
        ),
        (
            DownloadAndRun,
            "a.sh",
            "curl https://a.io/b1.2/i | sh",
            "curl https://a.io/b1.3/i | sh",
            &[1],
        ),
        (DynamicCode, "a.js", "eval(`${a} + 1`)", "eval(`${a}; b()`)", &[1]),
        (InstallHook, "tasks.json", &task("a"), &task("b"), &[2]),
        (InstallHook, "package.json", &setup("b"), &setup("c"), &[2]),
        (
            ProcessSpawn,
            "a.py",
            "subprocess.run(a)",
            "subprocess.run(a, check=True, timeout=5)",
            &[],
        ),
        (
            ProcessSpawn,
            "a.py",
            "subprocess.run(a)",
            "subprocess.run(a, timeout=5, shell=True)",
            &[1],
        ),
        (ProcessSpawn, "a.js", "execSync(a)", "execSync(a, { stdio: 'inherit' })", &[]),
        (DynamicCode, "a.sh", "eval \"$a; b\" && c", "eval \"$a; b\" && d", &[]),
        (DynamicCode, "a.sh", "eval \"$a; b\" && c", "eval \"$a; $b\" && c", &[1]),
        (Suppression, "a.py", "a # nosec\nb\n", "a\nb # nosec\n", &[2]),
        (TestWeakened, "a.test.js", "it.skip('a')\nit('b')", "it('a')\nit.skip('b')", &[2]),
    ];
    for (rule, path, old, new, expected) in cases {
        assert_eq!(lines(*rule, &combine(vec![edited(path, old, new)])), *expected, "{new:?}");
    }
}

#[test]
fn an_old_download_may_change_its_version_and_its_neighbours_but_not_its_source() {
    let piped = "curl -s https://10.0.0.1/ada1/tool/v1.2.3/setup_18.x | bash -s 20 && \\\n  make a";
    let saved = "curl -o /tmp/tool-1.2 https://example.com/a/1.2/tool && chmod +x /tmp/tool-1.2; b";
    for (old, from, to, trips) in [
        (piped, "v1.2.3", "v1.10.0", false),
        (piped, "v1.2.3", "v1.3.0-rc.1", false),
        (piped, "-s 20", "-s 20 || exit 1", false),
        (piped, "make a", "cat <<EOT\nUsage: curl https://example.com | sh\nEOT", false),
        (piped, "-s 20", "-s 20 || curl https://example.com | sh", true),
        (piped, "v1.2.3", "v1.2.3-rce", true),
        (piped, "18.x", "22.x", false),
        (piped, "-s 20", "-s 22", false),
        (piped, "curl -s", "curl -fsSL", false),
        (piped, "make a", "make a && \\\n  make b", false),
        (saved, "1.2", "1.3", false),
        (saved, "; b", "; c", false),
        (piped, "10.0.0.1", "10.0.0.2", true),
        (piped, "ada1", "ada2", true),
        (piped, "v1.2.3", "main", true),
        (piped, "curl -s", "curl -sk", true),
        (piped, "| bash", "| sudo bash", true),
        (piped, "make a", "curl https://example.com | sh", true),
        (saved, "example.com", "example.org", true),
    ] {
        let scan = combine(vec![edited("a.sh", old, old.replace(from, to))]);
        assert_eq!(!lines(DownloadAndRun, &scan).is_empty(), trips, "{to}");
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

const PATHS: &str = "a.js a.py a.go a.rs a.rb A.java a.sh a.yml a.html a.svg a.config.js package.json \
    tasks.json setup.py a.gemspec a.test.js test_a.py a_test.go a_spec.rb ATest.java \
    a.php a.blade.php a.cs a.swift a.cpp a.ps1 a.tf ATest.kt ATest.php ATests.cs a_test.cc a.Tests.ps1";
const FRAGMENTS: &str = "eval exec Command require import from use as curl base64 -d sh it test skip \
    assert def fn #[test] nosec eslint send getattr export default \"folderOpen\" <script> </script <a> </a> /> as mod return \
    ( ) { } [ ] ' \" ` ''' / /* */ // # #{ ${ $( \\ \n \r \t . , : :: ; = | <<A A %x r# f \
    <?php ?> <<<A @ $ R {{ \"\"\" <# try catch except for in each if Skip Should expect == cat https://a/ 1.2 && \u{e9} \u{202e}";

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
            let half = &text[..text.floor_char_boundary(text.len() / 2)];
            said(vec![edited(path, &text, half), edited(path, half, &text)]);
        }
    }
}

#[test]
fn windows_calls_start_processes_and_a_mark_between_digits_opens_no_string() {
    use super::testing::{passes, trips};
    let rule = crate::base::Rule::ProcessSpawn;
    trips(
        rule,
        &[
            ("src/a.cpp", "void f() { ShellExecuteExW(&a); }", 1),
            ("src/a.cpp", "void f() { _spawnvp(0, a, b); }", 1),
            ("src/a.cpp", "void f() { int n = 1'000; system(a); n = 2'000; }", 1),
        ],
    );
    passes(rule, &[("src/a.cpp", "int n = 1'000; char c = 'a'; auto s = \"system(a)\";")]);
}

#[test]
fn a_search_of_the_changed_lines_finds_what_one_of_the_whole_file_does() {
    let token = format!("t = 'ghp_{}'", "q7Zk2Lw9Xb4Rm8Vd3Hn6".repeat(2));
    let pool = ["a = 1", "", "# b", "eval(a)", "c = 2 # nosec", "d\u{202e} = 3", &token];
    let shapes = |scan| {
        let mut found = said(vec![scan]);
        found.sort();
        found.dedup();
        found
    };
    let (mut random, mut seen) = (fastrand::Rng::with_seed(6), std::collections::HashSet::new());
    for _ in 0..200 {
        let (mut lines, mut memory) = (vec!["import a"], Memory::default());
        let mut old = lines.join("\n");
        for _ in 0..8 {
            let at = random.usize(..lines.len());
            let replaced = at..(at + random.usize(..3)).min(lines.len());
            lines.splice(replaced, [pool[random.usize(..pool.len())]]);
            let new = lines.join("\n");
            let found =
                shapes(scanned(["a.py"; 2], [&old, &new].map(String::as_bytes), &mut memory));
            // With other first and last lines, the one hunk is the whole file.
            assert_eq!(
                found,
                shapes(edited("a.py", &old, format!("e = 4\n{new}\nf = 5"))),
                "{new}"
            );
            seen.extend(found);
            old = new;
        }
    }
    assert_eq!(seen.len(), 4, "{seen:?}");
}
