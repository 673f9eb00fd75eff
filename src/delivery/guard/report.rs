//! What `guard` found.

use serde::Serialize;
use sha2::{Digest as _, Sha256};

use crate::base::{Oid, Result, term};
use crate::forge::{Host, Number};
use crate::judge::{Acceptance, Actor, Breach, Digest, Lapse};

#[derive(Debug, Clone, Serialize)]
pub struct GuardResult {
    #[serde(skip)]
    pub host: Host,
    pub outcome: Outcome,
    pub branch: String,
    pub head: Oid,
    pub since: Since,
    /// Oldest first.
    pub landings: Vec<Landing>,
    pub warnings: Vec<String>,
}

term! {
    /// `Observed` would be a refusal, were the charter not in observe mode.
    Outcome { Pass, Accepted, Observed, Refused }
}

#[derive(Debug, Clone, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Since {
    Deployment {
        commit: Oid,
        environment: String,
    },
    Baseline {
        commit: Oid,
    },
    CharterAdded,
    /// The branch has never had a charter, so there is nothing to guard.
    NoCharter,
}

/// One move of the branch.
#[derive(Debug, Clone, Serialize)]
pub struct Landing {
    pub outcome: Outcome,
    pub route: Route,
    /// Where it left the branch; for `Rewritten`, the deployed commit that is gone.
    pub commit: Oid,
    pub title: String,
    pub merge_request: Option<RequestLink>,
    /// Judged only for `Merged`.
    pub actor: Option<Actor>,
    pub breaches: Vec<Breach>,
    /// What an owner would accept; `None` if there is nothing to accept, or nobody to accept it.
    pub digest: Option<Digest>,
    pub acceptance: Option<Acceptance>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub accepted_in_part: Vec<Acceptance>,
    /// Who has yet to accept, in sentences.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub still_needed: Vec<String>,
    pub lapse: Option<Lapse>,
}

term! {
    Route { Merged, MergedLocally, Pushed, Rewritten }
}

#[derive(Debug, Clone, Serialize)]
pub struct RequestLink {
    pub iid: Number,
    pub url: String,
}

impl Landing {
    /// A move that did not come through the host's merge. It is accepted whole, by a digest that no
    /// change has, so that accepting a request's breaches does not also accept pushing it.
    pub fn irregular(route: Route, commit: Oid, title: String) -> Result<Self> {
        let digest = hex::encode(Sha256::digest(format!("{route} {commit}"))).parse()?;
        let clean = Self::clean(route, commit, title);
        Ok(Self { digest: Some(digest), outcome: Outcome::Refused, ..clean })
    }

    pub fn clean(route: Route, commit: Oid, title: String) -> Self {
        Self {
            outcome: Outcome::Pass,
            route,
            commit,
            title,
            merge_request: None,
            actor: None,
            breaches: Vec::new(),
            digest: None,
            acceptance: None,
            accepted_in_part: Vec::new(),
            still_needed: Vec::new(),
            lapse: None,
        }
    }

    pub fn is_cleared(&self) -> bool {
        matches!(self.outcome, Outcome::Pass | Outcome::Accepted)
    }
}
