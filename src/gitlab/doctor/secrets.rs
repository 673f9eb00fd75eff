//! The merge token: what it can do, and who can read it.

use super::subject::Subject;
use crate::base::Result;
use crate::gitlab::GitLab;
use crate::gitlab::projects::ProjectSettings;
use crate::gitlab::service_accounts::ServiceAccounts;
use crate::gitlab::settings::{TokenInfo, Variable};
use crate::http::or_default;
use crate::setup::Finding;

pub const TOKEN: &str = "CHARTER_TOKEN";

const GATE_SECRETS: [&str; 3] = [TOKEN, "CHARTER_DUO_TOKEN", "CHARTER_SIGN_KEY"];
const WIDE_SCOPES: [&str; 2] = ["sudo", "admin_mode"];
const NOTICE_DAYS: i64 = 30;

pub fn token(subject: &Subject<'_>, found: &mut Vec<Finding>) -> Result<()> {
    let Subject { gitlab, project, gate, .. } = subject;
    if subject.has_gates_token()? {
        judge(&gitlab.current_token()?, subject, found);
        return Ok(());
    }
    let accounts = ServiceAccounts::above(gitlab, &project.path_with_namespace);
    let Some(account) = or_default(accounts.find(gate))? else {
        let problem = format!("not checked: this token cannot see those of `{gate}`");
        found.push(Finding::note(problem, "run this with the gate's own token"));
        return Ok(());
    };
    // One without a date lasts longest.
    match accounts
        .active_tokens(account)?
        .iter()
        .max_by_key(|it| (it.expires_at.is_none(), it.expires_at))
    {
        Some(token) => judge(token, subject, found),
        None => found.push(Finding::stall(
            format!("`{gate}` has no active token"),
            "delete the gate project's variable CHARTER_TOKEN, and run `charter setup`",
        )),
    }
    Ok(())
}

fn judge(token: &TokenInfo, subject: &Subject<'_>, found: &mut Vec<Finding>) {
    let replace = "make a token with the `api` scope alone, and an expiry date";
    if !token.scopes.iter().any(|scope| scope == "api") {
        found.push(Finding::stall("CHARTER_TOKEN lacks the `api` scope", replace));
    }
    for scope in token.scopes.iter().filter(|scope| WIDE_SCOPES.contains(&scope.as_str())) {
        found.push(Finding::note(format!("CHARTER_TOKEN has the `{scope}` scope"), replace));
    }
    match token.expires_at {
        None => found.push(Finding::note("CHARTER_TOKEN never expires", replace)),
        Some(day) if (day - subject.today).num_days() <= NOTICE_DAYS => {
            let fix = "rotate it, and update the gate project's variable";
            found.push(Finding::stall(format!("CHARTER_TOKEN expires on {day}"), fix));
        }
        Some(_) => {}
    }
}

/// The CI/CD variables that reach a project's jobs.
pub struct Variables {
    /// Each with the project or group that defines it.
    pub all: Vec<(String, Variable)>,
    /// Only a group's Owner may read its variables, and the gate should be none.
    unread_groups: Vec<String>,
}

impl Variables {
    pub fn of(gitlab: &GitLab, project: &ProjectSettings) -> Result<Self> {
        let path = &project.path_with_namespace;
        let own = gitlab.project_variables(project.id)?;
        let all = own.into_iter().map(|variable| (path.clone(), variable)).collect();
        let mut variables = Self { all, unread_groups: Vec::new() };
        for group in path.rmatch_indices('/').filter_map(|(at, _)| path.get(..at)) {
            match gitlab.group_variables(group) {
                Ok(list) => variables.all.extend(list.into_iter().map(|v| (group.into(), v))),
                // A person's namespace is no group.
                Err(error) if error.status() == Some(404) => {}
                Err(error) if error.is_denied() => variables.unread_groups.push(group.into()),
                Err(error) => return Err(error.into()),
            }
        }
        Ok(variables)
    }

    pub fn get(&self, key: &str) -> Option<&Variable> {
        self.all.iter().map(|(_, variable)| variable).find(|variable| variable.key == key)
    }
}

pub fn exposure(subject: &Subject<'_>, found: &mut Vec<Finding>) -> Result<()> {
    let variables = Variables::of(subject.gitlab, &subject.project)?;
    for (owner, variable) in &variables.all {
        let key = variable.key.as_str();
        let readers = if variable.protected { "merged code" } else { "any merge request" };
        let problem = format!("{readers} can read `{key}`, a variable of {owner}");
        if GATE_SECRETS.contains(&key) {
            let fix = "revoke it; keep its successor in the gate project";
            found.push(Finding::bypass(problem, fix));
        } else if variable.is_access_token() && !variable.protected {
            let fix = "it holds an access token: revoke it, and protect its successor";
            found.push(Finding::bypass(problem, fix));
        }
    }
    for group in &variables.unread_groups {
        let unread = format!("the variables of the group {group}, which only an Owner can read");
        let fix = "see that none of them is a Maintainer's token";
        found.push(Finding::note(format!("not checked: {unread}"), fix));
    }
    Ok(())
}
