use serde_json::{Value, json};

use super::Desk;

pub fn output(response: &str) -> Value {
    let tokens = json!({"prompt": 100, "cached": 60, "candidates": 20, "thoughts": 7, "tool": 3});
    json!({"response": response, "stats": {"models": {"gemini-2.5-pro": {
        "api": {"totalRequests": 2}, "tokens": tokens, "roles": {"main": {"tokens": tokens}}}}}})
}

pub fn stream() -> [Value; 2] {
    let stats =
        json!({"total_tokens": 127, "input_tokens": 100, "output_tokens": 20, "cached": 60});
    [
        json!({"type": "init", "session_id": "s", "model": "gemini-2.5-pro"}),
        json!({"type": "result", "status": "success", "stats": stats}),
    ]
}

#[test]
fn warnings_around_the_json_are_passed_over() {
    let text = format!("[WARN] no config\nLoaded credentials.\n{:#}\nBye\n", output("Done"));
    assert_eq!(Desk::new().file("out.json", text).counted(), (Some(2), [43, 0, 60, 27]));
}

#[test]
fn two_runs_add_up_and_a_copy_does_not() {
    let desk = Desk::new().log("a.json", &[output("One")]).log("b.json", &[output("Two")]);
    assert_eq!(desk.file("copy.json", format!("{:#}", output("Two"))).counted().0, Some(4));
}

#[test]
fn a_stream_counts_thoughts_and_is_unknown_without_its_result() {
    assert_eq!(Desk::new().log("out.jsonl", &stream()).counted(), (None, [40, 0, 60, 27]));
    Desk::new().log("out.jsonl", &stream()[..1]).is_unknown("no result");
}

#[test]
fn a_response_without_counts_is_not_free() {
    let bare = json!({"response": "Done", "stats": {"models": {}}});
    Desk::new()
        .log("a.json", &[output("One")])
        .log("b.json", &[bare])
        .is_unknown("no token counts");
}
