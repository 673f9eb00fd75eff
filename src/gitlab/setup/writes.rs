//! The calls by which `setup` adds a setting. None replaces one, and each can be repeated.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::base::{Error, Result, Username};
use crate::forge::{ProjectId, ProjectRef, User, UserId};
use crate::gitlab::GitLab;
use crate::gitlab::address::Route;
use crate::gitlab::projects::{MAINTAINER, ProjectSettings};
use crate::gitlab::settings::{AccessLevel, Member};
use crate::http::{self, found, segment};
use crate::setup::plan::create_unless;

const OWNER: &str = "the Owner role in the group";
const TRIGGER: &str = "charter-wake";

/// Who can read a variable.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exposure {
    Plain,
    /// Any job, but no log.
    Masked,
    /// Only the jobs of protected branches.
    Hidden,
}

/// It has no `Debug`, because it holds a token.
#[derive(Deserialize)]
struct Trigger {
    /// Whole only for its owner.
    token: String,
    description: Option<String>,
    owner: Option<User>,
}

impl GitLab {
    /// With no `namespace`, in the token's own.
    pub(super) fn create_project(&self, path: &str, namespace: Option<u64>) -> Result<()> {
        let mut body = json!({"path": path.rsplit('/').next(), "visibility": "private"});
        if let Some(id) = namespace {
            body["namespace_id"] = id.into();
        }
        let exists = || Ok(found(self.project_settings(&ProjectRef::Path(path.into())))?.is_some());
        Ok(create_unless(self.post("projects").needs(OWNER).json(body), exists)?)
    }

    /// Maintainers may merge.
    pub(super) fn protect(&self, project: ProjectId, name: &str, push: AccessLevel) -> Result<()> {
        let call = self.post(project.route("protected_branches")).needs(MAINTAINER).json(json!({
            "name": name, "push_access_level": push.0,
            "merge_access_level": AccessLevel::MAINTAINER.0,
        }));
        let exists = || Ok(self.protected_branches(project)?.iter().any(|it| it.name == name));
        Ok(create_unless(call, exists)?)
    }

    /// GitLab passes over a setting that it does not know, so the caller looks at the result.
    pub(super) fn tighten(&self, project: ProjectId, settings: Value) -> Result<ProjectSettings> {
        Ok(self.put(project.base()).needs(OWNER).json(settings).send()?)
    }

    pub(super) fn add_variable(
        &self,
        project: ProjectId,
        key: &str,
        value: &str,
        exposure: Exposure,
    ) -> Result<()> {
        let mut body = json!({
            "key": key, "value": value, "raw": true,
            "masked": exposure != Exposure::Plain, "protected": exposure == Exposure::Hidden,
        });
        if exposure == Exposure::Hidden {
            body["masked_and_hidden"] = true.into();
        }
        let call = self.post(project.route("variables")).needs(MAINTAINER).json(body);
        let added = create_unless(call, || self.has_variable(project, key));
        added.map_err(|error| match exposure {
            Exposure::Plain => error.into(),
            // A server may repeat what it was sent, so none of its words are shown.
            _ => {
                let why = error.status().map_or("no answer".into(), |it| format!("status {it}"));
                Error::new(format_args!("GitLab did not store {key}: {why}"))
                    .remedy("check that you may add the project's variables, and run this again")
            }
        })
    }

    pub(super) fn has_variable(&self, project: ProjectId, key: &str) -> http::Result<bool> {
        Ok(self.project_variables(project)?.iter().any(|variable| variable.key == key))
    }

    pub(super) fn add_schedule(&self, project: ProjectId, branch: &str, cron: &str) -> Result<()> {
        let body = json!({"description": "charter-gate", "ref": branch, "cron": cron});
        let call = self.post(project.route("pipeline_schedules")).needs(MAINTAINER).json(body);
        Ok(create_unless(call, || Ok(!self.schedules(project)?.is_empty()))?)
    }

    /// One serves every project that the same person sets up.
    pub(super) fn trigger_token(&self, gate: ProjectId) -> Result<String> {
        let (own, route) = (self.current_user()?.id, gate.route("triggers"));
        let existing = || {
            self.get(&route).needs(MAINTAINER).find(|it: Trigger| {
                let is_own = it.owner.as_ref().is_some_and(|owner| owner.id == own);
                (is_own && it.description.as_deref() == Some(TRIGGER)).then_some(it)
            })
        };
        let create = self.post(&route).needs(MAINTAINER).json(json!({"description": TRIGGER}));
        Ok(existing()?.map_or_else(|| create.send_or_find(existing), Ok)?.token)
    }

    pub(super) fn user_id(&self, name: &Username) -> Result<UserId> {
        let call = self.get("users").query("username", name);
        call.find(|user: User| (user.username == *name).then_some(user.id))?.ok_or_else(|| {
            Error::new(format_args!("GitLab has no account `{name}`"))
                .remedy("correct --gate-account")
        })
    }

    /// `place` is a project's or a group's route. The role may be inherited.
    pub(super) fn role_in(&self, place: &str, user: UserId) -> http::Result<Option<AccessLevel>> {
        let member = found(self.get(format_args!("{place}/members/all/{user}")).send::<Member>())?;
        Ok(member.map(|member| member.access_level))
    }

    pub(super) fn add_maintainer(&self, place: &str, name: &Username) -> Result<()> {
        let user = self.user_id(name)?;
        let call = self.post(format_args!("{place}/members")).needs(OWNER);
        let call = call.json(json!({"user_id": user, "access_level": AccessLevel::MAINTAINER.0}));
        let is_one = || Ok(self.role_in(place, user)? >= Some(AccessLevel::MAINTAINER));
        Ok(create_unless(call, is_one)?)
    }
}

pub fn group_route(path: &str) -> String {
    format!("groups/{}", segment(path))
}
