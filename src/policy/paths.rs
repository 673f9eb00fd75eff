//! The `paths` and `exempt` sections.

use schemars::JsonSchema;
use serde::Deserialize;

use super::syntax::{Reason, stated};
use super::{At, Pattern, Patterns};
use crate::base::Rule;

/// Where agents may work. Patterns mean what they mean in `.gitignore`.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Paths {
    /// The only files that may change.
    #[serde(deserialize_with = "stated")]
    pub allow: Option<At<Patterns>>,
    /// Files that may not change, on top of the built-in list. Letter case is ignored.
    pub protect: Patterns,
    /// Entries of the built-in list that are lifted.
    pub unprotect: Vec<Lifted>,
    /// Files that do not count towards size. Every other rule still sees them.
    pub uncounted: Patterns,
}

/// A file that is protected by default, and is not in this project.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Lifted {
    pub path: At<Pattern>,
    pub reason: Reason,
}

/// A rule that does not apply to some paths.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Exemption {
    pub rule: At<Rule>,
    pub paths: Patterns,
    pub reason: Reason,
}
