//! Asking GitLab to merge one exact commit, and taking the request back.

use serde::de::IgnoredAny;
use serde_json::json;

use super::GitLab;
use super::address::Route;
use super::pipelines::is_train;
use crate::forge::{MergeOutcome, Pin, Request, RequestId, RequestState, Status};
use crate::http::{Call, Failure, Result};

const MAY_MERGE: &str = "the right to merge into the target branch \
                         (Settings > Repository > Protected branches > Allowed to merge)";

impl GitLab {
    /// Merges at once if GitLab's own checks allow, and otherwise arms auto-merge. Sent once.
    pub fn merge_or_arm(&self, id: RequestId, pin: Pin) -> Result<MergeOutcome> {
        self.ask(self.put(id.route("merge")), id, pin, ("merge_when_pipeline_succeeds", true))
    }

    /// [`Self::merge_or_arm`] for a project with merge trains, which older servers would go around.
    pub fn join_train(&self, request: &Request, pin: Pin) -> Result<MergeOutcome> {
        let id = request.id;
        let route = id.project.route(format_args!("merge_trains/merge_requests/{}", id.number));
        // Auto-merge would wait for ever for the pipeline that was cancelled when it left.
        let has_left_train = !request.armed
            && request.head_pipeline.as_ref().is_some_and(|head| {
                is_train(head) && matches!(head.status, Status::Canceled | Status::Canceling)
            });
        self.ask(self.post(route), id, pin, ("when_pipeline_succeeds", !has_left_train))
    }

    /// Also takes the request off its train. GitLab answers alike whether or not it cancelled, so
    /// the request is read again and returned: it may have merged meanwhile.
    pub fn disarm(&self, id: RequestId) -> Result<Request> {
        let call = self.post(id.route("cancel_merge_when_pipeline_succeeds")).needs(MAY_MERGE);
        let answer = call.run();
        let request = self.merge_request(id)?;
        if request.armed && request.state == RequestState::Opened {
            answer?;
            return Err(call.error(Failure::Withheld, "auto-merge is still set"));
        }
        Ok(request)
    }

    /// `auto_merge` has an older name on each route.
    fn ask(
        &self,
        call: Call,
        id: RequestId,
        pin: Pin,
        (old_name, waits): (&str, bool),
    ) -> Result<MergeOutcome> {
        // A server that does not know a flag's name ignores it and merges at once.
        let mut body = json!({ "sha": pin.sha, "auto_merge": waits, old_name: waits });
        if pin.squash {
            body["squash"] = true.into();
        }
        let is_refused = match call.json(body).needs(MAY_MERGE).send_now::<IgnoredAny>() {
            Ok(_) => false,
            Err(error) => match error.status() {
                Some(409) if error.detail.contains("SHA") => return Ok(MergeOutcome::HeadMoved),
                Some(400 | 405 | 406 | 409 | 422) => true,
                _ => return Err(error),
            },
        };
        let request = Box::new(self.merge_request(id)?);
        Ok(match request.state {
            _ if request.head.as_ref() != Some(pin.sha) => MergeOutcome::HeadMoved,
            RequestState::Merged => MergeOutcome::Merged(request),
            RequestState::Opened if request.armed => MergeOutcome::Armed(request),
            RequestState::Locked => MergeOutcome::Armed(request),
            _ if is_refused => MergeOutcome::Refused(request),
            _ => MergeOutcome::AskAgain,
        })
    }
}
