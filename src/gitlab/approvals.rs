//! Approvals, and the rules that ask for them.

use serde::Deserialize;
use serde_json::json;

use super::GitLab;
use super::address::Route;
use crate::base::Oid;
use crate::forge::{Request, RequestId, User};
use crate::http::Result;

impl GitLab {
    /// Empty on a tier that has no rules.
    pub fn unmet_approval_rules(&self, request: &Request) -> Result<Vec<String>> {
        #[derive(Deserialize)]
        struct State {
            rules: Vec<Rule>,
        }
        #[derive(Deserialize)]
        struct Rule {
            name: String,
            approvals_required: u32,
            #[serde(default)]
            approved: bool,
        }
        if request.hold.as_ref().is_some_and(|hold| hold.name != "not_approved") {
            return Ok(Vec::new());
        }
        let rules = match self.get(request.id.route("approval_state")).send::<State>() {
            Err(error) if matches!(error.status(), Some(403 | 404)) => Vec::new(),
            state => state?.rules,
        };
        let open = rules.into_iter().filter(|rule| !rule.approved && rule.approvals_required > 0);
        Ok(open.map(|rule| rule.name).collect())
    }

    /// `false` if the head is no longer `sha`.
    pub fn add_approval(&self, id: RequestId, sha: &Oid) -> Result<bool> {
        let call = (self.post(id.route("approve")).json(json!({ "sha": sha })))
            .needs("the right to approve (Settings > Merge requests > Merge request approvals)");
        match call.run() {
            Err(error) if error.status() == Some(409) => Ok(false),
            // GitLab answers a second approval as it answers a forbidden one.
            Err(error) if error.is_denied() && self.has_own_approval(id)? => Ok(true),
            answer => answer.map(|()| true),
        }
    }

    /// Withdraws our own approval, if there is one.
    pub fn unapprove(&self, id: RequestId) -> Result<()> {
        match self.post(id.route("unapprove")).run() {
            Err(error) if error.is_denied() && !self.has_own_approval(id)? => Ok(()),
            answer => answer,
        }
    }

    /// An approval names no commit, and on the Free tier it survives a push.
    pub fn has_own_approval(&self, id: RequestId) -> Result<bool> {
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
