//! The Duo sessions of a run, found by GitLab's own links.

use std::collections::BTreeSet;

use chrono::{TimeDelta, Utc};

use super::links::{LinkKind, origin};
use super::sessions::{Session, SessionStatus};
use crate::base::Error;
use crate::forge::{self, Issue, Project, Request, SessionId, Sessions};
use crate::gitlab::GitLab;
use crate::http::{ApiError, Result};
use crate::spend::{DuoSession, Meter, UsageSource};

/// How long GitLab keeps the checkpoints of a session.
const KEPT: TimeDelta = TimeDelta::days(30);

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
        let (Links { all: linked, created, joined, asked_issues }, denied) =
            match linked(self, project, request, issues) {
                Ok(linked) => (linked, None),
                Err(error) if error.is_denied() => (Links::default(), Some(error.into())),
                Err(error) => return Err(error),
            };
        let through_issues = asked_issues.then(|| linked.clone());
        let mut sessions =
            Sessions { denied, joined: joined.len(), through_issues, ..Sessions::default() };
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
            let opened_it = created.contains(id);
            let counted = count(self, &session, opened_it)?;
            // A session that ended before its first call costs nothing, but it must not pass for the
            // work either. Only a flow without a model can have opened the request that way.
            let is_idle = session.status.is_finished()
                && counted.fault.is_none()
                && counted.calls.made_no_call()
                && !(opened_it && counted.calls.has_checkpoint());
            if is_idle {
                sessions.joined -= usize::from(joined.contains(id));
            } else {
                counted.add_to(meter, &session);
            }
            sessions.found.push(summary(&session));
            sessions.count += 1;
        }
        Ok(sessions)
    }

    pub(super) fn meter_session(
        &self,
        session: &Session,
        meter: &mut Meter,
    ) -> Result<forge::Session> {
        count(self, session, false)?.add_to(meter, session);
        Ok(summary(session))
    }
}

fn summary(session: &Session) -> forge::Session {
    let &Session { id, created_at, .. } = session;
    let (web_url, is_finished) = (session.web_url.clone(), session.status.is_finished());
    forge::Session { id, label: origin(id).label, web_url, created_at, is_finished }
}

#[derive(Default)]
struct Links {
    all: BTreeSet<SessionId>,
    /// Those that GitLab says opened the request.
    created: BTreeSet<SessionId>,
    /// See [`Sessions::joined`].
    joined: BTreeSet<SessionId>,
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
    let created: BTreeSet<_> = created.map(|link| link.session).collect();
    let mut all = created.clone();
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
    let joined = own.iter().map(|link| link.session).filter(|id| all.insert(*id)).collect();
    Ok(Links { all, created, joined, asked_issues })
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

/// The calls that could be counted, and why there may be more.
struct Counted {
    calls: DuoSession,
    fault: Option<Error>,
}

impl Counted {
    fn add_to(self, meter: &mut Meter, session: &Session) {
        let (url, agent) = (session.web_url.clone(), session.agent_name.clone());
        let origin = UsageSource { url, agent, ..origin(session.id) };
        let is_running = !session.status.is_finished();
        let fault = self.fault.filter(|_| !self.calls.has_flat_price());
        // What is known of a running session may be reason enough to stop it.
        if fault.is_none() || is_running {
            meter.add_session(&origin, self.calls, is_running);
        }
        fault.into_iter().for_each(|why| meter.add_unknown(&origin, why));
    }
}

fn count(gitlab: &GitLab, session: &Session, opened_the_request: bool) -> Result<Counted> {
    let mut calls = DuoSession::default();
    calls.set_flow(session.workflow_definition.as_deref());
    let fault = match read_checkpoints(gitlab, session, &mut calls) {
        Ok(()) => None,
        Err(Fault::Unknown(why)) => Some(why),
        Err(Fault::GitLab(error)) => return Err(error),
    };
    let is_recent = session.created_at.is_some_and(|time| Utc::now() - time < KEPT);
    let is_kept = session.archived.map_or(is_recent, |archived| !archived);
    let may_not_have_started = match session.status {
        SessionStatus::Failed => true,
        SessionStatus::Stopped => !opened_the_request,
        _ => false,
    };
    if fault.is_none() && is_kept && may_not_have_started {
        calls.may_lack_checkpoints();
    }
    Ok(Counted { calls, fault })
}

fn read_checkpoints(
    gitlab: &GitLab,
    session: &Session,
    calls: &mut DuoSession,
) -> Result<(), Fault> {
    if session.archived == Some(true) {
        let error = Error::new("it is archived, and its checkpoints are gone");
        return Err(Fault::Unknown(error.remedy("have an owner accept the change")));
    }
    if let Some(latest) = session.latest_checkpoint() {
        calls.add(latest.as_bytes()).map_err(Fault::Unknown)?;
    }
    if calls.needs_older() {
        gitlab.each_checkpoint(session.id, |older| {
            calls.add(older.as_bytes()).map_err(Fault::Unknown)
        })?;
    }
    Ok(())
}
