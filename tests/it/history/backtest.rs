use charter_testkit::Repo;
use serde_json::{Value, json};

use super::{file, history, lines};
use crate::support::charter;

fn sample() -> Repo {
    history([
        ("start", file("README.md", "hello\n")),
        ("small", file("app/a.js", &lines(1, 5))),
        ("large", file("app/b.js", &lines(2, 401))),
        ("=cmd(\u{1b}[2J)", file(".gitlab-ci.yml", "job: {script: x}\n")),
    ])
}

fn column(changes: &Value, key: &str) -> Value {
    changes.as_array().unwrap().iter().map(|change| change[key].clone()).collect()
}

#[test]
fn with_no_charter_it_shows_what_would_have_merged_and_why_not() {
    let repo = sample();
    let result = charter(repo.path()).run(&["backtest", "--format", "json"]).exits(0).json();
    assert_eq!(column(&result["changes"], "outcome"), json!(["escalate", "escalate", "pass"]));
    assert_eq!(
        column(&result["changes"], "rules"),
        json!([["protected-path"], ["budget-lines"], []])
    );
    assert_eq!(result["spend_replayed"]["count"], 0);

    let text = charter(repo.path()).run(&["backtest"]).stdout;
    for expected in [
        "33% (1 of 3) would have merged",
        ".gitlab-ci.yml (1)",
        "limit 40",
        "Not replayed: spend",
        "too recent",
    ] {
        assert!(text.contains(expected), "{expected}: {text}");
    }
    let csv = charter(repo.path()).run(&["backtest", "--last", "1", "--format", "csv"]).stdout;
    assert_eq!(csv.lines().count(), 2);
    assert!(csv.ends_with(",'=cmd(\\u{1b}[2J)\n"), "{csv}");
}

#[test]
fn merges_squashes_and_plain_commits_get_the_verdict_of_check() {
    let repo =
        Repo::branched(&[("CHARTER.yml", "version: 1\nhumans: ['*']\nbudgets: {lines: 9}\n")]);
    repo.write("a.js", lines(1, 6)).commit("one");
    repo.write("b.js", lines(2, 6)).commit("two");
    repo.git(&["switch", "-q", "main"]);
    repo.write("c.js", "eval(input)\n").commit("plain");
    repo.git(&["merge", "-q", "--no-edit", "work"]);
    repo.write("d.js", lines(3, 2)).commit("squash");

    let result = charter(repo.path()).run(&["backtest", "--format", "json"]).exits(0).json();
    assert_eq!(
        column(&result["changes"], "rules"),
        json!([[], ["budget-lines"], ["dynamic-code"]])
    );
    for change in result["changes"].as_array().unwrap() {
        let head = change["commit"].as_str().unwrap();
        let check = [
            "check",
            "--head",
            head,
            "--target",
            &format!("{head}^"),
            "--started-by",
            "a-bot",
            "--format",
            "json",
        ];
        let verdict = charter(repo.path()).run(&check).json();
        assert_eq!(
            (&verdict["outcome"], &verdict["risk"]["score"]),
            (&change["outcome"], &change["risk"])
        );
    }
}

#[test]
fn two_charters_list_the_changes_whose_verdict_differs() {
    let repo = sample();
    repo.write("other.yml", "version: 1\nbudgets: {lines: 500}\npaths: {protect: [a.js]}\n");
    let result = charter(repo.path())
        .run(&["backtest", "--compare", "other.yml", "--format", "json"])
        .json();
    let differences = &result["comparison"]["differences"];
    assert_eq!(column(differences, "title"), json!(["large", "small"]));
    assert_eq!(column(differences, "outcome"), json!(["pass", "escalate"]));
    let text = charter(repo.path()).run(&["backtest", "--compare", "other.yml"]).stdout;
    assert!(
        text.contains("merges, despite budget-lines")
            && text.contains("is stopped by protected-path")
    );
}

#[test]
fn an_agent_brings_its_own_settings() {
    let repo = sample();
    repo.write("CHARTER.yml", "version: 1\nagents: [{username: big-bot, budgets: {lines: 500}}]\n");
    let result =
        charter(repo.path()).run(&["backtest", "--agent", "big-bot", "--format", "json"]).json();
    assert_eq!(result["merged"]["count"], 2);
    assert!(
        charter(repo.path())
            .run(&["backtest", "--agent", "bot"])
            .exits(2)
            .stderr
            .contains("not an agent")
    );
}

#[test]
fn a_shallow_boundary_is_not_taken_for_a_change() {
    let (server, outer) = (sample(), Repo::new());
    let url = format!("file://{}", server.path().display());
    outer.git(&["clone", "-q", "--depth=2", &url, "two"]);
    let run = charter(outer.path()).run(&["backtest", "--repo", "two", "--format", "json"]);
    assert_eq!(column(&run.json()["changes"], "files"), json!([1]));
    assert!(run.stderr.contains("only 1 change"), "{run:?}");
    outer.git(&["clone", "-q", "--depth=1", &url, "one"]);
    assert!(
        charter(outer.path())
            .run(&["backtest", "--repo", "one"])
            .exits(2)
            .stderr
            .contains("--unshallow")
    );
}

#[test]
fn a_change_that_cannot_be_read_is_stopped_and_many_are_an_error() {
    let repo = Repo::new();
    repo.commit("start");
    for n in 0..4 {
        repo.write(format!("{n}.js"), lines(n, 1)).commit("add");
        let id = repo.git(&["rev-parse", &format!("HEAD:{n}.js")]);
        std::fs::rename(
            repo.path().join(format!(".git/objects/{}/{}", &id[..2], &id[2..])),
            repo.path().join(format!(".git/{n}")),
        )
        .unwrap();
        repo.git(&["rm", "-qf", &format!("{n}.js")]);
    }
    let run = charter(repo.path()).run(&["backtest", "--last", "1", "--format", "json"]);
    assert_eq!(column(&run.exits(0).json()["changes"], "outcome"), json!(["escalate"]));
    assert!(run.stderr.contains("1 change that could not be read"), "{run:?}");
    charter(repo.path()).run(&["backtest"]).exits(2);
}

#[test]
fn an_edit_that_is_not_being_tried_is_pointed_out() {
    let repo = history([("a", file("CHARTER.yml", "version: 1\n")), ("b", file("a.js", "a\n"))]);
    let is_told = |args: &[&str]| {
        charter(repo.path()).run(args).exits(0).stderr.contains("add `--charter CHARTER.yml`")
    };
    repo.write("CHARTER.yml", "version: 1\r\n");
    assert!(!is_told(&["backtest"]));
    repo.write("CHARTER.yml", "version: 1\nbudgets: {risk: 1}\n");
    assert!(is_told(&["backtest"]) && is_told(&["calibrate"]));
    assert!(!is_told(&["backtest", "--charter", "CHARTER.yml"]));
}
