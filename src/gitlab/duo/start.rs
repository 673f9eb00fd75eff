//! Starts a Duo flow at most once.
//!
//! The Flows API has no idempotency key. So a note is posted first as a claim, and only the run
//! that wrote the oldest claim starts the flow. If that run dies in between, the flow is not
//! started at all, which costs a person's time but never a second session.

use super::flows::NewSession;
use crate::base::Error;
use crate::forge::{FlowStart, ProjectId, Request, Started};
use crate::gitlab::GitLab;
use crate::http::{Failure, Result};

impl GitLab {
    pub fn start_once(&self, request: &Request, start: FlowStart) -> Result<Started> {
        let consumer_id = self.consumer_id(request.id.project, start)?;
        if !self.claim_note(request.id.into(), start.marker, start.text)? {
            return Ok(Started::Yes);
        }
        let session = NewSession {
            project: request.id.project,
            consumer_id: match consumer_id {
                Ok(id) => id,
                Err(why) => return Ok(Started::Refused(why)),
            },
            goal: start.goal,
            merge_request: request.id.number,
            source_branch: request.named_commit().is_none().then_some(&request.source_branch),
        };
        Ok(match self.start_session(session) {
            Err(error) if !error.is(Failure::AnswerLost) => Started::Refused(error.into()),
            _ => Started::Yes,
        })
    }

    /// The inner error says why asking again would not find it.
    fn consumer_id(&self, project: ProjectId, start: FlowStart) -> Result<Result<u64, Error>> {
        let (flow, declared) = (start.flow, start.policy.flows.get(start.flow));
        if let Some(id) = declared.and_then(|declared| declared.consumer_id) {
            return Ok(Ok(id));
        }
        let enabled = match self.catalog_items(project) {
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
}
