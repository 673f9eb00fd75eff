//! The `stages` section.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::NamePattern;
use crate::base::Stage;

/// How the receipt finds the proof of each stage.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Stages {
    /// Stages that the team does not have.
    pub not_used: Vec<Stage>,
    /// The jobs that prove a stage, where their names are not the common ones.
    pub jobs: BTreeMap<Stage, Vec<NamePattern>>,
}
