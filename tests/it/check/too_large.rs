//! Files past a hard limit. `limits::changes` has the slow cases.

use charter::base::limits::{CHANGED_CODE, CHANGED_TEXT};
use charter_testkit::{GitLab, OWNER, Repo};

use super::{AGENTS, PEOPLE, paths_of, repo, rules, verdict, verdict_by};
use crate::gate::gate;
use crate::support::charter;

/// Past the limit for code, in lines of 1 MiB.
fn large(first: &str) -> String {
    let line = "a".repeat(1 << 20) + "\n";
    format!("{first}\n{}", line.repeat(1 + (CHANGED_CODE.max >> 20) as usize))
}

#[test]
fn new_content_that_is_not_read_stops_everyone_and_is_bound_by_the_digest() {
    let repo = repo("paths: {protect: ['*.js']}");
    repo.write("app/a.js", large("one")).commit("feat: add");
    let first = verdict_by(&repo, OWNER);
    assert_eq!(paths_of(&first, "too-large"), ["app/a.js"]);
    assert_eq!(rules(&verdict(&repo)), ["protected-path", "too-large"]);
    repo.write("app/a.js", large("two")).commit("feat: edit");
    assert_ne!(verdict_by(&repo, OWNER)["change"]["digest"], first["change"]["digest"]);

    for more in ["mode: observe", "exempt: [{rule: too-large, paths: [/app/], reason: a bundle}]"] {
        repo.write("other.yml", format!("{PEOPLE}{more}"));
        charter(repo.path()).run(&["check", "--charter", "other.yml"]).exits(0);
    }
    let run = charter(repo.path()).run(&["backtest", "--target", "work", "--format", "json"]);
    let change = &run.exits(0).json()["changes"][0];
    assert!(change["error"].is_null() && change["rules"][1] == "too-large", "{change}");
}

#[test]
fn a_person_may_delete_move_or_shrink_it_and_an_agent_may_not() {
    let content = large("eval(input)\nsecond");
    let repo =
        Repo::branched(&[("CHARTER.yml", &format!("{PEOPLE}{AGENTS}")), ("app/a.js", &content)]);
    for (path, content, expected) in [
        ("app/other.txt", "other\n", &[][..]),
        ("lib/a.js", &content, &[]),
        ("app/a.js", &large("eval(input)"), &[]),
        ("app/a.js", "eval(input)\n", &[]),
        ("app/a.js", "small\n", &[]),
        ("app/a.js", "eval(other)\n", &["dynamic-code"]),
        ("app/a.js", &large("eval(other)"), &["too-large"]),
        ("app/a.sh", &content, &["too-large"]),
    ] {
        repo.git(&["reset", "-q", "--hard", "main"]);
        repo.git(&["rm", "-q", "app/a.js"]);
        repo.write(path, content).commit("refactor: tidy");
        assert_eq!(rules(&verdict_by(&repo, OWNER)), expected, "{path}: {content:.20}");
        assert!(rules(&verdict(&repo)).contains(&"too-large"), "{path}: {content:.20}");
    }
}

#[test]
fn a_person_may_move_and_shrink_it_at_once() {
    let rest = ("a".repeat(1 << 20) + "\n").repeat(1 + (CHANGED_TEXT.max >> 20) as usize);
    let repo = Repo::branched(&[("CHARTER.yml", PEOPLE), ("a.csv", &format!("one\ntwo\n{rest}"))]);
    repo.git(&["rm", "-q", "a.csv"]);
    for (first, expected) in [("one", &[][..]), ("new", &["too-large"])] {
        repo.write("b.csv", format!("{first}\n{rest}")).commit("refactor: tidy");
        assert_eq!(rules(&verdict_by(&repo, OWNER)), expected);
    }
}

#[test]
fn the_gate_escalates_it_and_merges_what_an_owner_accepts() {
    let gitlab = GitLab::start();
    let project = gitlab.project("acme/shop");
    let request = project.change().file("app/a.js", large("one")).open();
    let verdict = &gate(&gitlab, &project, &request)["verdict"];
    assert_eq!(rules(verdict), ["too-large"]);
    let digest = verdict["change"]["digest"].as_str().unwrap();
    request.comment(OWNER, &format!("charter accept {digest} it is our bundle"));
    assert_eq!(gate(&gitlab, &project, &request)["action"], "merged");
}
