use std::fs::File;
use std::io::{self, Read, Write};

use charter::base::limits::{CHANGED_CODE, CHANGED_FILES, CHANGED_LINES, CHANGED_TEXT, COMMITS};
use charter_testkit::{Repo, git_command};
use flate2::Compression;
use flate2::write::ZlibEncoder;

use super::{DEEP, assert_names, capped, check, small_change};
use crate::support::Run;

fn with_file(path: &str, content: impl AsRef<[u8]>) -> Run {
    let repo = small_change();
    repo.write(path, content).commit("feat: add");
    check(&repo, &["--defer", "spend"])
}

#[test]
fn a_file_that_is_too_large_or_too_long_is_a_breach() {
    for (path, unit, limit) in
        [("a.txt", "a", CHANGED_TEXT), ("a.js", "a", CHANGED_CODE), ("a.txt", "\r", CHANGED_LINES)]
    {
        assert_names(&with_file(path, unit.repeat(limit.max as usize + 1)), 1, limit);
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

const PEOPLE: &str = "version: 1\nhumans: ['*@example.com']\n";
const BY_A_BOT: [&str; 2] = ["--started-by", "a-bot"];

fn git_reading(repo: &Repo, args: &[&str], input: &str) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, input).unwrap();
    let stdin = file.reopen().unwrap();
    let output = git_command(repo.path()).args(args).stdin(stdin).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

/// Commits the charter and these lines of `git mktree`, with no work tree.
fn commit_tree(repo: &Repo, entries: &str, message: &str) {
    let charter = repo.git(&["ls-tree", "main", "CHARTER.yml"]);
    let tree = git_reading(repo, &["mktree", "--missing"], &format!("{charter}\n{entries}"));
    let commit = git_reading(repo, &["commit-tree", "-p", "HEAD", &tree], message);
    repo.git(&["update-ref", "HEAD", &commit]);
}

#[test]
fn a_huge_message_stops_an_agent_and_not_a_person() {
    let repo = Repo::branched(&[("CHARTER.yml", PEOPLE)]);
    let blob = git_reading(&repo, &["hash-object", "-w", "--stdin"], "a\n");
    let message = "a".repeat(CHANGED_TEXT.max as usize);
    commit_tree(&repo, &format!("100644 blob {blob}\ta.txt\n"), &message);
    check(&repo, &[]).exits(0);
    assert!(check(&repo, &BY_A_BOT).exits(1).stdout.contains("too-large"));
    capped(repo.path()).run(&["backtest", "--target", "work"]).exits(0);
}

#[test]
#[ignore = "slow"]
fn large_numbers_of_files_may_be_deleted_by_a_person_and_not_added() {
    let repo = Repo::branched(&[("CHARTER.yml", PEOPLE)]);
    let blob = git_reading(&repo, &["hash-object", "-w", "--stdin"], "eval(input)\n");
    // Long names make the tree itself too large to hold.
    let entry = |n| format!("100644 blob {blob}\t{n:0350}.txt\n");
    commit_tree(&repo, &(0..=CHANGED_FILES.max).map(entry).collect::<String>(), "add");
    assert_names(&check(&repo, &[]), 1, CHANGED_FILES);
    commit_tree(&repo, "", "delete");
    check(&repo, &["--target", "HEAD~1"]).exits(0);
    let blob = git_reading(&repo, &["hash-object", "-w", "--stdin"], "eval(other)\n");
    commit_tree(&repo, &format!("100644 blob {blob}\ta.js\n"), "add");
    assert!(check(&repo, &["--target", "HEAD~2"]).exits(1).stdout.contains("dynamic-code"));
}

#[test]
#[ignore = "slow"]
fn large_numbers_of_commits_are_a_breach() {
    let repo = Repo::branched(&[("CHARTER.yml", PEOPLE)]);
    let commit =
        "commit refs/heads/work\ncommitter Ada <ada@example.com> 4000000000 +0000\ndata 0\n";
    let rest = commit.repeat(COMMITS.max as usize);
    git_reading(
        &repo,
        &["fast-import", "--quiet"],
        &format!("{commit}from refs/heads/main\n{rest}"),
    );
    assert_names(&check(&repo, &[]), 1, COMMITS);
}

#[test]
#[ignore = "slow"]
fn large_binaries_fit_whether_loose_or_packed() {
    const SIZE: u64 = 1500 << 20;
    let repo = Repo::branched(&[("CHARTER.yml", PEOPLE)]);
    let add = |size: u64, setting: &str| {
        File::create(repo.path().join("zeros")).unwrap().set_len(size).unwrap();
        repo.git(&["-c", "core.compression=1", "-c", setting, "hash-object", "-w", "zeros"])
    };
    let packed = add(SIZE, "core.bigFileThreshold=1m");
    let loose = add(SIZE + 1, "core.bigFileThreshold=4g");
    // One that does not compress has a file of its full size. Only its start is ever read.
    let dense = "d".repeat(40);
    std::fs::create_dir_all(repo.path().join(".git/objects/dd")).unwrap();
    let file = File::create(repo.path().join(".git/objects/dd").join(&dense[2..])).unwrap();
    let mut object = ZlibEncoder::new(file, Compression::none());
    write!(object, "blob {SIZE}\0").unwrap();
    io::copy(&mut io::repeat(0).take(2 << 20), &mut object).unwrap();
    object.finish().unwrap().set_len(SIZE).unwrap();

    // Each is added, changed, moved, moved with a change, and deleted.
    for (one, other) in [(&packed, &loose), (&loose, &dense), (&dense, &packed)] {
        let steps = [(one, "a.bin"), (other, "a.bin"), (other, "b.bin"), (one, "c.bin")];
        let entries = steps.map(|(id, name)| format!("100644 blob {id}\t{name}\n"));
        for entry in entries.iter().map(String::as_str).chain([""]) {
            commit_tree(&repo, entry, "step");
            check(&repo, &[&["--target", "HEAD~1"], &BY_A_BOT[..]].concat()).exits(0);
        }
    }
}

#[test]
#[ignore = "slow"]
fn large_binaries_that_are_stored_as_a_difference_get_a_verdict_in_a_partial_clone() {
    let server = Repo::branched(&[("CHARTER.yml", PEOPLE)]);
    server.git(&["config", "uploadpack.allowFilter", "true"]);
    for size in [480 << 20, 481 << 20] {
        File::create(server.path().join("zeros")).unwrap().set_len(size).unwrap();
        let blob = server.git(&["-c", "core.compression=1", "hash-object", "-w", "zeros"]);
        commit_tree(&server, &format!("100644 blob {blob}\ta.bin\n"), "step");
    }
    server.git(&["-c", "core.compression=1", "repack", "-adq"]);
    let (outer, url) = (Repo::new(), format!("file://{}", server.path().display()));
    outer.git(&["clone", "-qn", "--filter=blob:none", &url, "clone"]);
    let run = capped(&outer.path().join("clone")).run(&["check", "--target", "HEAD~1"]);
    assert!(run.exits(0).stdout.starts_with("PASS"));
}
