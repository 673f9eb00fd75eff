//! What an administrator chooses, and the ways in which the server can differ.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::net::message::wildcard;

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Role {
    None,
    Read,
    Write,
    Admin,
}

#[derive(Clone, Debug, Default)]
pub struct Server {
    /// An older Enterprise Server, whose schema has no `stack`.
    pub old_enterprise: bool,
    /// How long each call to the API takes.
    pub delay: Duration,
    /// The largest page, if not 100.
    pub page_limit: Option<usize>,
    /// Events may share a second, as they do on GitHub. Otherwise each gets its own.
    pub same_second: bool,
    /// The secondary limit on writes, which on GitHub is 80.
    pub writes_per_minute: Option<usize>,
    /// Permissions of Apps that differ from the usual: the App, the permission and its level or none.
    pub app_permissions: Vec<(&'static str, &'static str, Option<&'static str>)>,
    /// A lie: merges whatever `sha` says.
    pub ignore_pin: bool,
    /// A lie: the timeline leaves out changes of base.
    pub hide_retargets: bool,
    /// A lie: the list of statuses is empty.
    pub hide_statuses: bool,
    /// A lie: no comment was ever edited.
    pub hide_edits: bool,
    /// A lie: this account made every push and started every run.
    pub credit_pushes_to: Option<&'static str>,
}

#[derive(Clone, Debug)]
pub struct Settings {
    pub default_branch: String,
    pub public: bool,
    pub archived: bool,
    /// The name before a rename, which redirects.
    pub former_path: Option<String>,
    /// Of `merge`, `squash` and `rebase`.
    pub merge_methods: Vec<&'static str>,
    pub auto_merge: bool,
    pub delete_branch_on_merge: bool,
    /// `/activity` lists nothing.
    pub hide_activity: bool,
    /// Apps that get a check suite for each commit and never run in it, so that it stays queued.
    pub idle_apps: Vec<&'static str>,
    /// Roles that differ from the account's usual one.
    pub roles: BTreeMap<String, Role>,
    pub ruleset: Rules,
    pub more_rulesets: Vec<Rules>,
    /// Classic branch protection.
    pub protection: Rules,
    pub environments: Vec<String>,
    /// The environment `charter`.
    pub gate_environment: Option<Environment>,
    /// Each one's route, such as `actions/secrets`, and its name.
    pub secrets: Vec<(&'static str, &'static str)>,
    pub actions_can_approve: bool,
    /// By path.
    pub disabled_workflows: Vec<&'static str>,
}

#[derive(Clone, Debug, Default)]
pub struct Environment {
    /// Each pattern that may deploy, as `branch` or `tag` and its name. `None` is no restriction.
    pub refs: Option<Vec<(&'static str, &'static str)>>,
    pub has_reviewers: bool,
    pub secrets: Vec<&'static str>,
    pub variables: Vec<&'static str>,
    /// The value of `CHARTER_APP_CLIENT_ID`, if it is not that of the gate's App.
    pub client_id: Option<String>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            default_branch: "main".to_owned(),
            public: false,
            archived: false,
            former_path: None,
            merge_methods: METHODS.to_vec(),
            auto_merge: true,
            delete_branch_on_merge: false,
            hide_activity: false,
            idle_apps: vec!["claude"],
            roles: BTreeMap::new(),
            ruleset: Rules::requiring("main", "test"),
            protection: Rules::default(),
            environments: Vec::new(),
            more_rulesets: Vec::new(),
            gate_environment: None,
            secrets: Vec::new(),
            actions_can_approve: false,
            disabled_workflows: Vec::new(),
        }
    }
}

impl Settings {
    /// Those that GitHub gives a new repository.
    pub fn untouched() -> Self {
        Self { ruleset: Rules::default(), ..Self::default() }
    }

    pub(crate) fn rules_for<'a>(&'a self, branch: &'a str) -> impl Iterator<Item = &'a Rules> {
        let all = self.rulesets().map(|(_, rules)| rules).chain([&self.protection]);
        all.filter(move |rules| rules.covers(branch))
    }

    /// Each with its id.
    pub(crate) fn rulesets(&self) -> impl Iterator<Item = (u64, &Rules)> {
        (1..).zip([&self.ruleset].into_iter().chain(&self.more_rulesets))
    }
}

pub(crate) const METHODS: [&str; 3] = ["merge", "squash", "rebase"];

/// The default covers no branch.
#[derive(Clone, Debug, Default)]
pub struct Rules {
    /// Of a ruleset that was given one.
    pub name: Option<String>,
    /// Names, in which `*` stands for any text.
    pub branches: Vec<&'static str>,
    /// Each check's name, and the App that must report it.
    pub required_checks: Vec<(&'static str, Option<u64>)>,
    /// The head must hold the base's tip.
    pub strict: bool,
    /// Changes must come through a pull request, which a request for changes then holds.
    pub pull_request: bool,
    pub approvals: usize,
    pub dismiss_stale_reviews: bool,
    /// `None` allows all.
    pub merge_methods: Option<Vec<&'static str>>,
    pub linear_history: bool,
    pub merge_queue: bool,
    /// The accounts that these rules do not bind.
    pub bypass: Vec<&'static str>,
    /// Further entries of the bypass list, as type and id. They are shown, and free nobody.
    pub other_bypass: Vec<(&'static str, u64)>,
    /// The bypass list is shown as "For pull requests only".
    pub bypass_only_to_merge: bool,
    /// Only the bypass list may create or update the branch.
    pub restricted: bool,
}

impl Rules {
    /// A pull request with one passing check.
    pub fn requiring(branch: &'static str, check: &'static str) -> Self {
        let (branches, required_checks) = (vec![branch], vec![(check, None)]);
        Self { branches, required_checks, pull_request: true, ..Self::default() }
    }

    pub(crate) fn covers(&self, branch: &str) -> bool {
        self.branches.iter().any(|pattern| wildcard(pattern, branch))
    }
}
