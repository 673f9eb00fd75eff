//! The steps that close the gaps of one repository.

use super::rulesets::{self, NewRuleset};
use crate::base::Result;
use crate::forge::CHECK_JOB;
use crate::github::GitHub;
use crate::github::app::App;
use crate::github::doctor::branches::LEDGER;
use crate::github::doctor::secrets::{APP_KEY, CLIENT_ID, ENVIRONMENT};
use crate::http::or_default;
use crate::setup::Gap;
use crate::setup::plan::Part;

pub struct Steps<'a> {
    github: &'a GitHub,
    path: String,
    default_branch: String,
    app: App,
    /// The names of its rulesets. One of ours that has been edited is left as it is.
    taken: Vec<String>,
    /// It only holds the gate, which merges nothing here.
    pub is_gate_repository: bool,
    /// The App of Actions, if the repository has or gets the workflow with charter's check.
    pub check_source: Option<u64>,
}

impl<'a> Steps<'a> {
    pub fn of(github: &'a GitHub, path: &str, branch: &str, app: &App) -> Result<Self> {
        Ok(Self {
            github,
            path: path.into(),
            default_branch: branch.into(),
            app: app.clone(),
            taken: or_default(rulesets::names(github, path))?,
            is_gate_repository: false,
            check_source: None,
        })
    }

    pub fn close(&self, gap: &Gap, part: &mut Part<'a>) -> bool {
        let (github, path, branch) = (self.github, self.path.clone(), self.default_branch.clone());
        let app = &self.app;
        match gap {
            Gap::Unprotected(name) if self.is_gate_repository && name != LEDGER => {
                return self.add(NewRuleset::gate_branch(name), part);
            }
            Gap::Unprotected(name) if name == LEDGER => {
                return self.add(NewRuleset::ledger(name, app.id), part);
            }
            Gap::Unprotected(name) => {
                return self.add(NewRuleset::merging(name, app.id), part);
            }
            // Another branch may lack the workflow, and then nobody could merge into it or make it.
            Gap::Checks(name) if *name == branch => {
                let Some(ruleset) = self.check_source.map(|it| NewRuleset::checks(name, it)) else {
                    return false;
                };
                let name = &ruleset.name;
                part.leave(format_args!(
                    "Add your tests beside {CHECK_JOB} in the ruleset \"{name}\"."
                ));
                return self.add(ruleset, part);
            }
            Gap::Environment => {
                part.add(format_args!("create the environment `{ENVIRONMENT}`"), move || {
                    github.create_environment(&path)
                });
                for gap in [Gap::EnvironmentBranch, Gap::GateName, Gap::Token] {
                    self.close(&gap, part);
                }
            }
            Gap::EnvironmentBranch => {
                let what = format!("let only `{branch}` use the environment");
                part.add(what, move || github.admit_branch(&path, &branch));
            }
            Gap::GateName => {
                let Some(id) = app.client_id.clone() else { return false };
                part.add(
                    format_args!("add the variable {CLIENT_ID} to the environment"),
                    move || github.add_client_id(&path, &id),
                );
            }
            Gap::Token => part.leave(format_args!(
                "Generate a private key in the App's settings, and give it to the environment:\n\
                 gh secret set {APP_KEY} --env {ENVIRONMENT} --repo {path} < KEY.pem"
            )),
            _ => return false,
        }
        true
    }

    fn add(&self, ruleset: NewRuleset, part: &mut Part<'a>) -> bool {
        let (github, path) = (self.github, self.path.clone());
        let is_new = !self.taken.contains(&ruleset.name);
        if is_new {
            let what = format!("add the ruleset \"{}\": {}", ruleset.name, ruleset.effect);
            part.add(what, move || ruleset.create(github, &path));
        }
        is_new
    }
}
