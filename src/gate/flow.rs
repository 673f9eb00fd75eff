//! Starts a Duo flow at most once.
//!
//! The Flows API has no idempotency key. So a note is posted first as a claim, and only the run
//! that wrote the oldest claim starts the flow. If that run dies in between, the flow is not
//! started at all, which costs a person's time but never a second session.

use crate::base::{Error, Result};
use crate::gitlab::{Failure, FlowStart, GitLab, MergeRequest};
use crate::policy::Policy;

#[derive(Debug)]
pub enum Once {
    /// By this run or another; or the answer was lost, and it may have been.
    Started,
    /// GitLab turned it down, and the claim stands.
    Refused(Error),
}

/// `flow` is its name in the charter, and `claim` the marker and text of the note.
pub fn start_once(
    gitlab: &GitLab,
    policy: &Policy,
    flow: &str,
    request: &MergeRequest,
    claim: (&str, &str),
    goal: &str,
) -> Result<Once> {
    let consumer_id = consumer_id(gitlab, policy, flow, request)?;
    if !gitlab.claim_note(request.id(), claim.0, claim.1)? {
        return Ok(Once::Started);
    }
    let consumer_id = match consumer_id {
        Ok(id) => id,
        Err(why) => return Ok(Once::Refused(why)),
    };
    let source_branch = request.landed_commit().is_none().then_some(request.source_branch.as_str());
    let start = FlowStart {
        project: request.project_id,
        consumer_id,
        goal,
        merge_request: request.iid,
        source_branch,
    };
    Ok(match gitlab.start_flow(start) {
        Err(error) if error.failure != Failure::AnswerLost => Once::Refused(error.into()),
        _ => Once::Started,
    })
}

fn consumer_id(
    gitlab: &GitLab,
    policy: &Policy,
    flow: &str,
    request: &MergeRequest,
) -> Result<Result<u64>> {
    let declared = policy.flows.get(flow);
    if let Some(id) = declared.and_then(|declared| declared.consumer_id) {
        return Ok(Ok(id));
    }
    let enabled = match gitlab.catalog_items(request.project_id) {
        Err(error) if error.is_denied() => return Ok(Err(error.into())),
        enabled => enabled?,
    };
    let mut named = enabled.iter().filter(|item| {
        declared.is_some_and(|declared| declared.is(flow, item.consumer_id, &item.name))
    });
    Ok(match (named.next(), named.next()) {
        (Some(only), None) => Ok(only.consumer_id),
        _ => Err(Error::new(format_args!(
            "not exactly one flow named `{flow}` is enabled in the project"
        ))
        .remedy("enable it, or give its `consumer_id` in the charter")),
    })
}
