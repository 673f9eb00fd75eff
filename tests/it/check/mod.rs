//! `charter check` and `charter validate` on real repositories.

use serde_json::Value;

pub fn rules(verdict: &Value) -> Vec<&str> {
    let breaches =
        verdict["breaches"].as_array().unwrap_or_else(|| panic!("no verdict: {verdict}"));
    breaches.iter().map(|breach| breach["rule"].as_str().unwrap()).collect()
}
