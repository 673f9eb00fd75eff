//! Google's Gemini API.

use serde_json::json;

use super::{Call, REASONING, Shapes};

pub fn shapes(&Call { number, model, text, tool, tokens }: &Call<'_>) -> Shapes {
    let part = match tool {
        Some((name, input)) => json!({"functionCall": {"name": name, "args": input}}),
        None => json!({"text": text}),
    };
    let prompt = tokens.input + tokens.cache_read;
    let response = json!({
        "responseId": format!("response-{number}"),
        "modelVersion": model,
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {
            "promptTokenCount": prompt,
            "cachedContentTokenCount": tokens.cache_read,
            "candidatesTokenCount": tokens.output - REASONING,
            "thoughtsTokenCount": REASONING,
            "totalTokenCount": prompt + tokens.output,
        },
    });
    (response.clone(), vec![response])
}
