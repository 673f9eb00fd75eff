//! The settings that decide who can get around the gate.

use chrono::NaiveDate;
use serde::Deserialize;

use super::GitLab;
use super::address::Route;
use super::merge_requests::MergeRequest;
use super::projects::MAINTAINER;
use crate::base::Username;
use crate::forge::{ProjectId, Request, User, UserId};
use crate::http::{Result, segment};

/// A role, as GitLab numbers them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub struct AccessLevel(pub u32);

impl AccessLevel {
    pub const NO_ONE: Self = Self(0);
    pub const DEVELOPER: Self = Self(30);
    pub const MAINTAINER: Self = Self(40);
    pub const OWNER: Self = Self(50);
}

#[derive(Debug, Clone, Deserialize)]
pub struct Member {
    pub id: UserId,
    pub username: Username,
    pub access_level: AccessLevel,
}

#[derive(Debug, Clone, Deserialize)]
pub struct ProtectedBranch {
    /// A branch's name, in which `*` stands for any text.
    pub name: String,
    pub push_access_levels: Vec<BranchAccess>,
    pub merge_access_levels: Vec<BranchAccess>,
    #[serde(default)]
    pub allow_force_push: bool,
}

/// Names one account, group or deploy key; otherwise everyone from a role upwards.
#[derive(Debug, Clone, Deserialize)]
pub struct BranchAccess {
    access_level: Option<AccessLevel>,
    pub user_id: Option<UserId>,
    pub group_id: Option<u64>,
    pub deploy_key_id: Option<u64>,
}

impl BranchAccess {
    /// Whether it lets in everyone who has this role.
    pub fn admits(&self, role: AccessLevel) -> bool {
        !self.is_named() && self.access_level.is_some_and(|least| least.0 > 0 && least <= role)
    }

    pub fn is_named(&self) -> bool {
        self.user_id.is_some() || self.group_id.is_some() || self.deploy_key_id.is_some()
    }
}

/// A CI/CD variable. It has no `Debug`, because its value may be a secret.
#[derive(Deserialize)]
pub struct Variable {
    pub key: String,
    /// `None` for a hidden one.
    value: Option<String>,
    #[serde(default)]
    pub protected: bool,
    #[serde(default)]
    pub masked: bool,
}

impl Variable {
    pub fn is_access_token(&self) -> bool {
        self.value.as_ref().is_some_and(|value| value.trim().starts_with("glpat-"))
    }

    pub fn unmasked_value(&self) -> Option<&str> {
        self.value.as_deref().filter(|_| !self.masked)
    }
}

#[derive(Debug, Clone, Deserialize)]
pub struct Schedule {
    pub active: bool,
}

#[derive(Debug, Clone, Deserialize)]
pub struct ProjectApprovalRule {
    pub name: String,
    pub approvals_required: u32,
    /// Empty where any member may approve.
    #[serde(default)]
    pub eligible_approvers: Vec<User>,
    /// Empty where it applies to every branch.
    #[serde(default)]
    pub protected_branches: Vec<RuleBranch>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct RuleBranch {
    pub name: String,
}

#[derive(Debug, Clone, Deserialize)]
pub struct TokenInfo {
    pub id: u64,
    pub name: String,
    pub scopes: Vec<String>,
    pub expires_at: Option<NaiveDate>,
}

impl GitLab {
    pub fn current_token(&self) -> Result<TokenInfo> {
        self.get("personal_access_tokens/self").needs("an active sign-in").send()
    }

    pub fn protected_branches(&self, project: ProjectId) -> Result<Vec<ProtectedBranch>> {
        self.get(project.route("protected_branches")).needs(MAINTAINER).list()
    }

    /// By any route: directly, from a parent group, or through an invited group.
    pub fn member(&self, project: ProjectId, username: &Username) -> Result<Option<Member>> {
        let call = self.get(project.route("members/all")).query("query", username);
        call.find(|member: Member| (member.username == *username).then_some(member))
    }

    pub fn project_variables(&self, project: ProjectId) -> Result<Vec<Variable>> {
        self.get(project.route("variables")).needs(MAINTAINER).list()
    }

    pub fn group_variables(&self, group: &str) -> Result<Vec<Variable>> {
        let call = self.get(format_args!("groups/{}/variables", segment(group)));
        call.needs("the Owner role in the group").list()
    }

    pub fn schedules(&self, project: ProjectId) -> Result<Vec<Schedule>> {
        self.get(project.route("pipeline_schedules")).list()
    }

    /// Empty on a tier that has no rules.
    pub fn approval_rules(&self, project: ProjectId) -> Result<Vec<ProjectApprovalRule>> {
        match self.get(project.route("approval_rules")).list() {
            Err(error) if matches!(error.status(), Some(403 | 404)) => Ok(Vec::new()),
            rules => rules,
        }
    }

    /// The most recently updated merge requests, in any state.
    pub fn recent_merge_requests(&self, project: ProjectId, n: usize) -> Result<Vec<Request>> {
        let call = self.get(project.route("merge_requests")).query("order_by", "updated_at");
        let newest: Vec<MergeRequest> = call.query("sort", "desc").query("per_page", n).send()?;
        Ok(newest.into_iter().map(Request::from).collect())
    }
}
