//! The few words of a report that are kept. Scanners quote the code that they object to, and that
//! code can be a credential.

use crate::base::EvidenceKind;

const LONGEST: usize = 160;

/// The shortest run of letters and digits that is taken for a key.
const KEY_LENGTH: usize = 16;

const CREDENTIAL_WORDS: [&str; 9] = [
    "secret",
    "passw",
    "passphrase",
    "credential",
    "token",
    "key",
    "hardcoded",
    "hard-coded",
    "://",
];

/// The scanner's own words, unless they may quote a credential; then only the rule's id.
pub(super) fn title(kind: EvidenceKind, words: Option<&str>, rule: Option<&str>) -> String {
    let safe = |words: &&str| match kind {
        EvidenceKind::Secrets => false,
        // These come from an advisory, not from the code.
        EvidenceKind::Dependencies | EvidenceKind::Container => true,
        _ => {
            let lower = short(words).to_lowercase();
            !CREDENTIAL_WORDS.iter().any(|word| lower.contains(word))
        }
    };
    label(words.filter(safe).or(rule).unwrap_or("unnamed rule"))
}

/// One short line, without anything that looks like a key.
pub(super) fn label(text: &str) -> String {
    let line = text.trim().lines().next().unwrap_or_default();
    let mut label = String::new();
    for piece in line.split_inclusive(|c: char| !c.is_ascii_alphanumeric()) {
        let run = piece.trim_end_matches(|c: char| !c.is_ascii_alphanumeric());
        match piece.strip_prefix(run).filter(|_| looks_like_key(run)) {
            Some(separator) => label.extend(["***", separator]),
            None => label.push_str(piece),
        }
    }
    short(&label)
}

/// Long, and either all capitals or with digits scattered through it, unlike `parsesUtf8Correctly`.
fn looks_like_key(run: &str) -> bool {
    let digit_groups =
        || run.split(|c: char| !c.is_ascii_digit()).filter(|group| !group.is_empty());
    run.len() >= KEY_LENGTH
        && (digit_groups().count() > 1
            || digit_groups().any(|group| group.len() > 4)
            || !run.contains(|c: char| c.is_ascii_lowercase()))
}

pub(super) fn short(text: &str) -> String {
    match text.char_indices().nth(LONGEST).and_then(|(cut, _)| text.get(..cut)) {
        Some(start) => format!("{start}…"),
        None => text.to_owned(),
    }
}
