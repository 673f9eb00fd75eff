use serde_json::{Value, json};

use super::{Desk, with};

/// 10 input, 100 written, 1000 read, and 25 output of which 5 are reasoning.
fn step(id: &str, reason: &str) -> Value {
    json!({"id": id, "type": "step-finish", "reason": reason, "cost": 0.25,
        "tokens": {"total": 1135, "input": 10, "output": 20, "reasoning": 5, "cache": {"write": 100, "read": 1000}}})
}

fn event(kind: &str, part: Value) -> Value {
    json!({"type": kind, "sessionID": "s", "part": part})
}

pub fn stream() -> Vec<Value> {
    [step("a", "tool-calls"), step("b", "stop")]
        .into_iter()
        .flat_map(|step| [event("step_start", json!({})), event("step_finish", step)])
        .collect()
}

pub fn export(session: &str, steps: &[&str]) -> Value {
    let reply = |id: &&str| {
        let info = json!({"id": format!("m{id}"), "role": "assistant", "sessionID": session,
            "modelID": "claude-sonnet-4-6", "tokens": step(id, "stop")["tokens"]});
        json!({"info": info, "parts": [step(id, "stop")]})
    };
    json!({"info": {"id": session}, "messages": steps.iter().map(reply).collect::<Vec<_>>()})
}

#[test]
fn a_stream_names_no_model_and_is_priced_as_it_states() {
    let desk = Desk::new().log("out.jsonl", &stream());
    assert_eq!(desk.counted(), (Some(2), [20, 200, 2000, 50]));
    let cost = desk.cost();
    assert_eq!((&cost["usd"], &cost["lines"][0]["rate"]), (&json!("0.5"), &json!("log")));
    desk.is_at_least("title");

    let mut unpriced = stream();
    unpriced[3] = with(unpriced[3].take(), "/part/cost", 0);
    Desk::new().log("out.jsonl", &unpriced).is_unknown("not named");
}

#[test]
fn an_export_names_the_model_of_the_same_calls() {
    for name in ["a.jsonl", "z.jsonl"] {
        let cost =
            Desk::new().log(name, &stream()).log("m.json", &[export("s", &["a", "b"])]).cost();
        assert_eq!((&cost["calls"], &cost["usd"]), (&json!(2), &json!("0.00216")));
    }
}

#[test]
fn reasoning_that_is_within_the_output_is_not_added_to_it() {
    let step = with(step("a", "stop"), "/tokens/total", 1130);
    assert_eq!(Desk::new().log("out.jsonl", &[event("step_finish", step)]).counted().1[3], 20);
}

#[test]
fn a_sub_agent_is_missing_until_its_session_is_exported() {
    let task = json!({"tool": "task", "state": {"metadata": {"sessionId": "child"}}});
    let desk = Desk::new().log("out.jsonl", &[stream(), vec![event("tool_use", task)]].concat());
    desk.lacks("sub-agent");
    let cost = desk.log("child.json", &[export("child", &["c"])]).cost();
    assert_eq!((&cost["calls"], &cost["provisional"]), (&json!(3), &json!(false)));
}

#[test]
fn a_stream_that_stops_before_its_last_step_lacks_its_end() {
    for lines in [2, 3] {
        Desk::new().log("out.jsonl", &stream()[..lines]).lacks("no last step");
    }
}
