//! What the repository shows beyond the change's own diff.

use serde::{Deserialize, Serialize};

use super::tripwires::Sighting;

/// The default knows no host, so a change that nobody looked up fails `new-host`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Background {
    /// Those of the change's hosts that the target names already.
    pub known_hosts: Vec<String>,
    /// The search for hosts did not reach every file of the target.
    pub search_failed: bool,
    /// Secrets that one commit of the change adds and a later one takes out.
    pub past_secrets: Vec<Sighting>,
}

impl Background {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}
