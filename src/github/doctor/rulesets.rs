//! The rules of a branch, and who is let past them. Classic protection is put in the same terms.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::repository::{Account, Id, Repository, Rights, Role};
use crate::base::{Error, Result};
use crate::http::{found, segment, segments};

pub const RULESETS: &str = "in Settings > Rules > Rulesets";

/// GitHub's ids of the base roles. A role's bypass is also that of the roles above it.
const WRITE: u64 = 4;
pub const MAINTAIN: u64 = 2;
pub const ADMINISTRATOR: u64 = 5;

pub struct Ruleset {
    pub name: String,
    rules: Vec<Rule>,
    /// `None` where the token may not see it.
    bypass: Option<Vec<Bypass>>,
}

#[derive(Deserialize)]
struct Rule {
    #[serde(rename = "type")]
    kind: String,
    #[serde(default)]
    parameters: Parameters,
    #[serde(default)]
    ruleset_id: u64,
}

/// Those of every kind of rule, under their names in rulesets and in classic protection.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Parameters {
    #[serde(alias = "checks")]
    pub required_status_checks: Vec<RequiredCheck>,
    #[serde(alias = "strict")]
    pub strict_required_status_checks_policy: bool,
    pub required_approving_review_count: u64,
    #[serde(alias = "dismiss_stale_reviews")]
    pub dismiss_stale_reviews_on_push: bool,
    #[serde(alias = "require_code_owner_reviews")]
    pub require_code_owner_review: bool,
    pub require_last_push_approval: bool,
    bypass_pull_request_allowances: Listed,
}

#[derive(Deserialize)]
pub struct RequiredCheck {
    pub context: String,
    #[serde(alias = "app_id")]
    pub integration_id: Option<i64>,
}

#[derive(Deserialize)]
pub struct Bypass {
    pub actor_type: Actor,
    pub actor_id: Option<u64>,
    bypass_mode: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
pub enum Actor {
    Integration,
    User,
    Team,
    RepositoryRole,
    #[serde(alias = "EnterpriseOwner")]
    OrganizationAdmin,
    DeployKey,
    #[serde(other)]
    Other,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Way {
    /// By merging a pull request, which every mode of bypass allows.
    Merge,
    Push,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Listed {
    users: Vec<Id>,
    teams: Vec<Id>,
    apps: Vec<Id>,
}

#[derive(Deserialize)]
struct Classic {
    restrictions: Option<Listed>,
    required_status_checks: Option<Parameters>,
    required_pull_request_reviews: Option<Parameters>,
    enforce_admins: Option<Switch>,
    allow_deletions: Option<Switch>,
}

#[derive(Deserialize)]
struct Switch {
    enabled: bool,
}

/// The active ones. A pattern stands for a branch that it covers.
pub fn of_branch(repository: &Repository<'_>, pattern: &str) -> Result<Vec<Ruleset>> {
    #[derive(Deserialize)]
    struct Head {
        name: String,
        bypass_actors: Option<Vec<Bypass>>,
    }
    let branch = segments(&pattern.replace(['*', '?'], "x"));
    let mut by_id = BTreeMap::<u64, Vec<Rule>>::new();
    for rule in repository.get(format_args!("/rules/branches/{branch}")).list::<Rule>()? {
        by_id.entry(rule.ruleset_id).or_default().push(rule);
    }
    let mut all = Vec::new();
    for (id, rules) in by_id {
        let head: Head = repository.get(format_args!("/rulesets/{id}")).send()?;
        let name = format!("the ruleset \"{}\"", head.name);
        all.push(Ruleset { name, rules, bypass: head.bypass_actors });
    }
    match repository.get(format_args!("/branches/{branch}/protection")).send::<Classic>() {
        // "Branch not protected" or "Branch not found". A token that may not ask gets "Not Found".
        Err(error) if error.status() == Some(404) && error.detail.contains("Branch not") => {}
        classic => all.extend(classic?.into_rulesets()),
    }
    Ok(all)
}

/// Each rule of that kind, with its ruleset.
pub fn rules<'a>(all: &'a [Ruleset], kind: &str) -> Vec<(&'a Ruleset, &'a Parameters)> {
    let rules = all.iter().flat_map(|set| set.rules.iter().map(move |rule| (set, rule)));
    rules.filter(|(_, rule)| rule.kind == kind).map(|(set, rule)| (set, &rule.parameters)).collect()
}

impl Ruleset {
    pub fn bypass(&self) -> Result<&[Bypass]> {
        self.bypass.as_deref().ok_or_else(|| {
            Error::new(format_args!("GitHub does not show this token who bypasses {}", self.name))
                .remedy("run this with the token of somebody who may edit that ruleset")
        })
    }

