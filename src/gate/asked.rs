//! What the gate had read when it asked for a merge. Its note keeps this for the receipt.

use sha2::{Digest, Sha256};

use super::report::Action;
use super::survey::{Judged, own_note};
use crate::gitlab::{MergeRequest, Note, UserId};
use crate::policy::Charter;

const MARKER_START: &str = "<!-- charter:asked ";

/// For the gate's note; `None` unless it has asked.
pub fn line(judged: &Judged, action: Action) -> Option<String> {
    let (head, branch) = (judged.verdict.head.as_ref()?, judged.verdict.target_branch.as_ref()?);
    // In hex, a branch's name cannot end the comment.
    let (branch, charter) = (hex::encode(branch), fingerprint(judged.charter()));
    matches!(action, Action::Armed | Action::Merged)
        .then(|| format!("\n{MARKER_START}{head} {branch} {charter} -->\n"))
}

fn fingerprint(charter: &Charter) -> String {
    hex::encode(&Sha256::digest(&charter.source)[..8])
}

/// How the merge differs from the one that the gate asked for, a sentence each.
pub fn differences(
    request: &MergeRequest,
    charter: &Charter,
    notes: &[Note],
    own: UserId,
) -> Vec<String> {
    let line = own_note(notes, own)
        .and_then(|note| note.body.lines().find_map(|line| line.strip_prefix(MARKER_START)));
    let words: Vec<&str> = line.unwrap_or_default().split(' ').collect();
    let [head, branch, asked_under, ..] = words[..] else { return Vec::new() };
    let branch = String::from_utf8_lossy(&hex::decode(branch).unwrap_or_default()).into_owned();
    let mut found = Vec::new();
    if request.sha.as_ref().is_some_and(|merged| merged.as_str() != head) {
        found.push("Its last commit is not the one that the gate asked to merge".to_owned());
    }
    if branch != request.target_branch {
        found.push(format!(
            "The gate asked to merge it into `{branch}`, and it was merged into `{}`",
            request.target_branch
        ));
    } else if asked_under != fingerprint(charter) {
        found.push(
            "The charter changed after the gate asked to merge it, and the later one applies here"
                .to_owned(),
        );
    }
    found
}
