//! Small helpers for reading and writing YAML and patterns.

use std::fmt::Display;

use serde_json::Value;

/// JSON's quoting is YAML's too.
pub fn quoted(text: impl Display) -> String {
    Value::from(text.to_string()).to_string()
}

/// Whether it means only itself in a pattern.
pub fn is_literal(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "._-/ ".contains(c))
}

/// The items of a key that takes either one value or a list.
pub fn one_or_many(value: &Value) -> &[Value] {
    match value {
        Value::Null => &[],
        Value::Array(items) => items,
        one => std::slice::from_ref(one),
    }
}
