//! The `flows`, `repair` and `chronicle` sections.

use rust_decimal::dec;
use schemars::JsonSchema;
use serde::Deserialize;

use super::At;
use super::syntax::stated;
use crate::base::quantity::Count;
use crate::base::{Privilege, RepoPath, Username};

/// A Duo flow, and what it is granted.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Flow {
    /// `.gitlab/duo/flows/<name>.yml` by default.
    file: Option<String>,
    /// The service account that it runs as.
    pub account: Option<Username>,
    /// Its id in this project, which the Flows API needs. Left out, it is found by name.
    pub consumer_id: Option<u64>,
    /// Exactly what its tools need.
    #[serde(deserialize_with = "stated")]
    pub privileges: Option<Vec<Privilege>>,
}

impl Flow {
    /// Whether an enabled catalog item is this flow: by its id if the charter gives one, else by a
    /// title such as "Charter Medic".
    pub fn is(&self, name: &str, consumer_id: u64, title: &str) -> bool {
        let mut words = title.split(|c: char| !c.is_alphanumeric()).chain([title]);
        match self.consumer_id {
            Some(id) => id == consumer_id,
            None => words.any(|word| word.eq_ignore_ascii_case(name)),
        }
    }

    pub fn file(&self, name: &str) -> RepoPath {
        match &self.file {
            Some(file) => file.trim_start_matches("./").trim_start_matches('/').into(),
            None => format!(".gitlab/duo/flows/{name}.yml").as_str().into(),
        }
    }
}

/// The flow that the gate starts when an agent's pipeline fails.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Repair {
    /// A name under `flows`.
    pub flow: At<String>,
    /// How often it is started for one merge request. 2 by default.
    #[serde(default = "two")]
    pub attempts: Count,
}

fn two() -> Count {
    Count::new(dec!(2))
}

/// The flow that the receipt job starts once a change has landed.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Chronicle {
    /// A name under `flows`.
    pub flow: At<String>,
}
