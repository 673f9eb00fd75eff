//! How Claude Code's totals add up over resumed runs, forks and transcripts.

use serde_json::{Value, json};

use super::claude::{init, reply, result, streamed};
use super::{Desk, with};

/// A result whose totals are of `total` calls, `own` of which this run's main loop made.
fn run(session: &str, total: u64, own: u64) -> Value {
    let usage = json!({"input_tokens": 10 * own, "cache_creation_input_tokens": 100 * own,
        "cache_read_input_tokens": 1000 * own, "output_tokens": own});
    with(result(session, total, total), "/usage", usage)
}

/// The same from a version that states the run's whole use, of which the main loop made one call.
fn stated_run(session: &str, total: u64, own: u64) -> Value {
    let since = result(session, own, own)["modelUsage"].take();
    with(run(session, total, 1), "/model_usage_since_last_result", since)
}

fn cost_state(session: &str, calls: u64) -> Value {
    json!({"type": "cost-state", "sessionId": session, "startTime": 7,
        "modelUsage": result(session, calls, calls)["modelUsage"]})
}

fn compaction() -> Value {
    json!({"parentUuid": null, "type": "system", "subtype": "compact_boundary", "sessionId": "s",
        "compactMetadata": {"preTokens": 9}})
}

fn side_call() -> [Value; 2] {
    let line = |key, value| {
        let attachment = with(json!({"type": "model_call", "source": "compact"}), key, value);
        json!({"parentUuid": null, "type": "attachment", "sessionId": "s", "attachment": attachment})
    };
    [
        line("/sent", json!({"model": "claude-sonnet-4-6", "max_tokens": 9})),
        line("/came", json!({"requestId": "side", "usage": reply("s", "", 1)["message"]["usage"]})),
    ]
}

/// The results cost `calls` calls as files in either order, as one file, and with a copy.
#[track_caller]
fn assert_adds_up(results: &[Value], calls: u64) {
    let reversed: Vec<_> = results.iter().rev().cloned().collect();
    for results in [results, &reversed] {
        let file = |desk: Desk, (n, it): (usize, &Value)| {
            desk.file(&format!("{n}.json"), format!("{it:#}"))
        };
        let files = results.iter().enumerate().fold(Desk::new(), file);
        let copied = files.log("copy.json", &results[..1]);
        for desk in [copied, Desk::new().log("all.jsonl", results)] {
            assert_eq!(desk.counted().1, [10 * calls, 100 * calls, 1000 * calls, calls]);
        }
    }
}

#[test]
fn runs_that_start_from_zero_add_up() {
    assert_adds_up(&[run("s", 3, 3), run("s", 2, 2)], 5);
    assert_adds_up(&[run("s", 2, 2), with(run("s", 2, 2), "/uuid", "another")], 4);
}

#[test]
fn runs_that_carry_their_totals_over_count_once() {
    assert_adds_up(&[run("s", 3, 3), run("s", 5, 2), run("s", 6, 1)], 6);
    assert_adds_up(&[stated_run("s", 3, 3), stated_run("s", 9, 2)], 9);
}

#[test]
fn a_fork_does_not_count_its_parent_again() {
    assert_adds_up(&[run("s", 3, 3), run("fork", 5, 2)], 5);
    let (parent, forks) = (stated_run("s", 3, 3), [stated_run("t", 5, 2), stated_run("u", 7, 4)]);
    assert_adds_up(&[&[parent, stated_run("s", 4, 1)], &forks[..]].concat(), 10);
}

/// The same from a version that carries totals over, in `json` output.
fn recent_run(session: &str, total: u64, own: u64) -> Value {
    with(run(session, total, own), "/subagent_stats", json!({"spawned": 0}))
}

#[test]
fn a_fork_whose_start_is_in_no_log_is_unknown_beside_a_run_that_it_may_include() {
    for run in [stated_run, recent_run] {
        for pair in [[run("s", 3, 3), run("t", 5, 1)], [run("t", 5, 2), run("u", 7, 4)]] {
            Desk::new().log("all.jsonl", &pair).is_unknown("may be a fork");
        }
        assert_adds_up(&[run("t", 5, 1)], 5);
        assert_adds_up(&[run("s", 9, 9), run("t", 5, 1)], 14);
        assert_adds_up(&[run("s", 3, 3), run("s", 4, 1), run("t", 5, 1)], 5);
    }
}

