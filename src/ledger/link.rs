//! An object on the host that a record points to.

use serde::{Deserialize, Serialize};

/// Both halves come from the host, so a renderer escapes them.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Link {
    pub label: String,
    pub url: String,
}

impl Link {
    pub fn new(label: impl ToString, url: impl ToString) -> Self {
        Self { label: label.to_string(), url: url.to_string() }
    }
}
