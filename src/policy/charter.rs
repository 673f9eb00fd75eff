//! The charter's top level.

use std::collections::BTreeMap;
use std::ops::Deref;

use schemars::JsonSchema;
use serde::Deserialize;

use super::evidence::Evidence;
use super::syntax::or_default;
use super::{
    Agent, At, Budgets, Canary, Chronicle, Exemption, Flow, Guard, Licences, NamePattern, Paths,
    Repair, Risk, Stages, validate,
};
use crate::base::quantity::Count;
use crate::base::{Error, Username, term, text, yaml};
use crate::tables::{CarbonSettings, PriceSettings};

/// The limits inside which an agent's merge request merges itself.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "CHARTER.yml")]
pub struct Policy {
    /// The charter format: 1.
    pub version: At<Count>,
    /// `observe` judges and records, but never merges, fails or comments.
    #[serde(default = "enforce")]
    pub mode: Mode,
    /// The commit emails of the team's own people; `*` stands for any text.
    #[serde(default, deserialize_with = "or_default")]
    pub humans: Vec<At<NamePattern>>,
    /// The GitLab accounts that are called in, and that may accept a breach.
    #[serde(default, deserialize_with = "or_default")]
    pub owners: Vec<At<Username>>,
    /// The accounts whose work may be merged.
    #[serde(default, deserialize_with = "or_default")]
    pub agents: Vec<Agent>,
    /// The branches, besides the default one, that the gate may merge into.
    #[serde(default, deserialize_with = "or_default")]
    pub branches: Vec<At<NamePattern>>,
    /// Whether the gate approves a commit that passes.
    #[serde(default, deserialize_with = "or_default")]
    pub approve: bool,
    #[serde(default, deserialize_with = "or_default")]
    pub budgets: Budgets,
    #[serde(default, deserialize_with = "or_default")]
    pub paths: Paths,
    /// Rules that do not apply to some paths.
    #[serde(default, deserialize_with = "or_default")]
    pub exempt: Vec<Exemption>,
    #[serde(default, deserialize_with = "or_default")]
    pub risk: Risk,
    #[serde(default, deserialize_with = "or_default")]
    pub evidence: Evidence,
    pub licences: Option<Licences>,
    #[serde(default, deserialize_with = "or_default")]
    pub prices: PriceSettings,
    #[serde(default, deserialize_with = "or_default")]
    pub carbon: CarbonSettings,
    #[serde(default, deserialize_with = "or_default")]
    pub canary: Canary,
    #[serde(default, deserialize_with = "or_default")]
    pub guard: Guard,
    #[serde(default, deserialize_with = "or_default")]
    pub stages: Stages,
    /// The team's Duo flows, by name.
    #[serde(default, deserialize_with = "or_default")]
    pub flows: BTreeMap<String, At<Flow>>,
    pub repair: Option<Repair>,
    pub chronicle: Option<Chronicle>,
}

term! {
    Mode { Enforce, Observe }
}

fn enforce() -> Mode {
    Mode::Enforce
}

/// A policy that has passed validation, and the text that it came from.
#[derive(Debug, Clone)]
pub struct Charter {
    policy: Policy,
    /// The file's name, as messages show it.
    pub name: String,
    pub source: String,
}

impl Charter {
    const BUILT_IN: &str = "the built-in charter";

    /// Gives every problem it finds, and at least one.
    pub fn parse(name: &str, bytes: &[u8]) -> Result<Self, Vec<Error>> {
        let source = text::decode(bytes).into_owned();
        let problems = match yaml::parse::<Policy>(&source) {
            Ok(policy) => match validate::problems(&policy, &source) {
                problems if problems.is_empty() => {
                    return Ok(Self { policy, name: name.to_owned(), source });
                }
                problems => problems,
            },
            Err(error) => vec![error],
        };
        Err(problems.into_iter().map(|problem| problem.in_file(name)).collect())
    }

    /// As [`Self::parse`], for a caller that needs a charter rather than a list of repairs.
    pub fn load(name: &str, bytes: &[u8]) -> Result<Self, Error> {
        Self::parse(name, bytes).map_err(|mut problems| problems.swap_remove(0))
    }

    /// For a charter in a record. The release that judged under it may have let more mistakes through.
    pub fn as_stored(name: &str, source: &str) -> Result<Self, Error> {
        let policy = yaml::parse(source).map_err(|error| error.in_file(name))?;
        Ok(Self { policy, name: name.to_owned(), source: source.to_owned() })
    }

    /// Every default and nothing else.
    pub fn built_in() -> Result<Self, Error> {
        Self::load(Self::BUILT_IN, b"version: 1\n")
    }

    pub fn is_built_in(&self) -> bool {
        self.name == Self::BUILT_IN
    }

    pub fn line(&self, number: u64) -> Option<&str> {
        self.source.lines().nth(usize::try_from(number).ok()?.checked_sub(1)?)
    }
}

impl Deref for Charter {
    type Target = Policy;

    fn deref(&self) -> &Policy {
        &self.policy
    }
}

impl Policy {
    pub fn agent(&self, username: &Username) -> Option<&Agent> {
        self.agents.iter().find(|agent| *agent.username == *username)
    }

    pub fn is_owner(&self, username: &Username) -> bool {
        self.owners.iter().any(|owner| owner.value == *username)
    }

    pub fn is_human_email(&self, email: &str) -> bool {
        self.humans.iter().any(|pattern| pattern.matches(email))
    }

    /// The keys that must be stated before the gate merges anything, and are not.
    pub fn missing_for_merging(&self) -> Vec<&'static str> {
        [
            ("agents", self.agents.is_empty()),
            ("paths.allow", self.paths.allow.is_none()),
            ("evidence.require", self.evidence.require.is_none()),
        ]
        .into_iter()
        .filter_map(|(key, missing)| missing.then_some(key))
        .collect()
    }
}
