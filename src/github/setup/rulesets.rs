//! The rulesets that `setup` adds. A branch must pass all of its rulesets, so a new one opens nothing.

use reqwest::Method;
use serde_json::{Value, json};

use crate::base::{Error, Result};
use crate::forge::CHECK_JOB;
use crate::github::GitHub;
use crate::github::doctor::rulesets::{ADMINISTRATOR, MAINTAIN};
use crate::github::projects::Named;
use crate::http::{self, segments};
use crate::setup::plan::create_unless;

pub struct NewRuleset {
    pub name: String,
    pub effect: String,
    branch: String,
    rules: Vec<Value>,
    bypass: Vec<Value>,
}

fn actor(kind: &str, id: u64, mode: &str) -> Value {
    json!({"actor_type": kind, "actor_id": id, "bypass_mode": mode})
}

fn maintainers(mode: &str) -> Vec<Value> {
    Vec::from([MAINTAIN, ADMINISTRATOR].map(|role| actor("RepositoryRole", role, mode)))
}

impl NewRuleset {
    pub fn merging(branch: &str, app: u64) -> Self {
        let mut bypass = maintainers("pull_request");
        bypass.push(actor("Integration", app, "pull_request"));
        let effect = "only the gate, maintainers and admins merge, and no one pushes";
        Self::restricting(branch, effect, &[], bypass)
    }

    pub fn gate_branch(branch: &str) -> Self {
        let effect = "only maintainers and admins push and merge";
        Self::restricting(branch, effect, &[], maintainers("always"))
    }

    pub fn ledger(branch: &str, app: u64) -> Self {
        let bypass = vec![actor("Integration", app, "always")];
        Self::restricting(branch, "only the gate writes it", &["creation"], bypass)
    }

    /// `actions` is the App that must report the check.
    pub fn checks(branch: &str, actions: u64) -> Self {
        let parameters = json!({
            "strict_required_status_checks_policy": false,
            "required_status_checks": [{"context": CHECK_JOB, "integration_id": actions}],
        });
        Self {
            name: format!("charter: checks of {branch}"),
            effect: format!("every merge waits for {CHECK_JOB}"),
            branch: branch.into(),
            rules: vec![json!({"type": "required_status_checks", "parameters": parameters})],
            bypass: Vec::new(),
        }
    }

    fn restricting(branch: &str, effect: &str, more: &[&str], bypass: Vec<Value>) -> Self {
        let kinds = ["update", "deletion", "non_fast_forward"].iter().chain(more);
        let rules = kinds.map(|kind| json!({"type": kind})).collect();
        let (name, effect) = (format!("charter: changes to {branch}"), effect.into());
        Self { name, effect, branch: branch.into(), rules, bypass }
    }

    pub fn create(&self, github: &GitHub, repository: &str) -> Result<()> {
        let refs = json!({"include": [format!("refs/heads/{}", self.branch)], "exclude": []});
        let call = github.administer(Method::POST, route(repository)).json(json!({
            "name": self.name, "target": "branch", "enforcement": "active",
            "conditions": {"ref_name": refs}, "rules": self.rules, "bypass_actors": self.bypass,
        }));
        let exists = || Ok(names(github, repository)?.contains(&self.name));
        create_unless(call, exists).map_err(|error| match error.status() {
            Some(422) => Error::from(error)
                .remedy(format!("install the gate's App on {repository}, and run this again")),
            Some(403) => Error::from(error)
                .remedy("use an admin's token; a private repository also needs a paid plan"),
            _ => error.into(),
        })
    }
}

pub fn names(github: &GitHub, repository: &str) -> http::Result<Vec<String>> {
    let all: Vec<Named> = github.administer(Method::GET, route(repository)).list()?;
    Ok(all.into_iter().map(|ruleset| ruleset.name).collect())
}

fn route(repository: &str) -> String {
    format!("repos/{}/rulesets", segments(repository))
}
