//! What administrators and maintainers can set.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use crate::fixtures::cast::OWNER;

/// The releases whose merge endpoints differ.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub enum Version {
    /// Before 17.11: ignores `auto_merge`, and has no Duo links and no `approved_at`.
    V17,
    /// Knows only the sessions that were started on a merge request.
    V18,
    #[default]
    V19,
}

#[derive(Clone, Debug, Default)]
pub struct Server {
    pub version: Version,
    /// The Free tier has no approval rules, merge trains or exclusive labels.
    pub free_tier: bool,
    /// Artifact downloads redirect to a second host.
    pub cdn: bool,
    /// The largest page, if under GitLab's 100, so that a few rows need many pages.
    pub page_limit: Option<usize>,
    /// Lists have no totals, as when they pass 10,000 rows.
    pub hide_totals: bool,
    /// `Link` headers name this origin, as behind a misconfigured proxy.
    pub link_origin: Option<String>,
    /// A note within a minute of the last change leaves `updated_at` as it is.
    pub throttle_touch: bool,
    /// Job tokens open only what the documentation lists, which leaves out pipelines and jobs.
    pub documented_job_routes_only: bool,
    /// From 19.3, auto-merge can be set on a request that has conflicts.
    pub arms_conflicts: bool,
    /// No real GitLab does this. It shows that a test notices a merge without a pin.
    pub ignore_pin: bool,
    /// Nor this: every pipeline and job is shown as a success, which blinds a client's check.
    pub show_all_green: bool,
    /// Nor this: every push event names the Builder.
    pub hide_pushers: bool,
    /// Nor this: no pipeline shows a trigger job.
    pub hide_bridges: bool,
    /// Nor this: a change of target leaves no system note.
    pub hide_retargets: bool,
    /// Nor this: lists show each branch pipeline as a success that never changed.
    pub freeze_listed_branch_pipelines: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// As a member's role: not a member. On a protected branch: no one.
    None = 0,
    Guest = 10,
    Reporter = 20,
    Developer = 30,
    Maintainer = 40,
    Owner = 50,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MergeMethod {
    MergeCommit,
    FastForward,
}

#[derive(Clone, Debug)]
pub struct ProtectedBranch {
    /// May hold `*`.
    pub name: String,
    pub push: Role,
    pub merge: Role,
    pub force_push: bool,
}

impl ProtectedBranch {
    /// No one pushes, and Maintainers merge.
    pub fn new(name: &str) -> Self {
        Self { name: name.to_owned(), push: Role::None, merge: Role::Maintainer, force_push: false }
    }
}

#[derive(Clone, Debug)]
pub struct ApprovalRule {
    pub name: String,
    pub required: usize,
    /// Empty for any member.
    pub approvers: Vec<String>,
}

impl ApprovalRule {
    pub fn new(name: &str, required: usize, approvers: &[&str]) -> Self {
        let approvers = approvers.iter().map(ToString::to_string).collect();
        Self { name: name.to_owned(), required, approvers }
    }
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub key: String,
    pub value: String,
    pub protected: bool,
    pub masked: bool,
    /// The API never shows its value.
    pub hidden: bool,
}

impl Variable {
    /// Masked, and not protected.
    pub fn new(key: &str, value: &str) -> Self {
        let (key, value) = (key.to_owned(), value.to_owned());
        Self { key, value, protected: false, masked: true, hidden: false }
    }

    pub fn protected(self) -> Self {
        Self { protected: true, ..self }
    }
}

#[derive(Clone, Debug)]
pub struct Trigger {
    pub token: String,
    pub description: String,
    pub owner: String,
}

impl From<&str> for Trigger {
    fn from(token: &str) -> Self {
        Self { token: token.to_owned(), description: "wake".to_owned(), owner: OWNER.to_owned() }
    }
}

/// A project's settings. They start as charter's documentation advises.
#[derive(Clone, Debug)]
pub struct Settings {
    pub default_branch: String,
    pub public: bool,
    pub archived: bool,
    pub pipelines_must_succeed: bool,
    /// The same setting on the top-level group. It binds the project, whose JSON does not show it.
    pub group_pipelines_must_succeed: bool,
    /// The message of a push rule that rejects every merge.
    pub push_rule_refusal: Option<&'static str>,
    /// A push rule refuses, over HTTP, a commit whose author's or committer's email is no member's.
    pub push_rule_members_only: bool,
    pub merge_method: MergeMethod,
    /// GitLab rebases a request that is behind, where a fast-forward needs that.
    pub automatic_rebase: bool,
    /// `never`, `always`, `default_on` or `default_off`.
    pub squash_option: &'static str,
    pub merge_trains: bool,
    /// The namespace refuses a merge without `sha`.
    pub require_sha: bool,
    pub close_issues: bool,
    pub reset_approvals_on_push: bool,
    pub approval_rules: Vec<ApprovalRule>,
    pub protected_branches: Vec<ProtectedBranch>,
    /// Roles that differ here from the account's usual one, by username.
    pub roles: BTreeMap<String, Role>,
    pub variables: Vec<Variable>,
    /// The variables of the project's group.
    pub group_variables: Vec<Variable>,
    pub triggers: Vec<Trigger>,
    /// The account that made it.
    pub creator: String,
    /// The ref and cron line of each active schedule.
    pub schedules: Vec<(String, String)>,
    /// The start, end and time zone of each deploy freeze.
    pub freezes: Vec<[String; 3]>,
    /// `ci_pipeline_variables_minimum_override_role`.
    pub pipeline_variables_role: &'static str,
    /// The ids of other projects whose job tokens are let in.
    pub job_token_allowlist: Vec<u64>,
    /// The path that the project had before it moved.
    pub former_path: Option<String>,
    /// More fields for the project's JSON, or other values for its own.
    pub extra: Map<String, Value>,
}

impl Settings {
    /// Those that GitLab gives a new project.
    pub fn untouched() -> Self {
        Self {
            pipelines_must_succeed: false,
            protected_branches: Vec::new(),
            pipeline_variables_role: "developer",
            ..Self::default()
        }
    }

    pub(crate) fn needs_green_pipeline(&self) -> bool {
        self.pipelines_must_succeed || self.group_pipelines_must_succeed
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            default_branch: "main".to_owned(),
            public: false,
            archived: false,
            pipelines_must_succeed: true,
            group_pipelines_must_succeed: false,
            push_rule_refusal: None,
            push_rule_members_only: false,
            merge_method: MergeMethod::MergeCommit,
            automatic_rebase: false,
            squash_option: "default_off",
            merge_trains: false,
            require_sha: false,
            close_issues: true,
            reset_approvals_on_push: false,
            approval_rules: Vec::new(),
            protected_branches: vec![ProtectedBranch::new("main")],
            roles: BTreeMap::new(),
            variables: Vec::new(),
            group_variables: Vec::new(),
            triggers: Vec::new(),
            creator: OWNER.to_owned(),
            freezes: Vec::new(),
            schedules: Vec::new(),
            pipeline_variables_role: "no_one_allowed",
            job_token_allowlist: Vec::new(),
            former_path: None,
            extra: Map::new(),
        }
    }
}
