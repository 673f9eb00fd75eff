//! Clones that lack folders as well as files.

use charter::change;
use charter_testkit::Repo;
use serde_json::Value;

use super::numbered;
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

fn clone(server: &Repo, options: &[&str]) -> (Repo, std::path::PathBuf) {
    let outer = Repo::new();
    let url = format!("file://{}", server.path().display());
    outer.git(&[&["clone", "-q"], options, &[&url, "clone"]].concat());
    let path = outer.path().join("clone");
    (outer, path)
}

#[test]
fn check_and_backtest_say_what_they_say_in_a_full_clone() {
    let server = server();
    let answer = |options: &[&str], args: &[&str], code| -> Value {
        let (_outer, path) = clone(&server, options);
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
fn history_and_lists_of_files_are_fetched_when_they_are_needed() {
    let server = server();
    for options in CLONES {
        let (_outer, path) = clone(&server, options);
        let repo = change::Repo::open(path).unwrap();
        let [main, work] =
            ["origin/main", "origin/work"].map(|name| repo.resolve(name).unwrap().unwrap());
        assert_eq!(repo.list_files(&work).unwrap().len(), 3);
        let commits = repo.commits(Some(&main), &work).unwrap();
        assert_eq!(repo.paths_touched_by(&commits).unwrap().len(), 2);
        assert_eq!(repo.file_history(&main, &"app/lib/a.txt".into()).unwrap().len(), 2);
    }
}
