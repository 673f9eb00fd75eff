//! The `agents` section.

use schemars::JsonSchema;
use serde::Deserialize;

use super::syntax::stated;
use super::{At, Budgets, Dependencies, Patterns};
use crate::base::{Username, term};

/// An account whose work may be merged, and what is different for it.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Agent {
    /// The GitLab account's exact name.
    pub username: At<Username>,
    /// Takes the place of `paths.allow` for the commits that this agent pushed.
    #[serde(default, deserialize_with = "stated")]
    pub paths: Option<At<Patterns>>,
    /// Protected files that this agent alone may change.
    #[serde(default)]
    pub unprotect: Patterns,
    /// Takes the place of the charter's `dependencies` for the commits that this agent pushed.
    #[serde(default, deserialize_with = "stated")]
    pub dependencies: Option<Dependencies>,
    #[serde(default)]
    pub budgets: Budgets,
    /// `none` for a bot that calls no model.
    #[serde(default)]
    pub spend: Metering,
}

term! {
    #[derive(Default)]
    Metering { #[default] Metered, None }
}
