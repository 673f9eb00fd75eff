use std::io::Write;
use std::ops::Range;

use base64::Engine;
use charter::spend::{DuoSession, Meter, Standing, UsageSource};
use serde_json::{Value, json};

use super::{Desk, lines, with};

fn reply(id: u32, model: &str) -> Value {
    json!({"type": "AIMessage", "id": format!("m{id}"), "content": "",
        "tool_calls": [{"name": "get_issue", "id": "one", "args": {}}, {"name": "grep", "id": "two"}],
        "response_metadata": {"model_name": model},
        "usage_metadata": {"input_tokens": 900, "output_tokens": 40,
            "input_token_details": {"cache_read": 600, "cache_creation": 290}}})
}

fn history(ids: Range<u32>) -> Vec<Value> {
    let answer = json!({"type": "ToolMessage", "content": "ok"});
    ids.flat_map(|id| [reply(id, "claude-sonnet-5-5"), answer.clone()]).collect()
}

pub fn checkpoint(ids: Range<u32>) -> Value {
    json!({"v": 4, "channel_values": {"status": "Completed", "context": {"goal": "4"},
        "conversation_history": {"planner": history(ids)}, "ui_chat_log": []}})
}

/// Ten turns, of which 0 to 5 were replaced by a summary.
fn compacted() -> Value {
    let kept = [vec![reply(100, "claude-sonnet-5-5")], history(6..10)].concat();
    let state = with(checkpoint(0..0), "/channel_values/conversation_history/planner", kept);
    with(state, "/channel_values/ui_chat_log", json!([{"message_sub_type": "compaction"}]))
}

fn supervisor() -> Value {
    let delegate =
        json!([{"name": "delegate_task", "id": "d", "args": {"subagent_name": "coder"}}]);
    with(checkpoint(0..2), "/channel_values/conversation_history/planner/0/tool_calls", delegate)
}

fn pack(checkpoint: &Value) -> String {
    let mut zlib = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::default());
    zlib.write_all(checkpoint.to_string().as_bytes()).unwrap();
    base64::prelude::BASE64_STANDARD.encode(zlib.finish().unwrap())
}

fn node(id: u32, status: &str, checkpoint: &Value) -> Value {
    json!({"id": format!("gid://gitlab/Ai::DuoWorkflows::Workflow/{id}"), "status": status,
        "latestCheckpoint": {"compressedCheckpoint": pack(checkpoint)}})
}

fn answer(nodes: &[Value]) -> Value {
    json!({"data": {"duoWorkflowWorkflows": {"nodes": nodes}}})
}

#[test]
fn every_form_of_a_checkpoint_gives_the_same_count() {
    let (latest, older) = (checkpoint(0..16), checkpoint(0..9));
    let packed = pack(&latest);
    let wrapped: Vec<_> = packed.as_bytes().chunks(76).map(String::from_utf8_lossy).collect();
    let events = json!([{"compressedCheckpoint": packed}, {"checkpoint": older.to_string()}]);
    for form in [
        format!("{latest:#}"),
        packed.clone(),
        wrapped.join("\n"),
        json!(packed).to_string(),
        json!([packed, pack(&older)]).to_string(),
        json!([latest, older]).to_string(),
        lines(&[older.clone(), latest.clone()]),
        json!([{"id": 7, "thread_ts": "b", "checkpoint": latest}]).to_string(),
        json!([{"id": 7, "compressed_checkpoint": packed}]).to_string(),
        json!({"checkpoint": latest.to_string()}).to_string(),
        answer(&[node(1, "FINISHED", &latest)]).to_string(),
        json!({"data": {"duoWorkflowEvents": {"nodes": events}}}).to_string(),
    ] {
        let cost = Desk::new().file("checkpoint", &form).cost();
        assert_eq!((&cost["calls"], &cost["credits"]), (&json!(16), &json!("5")), "{form:.80}");
    }
}

#[test]
fn each_call_is_priced_by_its_own_model() {
    let mixed = [history(0..16), (20..31).map(|id| reply(id, "claude-opus-5")).collect()].concat();
    let state = with(checkpoint(0..0), "/channel_values/conversation_history/planner", mixed);
    assert_eq!(Desk::new().log("c.json", &[state]).cost()["credits"], "15");
}

