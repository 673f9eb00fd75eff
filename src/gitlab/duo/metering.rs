//! The Duo sessions of a run, found by GitLab's own links.

use std::collections::BTreeSet;

use super::links::{LinkKind, origin};
use super::sessions::Session;
use crate::base::Error;
use crate::forge::{self, Issue, Project, Request, SessionId, Sessions};
use crate::gitlab::GitLab;
use crate::http::{ApiError, Result};
use crate::spend::{DuoSession, Meter, UsageSource};

impl GitLab {
    /// The sessions that GitLab links to the request now.
    pub(in crate::gitlab) fn linked_sessions(
        &self,
        project: &Project,
        request: &Request,
    ) -> Result<BTreeSet<SessionId>> {
        Ok(linked(self, project, request, &self.issues_of(request.id, "closes_issues")?)?.all)
    }

    pub(in crate::gitlab) fn meter_sessions(
        &self,
        project: &Project,
        request: &Request,
        issues: &[Issue],
        meter: &mut Meter,
    ) -> Result<Sessions> {
        let (Links { all: linked, joined, asked_issues }, denied) =
            match linked(self, project, request, issues) {
                Ok(linked) => (linked, None),
                Err(error) if error.is_denied() => (Links::default(), Some(error.into())),
                Err(error) => return Err(error),
            };
        let through_issues = asked_issues.then(|| linked.clone());
        let mut sessions = Sessions { denied, joined, through_issues, ..Sessions::default() };
        for id in linked.union(&named_in(request.description.as_deref().unwrap_or_default())) {
            let session = match self.session(*id) {
                // The description is the agent's word: a session elsewhere is not this run's.
                Ok(session)
                    if !linked.contains(id) && session.project() != Some(request.id.project) =>
                {
                    continue;
                }
                Ok(session) => session,
                Err(error) if error.is_denied() => {
                    meter.add_unknown(&origin(*id), error.into());
                    sessions.count += 1;
                    continue;
                }
                Err(error) => return Err(error),
            };
            sessions.found.push(self.meter_session(&session, meter)?);
            sessions.count += 1;
        }
        Ok(sessions)
    }

    pub(super) fn meter_session(
        &self,
        session: &Session,
        meter: &mut Meter,
    ) -> Result<forge::Session> {
        let &Session { id, created_at, .. } = session;
        let (url, agent) = (session.web_url.clone(), session.agent_name.clone());
        let (origin, is_finished) =
            (UsageSource { url, agent, ..origin(id) }, session.status.is_finished());
        match count(self, session) {
            Ok(counted) => meter.add_session(&origin, counted, !is_finished),
            Err(Fault::Unknown(why)) => meter.add_unknown(&origin, why),
            Err(Fault::GitLab(error)) => return Err(error),
        }
        Ok(forge::Session { id, label: origin.label, web_url: origin.url, created_at, is_finished })
    }
}

#[derive(Default)]
struct Links {
    all: BTreeSet<SessionId>,
    /// See [`Sessions::joined`].
    joined: usize,
    asked_issues: bool,
}

/// An issue's sessions count only when GitLab does not say which one opened the request, since
/// the issue may have had earlier runs.
fn linked(
    gitlab: &GitLab,
    project: &Project,
    request: &Request,
    issues: &[Issue],
) -> Result<Links> {
    let own = gitlab.merge_request_sessions(project, request.id.number)?;
    let created = own.iter().filter(|link| link.kind == LinkKind::Created);
    let mut all: BTreeSet<_> = created.map(|link| link.session).collect();
    let asked_issues = all.is_empty() && !issues.is_empty();
    if asked_issues {
        for issue in issues {
            let links = gitlab.issue_sessions(issue)?.into_iter();
            // A session that only filed the issue did none of the work.
            all.extend(
                links.filter(|link| link.kind != LinkKind::Created).map(|link| link.session),
            );
        }
    }
    let openers = all.len();
    all.extend(own.iter().map(|link| link.session));
    Ok(Links { joined: all.len() - openers, all, asked_issues })
}

fn named_in(description: &str) -> BTreeSet<SessionId> {
    (description.split("/-/automate/agent-sessions/").skip(1))
        .filter_map(|rest| rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok())
        .collect()
}

enum Fault {
    /// The session cannot be counted, now or later.
    Unknown(Error),
    GitLab(ApiError),
}

impl From<ApiError> for Fault {
    fn from(error: ApiError) -> Self {
        if error.is_denied() { Self::Unknown(error.into()) } else { Self::GitLab(error) }
    }
}

fn count(gitlab: &GitLab, session: &Session) -> Result<DuoSession, Fault> {
    let mut counted = DuoSession::default();
    if session.archived == Some(true) {
        let error = Error::new("it is archived, and its checkpoints are gone");
        return Err(Fault::Unknown(error.remedy("have an owner accept the change")));
    }
    if let Some(latest) = session.latest_checkpoint() {
        counted.add(latest.as_bytes()).map_err(Fault::Unknown)?;
        if counted.needs_older() {
            gitlab.each_checkpoint(session.id, |older| {
                counted.add(older.as_bytes()).map_err(Fault::Unknown)
            })?;
        }
    }
    Ok(counted)
}
