use charter_testkit::Repo;
use serde_json::{Value, json};

use super::{file, history, history_by, lines};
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
    assert_check_agrees(&repo, &result);
}

#[test]
fn hosts_bumps_and_a_secret_in_a_merged_branch_get_the_verdict_of_check() {
    let fetch = |host: &str| format!("fetch('https://{host}/v1')\n");
    let repo = Repo::branched(&[
        ("CHARTER.yml", "version: 1\nhumans: ['*']\ndependencies: {bump: minor}\n"),
        ("requirements.txt", "left==1.2.0\n"),
        ("app/known.js", &fetch("api.known-shop.io")),
        ("app/views.py", "@login_required\ndef page(request):\n    return 1\n"),
    ]);
    let token = ["glpat", "Zk3vQ8rT1mXw7LpB5nHs"].join("-");
    repo.write("app/key.js", format!("const token = '{token}';\n")).commit("leak");
    repo.write("app/key.js", "const token = process.env.TOKEN;\n").commit("hide");
    repo.git(&["switch", "-q", "main"]);
    for (path, text) in [
        ("app/again.js", &*format!("{}done()\n", fetch("api.known-shop.io"))),
        ("app/new.js", &fetch("api.other-firm.io")),
        ("requirements.txt", "left==1.3.0\n"),
        ("requirements.txt", "left==2.0.0\n"),
        ("app/views.py", "def page(request):\n    return 1\n"),
        ("db/migrations/2.sql", "ALTER TABLE a DROP COLUMN b;\n"),
    ] {
        repo.write(path, text).commit("edit");
    }
    repo.git(&["merge", "-q", "--no-edit", "work"]);

    let result = backtest(&repo, &[]);
    let newest_first = json!([
        ["secret"],
        ["needs-review"],
        ["safeguard-removed"],
        ["dependency-change"],
        [],
        ["new-host"],
        []
    ]);
    assert_eq!(column(&result["changes"], "rules"), newest_first);
    assert_check_agrees(&repo, &result);
}

#[test]
fn what_earlier_changes_showed_alters_no_verdict() {
    let (run, plain) = ("eval(input)\n", "start()\n");
    let both = |a: &str, b: &str| [file("a.js", a), file("b.js", b)].concat();
    let repo = history([
        ("start", both(plain, plain)),
        ("add", both(&format!("{plain}{run}"), plain)),
        ("edit beside it", both(&format!("stop()\n{run}"), plain)),
        ("move it", both("stop()\n", &format!("{plain}{run}"))),
        ("copy it", both(&format!("{plain}{run}"), &format!("{plain}{run}"))),
        ("drop both", both(plain, plain)),
        ("bring one back", both(plain, &format!("{plain}{run}"))),
    ]);
    let result = backtest(&repo, &[]);
    let outcomes = ["escalate", "pass", "escalate", "pass", "pass", "escalate"];
    assert_eq!(column(&result["changes"], "outcome"), json!(outcomes));
    assert_check_agrees(&repo, &result);
}