#[test]
fn sessions_add_up_and_checkpoints_of_one_do_not() {
    let desk = Desk::new()
        .log("builder-1.json", &[checkpoint(0..3)])
        .log("builder-2.json", &[checkpoint(0..5)])
        .log("medic.json", &[checkpoint(50..52)]);
    assert_eq!(desk.counted(), (Some(7), [70, 2030, 4200, 280]));
    let same_ids = answer(&[1, 2].map(|id| node(id, "FINISHED", &checkpoint(0..3))));
    assert_eq!(Desk::new().log("all.json", &[same_ids]).counted().0, Some(6));
}

#[test]
fn compaction_is_counted_through() {
    let desk = Desk::new().log("latest.json", &[compacted()]);
    desk.is_unknown("compacted");
    assert_eq!(desk.log("older.json", &[checkpoint(0..8)]).counted().0, Some(11));
}

#[test]
fn the_latest_checkpoint_alone_is_estimated_from_its_turns() {
    let state = with(compacted(), "/channel_values/context/planner", json!({"cycle_count": 10}));
    let cost = Desk::new().log("latest.json", &[state]).cost();
    assert_eq!((&cost["calls"], &cost["lines"][0]["standing"]), (&json!(11), &json!("estimated")));
}

#[test]
fn replies_without_ids_are_told_apart_by_content_and_number() {
    let bare =
        json!({"type": "AIMessage", "content": "OK", "response_metadata": {"model_name": "gpt-5"}});
    let state = |n| {
        with(
            checkpoint(0..0),
            "/channel_values/conversation_history/planner",
            vec![bare.clone(); n],
        )
    };
    assert_eq!(Desk::new().log("c.jsonl", &[state(3), state(2)]).counted().0, Some(3));
}

#[test]
fn a_sub_agent_counts_from_its_own_key_or_its_own_checkpoints() {
    let inline = with(
        supervisor(),
        "/channel_values/conversation_history/planner__coder__1",
        history(10..14),
    );
    assert_eq!(Desk::new().log("c.json", &[inline]).counted().0, Some(6));

    Desk::new().log("c.json", &[supervisor()]).is_unknown("sub-agent");
    let nested = json!({"channel_values": {"conversation_history": {"coder": history(10..14)}}});
    assert_eq!(Desk::new().log("c.json", &[json!([supervisor(), nested])]).counted().0, Some(6));
}

#[test]
fn an_empty_answer_is_unknown() {
    let expired = with(node(1, "FINISHED", &checkpoint(0..1)), "/latestCheckpoint", Value::Null);
    for (file, why) in [
        (answer(&[]), "no checkpoint"),
        (answer(&[node(2, "FINISHED", &checkpoint(0..1)), expired]), "no checkpoint"),
        (json!({"channel_values": {"status": "Completed"}}), "no conversation history"),
        (with(answer(&[]), "/errors", json!([{"message": "denied"}])), "errors"),
    ] {
        Desk::new().log("c.json", &[file]).is_unknown(why);
    }
}

#[test]
fn a_running_session_is_provisional() {
    for (status, provisional) in [("RUNNING", true), ("INPUT_REQUIRED", true), ("FAILED", false)] {
        let desk = Desk::new().log("c.json", &[answer(&[node(1, status, &checkpoint(0..1))])]);
        assert_eq!(desk.estimate("--usage logs")["cost"]["provisional"], provisional);
    }
}

fn session(latest: &Value) -> DuoSession {
    let mut session = DuoSession::default();
    session.add(pack(latest).as_bytes()).unwrap();
    session
}

#[test]
fn older_checkpoints_are_asked_for_only_when_the_latest_is_short() {
    let turns =
        |n| with(checkpoint(0..3), "/channel_values/context/planner", json!({"cycle_count": n}));
    let sub_agent = json!({"coder": {"1": {"cycle_count": 2}}});
    assert!(!session(&turns(3)).needs_older());
    assert!(session(&turns(4)).needs_older());
    assert!(session(&compacted()).needs_older());
    assert!(session(&supervisor()).needs_older());
    assert!(
        session(&with(checkpoint(0..3), "/channel_values/context/planner", sub_agent))
            .needs_older()
    );
}

