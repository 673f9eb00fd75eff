use serde_json::{Value, json};

use super::{Desk, with};

fn event(kind: &str, id: &str, data: Value) -> Value {
    json!({"type": kind, "data": data, "id": id, "parentId": null})
}

fn start(session: &str) -> Value {
    event("session.start", session, json!({"sessionId": session}))
}

/// Of `n` calls: each has 10 input, 100 written, 1000 read and 20 output.
fn usage(n: u64) -> Value {
    json!({"inputTokens": 1110 * n, "cacheWriteTokens": 100 * n, "cacheReadTokens": 1000 * n, "outputTokens": 20 * n})
}

fn record(sequence: u64) -> Value {
    let usage = with(usage(1), "/model", "claude-sonnet-4.6-1m");
    let usage = with(usage, "/accounting", json!({"sourceSessionId": "s", "sequence": sequence}));
    event("session.usage_record", &format!("r{sequence}"), json!({"usage": usage}))
}

fn reply(id: &str) -> Value {
    event("assistant.message", id, json!({"messageId": id, "toolRequests": []}))
}

fn shutdown(calls: u64) -> Value {
    let metrics =
        json!({"claude-sonnet-4.6": {"requests": {"count": calls}, "usage": usage(calls)}});
    event("session.shutdown", &format!("end{calls}"), json!({"modelMetrics": metrics}))
}

pub fn events() -> Vec<Value> {
    vec![start("s"), record(1), reply("a"), record(2), reply("b"), shutdown(2)]
}

#[test]
fn each_record_is_one_call_in_whichever_sessions_repeat_it() {
    let desk = Desk::new()
        .log("s/events.jsonl", &events())
        .log("t/events.jsonl", &[start("t"), record(2), record(3), shutdown(3)]);
    assert_eq!(desk.counted(), (Some(3), [30, 300, 3000, 60]));
    assert_eq!(desk.cost()["usd"], "0.003015");
}

#[test]
fn totals_count_only_for_the_runs_before_the_first_record() {
    let old = vec![start("s"), reply("a"), shutdown(2), reply("b"), shutdown(3)];
    assert_eq!(Desk::new().log("events.jsonl", &old).counted(), (Some(3), [30, 300, 3000, 60]));
    let upgraded = [old, vec![record(1), reply("c"), shutdown(4)]].concat();
    assert_eq!(Desk::new().log("events.jsonl", &upgraded).counted().0, Some(4));
}

#[test]
fn replies_after_the_last_total_are_missing() {
    let log = [start("s"), reply("a"), shutdown(1), reply("b")];
    Desk::new().log("events.jsonl", &log).lacks("no token counts");
}

#[test]
fn the_output_has_no_counts_and_needs_the_events_file() {
    let output =
        [reply("a"), reply("b"), json!({"type": "result", "sessionId": "s", "exitCode": 0})];
    let desk = Desk::new().log("out.jsonl", &output);
    desk.is_unknown("no token counts");
    assert_eq!(desk.log("events.jsonl", &events()).whole()["calls"], 2);
}

#[test]
fn a_count_that_is_left_out_is_not_taken_for_zero() {
    let call = with(record(1), "/data/usage/inputTokens", Value::Null);
    let total =
        with(shutdown(1), "/data/modelMetrics/claude-sonnet-4.6/usage/outputTokens", Value::Null);
    for event in [call, total] {
        Desk::new().log("events.jsonl", &[start("s"), event]).lacks("no count of input or output");
    }
}
