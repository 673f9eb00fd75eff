//! Logs that real agents wrote.

use serde_json::{Value, json};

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

#[test]
#[ignore = "needs CHARTER_CORPUS"]
fn corpus_duo_checkpoints_give_the_calls_that_were_served() {
    let inspect = |file: &str| {
        charter(corpus("duo")).run(&["inspect", file, "--format", "json"]).json()[0].take()
    };
    let counts = |file: &str, calls: &Value| {
        let read = inspect(file);
        assert_eq!((&read["calls"], &read["unknown"]), (calls, &json!([])), "{file}");
        read
    };
    for (name, expected) in read("duo", "expected.json").as_object().unwrap() {
        let all = counts(&format!("{name}.all.json"), &expected["calls"]);
        assert_eq!(all["output_tokens"], expected["output_tokens"], "{name}");
        let prompt = ["input_tokens", "cache_write_tokens", "cache_read_tokens"];
        let sum = |of: &Value| prompt.iter().filter_map(|key| of[key].as_u64()).sum::<u64>();
        assert_eq!(sum(&all), sum(expected), "{name}");
        if name != "parallel" {
            counts(&format!("{name}.latest.json"), &expected["calls"]);
        }
    }
    for (file, calls) in
        [("failed-early.json", 0), ("failed-none.json", 0), ("input-required.json", 7)]
    {
        assert_eq!(counts(file, &json!(calls))["at_least"], calls > 0);
    }
    // Each holds the history of only one of three agents.
    for file in ["parallel.latest.json", "nested-latest.json"] {
        assert_ne!(inspect(file)["unknown"], json!([]), "{file}");
    }
}
