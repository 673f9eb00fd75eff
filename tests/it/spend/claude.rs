use serde_json::{Value, json};

use super::{Desk, lines, with};

/// A transcript line: 10 input, 100 written, 1000 read.
pub fn reply(session: &str, id: &str, output: u64) -> Value {
    json!({"parentUuid": null, "type": "assistant", "sessionId": session, "requestId": format!("r{id}"),
        "message": {"id": id, "model": "claude-sonnet-4-6", "stop_reason": "end_turn", "usage": {
            "input_tokens": 10, "cache_creation_input_tokens": 100,
            "cache_read_input_tokens": 1000, "output_tokens": output}}})
}

pub fn prompt(session: &str) -> Value {
    json!({"parentUuid": null, "type": "user", "sessionId": session, "message": {"content": "Fix it"}})
}

pub fn init(session: &str) -> Value {
    json!({"type": "system", "subtype": "init", "session_id": session, "model": "claude-sonnet-4-6"})
}

pub fn streamed(session: &str, id: &str) -> Value {
    json!({"type": "assistant", "session_id": session, "message": reply(session, id, 1)["message"]})
}

pub fn result(session: &str, calls: u64, output: u64) -> Value {
    json!({"type": "result", "session_id": session, "total_cost_usd": 0, "num_turns": 99,
        "usage": {"input_tokens": 1, "output_tokens": 1},
        "modelUsage": {"claude-sonnet-4-6": {"inputTokens": 10 * calls, "outputTokens": output,
            "cacheCreationInputTokens": 100 * calls, "cacheReadInputTokens": 1000 * calls}}})
}

#[test]
fn usage_that_grows_across_repeated_lines_counts_once_at_its_largest() {
    let lines = [reply("s", "a", 1), reply("s", "b", 5), reply("s", "a", 40), reply("s", "a", 9)];
    assert_eq!(Desk::new().log("s.jsonl", &lines).counted(), (Some(2), [20, 200, 2000, 45]));
}

#[test]
fn a_resumed_session_does_not_count_its_copied_history() {
    let desk = Desk::new()
        .log("first.jsonl", &[prompt("s"), reply("s", "a", 7)])
        .log("resumed.jsonl", &[reply("t", "a", 7), reply("t", "b", 2)]);
    assert_eq!(desk.counted(), (Some(2), [20, 200, 2000, 9]));
}

#[test]
fn a_sub_agent_counts_once_from_its_file_and_from_progress_lines() {
    let progress =
        |id| json!({"type": "progress", "sessionId": "s", "data": {"message": reply("s", id, 3)}});
    let desk = Desk::new()
        .log("s.jsonl", &[reply("s", "a", 1), progress("b"), progress("only-here")])
        .log("s/subagents/agent-1.jsonl", &[with(reply("s", "b", 5), "/requestId", "other")]);
    assert_eq!(desk.counted(), (Some(3), [30, 300, 3000, 9]));
}

#[test]
fn a_gateway_that_reuses_ids_hides_no_call() {
    let bare = |session| with(reply(session, "same", 1), "/requestId", Value::Null);
    assert_eq!(
        Desk::new().log("a.jsonl", &[bare("s")]).log("b.jsonl", &[bare("t")]).counted().0,
        Some(2)
    );
}

#[test]
fn local_notices_are_no_calls_and_advisors_are() {
    let notice = with(reply("s", "n", 0), "/message/model", "<synthetic>");
    let steps = json!([
        {"type": "message", "input_tokens": 10, "output_tokens": 1},
        {"type": "advisor_message", "model": "claude-opus-5", "input_tokens": 500, "output_tokens": 50},
    ]);
    let advised = with(reply("s", "a", 1), "/message/usage/iterations", steps);
    let desk = Desk::new().log("s.jsonl", &[notice, advised.clone(), advised]);
    assert_eq!(desk.counted(), (Some(2), [510, 100, 1000, 51]));
    assert_eq!(desk.cost()["lines"][0]["model"], "claude-opus-5");
}

#[test]
fn a_reply_without_usage_is_not_free() {
    let bare = json!({"type": "assistant", "sessionId": "s", "message": {"id": "b", "model": "claude-opus-5"}});
    Desk::new().log("s.jsonl", &[reply("s", "a", 1), bare]).is_unknown("without its tokens");
}

