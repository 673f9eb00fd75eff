//! When the agent would finish.

use super::{PROGRAMS, Session, project, says};
use crate::support::charter;

#[test]
fn work_inside_the_charter_may_finish_without_reports_and_so_may_no_work() {
    let repo = project("budgets: {usd: 5}\nevidence: {require: [junit]}\n");
    for session in PROGRAMS.map(Session::of) {
        assert!(session.finish(repo.path()).is_null());
    }
    repo.write("app/main.py", "one = 1.0\n");
    assert!(Session::of("codex").finish(repo.path()).is_null());
}

#[test]
fn work_outside_it_is_sent_back_three_times_whoever_committed_it() {
    let repo = project("budgets: {lines: 2}\n");
    repo.write("infra/notes.txt", "more\n").commit("chore: as a person");
    repo.write("app/run.py", "eval(input())\n");
    for session in PROGRAMS.map(Session::of) {
        for _ in 0..3 {
            let answer = session.finish(&repo.path().join("app"));
            assert_eq!(answer["decision"], "block");
            let rules = ["infra/notes.txt", "budget-lines", "app/run.py:1", "dynamic-code"];
            says(answer["reason"].as_str().unwrap(), &rules);
        }
        let answer = session.finish(repo.path());
        assert!(answer["decision"].is_null());
        says(answer["systemMessage"].as_str().unwrap(), &["needs a person", "infra/notes.txt"]);
    }
    assert_eq!(repo.git(&["status", "--porcelain", "--ignored"]), "?? app/run.py");
}

#[test]
fn the_count_starts_again_once_the_work_has_passed() {
    let (repo, session) = (project(""), Session::of("claude"));
    for _ in 0..2 {
        repo.write("infra/notes.txt", "more\n");
        let blocks = (0..5).filter(|_| session.finish(repo.path())["decision"] == "block");
        assert_eq!(blocks.count(), 3);
        repo.git(&["restore", "."]);
        assert!(session.finish(repo.path()).is_null());
    }
}

#[test]
fn it_is_never_sent_back_once_the_budget_is_spent_by_it_or_its_sub_agents() {
    let repo = project("budgets: {usd: 3}\n");
    repo.write("infra/notes.txt", "more\n");
    for log in ["s/subagents/agent-a.jsonl", "agent-a.jsonl"] {
        let session = Session::of("claude");
        session.spends("s.jsonl", 2);
        assert_eq!(session.finish(repo.path())["decision"], "block");
        session.spends(log, 1);
        let answer = session.finish(repo.path());
        assert!(answer["decision"].is_null());
        says(answer["systemMessage"].as_str().unwrap(), &["`usd` is spent"]);
    }
}

#[test]
fn hooks_that_are_not_merged_yet_are_not_held_against_the_agent() {
    let (repo, session) = (project(""), Session::of("claude"));
    charter(repo.path()).run(&["init", "--hooks", "claude,codex"]).exits(0);
    assert!(session.finish(repo.path()).is_null());
    repo.write(".claude/settings.json", "{}\n");
    assert_eq!(session.finish(repo.path())["decision"], "block");
}
