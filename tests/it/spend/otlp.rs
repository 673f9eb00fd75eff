use serde_json::{Value, json};

use super::Desk;

pub fn span(id: &str, parent: &str, operation: &str, input: u64) -> Value {
    let mut attributes = vec![
        json!({"key": "gen_ai.operation.name", "value": {"stringValue": operation}}),
        json!({"key": "gen_ai.request.model", "value": {"stringValue": "gpt-5.5"}}),
    ];
    if input > 0 {
        attributes.extend([
            json!({"key": "gen_ai.usage.input_tokens", "value": {"intValue": input.to_string()}}),
            json!({"key": "gen_ai.usage.cache_read.input_tokens", "value": {"intValue": 60}}),
            json!({"key": "gen_ai.usage.output_tokens", "value": {"intValue": 20}}),
        ]);
    }
    json!({"traceId": "t", "spanId": id, "parentSpanId": parent, "attributes": attributes})
}

pub fn export(spans: &[Value]) -> Value {
    json!({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]})
}

#[test]
fn only_the_innermost_spans_count_even_across_files() {
    let calls = [span("c", "b", "chat", 100), span("d", "b", "chat", 100)];
    let desk = Desk::new()
        .log("1.json", &[export(&calls), export(&calls)])
        .log("2.json", &[export(&[span("b", "a", "execute_tool", 0)])])
        .log("3.json", &[export(&[span("a", "", "invoke_agent", 200)])]);
    assert_eq!(desk.counted(), (Some(2), [80, 0, 120, 40]));
}

#[test]
fn an_agent_span_without_children_gives_tokens_but_no_calls() {
    let desk = Desk::new().log("t.json", &[export(&[span("a", "", "invoke_agent", 200)])]);
    assert_eq!(desk.counted(), (None, [140, 0, 60, 20]));
}

#[test]
fn spans_that_are_each_others_parents_still_count() {
    let spans =
        [span("a", "b", "chat", 100), span("b", "a", "chat", 100), span("c", "c", "chat", 100)];
    assert_eq!(Desk::new().log("t.json", &[export(&spans)]).counted().0, Some(2));
}

#[test]
fn a_trace_without_token_counts_is_not_free() {
    Desk::new()
        .log("t.json", &[export(&[span("a", "", "chat", 0)])])
        .is_unknown("without its tokens");
    Desk::new().log("t.json", &[export(&[span("a", "", "GET /", 0)])]).is_unknown("no usage log");
}

fn call_with(attributes: &[(&str, Value)]) -> Desk {
    let mut call = span("a", "", "chat", 100_000);
    let all = call["attributes"].as_array_mut().unwrap();
    all.retain(|it| !it["key"].as_str().unwrap().contains("cache"));
    let added =
        attributes.iter().map(|(key, value)| json!({"key": key, "value": {"stringValue": value}}));
    all.splice(..0, added);
    Desk::new().log("t.json", &[export(&[call])])
}

#[test]
fn cached_tokens_are_found_under_the_names_of_other_libraries() {
    for (read, written) in [
        ("details.cache_read_tokens", "details.cache_write_tokens"),
        ("details.cache_read_input_tokens", "details.cache_creation_input_tokens"),
        ("input_tokens.cached", "cache_write.input_tokens"),
    ] {
        let [read, written] = [read, written].map(|name| format!("gen_ai.usage.{name}"));
        let desk = call_with(&[(&read, json!("80000")), (&written, json!("5000"))]);
        assert_eq!(desk.counted().1, [15_000, 5_000, 80_000, 20]);
    }
}

#[test]
fn the_requests_region_and_the_responses_tier_change_the_price() {
    let regional = [
        ("gen_ai.request.model", json!("eu.anthropic.claude-sonnet-4-6")),
        ("gen_ai.response.model", json!("claude-sonnet-4-6")),
    ];
    assert_eq!(call_with(&regional).cost()["usd"], "0.33033");
    assert_eq!(
        call_with(&[("openai.response.service_tier", json!("flex"))]).cost()["usd"],
        "0.2503"
    );
}