#[test]
fn an_agents_file_can_add_to_a_measured_session_but_not_change_it() {
    let cheaper = checkpoint(0..5).to_string().replace("claude-sonnet-5-5", "gpt-5-mini");
    let mut meter = Meter::default();
    assert!(meter.add_log(
        &UsageSource::named("job"),
        charter::spend::Standing::Reported,
        charter::spend::read_log("c.json", cheaper.as_bytes()).unwrap().unwrap()
    ));
    meter.add_session(&UsageSource::named("session"), session(&checkpoint(0..3)), false);
    let sources = meter.finish().sources;
    let seen: Vec<_> = sources
        .iter()
        .map(|s| (s.standing, s.batches[0].model.as_str(), s.batches[0].calls))
        .collect();
    assert_eq!(
        seen,
        [
            (Standing::Reported, "gpt-5-mini", Some(2)),
            (Standing::Measured, "claude-sonnet-5.5", Some(3))
        ]
    );
}

#[test]
fn a_checkpoint_damaged_before_its_history_is_not_passed_over() {
    let damaged = checkpoint(5..9).to_string().replacen('{', r#"{"score": NaN,"#, 1);
    Desk::new().log("a.json", &[checkpoint(0..1)]).file("b.json", damaged).is_unknown("b.json:1");
}

#[test]
fn a_session_that_made_no_call_costs_nothing() {
    let empty = with(checkpoint(0..0), "/channel_values/conversation_history", json!({}));
    let first = json!({"channel_values": {"__start__": empty["channel_values"]}});
    let never_ran = with(node(1, "FAILED", &empty), "/latestCheckpoint", Value::Null);
    for file in [empty, first, answer(std::slice::from_ref(&never_ran))] {
        assert_eq!(Desk::new().log("c.json", &[file]).whole()["credits"], "0");
    }
    let archived = answer(&[with(never_ran, "/archived", true)]);
    Desk::new().log("c.json", &[archived]).is_unknown("no checkpoint");
}

#[test]
fn a_flat_price_covers_only_its_own_session() {
    let review =
        |id| with(node(id, "FINISHED", &checkpoint(0..9)), "/workflowDefinition", "code_review/v1");
    let all = answer(&[review(1), node(2, "FINISHED", &checkpoint(0..16)), review(3)]);
    let cost = Desk::new().log("c.json", &[all]).cost();
    assert_eq!((&cost["calls"], &cost["credits"]), (&json!(34), &json!("5.5")));
}

#[test]
fn a_summary_that_no_checkpoint_kept_is_still_a_call() {
    let entry = json!({"message_sub_type": "compaction",
        "tool_info": {"args": {"compaction_input_tokens": 5000, "compaction_output_tokens": 7}}});
    let state = with(checkpoint(2..4), "/channel_values/ui_chat_log", json!([entry]));
    let state = with(state, "/channel_values/context/planner", json!({"cycle_count": 4}));
    let desk = Desk::new().log("c.json", &[json!([state, checkpoint(0..3)])]);
    assert_eq!(desk.counted(), (Some(5), [5040, 1160, 2400, 167]));
}

#[test]
fn a_refused_delegation_started_no_sub_agent() {
    let refusal = json!({"type": "ToolMessage", "tool_call_id": "d", "content": "Invalid delegate_task arguments"});
    let mut state = supervisor();
    state["channel_values"]["conversation_history"]["planner"][1] = refusal;
    assert_eq!(Desk::new().log("c.json", &[json!([state, supervisor()])]).counted().0, Some(2));
}

#[test]
fn every_parallel_sub_agent_and_its_supervisor_must_be_there() {
    let lead =
        with(supervisor(), "/channel_values/context/planner", json!({"max_subsession_id": 2}));
    let nested = |n: u32| {
        json!({"channel_values": {"context": {"__subsession_id__": n},
            "conversation_history": {"coder": history(10 * n..10 * n + 3)}}})
    };
    assert!(session(&nested(1)).needs_older());
    Desk::new().log("c.json", &[nested(1)]).is_unknown("the flow itself");
    Desk::new().log("c.json", &[json!([lead, nested(1)])]).is_unknown("sub-agent");
    assert_eq!(
        Desk::new().log("c.json", &[json!([lead, nested(1), nested(2)])]).counted().0,
        Some(8)
    );
}

#[test]
fn a_running_session_gives_a_lower_bound_whatever_it_has_not_saved_yet() {
    let cost = Desk::new().log("c.json", &[answer(&[node(1, "RUNNING", &supervisor())])]).cost();
    assert_eq!((&cost["credits"], &cost["at_least"]), (&json!("0.625"), &json!(true)));
}
