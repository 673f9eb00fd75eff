use serde_json::{Value, json};

use super::{Desk, claude, with};

pub fn stream() -> [Value; 3] {
    [
        json!({"type": "system", "subtype": "init", "apiKeySource": "login", "session_id": "s", "model": "Claude 4.6 Sonnet"}),
        json!({"type": "assistant", "session_id": "s", "message": {"role": "assistant", "content": []}}),
        json!({"type": "result", "subtype": "success", "session_id": "s", "duration_api_ms": 1,
            "usage": {"inputTokens": 10, "outputTokens": 20, "cacheReadTokens": 1000, "cacheWriteTokens": 100}}),
    ]
}

#[test]
fn the_result_is_priced_by_the_model_that_the_stream_names() {
    let desk = Desk::new().log("out.jsonl", &stream());
    assert_eq!(desk.counted(), (None, [10, 100, 1000, 20]));
    assert_eq!(desk.whole()["usd"], "0.001005");
}

#[test]
fn without_a_model_or_without_counts_it_is_unknown() {
    let [init, reply, result] = stream();
    Desk::new().log("out.json", std::slice::from_ref(&result)).is_unknown("not named");
    let auto = with(init.clone(), "/model", "Auto");
    Desk::new().log("out.jsonl", &[auto, result]).is_unknown("`auto` has no token price");
    Desk::new().log("out.jsonl", &[init, reply]).is_unknown("Cursor");
}

#[test]
fn its_result_is_never_read_as_claude_codes() {
    let [_, reply, result] = stream();
    Desk::new().log("out.jsonl", &[claude::init("s"), reply, result]).is_unknown("cursor-stream");
}
