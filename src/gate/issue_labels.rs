//! Takes the label off an issue once its escalated request has ended.

use chrono::{TimeDelta, Utc};

use crate::base::threads::side_by_side;
use crate::base::{Error, Result};
use crate::forge::{Forge, Issue, IssueId, LABEL, Marker, ProjectList, Request, RequestFilter};
use crate::forge::{RequestId, RequestState, Shard, Thread, UserId, is_labelled};
use crate::http::or_default;

/// For this long after a request has ended, a sweep looks at its issues.
const WINDOW: TimeDelta = TimeDelta::days(7);

/// The same for a request whose own label a person has taken off. Finding those costs a call
/// for each request that a person has merged or closed.
const WINDOW_WITHOUT_LABEL: TimeDelta = TimeDelta::days(1);

/// The labelled issues of a request that no other request has a claim on. Those in the note are
/// among them, since a host may stop listing an issue after a change of target.
pub fn to_unlabel(
    forge: &dyn Forge,
    id: RequestId,
    mut noted: Vec<IssueId>,
) -> Result<Vec<IssueId>> {
    let mentioned = forge.mentioned_issues(id)?;
    noted.retain(|issue| !mentioned.iter().any(|it| it.id == *issue));
    let labelled = mentioned.into_iter().filter(|it| is_labelled(&it.labels));
    unclaimed(forge, id, labelled.map(|issue| issue.id).chain(noted).collect())
}

/// Of the issues in the note, those that the request does not close now and no other has a claim on.
pub fn dropped(
    forge: &dyn Forge,
    id: RequestId,
    thread: &Thread,
    closed: &[Issue],
) -> Result<Vec<IssueId>> {
    let mut noted = noted(thread, forge.account()?.id);
    noted.retain(|issue| !closed.iter().any(|it| it.id == *issue));
    unclaimed(forge, id, noted)
}

/// Each open, escalated request that names an issue has a claim on its label.
fn unclaimed(forge: &dyn Forge, id: RequestId, issues: Vec<IssueId>) -> Result<Vec<IssueId>> {
    let claims =
        |other: &Request| other.id != id && !other.has_ended() && is_labelled(&other.labels);
    let mut unclaimed = Vec::new();
    for issue in issues {
        if !or_default(forge.requests_for(issue))?.iter().any(claims) {
            unclaimed.push(issue);
        }
    }
    Ok(unclaimed)
}

pub fn marker(issues: &[IssueId]) -> Option<String> {
    (!issues.is_empty()).then(|| Marker::Issues.with(serde_json::json!(issues)))
}

pub fn noted(thread: &Thread, own: UserId) -> Vec<IssueId> {
    let noted = thread.noted(Marker::Issues, own);
    noted.and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default()
}

/// It finds the issues whatever the target is. Only a request into the default branch closes any.
pub fn unlabel_all(forge: &dyn Forge, id: RequestId, noted: Vec<IssueId>) -> Result<()> {
    to_unlabel(forge, id, noted)?.into_iter().try_for_each(|issue| set(forge, issue, false))
}

/// An issue may be in a project where the gate has no role, which must not hold up the request.
pub fn set(forge: &dyn Forge, issue: IssueId, wanted: bool) -> Result<()> {
    Ok(or_default(forge.set_label(issue.into(), LABEL, wanted))?)
}

/// Nothing wakes the gate when a person merges or closes a request, so a sweep looks for those.
pub fn unlabel_issues_of_ended(forge: &dyn Forge, list: &ProjectList, shard: Shard) -> Vec<Error> {
    let since =
        |window| RequestFilter { updated_after: Some(Utc::now() - window), ..Default::default() };
    let (mut requests, mut errors) =
        list.requests(forge, RequestFilter { label: Some(LABEL), ..since(WINDOW) }, shard);
    // One that the gate merged has had its issues seen to.
    let may_have_lost_label = |request: &Request| {
        !is_labelled(&request.labels)
            && forge.account().is_ok_and(|own| !request.is_merged_by(own.id))
    };
    for state in [Some(RequestState::Closed), Some(RequestState::Merged)] {
        // What could not be listed has its error above.
        let (ended, _) =
            list.requests(forge, RequestFilter { state, ..since(WINDOW_WITHOUT_LABEL) }, shard);
        requests.extend(ended.into_iter().filter(may_have_lost_label));
    }
    requests.retain(Request::has_ended);
    errors.extend(
        side_by_side(&requests, |it| unlabel_all(forge, it.id, Vec::new()).err())
            .into_iter()
            .flatten(),
    );
    errors
}
