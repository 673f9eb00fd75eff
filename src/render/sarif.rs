//! The verdict as SARIF 2.1.0.

use std::collections::BTreeSet;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde_json::json;

use super::code_quality::{Mark, marks};
use crate::base::RepoPath;
use crate::judge::Verdict;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub fn report(verdict: &Verdict) -> impl Serialize + use<> {
    let marks = marks(verdict);
    let rules = Vec::from_iter(marks.iter().map(|mark| mark.rule).collect::<BTreeSet<_>>());
    let result = |Mark { rule, text, path, line, fingerprint }| {
        json!({
            "ruleId": rule,
            "ruleIndex": rules.partition_point(|listed| *listed < rule),
            "level": if verdict.refuses() { "error" } else { "note" },
            // In SARIF's plain text, `[words](target)` is a link.
            "message": {"text": text.replace("](", "] (")},
            "locations": [{"physicalLocation": {
                "artifactLocation": {"uri": uri(&path), "uriBaseId": "%SRCROOT%"},
                "region": {"startLine": line},
            }}],
            "partialFingerprints": {"charter/v1": fingerprint},
        })
    };
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "charter",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": rules.iter().map(|rule| json!({"id": rule})).collect::<Vec<_>>(),
            }},
            "results": marks.into_iter().map(result).collect::<Vec<_>>(),
            "properties": {"outcome": verdict.outcome, "head": verdict.head},
        }],
    })
}

/// A [`RepoPath`] holds a byte that is not UTF-8 as NUL and two hex digits.
fn uri(path: &RepoPath) -> String {
    utf8_percent_encode(path.as_str(), ESCAPED).to_string().replace("%00", "%")
}
