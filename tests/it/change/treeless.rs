//! Clones that lack folders as well as files.

use std::path::{Path, PathBuf};

use charter::change;
use charter_testkit::{Ci, Commit, GitLab, Job, OWNER, Repo};
use serde_json::Value;

use super::numbered;
use crate::gate::{gate, job};
use crate::support::charter;

const CLONES: [&[&str]; 4] = [
    &["--filter=tree:0"],
    &["--filter=tree:0", "--no-checkout"],
    &["--filter=tree:1", "--no-checkout"],
    &["--filter=tree:0", "--depth=1", "--no-single-branch"],
];

/// `work` edits a file that `main` has since moved and edited.
fn server() -> Repo {
    let rules = "version: 1\npaths: {protect: [/infra/]}\n";
    let repo = Repo::branched(&[("CHARTER.yml", rules), ("app/lib/a.txt", &numbered(0..20))]);
    repo.git(&["config", "uploadpack.allowFilter", "true"]);
    repo.write("app/lib/a.txt", numbered(0..21)).commit("feat: edit");
    repo.write("app/deep/b.js", "eval(input)\n").commit("feat: add");
    repo.git(&["switch", "-q", "main"]);
    repo.write("app/lib/c.txt", "c\n").commit("feat: more");
    repo.git(&["rm", "-q", "app/lib/a.txt"]);
    repo.write("infra/a.txt", numbered(1..20)).commit("feat: move");
    repo
}

fn clone(server: impl AsRef<Path>, options: &[&str]) -> (Repo, PathBuf) {
    let outer = Repo::new();
    let url = format!("file://{}", server.as_ref().display());
    outer.git(&[&["clone", "-q"], options, &[&url, "clone"]].concat());
    let path = outer.path().join("clone");
    (outer, path)
}

#[test]
fn check_and_backtest_say_what_they_say_in_a_full_clone() {
    let server = server();
    let answer = |options: &[&str], args: &[&str], code| -> Value {
        let (_outer, path) = clone(server.path(), options);
        charter(path).run(&[args, &["--format", "json"]].concat()).exits(code).json()
    };
    for (args, code, clones) in [
        (&["check", "--head", "origin/work"][..], 1, &CLONES[..]),
        (&["backtest"], 0, &CLONES[..3]),
    ] {
        let full = answer(&[], args, code);
        for options in clones {
            assert_eq!(answer(options, args, code), full, "{options:?}");
        }
    }
}

#[test]
fn the_remote_of_a_partial_clone_may_have_any_name() {
    let server = server();
    for filter in ["--filter=tree:0", "--filter=blob:none"] {
        let (outer, path) = clone(server.path(), &[filter, "--no-checkout", "-o", "upstream"]);
        charter(&path).run(&["backtest"]).exits(0);
        outer.git(&["-C", "clone", "remote", "add", "origin", "../absent"]);
        let run = charter(&path).run(&["check", "--target", "main", "--head", "upstream/work"]);
        assert!(run.exits(1).stdout.contains("infra/a.txt"));
    }
}

#[test]
fn history_and_lists_of_files_are_fetched_when_they_are_needed() {
    let server = server();
    for options in CLONES {
        let (_outer, path) = clone(server.path(), options);
        let repo = change::Repo::open(path).unwrap();
        let [main, work] =
            ["origin/main", "origin/work"].map(|name| repo.resolve(name).unwrap().unwrap());
        assert_eq!(repo.list_files(&work).unwrap().len(), 3);
        let commits = repo.commits(Some(&main), &work).unwrap();
        assert_eq!(repo.paths_touched_by(&commits).unwrap().len(), 2);
        assert_eq!(repo.file_history(&main, &"app/lib/a.txt".into()).unwrap().len(), 2);
    }
}

#[test]
fn guard_and_verify_agree_with_the_gate_on_an_accepted_change_that_is_too_large() {
    let gitlab = GitLab::start();
    let project = gitlab.project("acme/shop");
    project.commit("main", Commit::new("feat: add").file("app/a.txt", numbered(0..20)));
    let change = project.change().file("app/a.txt", numbered(0..21));
    let request = change.file("app/long.txt", "\n".repeat(2_000_001)).open();
    project.commit("main", Commit::new("docs: more").file("docs/more.md", "more\n"));
    project.run("main", Ci::of([Job::new("deploy")])).deploy("deploy", "production", "success");
    let digest = &gate(&gitlab, &project, &request)["verdict"]["change"]["digest"];
    request.comment(OWNER, &format!("charter accept {} I read it", digest.as_str().unwrap()));
    assert_eq!(gate(&gitlab, &project, &request)["action"], "merged");

    let ledger = tempfile::tempdir().unwrap();
    let (iid, folder) = (request.iid.to_string(), ledger.path().to_str().unwrap());
    let receipt = ["receipt", "--project", "acme/shop", "--mr", &iid, "--ledger", folder];
    job(&gitlab).run(&receipt).exits(0);
    let record = format!("{folder}/{}/{iid}.json", project.id);
    Repo::new().git(&["-C", &project.git_dir(), "config", "uploadpack.allowFilter", "true"]);
    for options in CLONES {
        let (_outer, path) = clone(project.git_dir(), options);
        let guard = (charter(&path).env("CI_API_V4_URL", gitlab.api_url()))
            .env("CI_PROJECT_ID", project.id.to_string())
            .env("CI_JOB_TOKEN", project.job_token())
            .env("CI_COMMIT_SHA", project.tip("main"))
            .env("CI_COMMIT_BRANCH", "main");
        let report = guard.run(&["guard", "--format", "json"]).exits(0).json();
        assert_eq!(report["landings"][0]["outcome"], "accepted", "{options:?}");

        let (_outer, path) = clone(project.git_dir(), &options[..1]);
        let run = charter(&path).run(&["verify", &record, "--repo", "."]);
        assert!(run.exits(0).stdout.contains("match"), "{options:?}: {run:?}");
    }
}