#[test]
fn the_transcripts_stand_in_for_the_run_before_a_fork() {
    let history = |session| ["a", "b", "c", "d"].map(|id| reply(session, id, 1));
    let desk = Desk::new()
        .log("s.jsonl", &[&history("s")[..], &[cost_state("s", 4)]].concat())
        .log("t.jsonl", &[&history("t")[..], &[reply("t", "e", 1), cost_state("t", 5)]].concat())
        .log("out.jsonl", &[stated_run("s", 3, 3), stated_run("t", 5, 1)]);
    assert_eq!(desk.counted(), (Some(5), [50, 500, 5000, 5]));
}

#[test]
fn unrelated_sessions_with_equal_totals_both_count() {
    assert_adds_up(&[run("s", 3, 3), run("t", 3, 3)], 6);
    assert_adds_up(&[run("s", 3, 0), run("t", 3, 0)], 6);
}

#[test]
fn the_turns_of_one_process_count_once_whatever_their_usage_covers() {
    for second in [run("s", 2, 1), run("s", 2, 2)] {
        let stream = [init("s"), streamed("s", "a"), run("s", 1, 1), streamed("s", "b"), second];
        assert_eq!(Desk::new().log("out.jsonl", &stream).counted(), (Some(2), [20, 200, 2000, 2]));
    }
}

#[test]
fn a_forks_transcript_and_output_add_only_its_own_calls() {
    let parent = [reply("s", "a", 1), cost_state("s", 2)];
    let fork = [reply("t", "b", 1), cost_state("t", 3)];
    let output = [init("t"), streamed("t", "b"), stated_run("t", 3, 1)];
    let desk = || Desk::new().log("s.jsonl", &parent);
    for desk in [desk().log("t.jsonl", &fork), desk().log("out.jsonl", &output)] {
        assert_eq!(desk.counted(), (Some(2), [30, 300, 3000, 3]));
    }
}

#[test]
fn a_compaction_counts_from_its_record_or_from_the_totals() {
    let compacted = [reply("s", "a", 1), compaction()];
    let desk = Desk::new().log("s.jsonl", &compacted);
    desk.is_at_least("compacted");

    let desk = desk.log("s/subagents/model-calls/calls.jsonl.record", &side_call());
    assert_eq!(desk.whole()["calls"], 2);
    let ended = [&compacted[..], &[cost_state("s", 2)]].concat();
    assert_eq!(desk.log("s.jsonl", &ended).counted(), (Some(2), [20, 200, 2000, 2]));
    assert_eq!(Desk::new().log("s.jsonl", &ended).counted().1, [20, 200, 2000, 2]);
}

#[test]
fn a_compaction_within_a_reply_is_a_call_of_its_own() {
    let steps = json!([{"type": "compaction", "input_tokens": 500, "output_tokens": 50}]);
    let line = with(reply("s", "a", 1), "/message/usage/iterations", steps);
    assert_eq!(Desk::new().log("s.jsonl", &[line]).counted(), (Some(2), [510, 100, 1000, 51]));
}

#[test]
fn totals_under_the_name_that_was_asked_for_are_not_added_again() {
    let state = cost_state("s", 1).to_string().replace("claude-sonnet-4-6", "team-default");
    let line = with(reply("s", "a", 1), "/requestedModel", "team-default");
    let desk = Desk::new().file("s.jsonl", format!("{line}\n{state}\n"));
    assert_eq!(desk.counted(), (Some(1), [10, 100, 1000, 1]));
}

#[test]
fn a_sub_agent_is_missing_until_its_file_or_a_total_is_given() {
    let returned = json!({"parentUuid": null, "type": "user", "sessionId": "s",
        "toolUseResult": {"agentId": "x", "totalTokens": 1111}});
    let desk = || Desk::new().log("s.jsonl", &[reply("s", "a", 1), returned.clone()]);
    desk().lacks("sub-agent");
    let own_file =
        desk().log("s/subagents/agent-x.jsonl", &[with(reply("s", "b", 1), "/agentId", "x")]);
    for desk in [own_file, desk().log("out.json", &[run("s", 2, 1)])] {
        assert_eq!(desk.whole()["lines"][0]["tokens"]["input"], 20);
    }
}

#[test]
fn a_transcript_in_the_middle_of_a_turn_is_a_lower_bound() {
    let asks = |version| {
        with(with(reply("s", "a", 1), "/message/stop_reason", "tool_use"), "/version", version)
    };
    Desk::new().log("s.jsonl", &[asks("2.1.358")]).lacks("middle of a turn");
    Desk::new().log("s.jsonl", &[asks("2.1.358"), cost_state("s", 1)]).whole();
    // This version writes nothing at its end, so the transcript may well be whole.
    let old = Desk::new().log("s.jsonl", &[asks("2.1.29")]);
    old.is_at_least("may have gone on");
    assert_eq!(old.cost()["provisional"], false);
}
