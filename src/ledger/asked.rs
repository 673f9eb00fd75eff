//! What the gate had read when it asked for a merge. Its note keeps this for the receipt.

use crate::base::Oid;
use crate::forge::{Request, short_hash};
use crate::policy::Charter;

/// For `Marker::Asked`. In hex, a branch's name cannot end the marker.
pub fn value(head: &Oid, branch: &str, charter: &Charter) -> String {
    format!("{head} {} {}", hex::encode(branch), short_hash(charter.whole_text(), 8))
}

/// How the merge differs from the one that the gate asked for, a sentence each.
pub fn differences(value: &str, request: &Request, charter: &Charter) -> Vec<String> {
    let words: Vec<&str> = value.split(' ').collect();
    let [head, branch, asked_under, ..] = words[..] else { return Vec::new() };
    let branch = String::from_utf8_lossy(&hex::decode(branch).unwrap_or_default()).into_owned();
    let mut found = Vec::new();
    if request.head.as_ref().is_some_and(|merged| merged.as_str() != head) {
        found.push("Its last commit is not the one that the gate asked to merge".to_owned());
    }
    if branch != request.target_branch {
        found.push(format!(
            "The gate asked to merge it into `{branch}`, and it was merged into `{}`",
            request.target_branch
        ));
    } else if asked_under != short_hash(charter.whole_text(), 8) {
        found.push(
            "The charter changed after the gate asked to merge it, and the later one applies here"
                .to_owned(),
        );
    }
    found
}
