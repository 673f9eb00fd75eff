//! What a log that lacks a part can prove, and how its figure is shown.

use charter_testkit::Repo;
use serde_json::{Value, json};

use super::{Desk, claude, duo, lines, with};
use crate::check::rules;
use crate::support::{Run, charter};

fn check(budgets: &str, log: &str, format: &str) -> Run {
    let repo = Repo::branched(&[("CHARTER.yml", &format!("version: 1\nbudgets: {{{budgets}}}\n"))]);
    repo.write("docs/a.md", "words\n").commit("docs: add");
    repo.write("agent.jsonl", log);
    charter(repo.path()).run(&["check", "--usage", "agent.jsonl", "--format", format])
}

/// Each has one call of $0.00072.
fn unfinished() -> [String; 2] {
    let transcript = lines(&[claude::reply("s", "a", 1), claude::reply("s", "b", 1)]);
    let stream = lines(&[claude::init("s"), claude::streamed("s", "a")]);
    [transcript[..transcript.len() - 30].to_owned(), stream]
}

#[test]
fn it_proves_an_overrun() {
    for log in unfinished() {
        let verdict = check("usd: 0.0007", &log, "json").exits(1).json();
        assert_eq!(rules(&verdict), ["budget-usd"]);
        assert_eq!(
            verdict["breaches"][0]["message"],
            "the run cost at least $0.00072, over the limit of $0.0007"
        );
    }
}

#[test]
fn it_proves_no_pass_under_any_spend_budget() {
    for (log, budget) in unfinished().iter().cycle().zip(["usd: 9", "credits: 9", "carbon_g: 9"]) {
        let verdict = check(budget, log, "json").exits(1).json();
        assert_eq!(rules(&verdict), ["spend-unknown"]);
        assert_eq!(
            (&verdict["spend"]["usd"], &verdict["spend"]["at_least"]),
            (&json!("0.00072"), &json!(true))
        );
    }
    check("", &unfinished()[0], "json").exits(0);
}

#[test]
fn every_output_shows_it_as_a_lower_bound() {
    let [log, _] = unfinished();
    let desk = Desk::new().file("s.jsonl", &log);
    let inspected = charter(desk.0.path()).run(&["inspect", "logs"]);
    for (run, words) in [
        (check("usd: 9", &log, "text"), "at least 0.00072 / 9"),
        (check("usd: 9", &log, "text"), "agent.jsonl:2: it stops in the middle of a line"),
        (check("usd: 9", &log, "markdown"), "❓ | dollars | at least 0.00072"),
        (desk.run("--usage logs"), "at most 1000000 left"),
        (desk.run("--usage logs --format if-manifest"), "at least"),
        (inspected, "at least 1 call"),
    ] {
        assert!(run.stdout.contains(words), "{words}: {}", run.stdout);
    }
}

#[test]
fn an_estimated_price_is_marked_beside_the_figure() {
    let log = lines(&[with(claude::reply("s", "a", 1), "/message/model", "claude-opus-9")]);
    assert_eq!(check("usd: 9", &log, "json").exits(0).json()["spend"]["estimated"], true);
    for format in ["text", "markdown"] {
        assert!(check("usd: 9", &log, format).stdout.contains("its price is estimated"));
        assert!(check("usd: 0", &log, format).stdout.contains("at an estimated price"));
    }
}

#[test]
fn the_known_part_of_a_running_session_proves_an_overrun() {
    let state = with(duo::checkpoint(0..17), "/channel_values/status", "Execution");
    let model = "/channel_values/conversation_history/planner/0/response_metadata/model_name";
    let log = lines(&[with(state, model, "unlisted")]);
    let verdict = |budget| -> Value { check(budget, &log, "json").exits(1).json() };
    assert_eq!(rules(&verdict("credits: 4")), ["budget-credits", "spend-unknown"]);
    assert_eq!(rules(&verdict("credits: 5")), ["spend-unknown"]);
}
