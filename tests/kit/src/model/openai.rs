//! OpenAI's Responses API.

use serde_json::{Value, json};

use super::{Call, REASONING, Shapes};

pub fn shapes(&Call { number, model, text, tool, tokens }: &Call<'_>) -> Shapes {
    let (id, call_id) = (format!("resp_{number}"), format!("call_{number}"));
    let item = match tool {
        Some((name, Value::String(input))) => {
            json!({"type": "custom_tool_call", "call_id": call_id, "name": name, "input": input})
        }
        Some((name, input)) => {
            let (namespace, name) =
                name.split_once('.').map_or((None, &**name), |it| (Some(it.0), it.1));
            json!({
                "type": "function_call", "call_id": call_id, "namespace": namespace, "name": name,
                "arguments": input.to_string(),
            })
        }
        None => {
            let content = json!([{"type": "output_text", "text": text}]);
            json!({"type": "message", "id": format!("msg_{number}"), "role": "assistant", "content": content})
        }
    };
    let prompt = tokens.input + tokens.cache_read;
    let usage = json!({
        "input_tokens": prompt,
        "input_tokens_details": {"cached_tokens": tokens.cache_read},
        "output_tokens": tokens.output,
        "output_tokens_details": {"reasoning_tokens": REASONING},
        "total_tokens": prompt + tokens.output,
    });
    let response =
        json!({"id": id, "model": model, "status": "completed", "output": [item], "usage": usage});
    let events = vec![
        json!({"type": "response.created", "response": {"id": id, "model": model}}),
        json!({"type": "response.output_item.done", "output_index": 0, "item": item}),
        json!({"type": "response.completed", "response": response}),
    ];
    (response, events)
}
