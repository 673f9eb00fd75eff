//! The `stages` section.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{At, NamePattern};
use crate::base::Stage;

/// How the receipt finds the proof of each stage.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Stages {
    /// Stages that the team does not have.
    pub not_used: Vec<Stage>,
    /// The jobs that prove a stage, where their names are not the common ones.
    pub jobs: BTreeMap<Stage, Vec<At<NamePattern>>>,
}

impl Stages {
    /// The stages under which the charter names this job.
    pub fn proved_by(&self, job: &str) -> impl Iterator<Item = Stage> {
        // `parallel:` adds ` 1/4` or `: [a, b]` to the name that people know.
        let is_share = |(_, share): &(&str, &str)| {
            share.contains('/') && share.chars().all(|c| c.is_ascii_digit() || c == '/')
        };
        let defined = job.split_once(": [").or_else(|| job.rsplit_once(' ').filter(is_share));
        let defined = defined.map_or(job, |(name, _)| name);
        let names_it =
            move |pattern: &At<NamePattern>| pattern.matches(job) || pattern.matches(defined);
        self.jobs.iter().filter(move |(_, jobs)| jobs.iter().any(names_it)).map(|(stage, _)| *stage)
    }
}
