//! Takes the label off an issue once its escalated request has ended.

use chrono::{TimeDelta, Utc};

use super::survey::is_labelled;
use super::{LABEL, Served, Shard};
use crate::base::{Error, Result};
use crate::gitlab::{GitLab, IssueId, MergeRequest, MrFilter, MrId};

/// For this long after a request has ended, a sweep looks at its issues.
const WINDOW: TimeDelta = TimeDelta::days(7);

/// The labelled issues of a request that no other open, escalated request has a claim on.
pub(super) fn to_unlabel(gitlab: &GitLab, id: MrId) -> Result<Vec<IssueId>> {
    let claims =
        |other: &MergeRequest| other.id() != id && !other.has_ended() && is_labelled(&other.labels);
    let mut issues = Vec::new();
    for issue in gitlab.related_issues(id)?.iter().filter(|issue| is_labelled(&issue.labels)) {
        if !gitlab.related_merge_requests(issue.id())?.iter().any(claims) {
            issues.push(issue.id());
        }
    }
    Ok(issues)
}

/// It finds the issues whatever the target is. Only a request into the default branch closes any.
pub(super) fn unlabel_all(gitlab: &GitLab, id: MrId) -> Result<()> {
    to_unlabel(gitlab, id)?.into_iter().try_for_each(|issue| set(gitlab, issue, false))
}

/// An issue may be in a project where the gate has no role, which must not hold up the request.
pub(super) fn set(gitlab: &GitLab, issue: IssueId, wanted: bool) -> Result<()> {
    let (add, remove): (&[_], &[_]) = if wanted { (&[LABEL], &[]) } else { (&[], &[LABEL]) };
    match gitlab.set_labels(issue, add, remove) {
        Err(error) if !error.is_denied() => Err(error.into()),
        _ => Ok(()),
    }
}

/// Nothing wakes the gate when a person merges or closes a request, so a sweep looks for those.
pub fn unlabel_issues_of_ended(gitlab: &GitLab, served: &Served, shard: Shard) -> Vec<Error> {
    let recent = MrFilter { updated_after: Some(Utc::now() - WINDOW), ..MrFilter::default() };
    let (requests, mut errors) = served.labelled_requests(gitlab, recent, Some(LABEL), shard);
    for request in requests.iter().filter(|request| request.has_ended()) {
        errors.extend(unlabel_all(gitlab, request.id()).err());
    }
    errors
}
