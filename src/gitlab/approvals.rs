//! Approvals, and the rules that ask for them.

use serde::Deserialize;
use serde_json::json;

use super::{GitLab, MrId, Result, User};
use crate::base::Oid;

#[derive(Debug, Clone, Deserialize)]
pub struct ApprovalRule {
    pub name: String,
    pub approvals_required: u32,
    #[serde(default)]
    pub approved: bool,
}

impl GitLab {
    /// For naming what holds a merge. Empty on a tier that has no rules.
    pub fn approval_state(&self, id: MrId) -> Result<Vec<ApprovalRule>> {
        #[derive(Deserialize)]
        struct State {
            rules: Vec<ApprovalRule>,
        }
        match self.get(id.route("approval_state")).send::<State>() {
            Err(error) if matches!(error.status(), Some(403 | 404)) => Ok(Vec::new()),
            state => Ok(state?.rules),
        }
    }

    /// `false` if the head is no longer `sha`.
    pub fn approve(&self, id: MrId, sha: &Oid) -> Result<bool> {
        let call = (self.post(id.route("approve")).json(json!({ "sha": sha })))
            .needs("the right to approve (Settings > Merge requests > Merge request approvals)");
        match call.run() {
            Err(error) if error.status() == Some(409) => Ok(false),
            // GitLab answers a second approval as it answers a forbidden one.
            Err(error) if error.is_denied() && self.has_approved(id)? => Ok(true),
            answer => answer.map(|()| true),
        }
    }

    /// Withdraws our own approval, if there is one.
    pub fn unapprove(&self, id: MrId) -> Result<()> {
        match self.post(id.route("unapprove")).run() {
            Err(error) if error.is_denied() && !self.has_approved(id)? => Ok(()),
            answer => answer,
        }
    }

    /// An approval names no commit, and on the Free tier it survives a push.
    pub fn has_approved(&self, id: MrId) -> Result<bool> {
        #[derive(Deserialize)]
        struct Approvals {
            approved_by: Vec<Approval>,
        }
        #[derive(Deserialize)]
        struct Approval {
            user: Option<User>,
        }
        let own = self.current_user()?.id;
        let Approvals { approved_by } = self.get(id.route("approvals")).send()?;
        Ok(approved_by.into_iter().filter_map(|approval| approval.user).any(|user| user.id == own))
    }
}
