use serde_json::{Value, json};

use super::{Desk, with};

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

/// With two replies, each of 43 input, 60 read and 27 output.
pub fn session(id: &str) -> Vec<Value> {
    let tokens = json!({"input": 100, "cached": 60, "output": 20, "thoughts": 7, "tool": 3});
    let reply =
        |id| json!({"id": id, "type": "gemini", "model": "gemini-2.5-pro", "tokens": tokens});
    vec![
        json!({"sessionId": id, "projectHash": "0", "kind": "main"}),
        reply("a"),
        json!({"$set": {"lastUpdated": "now"}}),
        with(reply("a"), "/toolCalls", json!([{"name": "read_file"}])),
        reply("b"),
    ]
}

#[test]
fn a_session_file_counts_each_reply_once_as_lines_or_as_a_document() {
    let lines = session("s");
    let document = with(lines[0].clone(), "/messages", json!([lines[3], lines[4]]));
    for desk in
        [Desk::new().log("s.jsonl", &lines), Desk::new().file("s.json", format!("{document:#}"))]
    {
        assert_eq!(desk.counted(), (Some(2), [86, 0, 120, 54]));
        desk.is_at_least("routing");
        assert_eq!(desk.cost()["provisional"], false);
    }
    Desk::new().log("s.jsonl", &lines[..4]).lacks("middle of a turn");
}

#[test]
fn the_output_adds_only_what_the_session_files_leave_out() {
    let model = |calls: u64| {
        let tokens = json!({"prompt": 103 * calls, "cached": 60 * calls, "candidates": 27 * calls});
        json!({"api": {"totalRequests": calls}, "tokens": tokens})
    };
    let run = |response| {
        json!({"session_id": "s", "response": response,
            "stats": {"models": {"gemini-2.5-pro": model(2), "gemini-3.5-flash-lite": model(1)}}})
    };
    let mut sub_agent = session("t");
    sub_agent[0]["kind"] = "subagent".into();
    let desk = Desk::new()
        .log("chats/session.jsonl", &session("s"))
        .log("chats/s/t.jsonl", &sub_agent)
        .log("first.json", &[run("One")])
        .log("resumed.json", &[run("Two")]);
    assert_eq!(desk.counted(), (Some(6), [258, 0, 360, 162]));
    desk.whole();
}

#[test]
fn a_sub_agent_is_missing_without_its_file() {
    let mut lines = session("s");
    lines[3]["toolCalls"][0]["agentId"] = "t".into();
    Desk::new().log("s.jsonl", &lines).lacks("sub-agent");
}

#[test]
fn a_search_that_succeeded_is_charged_once_in_every_format() {
    let search = "google_web_search";
    let mut file = session("s");
    file[3]["toolCalls"] =
        json!([{"name": search, "status": "success"}, {"name": search, "status": "error"}]);
    let tools = json!({"byName": {search: {"count": 2, "success": 1}}});
    let json = [with(with(output("Done"), "/stats/tools", tools), "/session_id", "s")];
    let mut events = stream().to_vec();
    for (id, name, status) in
        [("1", search, "success"), ("2", search, "error"), ("3", "ls", "success")]
    {
        events.insert(1, json!({"type": "tool_result", "tool_id": id, "status": status}));
        events.insert(1, json!({"type": "tool_use", "tool_id": id, "tool_name": name}));
    }
    // Here the totals give the search to another model than the session file does.
    let mut routed = json.clone();
    routed[0]["stats"]["models"]["gemini-2.5-flash"] =
        json!({"tokens": {"prompt": 900, "candidates": 0}});

    for logs in [&[&file[..]][..], &[&json], &[&events], &[&file, &events], &[&file, &routed]] {
        let add = |desk: Desk, (n, log): (usize, &&[Value])| desk.log(&format!("{n}.jsonl"), log);
        let cost = logs.iter().enumerate().fold(Desk::new(), add).cost();
        let lines = cost["lines"].as_array().unwrap().iter();
        assert_eq!(
            lines.filter_map(|line| line["tokens"]["web_searches"].as_u64()).sum::<u64>(),
            1
        );
    }
    // 43 input, 60 cached and 27 output tokens, and $0.035.
    assert_eq!(Desk::new().log("out.json", &json).cost()["usd"], "0.03533125");
}
