//! `charter check --working-tree`, the note about a dirty tree, and `--defer evidence`.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use charter_testkit::{BUILDER, Repo};
use serde_json::Value;
use walkdir::WalkDir;

use super::{CHARTER, project, says};
use crate::check::{paths_of, rules};
use crate::support::charter;

fn verdict(folder: &Path, more: &[&str]) -> Value {
    let check = ["check", "--format", "json", "--started-by", BUILDER];
    charter(folder).run(&[&check, more].concat()).json()
}

/// Every file and folder, and when it last changed.
fn state(folder: &Path) -> Vec<(PathBuf, SystemTime)> {
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter().map(Result::unwrap);
    entries.map(|it| (it.path().to_owned(), it.metadata().unwrap().modified().unwrap())).collect()
}

/// Holds the verdict to the one after `git add --all` and a commit.
#[track_caller]
fn as_if_committed(repo: &Repo) -> Value {
    let before = state(repo.path());
    let uncommitted = verdict(&repo.path().join("app"), &["--working-tree"]);
    assert_eq!(state(repo.path()), before);
    repo.git(&["add", "--all"]);
    repo.git(&["commit", "--quiet", "--allow-empty", "--message=feat: all"]);
    let committed = verdict(repo.path(), &[]);
    for field in ["outcome", "change", "breaches", "risk"] {
        assert_eq!(uncommitted[field], committed[field], "{field}");
    }
    committed
}

#[test]
fn it_judges_every_kind_of_work_and_writes_nothing() {
    let repo = project("");
    repo.write("docs/committed.md", "a\n").commit("docs: add");
    repo.write("infra/staged", "a\n")
        .write("out/forced", "a\n")
        .git(&["add", "-f", "infra", "out"]);
    repo.write("infra/staged", "a\nb\n").write("out/ignored", "a\n");
    repo.write("infra/new\n *é", "a\n").write("docs/copy.txt", "replicas\n");
    fs::rename(repo.path().join("app/billing/tax.py"), repo.path().join("app/tax.py")).unwrap();
    fs::remove_file(repo.path().join("infra/notes.txt")).unwrap();
    repo.write("infra/notes.txt/inside", "a file became a folder\n");
    fs::set_permissions(repo.path().join("app/main.py"), fs::Permissions::from_mode(0o755))
        .unwrap();
    symlink("/nowhere", repo.path().join("app/link")).unwrap();

    let verdict = as_if_committed(&repo);
    let outside = [
        "infra/notes.txt",
        "infra/new\n *é",
        "infra/notes.txt/inside",
        "infra/staged",
        "out/forced",
    ];
    assert_eq!(paths_of(&verdict, "outside-allowed"), outside);
    assert_eq!(paths_of(&verdict, "protected-path"), ["app/billing/tax.py"]);
    assert_eq!(paths_of(&verdict, "special-file"), ["app/link"]);
}

#[test]
fn line_endings_are_as_git_would_commit_them() {
    let repo = Repo::branched(&[("app/unix.txt", "a\nb\n"), ("app/dos.txt", "a\r\nb\r\n")]);
    repo.git(&["config", "core.autocrlf", "true"]);
    repo.write("app/unix.txt", "a\r\nb\r\nc\r\n").write("app/dos.txt", "a\r\nb\r\nc\r\n");
    assert_eq!(as_if_committed(&repo)["change"]["added"], 2);
}

#[test]
fn a_sparse_or_split_index_changes_nothing() {
    for setup in [
        &["sparse-checkout", "set", "--sparse-index", "app"][..],
        &["update-index", "--split-index"],
    ] {
        let repo = project("");
        repo.git(setup);
        repo.write("app/main.py", "one = 1.0\n");
        let verdict = verdict(repo.path(), &["--working-tree"]);
        assert_eq!((rules(&verdict), &verdict["change"]["files"]), (vec![], &1.into()));
    }
}

#[test]
fn a_merge_in_progress_is_not_blamed_for_the_targets_work() {
    let repo = project("");
    repo.write("app/main.py", "one = 2\n").commit("fix: two");
    repo.git(&["switch", "--quiet", "main"]);
    repo.write("infra/theirs", "a\n").commit("chore: theirs");
    repo.git(&["switch", "--quiet", "work"]);
    repo.git(&["merge", "--quiet", "--no-commit", "main"]);
    assert_eq!(as_if_committed(&repo)["outcome"], "pass");
}