#[test]
fn other_lines_may_use_the_same_keys_for_other_things() {
    let odd = json!({"type": "system", "sessionId": "s", "message": "assistant", "max_tokens": 1});
    assert_eq!(Desk::new().log("s.jsonl", &[reply("s", "a", 1), odd]).counted().0, Some(1));
}

#[test]
fn a_stream_takes_tokens_from_its_result_and_calls_from_its_replies() {
    let helper = json!({"inputTokens": 3000, "outputTokens": 20});
    let end = with(result("s", 2, 70), "/modelUsage/claude-haiku-4-5", helper);
    let stream = [init("s"), streamed("s", "a"), streamed("s", "a"), streamed("s", "b"), end];
    let expected = (Some(2), [3020, 200, 2000, 90]);
    assert_eq!(Desk::new().log("out.jsonl", &stream).counted(), expected);
    let action_file = serde_json::to_string_pretty(&stream).unwrap();
    assert_eq!(Desk::new().file("out.json", action_file).counted(), expected);
}

#[test]
fn a_result_alone_has_a_price_and_no_count_of_calls() {
    let desk = Desk::new().log("out.json", &[result("s", 2, 70)]);
    assert_eq!(desk.counted(), (None, [20, 200, 2000, 70]));
    assert_eq!(desk.cost()["usd"], "0.00246");
}

#[test]
fn a_resumed_stream_carries_its_total_over() {
    let desk = Desk::new()
        .log("1.jsonl", &[init("s"), streamed("s", "a"), result("s", 1, 30)])
        .log("2.jsonl", &[init("s"), streamed("s", "b"), result("s", 2, 70)]);
    assert_eq!(desk.counted(), (Some(2), [20, 200, 2000, 70]));
}

#[test]
fn a_total_that_is_reset_or_zeroed_loses_nothing() {
    let results = [result("s", 3, 30), result("s", 0, 0), result("s", 1, 5)];
    assert_eq!(Desk::new().log("out.jsonl", &results).counted().1, [40, 400, 4000, 35]);
}

#[test]
fn the_stream_and_the_transcript_of_one_session_count_once_in_either_order() {
    for stream in ["a.jsonl", "z.jsonl"] {
        let desk = Desk::new()
            .log(stream, &[init("s"), streamed("s", "a"), result("s", 1, 30)])
            .log("m.jsonl", &[reply("s", "a", 30)]);
        assert_eq!(desk.counted(), (Some(1), [10, 100, 1000, 30]));
    }
}

#[test]
fn a_stream_without_its_result_is_a_lower_bound_until_the_transcript_is_given() {
    let desk = Desk::new().log("out.jsonl", &[init("s"), streamed("s", "a")]);
    desk.lacks("no result");
    assert_eq!(
        desk.log("s.jsonl", &[reply("s", "a", 30)]).counted(),
        (Some(1), [10, 100, 1000, 30])
    );
}

#[test]
fn a_message_with_usage_counts_whatever_its_record_is_called() {
    let stream = [init("s"), with(streamed("s", "a"), "/type", "reply"), result("s", 1, 30)];
    assert_eq!(Desk::new().log("out.jsonl", &stream).counted().0, Some(1));
}

#[test]
fn a_gateways_alias_is_priced_as_the_model_behind_it() {
    let used = result("s", 2, 70)["modelUsage"]["claude-sonnet-4-6"].take();
    let used = json!({"team-default": with(used, "/canonicalModel", "claude-sonnet-4-6")});
    let reply = with(streamed("s", "a"), "/message/model", "team-default");
    let stream = [init("s"), reply, with(result("s", 2, 70), "/modelUsage", used)];
    assert_eq!(Desk::new().log("out.jsonl", &stream).cost()["usd"], "0.00246");
}

#[test]
fn the_transcript_stands_in_for_half_a_last_line_of_the_stream() {
    let stream = lines(&[init("s"), streamed("s", "a"), result("s", 1, 30)]);
    let desk = Desk::new().file("out.jsonl", &stream[..stream.len() - 30]);
    desk.lacks("out.jsonl:3");
    assert_eq!(desk.log("s.jsonl", &[reply("s", "a", 30)]).whole()["calls"], 1);
}
