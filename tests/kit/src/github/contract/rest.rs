//! Checks against the OpenAPI description: names, types, choices and nulls. A request must have
//! what is required, and an answer may leave it out.

use std::sync::LazyLock;

use serde_json::{Value, json};

use super::{items, read};
use crate::net::message::Request;

static DESCRIPTION: LazyLock<Value> =
    LazyLock::new(|| read("openapi/generated/api.github.com.json"));

fn operation(template: &str, request: &Request) -> &'static Value {
    &DESCRIPTION["paths"][template][request.method.to_lowercase()]
}

fn follow(schema: &Value) -> &Value {
    match schema["$ref"].as_str() {
        Some(link) => {
            follow(DESCRIPTION.pointer(&link[1..]).expect("the reference leads somewhere"))
        }
        None => schema,
    }
}

pub fn check_request(template: &str, request: &Request) -> Vec<String> {
    let operation = operation(template, request);
    if operation.is_null() {
        return vec!["a request that GitHub does not describe".to_owned()];
    }
    let mut problems = Vec::new();
    for (name, text) in url::form_urlencoded::parse(request.query.as_bytes()) {
        let mut listed = items(&operation["parameters"]).iter().map(follow);
        let Some(parameter) = listed.find(|it| it["in"] == "query" && it["name"] == *name) else {
            problems.push(format!("the unknown parameter `{name}`"));
            continue;
        };
        let schema = follow(&parameter["schema"]);
        let typed = serde_json::from_str(&text).ok().filter(|_| schema["type"] != "string");
        problems.extend(compare(schema, &typed.unwrap_or(json!(text)), &name, true));
    }
    let described = &operation["requestBody"];
    if !request.body.is_empty() || described["required"] == true {
        let body = serde_json::from_slice(&request.body).unwrap_or_default();
        match described["content"]["application/json"].get("schema") {
            Some(schema) => problems.extend(compare(schema, &body, "body", true)),
            None => problems.push("a body where none is described".to_owned()),
        }
    }
    problems
}

pub fn check_answer(template: &str, request: &Request, status: u16, body: &Value) -> Vec<String> {
    match operation(template, request)["responses"].get(status.to_string()).map(follow) {
        None => vec![format!("{status}, which is not described")],
        Some(_) if body.is_null() => Vec::new(),
        Some(answer) => {
            compare(&answer["content"]["application/json"]["schema"], body, "body", false)
        }
    }
}

fn compare(schema: &Value, value: &Value, place: &str, whole: bool) -> Vec<String> {
    let schema = follow(schema);
    if value.is_null() && schema["nullable"] == true {
        return Vec::new();
    }
    let forms = items(schema.get("oneOf").unwrap_or(&schema["anyOf"]));
    let nearest = forms.iter().map(|form| compare(form, value, place, whole)).min_by_key(Vec::len);
    if let Some(problems) = nearest.filter(|_| schema.get("properties").is_none()) {
        return problems;
    }
    let fits = match schema["type"].as_str().unwrap_or_default() {
        "string" => value.is_string(),
        "integer" => value.is_i64(),
        "number" => value.is_number(),
        "boolean" => value.is_boolean(),
        "array" => value.is_array(),
        "object" => value.is_object(),
        _ => true,
    };
    if !fits {
        return vec![format!("`{place}` as {value}, which is no {}", schema["type"])];
    } else if schema.get("enum").is_some_and(|choices| !items(choices).contains(value)) {
        return vec![format!("`{place}` as {value}, which is none of {}", schema["enum"])];
    }
    let mut problems: Vec<_> =
        items(value).iter().flat_map(|it| compare(&schema["items"], it, place, whole)).collect();
    let parts = || std::iter::once(schema).chain(items(&schema["allOf"]).iter().map(follow));
    let is_open = parts().all(|it| it.get("properties").is_none())
        || schema["additionalProperties"].is_object();
    for (name, inner) in value.as_object().into_iter().flatten() {
        let place = format!("{place}.{name}");
        match parts().find_map(|it| it["properties"].get(name)) {
            Some(field) => problems.extend(compare(field, inner, &place, whole)),
            None if is_open => {}
            None => problems.push(format!("the unknown field `{place}`")),
        }
    }
    let required = items(&schema["required"]).iter().filter_map(Value::as_str);
    problems.extend(
        required
            .filter(|name| whole && value.get(name).is_none())
            .map(|name| format!("no `{place}.{name}`")),
    );
    problems
}
