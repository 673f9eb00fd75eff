//! Takes the label off an issue once its escalated request has ended.

use chrono::{TimeDelta, Utc};

use crate::base::{Error, Result};
use crate::forge::{
    Forge, IssueId, LABEL, ProjectList, Request, RequestFilter, RequestId, Shard, is_labelled,
};
use crate::http::or_default;

/// For this long after a request has ended, a sweep looks at its issues.
const WINDOW: TimeDelta = TimeDelta::days(7);

/// The labelled issues of a request that no other open, escalated request has a claim on.
pub(super) fn to_unlabel(forge: &dyn Forge, id: RequestId) -> Result<Vec<IssueId>> {
    let claims =
        |other: &Request| other.id != id && !other.has_ended() && is_labelled(&other.labels);
    let mut issues = Vec::new();
    for issue in forge.mentioned_issues(id)?.iter().filter(|issue| is_labelled(&issue.labels)) {
        if !forge.requests_for(issue.id)?.iter().any(claims) {
            issues.push(issue.id);
        }
    }
    Ok(issues)
}

/// It finds the issues whatever the target is. Only a request into the default branch closes any.
pub(super) fn unlabel_all(forge: &dyn Forge, id: RequestId) -> Result<()> {
    to_unlabel(forge, id)?.into_iter().try_for_each(|issue| set(forge, issue, false))
}

/// An issue may be in a project where the gate has no role, which must not hold up the request.
pub(super) fn set(forge: &dyn Forge, issue: IssueId, wanted: bool) -> Result<()> {
    Ok(or_default(forge.set_label(issue.into(), LABEL, wanted))?)
}

/// Nothing wakes the gate when a person merges or closes a request, so a sweep looks for those.
pub fn unlabel_issues_of_ended(forge: &dyn Forge, list: &ProjectList, shard: Shard) -> Vec<Error> {
    let recent = RequestFilter {
        updated_after: Some(Utc::now() - WINDOW),
        label: Some(LABEL),
        ..RequestFilter::default()
    };
    let (requests, mut errors) = list.requests(forge, recent, shard);
    for request in requests.iter().filter(|request| request.has_ended()) {
        errors.extend(unlabel_all(forge, request.id).err());
    }
    errors
}
