use charter::base::limits::{CHANGED_CODE, CHANGED_LINES, CHANGED_TEXT};
use charter_testkit::Repo;

use super::{DEEP, assert_names, capped, check, small_change};
use crate::support::Run;

fn with_file(path: &str, content: impl AsRef<[u8]>) -> Run {
    let repo = small_change();
    repo.write(path, content).commit("feat: add");
    check(&repo, &["--defer", "spend"])
}

#[test]
fn a_file_that_is_too_large_or_too_long_is_refused() {
    for (path, unit, limit) in
        [("a.txt", "a", CHANGED_TEXT), ("a.js", "a", CHANGED_CODE), ("a.txt", "\r", CHANGED_LINES)]
    {
        assert_names(&with_file(path, unit.repeat(limit.max as usize + 1)), 2, limit);
    }
}

#[test]
fn deep_code_hides_nothing_before_it_and_overflows_no_stack() {
    for (path, opener) in [("a.js", "`${"), ("a.js", "f("), ("a.py", "f\"{"), ("a.rb", "\"#{")] {
        let run = with_file(path, format!("eval(input)\n{}", opener.repeat(DEEP / 10)));
        assert!(run.exits(1).stdout.contains("dynamic-code"), "{path}");
    }
}

#[test]
fn a_machine_with_many_cores_starts_no_more_threads_than_fit() {
    let repo = small_change();
    for n in 0..400 {
        repo.write(format!("app/{n}.js"), format!("export const a = {n};\n"));
    }
    repo.commit("feat: add");
    let run = capped(repo.path()).env("RAYON_NUM_THREADS", "512").run(&["check"]);
    assert!(run.exits(1).stdout.contains("budget-files"));
}

#[test]
#[ignore = "slow"]
fn large_edits_just_below_the_limits_fit() {
    let lines = |from: u64| (from..from + CHANGED_LINES.max).map(|n| format!("{n}\n")).collect();
    let tokens = |last: &str| format!("{}eval({last})", ";".repeat(CHANGED_CODE.max as usize - 9));
    let edits: [(&str, String, String); 2] =
        [("a.txt", lines(0), lines(1000)), ("a.js", tokens("a"), tokens("b"))];
    for (path, old, new) in edits {
        let repo = Repo::branched(&[(path, &old)]);
        repo.write(path, new).commit("feat: edit");
        check(&repo, &["--defer", "spend"]).exits(1);
    }
}
