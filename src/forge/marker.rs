//! The hidden lines by which charter finds its comments again and keeps state in them. They are
//! on users' requests, so their spelling never changes.

use std::fmt::Display;

use sha2::{Digest, Sha256};

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Marker {
    /// Starts the gate's one note.
    Gate,
    /// In that note: the commit, target and charter for which the gate asked to merge.
    Asked,
    /// In that note: the acceptances that its verdict rests on.
    Accepted,
    /// In that note: the number and cause of the latest call to the owners.
    Called,
    /// In that note: what other runs had used of the caps at its verdict.
    Caps,
    /// In that note: those whom it mentions, unless they are the whole charter's owners.
    Owners,
    /// In that note: the last run ended in an error.
    Error,
    /// In that note: the issues that the request closed at its last verdict.
    Issues,
    /// In that note: the fingerprint of its verdict.
    Memo,
    /// Starts a comment that calls the owners; it has the value of `Called`.
    Call,
    /// In such a comment: the change of target that its verdict followed.
    Retarget,
    /// Starts the comment that claims the repair of a commit.
    Repair,
    /// In that comment: how many sessions the run had at the time.
    Sessions,
    /// In that comment: the flow could not be started.
    Refused,
    /// Starts the comment that says that a cap is nearly used up.
    Notice,
    /// Starts the comment about a session that was over its budget.
    Overrun,
    /// Starts the comment that confirms a member of a group, for jobs that cannot ask.
    Member,
    /// Starts a request's receipt.
    Receipt,
    /// In a receipt: how much evidence it had.
    Seen,
    /// Starts the comment that claims the chronicle.
    Chronicle,
    /// Starts an agent's plan.
    Plan,
}

impl Marker {
    pub fn line(self) -> String {
        format!("<!-- charter:{} -->", <&str>::from(self))
    }

    pub fn with(self, value: impl Display) -> String {
        format!("<!-- charter:{} {value} -->", <&str>::from(self))
    }

    /// The value of this marker's last line in the text; empty for a line that has none.
    pub fn find(self, text: &str) -> Option<&str> {
        text.lines().rev().find_map(|line| {
            let rest = line.strip_prefix("<!-- charter:")?.strip_prefix(<&str>::from(self))?;
            Some(rest.trim_end().strip_suffix("-->")?.strip_prefix(' ')?.trim_end())
        })
    }
}

/// The first bytes of a SHA-256 in hex, which no text can make end a marker early.
pub fn short_hash(text: impl AsRef<[u8]>, bytes: usize) -> String {
    hex::encode(Vec::from_iter(Sha256::digest(text).into_iter().take(bytes)))
}

/// A number for something that a host gives none. Any JSON reader can hold it.
pub fn short_number(text: impl AsRef<[u8]>) -> u64 {
    Sha256::digest(text).into_iter().take(6).fold(0, |number, byte| number << 8 | u64::from(byte))
}
