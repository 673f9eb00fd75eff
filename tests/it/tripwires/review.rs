//! `needs-review`, `safeguard-removed`, `new-host` and `secret`: whom they bind, what lifts them,
//! and what they read beyond the diff.

use std::path::Path;

use charter_testkit::{HUMAN_EMAIL, Repo};

use super::{AGENT_EMAIL, CHARTER};
use crate::support::charter;

const CALL: &str = "post('https://in.shop.invalid/a?key=hunter2')\n";
const RULES: [&str; 4] = ["needs-review", "safeguard-removed", "new-host", "secret"];

/// Made at run time, so that no scanner finds a secret in this file.
fn token() -> String {
    let mut rng = fastrand::Rng::with_seed(1);
    "ghp_7".chars().chain((0..35).map(|_| rng.alphanumeric())).collect()
}

/// Each breach, as `rule path: message`.
fn breaches(dir: &Path, head: &str) -> Vec<String> {
    let run = charter(dir).run(&["check", "--target", "main", "--head", head, "--format", "json"]);
    let verdict = run.json();
    let all = verdict["breaches"].as_array().unwrap().iter();
    all.map(|it| format!("{} {}: {}", it["rule"], it["path"], it["message"]).replace('"', ""))
        .collect()
}

fn rules(repo: &Repo) -> Vec<String> {
    breaches(repo.path(), "work").iter().map(|it| it.split(' ').next().unwrap().into()).collect()
}

fn planted(charter: &str, email: &str) -> Repo {
    let view = "def pay(request):\n    return 1\n";
    let guarded = format!("@login_required\n{view}");
    let repo = Repo::branched(&[(CHARTER.0, charter), ("a/views.py", &guarded)]);
    repo.write("a/views.py", view)
        .write("a/migrations/2.sql", "DROP TABLE orders;\n")
        .write("a/call.py", CALL)
        .write("a/key.py", format!("KEY = '{}'\n", token()))
        .commit_as(email, email, "feat: change");
    repo
}

#[test]
fn agents_answer_to_all_four_and_people_only_to_secret() {
    assert_eq!(rules(&planted(CHARTER.1, AGENT_EMAIL)), RULES);
    assert_eq!(rules(&planted(CHARTER.1, HUMAN_EMAIL)), ["secret"]);
}

#[test]
fn an_exemption_lifts_its_own_rule_and_no_other() {
    for rule in RULES {
        let charter = format!("{}exempt: [{{rule: {rule}, paths: [/a/], reason: b}}]\n", CHARTER.1);
        let others = Vec::from_iter(RULES.into_iter().filter(|other| *other != rule));
        assert_eq!(rules(&planted(&charter, AGENT_EMAIL)), others);
    }
}

#[test]
fn no_output_holds_a_secret_or_the_rest_of_an_address() {
    let repo = planted(CHARTER.1, AGENT_EMAIL);
    for format in ["text", "json", "markdown"] {
        let run = charter(repo.path()).run(&["check", "--target", "main", "--format", format]);
        let said = &run.exits(1).stdout;
        assert!(said.contains("GitHub token") && said.contains("shop.invalid"), "{said}");
        assert!(!said.contains(&token()[4..]) && !said.contains("hunter2"), "{said}");
    }
}

#[test]
fn a_secret_that_a_later_commit_removes_is_still_in_the_history() {
    let repo = Repo::branched(&[CHARTER]);
    let first = repo.write("a.py", format!("KEY = '{}'\n", token())).commit("feat: add");
    repo.write("a.py", "KEY = load()\n").commit("fix: load it");
    let found = breaches(repo.path(), "work");
    let expected = format!("secret a.py: holds a GitHub token in commit {}", &first[..7]);
    assert!(found.len() == 1 && found[0].starts_with(&expected), "{found:?}");
}

#[test]
fn a_secret_that_the_target_had_can_be_moved_and_then_removed() {
    let key = format!("KEY = '{}'\n", token());
    let repo = Repo::branched(&[CHARTER, ("a.py", &key)]);
    repo.write("a.py", "a = 1\n").write("b.py", format!("b = 1\n{key}")).commit("refactor: move");
    assert_eq!(rules(&repo), [""; 0]);
    repo.write("b.py", "KEY = load()\n").commit("fix: load it");
    assert_eq!(rules(&repo), [""; 0]);
}

fn calling(known: &str) -> Repo {
    let repo = Repo::branched(&[CHARTER, ("config/app.ini", known)]);
    repo.write("a.py", CALL).commit_as(AGENT_EMAIL, AGENT_EMAIL, "feat: call");
    repo
}

#[test]
fn a_host_is_new_unless_the_target_has_that_very_name() {
    for known in ["url = https://IN.shop.invalid/b", "host = in.shop.invalid"] {
        assert_eq!(rules(&calling(known)), [""; 0], "{known}");
    }
    for other in ["https://shop.invalid", "https://login.shop.invalid", "in.shop.invalid.net"] {
        assert_eq!(rules(&calling(other)), ["new-host"], "{other}");
    }
}

#[test]
fn a_partial_clone_is_searched_and_one_that_cannot_be_does_not_pass() {
    let server = calling("host = in.shop.invalid");
    server.git(&["config", "uploadpack.allowFilter", "true"]);
    server.git(&["config", "uploadpack.allowAnySHA1InWant", "true"]);
    let (outer, url) = (Repo::new(), format!("file://{}", server.path().display()));
    for name in ["online", "offline"] {
        outer.git(&["clone", "-qn", "--filter=blob:none", "--branch=main", &url, name]);
    }
    assert_eq!(breaches(&outer.path().join("online"), "origin/work"), [""; 0]);

    outer.git(&["-C", "offline", "show", "main:CHARTER.yml", "origin/work:a.py"]);
    outer.git(&["-C", "offline", "remote", "set-url", "origin", "../absent"]);
    let found = breaches(&outer.path().join("offline"), "origin/work");
    assert!(found.len() == 1 && found[0].ends_with("could not be searched for it"), "{found:?}");
}

#[test]
fn a_lost_file_does_not_end_the_search() {
    let repo = Repo::branched(&[CHARTER, ("a.ini", "lost"), ("b.ini", "host = in.shop.invalid")]);
    repo.write("a.py", CALL).commit_as(AGENT_EMAIL, AGENT_EMAIL, "feat: call");
    let blob = repo.git(&["rev-parse", "main:a.ini"]);
    let (folder, name) = blob.trim().split_at(2);
    std::fs::remove_file(repo.path().join(".git/objects").join(folder).join(name)).unwrap();
    assert_eq!(rules(&repo), [""; 0]);
}

#[test]
fn a_replay_knows_the_hosts_that_each_change_found() {
    let repo = calling("");
    repo.write("b.py", CALL).commit("feat: call again");
    let args = ["backtest", "--target", "work", "--no-outcomes", "--format", "csv"];
    let run = charter(repo.path()).run(&args);
    let stopped: Vec<_> = run.stdout.lines().filter(|row| row.contains("new-host")).collect();
    assert!(stopped.len() == 1 && !stopped[0].contains("again"), "{run:?}");
}