fn assert_check_agrees(repo: &Repo, result: &Value) {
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

fn backtest(repo: &Repo, args: &[&str]) -> Value {
    charter(repo.path()).run(&[&["backtest", "--format", "json"], args].concat()).exits(0).json()
}

#[test]
fn one_authors_changes_are_replayed_and_anybody_may_have_fixed_them() {
    let (ada, bot) = ("Ada King <ada@example.com>", "renovate[bot] <deps@example.com>");
    let repo = history_by([
        (ada, "start", file("a.js", "a\n")),
        (bot, "first", file("b.js", "b(1)\n")),
        (bot, "second", file("c.js", "c(1)\n")),
        (ada, "fix it", file("c.js", "c(2)\n")),
        (bot, "third", file("d.js", "d(1)\n")),
        (ada, "other", file("e.js", "e(1)\n")),
    ]);
    let result = backtest(&repo, &["--author", " Renovate[bot]", "--last", "2"]);
    assert_eq!(column(&result["changes"], "title"), json!(["third", "second"]));
    assert_eq!(column(&column(&result["changes"], "went_wrong"), "how"), json!([null, "fixed"]));
    let result = backtest(&repo, &["--author", "ADA@example.com", "--no-outcomes"]);
    assert_eq!(column(&result["changes"], "title"), json!(["other", "fix it"]));
    for (author, words) in [("grace", "no change of `main` is by `grace`"), (" ", "empty")] {
        let run = charter(repo.path()).run(&["backtest", "--author", author]);
        assert!(run.exits(2).stderr.contains(words), "{run:?}");
    }
}

#[test]
fn a_merge_belongs_to_whoever_wrote_its_commits() {
    let repo = Repo::branched(&[("a.js", "a\n")]);
    repo.write("b.js", "b\n").commit_as("bot@example.org", "bot@example.org", "bump");
    repo.git(&["switch", "-q", "main"]);
    repo.write("c.js", "c\n").commit_as("eve@example.org", "eve@example.org", "plain");
    repo.git(&["merge", "-q", "--no-edit", "work"]);
    let commits = |author| column(&backtest(&repo, &["--author", author])["changes"], "commit");
    assert_eq!(commits("bot@"), json!([repo.git(&["rev-parse", "HEAD"])]));
    assert_eq!(commits("eve@"), json!([repo.git(&["rev-parse", "HEAD^"])]));
    let merger = repo.git(&["log", "-1", "--format=%ae"]);
    charter(repo.path()).run(&["backtest", "--author", &merger]).exits(2);
}

#[test]
fn paths_allow_is_not_blamed_for_a_folder_that_is_gone() {
    let repo = Repo::new();
    for path in ["src/a.js", "ops/a.js", "libs/web/a.js", "libs/pay/a.js"] {
        repo.write(path, "a\n");
    }
    repo.commit("start");
    let edited = ["old/a.js", "libs/old/a.js", "ops/old/a.js", "libs/pay/b.js", "gone.js"];
    edited.iter().for_each(|path| _ = repo.write(path, lines(path.len(), 1)).commit(path));
    repo.git(&["rm", "-qr", "old", "libs/old", "ops/old", "gone.js"]);
    repo.commit("tidy");
    let agents = "agents: [{username: bot, paths: [/src/]}]";
    repo.write(
        "CHARTER.yml",
        format!("version: 1\n{agents}\npaths: {{allow: [/src/, /libs/web/]}}"),
    );

    let result = backtest(&repo, &[]);
    let merged = result["changes"].as_array().unwrap().iter().filter(|it| it["outcome"] == "pass");
    assert_eq!(column(&merged.cloned().collect(), "title"), json!(["libs/old/a.js", "old/a.js"]));
    assert_eq!(result["in_former_folders"], 3);
    assert!(charter(repo.path()).run(&["backtest"]).stdout.contains("no longer exist"));
    assert_eq!(backtest(&repo, &["--agent", "bot"])["merged"]["count"], 0);
}

#[test]
fn a_lockfile_that_is_gone_is_not_held_against_paths_allow() {
    let repo = Repo::new();
    repo.write("go.mod", "module a\n").write("requirements.txt", "pad==1.0.0\n").commit("start");
    repo.write("requirements.txt", "pad==1.0.1\n").commit("bump");
    repo.git(&["rm", "-q", "requirements.txt"]);
    repo.write("go.mod", "module b\n").commit("leave Python");
    repo.write("CHARTER.yml", "version: 1\ndependencies: {bump: minor}\npaths: {allow: [/src/]}");

    let result = backtest(&repo, &[]);
    assert_eq!(result["merged"]["count"], 1);
    assert!(result["changes"][0]["rules"].to_string().contains("outside-allowed"), "{result}");
}

#[test]
fn the_paths_behind_an_alone_count_are_shown() {
    let repo = history([
        ("start", file("a.js", "a\n")),
        ("large", file("Makefile", &lines(1, 401))),
        ("large again", file("Makefile", &lines(2, 401))),
        ("small", file(".npmrc", "a=b\n")),
    ]);
    let stop = &backtest(&repo, &[])["stops"][0];
    assert_eq!(column(&stop["paths"], "path"), json!(["Makefile", ".npmrc"]));
    assert_eq!(stop["paths_alone"], json!([{"path": ".npmrc", "changes": 1}]));
    assert!(charter(repo.path()).run(&["backtest"]).stdout.contains("alone: .npmrc (1)\n"));
}

#[test]
fn a_repository_with_no_commit_is_called_that() {
    let run = charter(Repo::new().path()).run(&["backtest"]);
    assert!(run.exits(2).stderr.contains("has no commit"), "{run:?}");
}