    pub fn lets_every_writer_past(&self) -> Result<bool> {
        let is_writers =
            |it: &Bypass| (it.actor_type, it.actor_id) == (Actor::RepositoryRole, Some(WRITE));
        Ok(self.bypass()?.iter().any(is_writers))
    }

    pub fn lets_past(
        &self,
        repository: &Repository<'_>,
        account: &Account,
        way: Way,
    ) -> Result<bool> {
        for entry in self.bypass()? {
            let is_for_merges = entry.bypass_mode.as_deref() == Some("pull_request");
            if (way == Way::Merge || !is_for_merges) && self.names(entry, repository, account)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn names(
        &self,
        entry: &Bypass,
        repository: &Repository<'_>,
        account: &Account,
    ) -> Result<bool> {
        Ok(match (entry.actor_type, entry.actor_id, &account.rights) {
            (Actor::Integration, id, Rights::App(_)) | (Actor::User, id, Rights::User(_)) => {
                id == Some(account.id)
            }
            (Actor::Integration | Actor::DeployKey, ..) | (.., Rights::App(_)) => false,
            (Actor::RepositoryRole, Some(WRITE), _) => account.has_role(Role::Write),
            (Actor::RepositoryRole, Some(MAINTAIN), _) => account.has_role(Role::Maintain),
            (Actor::RepositoryRole, Some(ADMINISTRATOR), _) | (Actor::OrganizationAdmin, ..) => {
                account.has_role(Role::Admin)
            }
            (Actor::Team, Some(team), _) => {
                let route = format!("teams/{team}/memberships/{}", segment(account.name.as_str()));
                found(repository.get_outside(route).send::<IgnoredAny>())?.is_some()
            }
            _ => {
                let why = format!("cannot tell whether `{}` bypasses {}", account.name, self.name);
                return Err(Error::new(why)
                    .remedy(format!("list only base roles, teams, users and Apps {RULESETS}")));
            }
        })
    }
}

impl Classic {
    /// One for each rule, because each lets other accounts past.
    fn into_rulesets(self) -> Vec<Ruleset> {
        let is_on = |switch: Option<Switch>| switch.is_some_and(|it| it.enabled);
        let admins = (!is_on(self.enforce_admins)).then_some(ADMINISTRATOR);
        let mut all = Vec::new();
        let mut add = |kind: &str, parameters: Parameters, role: Option<u64>, listed: Listed| {
            let entry =
                |actor_type, id| Bypass { actor_type, actor_id: Some(id), bypass_mode: None };
            let lists = [
                (Actor::User, listed.users),
                (Actor::Team, listed.teams),
                (Actor::Integration, listed.apps),
            ];
            let mut bypass = Vec::from_iter(role.map(|id| entry(Actor::RepositoryRole, id)));
            for (actor, ids) in lists {
                bypass.extend(ids.iter().map(|it| entry(actor, it.id)));
            }
            let rules = vec![Rule { kind: kind.into(), parameters, ruleset_id: 0 }];
            all.push(Ruleset {
                name: "the branch protection rule".into(),
                rules,
                bypass: Some(bypass),
            });
        };
        if let Some(pushers) = self.restrictions {
            add("update", Parameters::default(), Some(MAINTAIN), pushers);
        }
        if !is_on(self.allow_deletions) {
            add("deletion", Parameters::default(), None, Listed::default());
        }
        if let Some(checks) = self.required_status_checks {
            add("required_status_checks", checks, admins, Listed::default());
        }
        if let Some(mut reviews) = self.required_pull_request_reviews {
            let exempt = std::mem::take(&mut reviews.bypass_pull_request_allowances);
            add("pull_request", reviews, admins, exempt);
        }
        all
    }
}
