//! The Duo sessions of a run, found by GitLab's own links.

use std::collections::BTreeSet;

use super::Workspace;
use crate::base::{Error, Result};
use crate::gitlab::{ApiError, Issue, LinkKind, MergeRequest, Session, SessionId};
use crate::spend::{DuoSession, Meter, UsageSource};

#[derive(Debug, Default)]
pub struct Sessions {
    pub found: Vec<Session>,
    /// Why the links could not be read. Not every team has Duo, so this alone is no fault.
    pub denied: Option<Error>,
    /// How many GitLab linked or the description named, readable or not.
    pub count: usize,
    /// How many of those were only started on the request, and so did not write its first commit.
    pub joined: usize,
    /// All that GitLab linked, if that took the links of its issues. Those can change with no
    /// trace on the request.
    pub through_issues: Option<BTreeSet<SessionId>>,
}

/// The sessions that GitLab links to the request now.
pub fn linked_sessions(
    workspace: &Workspace<'_>,
    request: &MergeRequest,
) -> Result<BTreeSet<SessionId>> {
    Ok(linked(workspace, request, &workspace.gitlab.closes_issues(request.id())?)?.all)
}

/// Counts every session of the request into the meter.
pub fn meter_sessions(
    workspace: &Workspace<'_>,
    request: &MergeRequest,
    issues: &[Issue],
    meter: &mut Meter,
) -> Result<Sessions> {
    let (Links { all: linked, joined, asked_issues }, denied) =
        match linked(workspace, request, issues) {
            Ok(linked) => (linked, None),
            Err(error) if error.is_denied() => (Links::default(), Some(error.into())),
            Err(error) => return Err(error.into()),
        };
    let through_issues = asked_issues.then(|| linked.clone());
    let mut sessions = Sessions { denied, joined, through_issues, ..Sessions::default() };
    for id in linked.union(&named_in(request.description.as_deref().unwrap_or_default())) {
        let origin = UsageSource::named(format_args!("Duo session {id}"));
        let session = match workspace.gitlab.session(*id) {
            // The description is the agent's word: a session elsewhere is not this run's.
            Ok(session)
                if !linked.contains(id) && session.project() != Some(request.project_id) =>
            {
                continue;
            }
            Ok(session) => session,
            Err(error) if error.is_denied() => {
                meter.add_unknown(&origin, error.into());
                sessions.count += 1;
                continue;
            }
            Err(error) => return Err(error.into()),
        };
        let origin = UsageSource {
            url: session.web_url.clone(),
            agent: session.agent_name.clone(),
            ..origin
        };
        match count(workspace, &session) {
            Ok(counted) => meter.add_session(&origin, counted, !session.status.is_finished()),
            Err(Fault::Unknown(why)) => meter.add_unknown(&origin, why),
            Err(Fault::GitLab(error)) => return Err(error.into()),
        }
        sessions.count += 1;
        sessions.found.push(session);
    }
    Ok(sessions)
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
    workspace: &Workspace<'_>,
    request: &MergeRequest,
    issues: &[Issue],
) -> Result<Links, ApiError> {
    let own = workspace.gitlab.merge_request_sessions(&workspace.project, request.iid)?;
    let created = own.iter().filter(|link| link.kind == LinkKind::Created);
    let mut all: BTreeSet<_> = created.map(|link| link.session).collect();
    let asked_issues = all.is_empty() && !issues.is_empty();
    if asked_issues {
        for issue in issues {
            let links = workspace.gitlab.issue_sessions(issue)?.into_iter();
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

fn count(workspace: &Workspace<'_>, session: &Session) -> Result<DuoSession, Fault> {
    let mut counted = DuoSession::default();
    if session.archived == Some(true) {
        let error = Error::new("it is archived, and its checkpoints are gone");
        return Err(Fault::Unknown(error.remedy("have an owner accept the change")));
    }
    if let Some(latest) = session.latest_checkpoint() {
        counted.add(latest.as_bytes()).map_err(Fault::Unknown)?;
        if counted.needs_older() {
            workspace.gitlab.each_checkpoint(session.id, |older| {
                counted.add(older.as_bytes()).map_err(Fault::Unknown)
            })?;
        }
    }
    Ok(counted)
}
