//! Logs that real agents wrote.

use serde_json::Value;

use crate::support::{charter, corpus};

fn read(folder: &str, file: &str) -> Value {
    serde_json::from_slice(&std::fs::read(corpus(folder).join(file)).unwrap()).unwrap()
}

#[test]
#[ignore = "needs CHARTER_CORPUS"]
fn corpus_usage_logs_are_counted_as_expected() {
    for (file, expected) in read("usage", "expected.json").as_object().unwrap() {
        let read =
            charter(corpus("usage")).run(&["inspect", file, "--format", "json"]).exits(0).json();
        for (key, value) in expected.as_object().unwrap() {
            assert_eq!(read[0].get(key), Some(value), "{file}: {key}");
        }
    }
}
