//! The charter's top level.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::evidence::Evidence;
use super::extends::Extends;
use super::syntax::{or_default, stated};
use super::{
    Agent, Areas, At, Budgets, Canary, Cap, Chronicle, Dependencies, Dialect, Exemption, Flow,
    Guard, Licences, NamePattern, OnFailure, Paths, Repair, Risk, Stages, Windows,
};
use crate::base::quantity::Count;
use crate::base::{RepoPath, Rule, Username, term};
use crate::tables::{CarbonSettings, PriceSettings};

/// The limits inside which an agent's merge request merges itself.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "CHARTER.yml")]
pub struct Policy {
    /// The charter format: 1.
    pub version: At<Count>,
    /// A charter to build on. This one overrides its values and adds to its lists.
    // `None` once the parents are merged in.
    #[serde(default, deserialize_with = "stated")]
    pub extends: Option<At<Extends>>,
    /// `observe` judges and records, but never merges, fails or comments.
    #[serde(default)]
    pub mode: Mode,
    /// The commit emails of the team's own people; `*` stands for any text.
    #[serde(default, deserialize_with = "or_default")]
    pub humans: Vec<At<NamePattern>>,
    /// The accounts and groups that are called in, and that may accept any breach.
    #[serde(default, deserialize_with = "or_default")]
    pub owners: Vec<At<Username>>,
    #[serde(default, deserialize_with = "or_default")]
    pub areas: Areas,
    /// The gate's account. Jobs cannot read groups, and take its word on who is a member of one.
    pub gate_account: Option<Username>,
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
    /// Limits on all runs of a day, week or month, summed from the ledger.
    #[serde(default, deserialize_with = "or_default")]
    pub caps: Vec<At<Cap>>,
    #[serde(default, deserialize_with = "stated")]
    pub windows: Option<At<Windows>>,
    #[serde(default, deserialize_with = "or_default")]
    pub on_failure: OnFailure,
    #[serde(default, deserialize_with = "or_default")]
    pub paths: Paths,
    /// The version bumps that agents may make. Left out, manifests and lockfiles are protected.
    #[serde(default, deserialize_with = "stated")]
    pub dependencies: Option<Dependencies>,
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
    #[derive(Default)]
    Mode { #[default] Enforce, Observe }
}

impl Policy {
    pub fn agent(&self, username: &Username) -> Option<&Agent> {
        self.agents.iter().find(|agent| *agent.username == *username)
    }

    /// `None` for an author stands for the charter's own settings, here and in the next.
    pub fn dependencies_of(&self, author: Option<&Agent>) -> Option<Dependencies> {
        author.and_then(|agent| agent.dependencies).or(self.dependencies)
    }

    /// Whether the built-in protection of this path is lifted.
    pub fn unprotects(&self, author: Option<&Agent>, path: &RepoPath) -> bool {
        let entry = self.paths.unprotect.iter().rfind(|lifted| lifted.path.matches(path));
        entry.is_some_and(|lifted| !lifted.path.is_negated())
            || author.is_some_and(|agent| agent.unprotect.contains(path))
    }

    pub fn exempts(&self, rule: Rule, path: &RepoPath) -> bool {
        self.exempt
            .iter()
            .any(|exemption| *exemption.rule == rule && exemption.paths.contains(path))
    }

    /// Those of the whole charter, then those of its areas.
    pub fn all_owners(&self) -> impl Iterator<Item = &At<Username>> {
        self.owners.iter().chain(self.areas.listed().iter().flat_map(|area| &area.owners))
    }

    pub fn has_owners(&self) -> bool {
        self.all_owners().next().is_some() || self.areas.are_from_code_owners()
    }

    /// Whether the file is, or could take the place of, the CODEOWNERS that `areas` reads.
    pub fn takes_owners_from(&self, path: &RepoPath) -> bool {
        self.areas.are_from_code_owners()
            && Dialect::places(None).any(|(_, place)| path.as_str().eq_ignore_ascii_case(place))
    }

    /// Whether `owners` names this very account.
    pub fn is_owner(&self, username: &Username) -> bool {
        self.owners.iter().any(|owner| owner.value == *username)
    }

    pub fn is_human_email(&self, email: &str) -> bool {
        // GitHub is the committer of all that is done on its pages. The author is the person.
        email == "noreply@github.com" || self.humans.iter().any(|pattern| pattern.matches(email))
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
