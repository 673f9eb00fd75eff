//! The `dependencies` section.

use schemars::JsonSchema;
use serde::Deserialize;

use super::At;
use crate::base::term;

/// The version bumps that need no `unprotect` and cost no size.
#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Dependencies {
    /// The largest step that a package may take.
    pub bump: At<BumpSize>,
    /// What a step such as 0.3 to 0.4 is. `breaking`, the default, makes it a major.
    #[serde(default)]
    pub zero_minor: ZeroMinor,
}

term! {
    BumpSize { Patch, Minor, Major }
}

term! {
    #[derive(Default)]
    ZeroMinor { #[default] Breaking, Compatible }
}