#[test]
fn it_works_in_linked_shallow_and_sha256_checkouts() {
    let repo = project("");
    repo.git(&["worktree", "add", "--quiet", "app/side"]);
    let url = format!("file://{}", repo.path().display());
    repo.git(&["clone", "--quiet", "--depth=1", "--branch=main", &url, "out/shallow"]);
    repo.git(&["init", "--quiet", "--object-format=sha256", "--initial-branch=main", "out/long"]);
    repo.write("out/long/CHARTER.yml", CHARTER).git(&["-C", "out/long", "add", "."]);
    repo.git(&["-C", "out/long", "commit", "--quiet", "--message=chore: start"]);
    for folder in ["app/side", "out/shallow", "out/long"] {
        repo.write(format!("{folder}/stray"), "a\n");
        let verdict = verdict(&repo.path().join(folder), &["--working-tree"]);
        assert_eq!(paths_of(&verdict, "outside-allowed"), ["stray"], "{folder}");
    }
    assert_eq!(rules(&verdict(repo.path(), &["--working-tree"])), ["empty-change"]);
}

#[test]
fn no_filter_or_monitor_is_run() {
    let repo = Repo::branched(&[(".gitattributes", "* filter=my.own=x\n"), ("app/a", "a\n")]);
    for key in ["filter.my.own=x.clean", "filter.my.own=x.process", "core.fsmonitor"] {
        repo.git(&["config", key, "touch ran"]);
    }
    repo.git(&["config", "filter.my.own=x.required", "true"]);
    repo.write("app/a", "b\n");
    assert_eq!(verdict(repo.path(), &["--working-tree"])["change"]["added"], 1);
    says(&charter(repo.path()).run(&["check"]).stderr, &["uncommitted work"]);
    assert!(!repo.path().join("ran").exists());
}

#[test]
fn a_file_under_lfs_counts_as_its_pointer() {
    let hash = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
    let pointer =
        format!("version https://git-lfs.github.com/spec/v1\noid sha256:{hash}\nsize 3\n");
    let attributes = (".gitattributes", "*.bin filter=lfs\n");
    let repo = Repo::branched(&[attributes, ("same.bin", &pointer), ("app/old.bin", &pointer)]);
    repo.git(&["config", "filter.lfs.clean", "touch ran"]);
    repo.write("same.bin", "abc");
    assert!(!charter(repo.path()).run(&["check"]).stderr.contains("uncommitted"));

    repo.write("app/old.bin", "1\n".repeat(900)).write("app/new.bin", "2\n".repeat(900));
    let change = &verdict(repo.path(), &["--working-tree"])["change"];
    assert_eq!([&change["files"], &change["added"]], [2, 0]);
    assert!(!repo.path().join("ran").exists());
}

#[test]
fn uncommitted_work_is_nobodys_and_cannot_bring_its_own_charter() {
    let repo = project("");
    repo.write("docs/a.md", "a\n").commit("docs: by a person");
    repo.write("CHARTER.yml", "version: 1\n").write("infra/new", "a\n");
    let run = charter(repo.path()).run(&["check", "--working-tree"]);
    says(&run.exits(1).stdout, &["infra/new", "always protected"]);
}

#[test]
fn without_the_flag_a_dirty_tree_gets_a_note() {
    let repo = project("");
    repo.write("docs/a.md", "a\n").commit("docs: add");
    repo.write("out/ignored", "a\n").write("reports/a.txt", "a\n");
    let check = |more: &[&str]| charter(repo.path()).run(&[&["check"], more].concat());
    assert_eq!(check(&["--report", "reports"]).exits(0).stderr, "");
    repo.write("infra/notes.txt", "more\n");
    let before = state(repo.path());
    says(&check(&[]).exits(0).stderr, &["uncommitted work in 2 files", "--working-tree"]);
    assert_eq!(state(repo.path()), before);
    assert_eq!(check(&["--head", "work"]).exits(0).stderr, "");
}

#[test]
fn evidence_and_spend_are_deferred_alone_or_together() {
    let repo = project("budgets: {usd: 5}\nevidence: {require: [junit]}\n");
    repo.write("docs/a.md", "a\n").commit("docs: add");
    let deferring = |more: &[&str]| rules(&verdict(repo.path(), more)).join(" ");
    assert_eq!(deferring(&["--defer", "spend"]), "evidence-missing");
    assert_eq!(deferring(&["--defer", "evidence"]), "spend-unknown");
    assert_eq!(deferring(&["--defer", "evidence", "--defer", "spend"]), "");
    assert_eq!(deferring(&["--defer", "spend,evidence"]), "");
}

#[test]
fn uncommitted_work_is_not_taken_for_an_address() {
    let repo = project("");
    repo.write(".gitlab-ci.yml", "test: {script: [make]}\n");
    let run = charter(repo.path()).run(&["check", "--working-tree", "--verbose"]);
    assert!(!run.exits(1).stdout.contains("`humans`"), "{run:?}");
    let verdict = charter(repo.path()).run(&["check", "--working-tree", "--format", "json"]).json();
    assert_eq!(verdict["actor_reason"], "uncommitted work has no author yet");
}
