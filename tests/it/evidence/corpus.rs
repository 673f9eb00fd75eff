//! `inspect` against reports and logs that real tools wrote.

use serde_json::{Map, Value};

use crate::support::{charter, corpus};

fn agrees_with_every_entry(folder: &str) {
    let folder = corpus(folder);
    let expected: Map<String, Value> =
        serde_json::from_slice(&std::fs::read(folder.join("expected.json")).unwrap()).unwrap();
    assert!(!expected.is_empty());
    for (file, figures) in &expected {
        let found = charter(&folder).run(&["inspect", file, "--format", "json"]).exits(0).json();
        assert_eq!(found[0]["file"], *file);
        for (key, value) in figures.as_object().unwrap() {
            assert_eq!(&found[0][key], value, "{file}: {key}");
        }
    }
}

#[test]
#[ignore = "needs CHARTER_CORPUS"]
fn corpus_reports() {
    agrees_with_every_entry("reports");
}

#[test]
#[ignore = "needs CHARTER_CORPUS"]
fn corpus_usage_logs() {
    agrees_with_every_entry("usage");
}
