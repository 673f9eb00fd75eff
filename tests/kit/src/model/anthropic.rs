//! Anthropic's Messages API.

use serde_json::json;

use super::{Call, Shapes};

pub fn shapes(&Call { number, model, text, tool, tokens }: &Call<'_>) -> Shapes {
    let (block, start, delta, stop) = match tool {
        Some((name, input)) => {
            let id = format!("toolu_{number}");
            let block = |input| json!({"type": "tool_use", "id": id, "name": name, "input": input});
            let delta = json!({"type": "input_json_delta", "partial_json": input.to_string()});
            (block(input.clone()), block(json!({})), delta, "tool_use")
        }
        None => {
            let block = |text| json!({"type": "text", "text": text});
            (block(text), block(""), json!({"type": "text_delta", "text": text}), "end_turn")
        }
    };
    let usage = |output| {
        json!({
            "input_tokens": tokens.input,
            "cache_creation_input_tokens": tokens.cache_write,
            "cache_read_input_tokens": tokens.cache_read,
            "output_tokens": output,
        })
    };
    let message = |content, stop: Option<&str>, output| {
        json!({
            "type": "message", "id": format!("msg_{number}"), "role": "assistant", "model": model,
            "content": content, "stop_reason": stop, "usage": usage(output),
        })
    };
    // As in the real API, the count of output is right only at the end of the stream.
    let events = vec![
        json!({"type": "message_start", "message": message(json!([]), None, 1)}),
        json!({"type": "content_block_start", "index": 0, "content_block": start}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage(tokens.output)}),
        json!({"type": "message_stop"}),
    ];
    (message(json!([block]), Some(stop), tokens.output), events)
}
