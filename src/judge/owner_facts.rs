//! What the target and the host say about owners.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::base::{Error, RepoPath, Username};
use crate::policy::{Charter, Team};

/// What the target's CODEOWNERS says of the change.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PathOwners {
    /// The charter does not use it, or nobody's acceptance is in question.
    #[default]
    NotRead,
    Unreadable(Error),
    /// A path that has no owners is left out.
    Read(BTreeMap<RepoPath, Vec<Team>>),
}

/// The host's answer on whether someone who commented belongs to a group among the owners.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Membership {
    pub account: Username,
    pub group: Username,
    /// `None` if the host would not say.
    pub is_member: Option<bool>,
}

impl PathOwners {
    pub fn is_not_read(&self) -> bool {
        matches!(self, Self::NotRead)
    }
}

impl Membership {
    /// Whether the account is one of `owners`, or a member of one. An agent never is.
    pub fn is_among<'a>(
        known: &[Self],
        charter: &Charter,
        account: &Username,
        owners: impl IntoIterator<Item = &'a Username>,
    ) -> bool {
        let has_it = |group: &Username| {
            let is_it = |it: &&Self| it.account == *account && it.group == *group;
            known.iter().find(is_it).is_some_and(|it| it.is_member == Some(true))
        };
        !charter.layers().any(|layer| layer.agent(account).is_some())
            && owners.into_iter().any(|owner| owner == account || has_it(owner))
    }
}
