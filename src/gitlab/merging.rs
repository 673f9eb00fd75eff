//! Asking GitLab to merge one exact commit, and taking the request back.

use serde::de::IgnoredAny;
use serde_json::json;

use super::http::Call;
use super::{Failure, GitLab, MergeRequest, MrId, MrState, Result};
use crate::base::Oid;

const MAY_MERGE: &str = "the right to merge into the target branch \
                         (Settings > Repository > Protected branches > Allowed to merge)";

/// No merge can be asked for without naming its commit.
#[derive(Debug, Clone, Copy)]
pub struct Pin<'a> {
    pub sha: &'a Oid,
    pub squash: bool,
}

/// Each merge request here was read after asking. The pin does not cover its target branch.
#[derive(Debug, Clone)]
pub enum MergeOutcome {
    /// The pinned commit is merged.
    Merged(Box<MergeRequest>),
    /// Auto-merge is set, or the request is on its train.
    Armed(Box<MergeRequest>),
    /// The head is no longer the pinned commit. GitLab drops an auto-merge that was set for it.
    HeadMoved,
    /// GitLab can neither merge nor arm it; `detailed_merge_status` says why.
    Refused(Box<MergeRequest>),
    /// A passing fault, and nothing came of the request. The pause that GitLab asked for is over,
    /// so whatever the decision rested on should be read again before asking again.
    AskAgain,
}

impl GitLab {
    /// Merges at once if GitLab's own checks allow, and otherwise arms auto-merge. Sent once.
    pub fn merge(&self, id: MrId, pin: Pin) -> Result<MergeOutcome> {
        self.ask(self.put(id.route("merge")), id, pin, true)
    }

    /// [`Self::merge`] for a project with merge trains, which older servers would go around.
    pub fn join_train(&self, request: &MergeRequest, pin: Pin) -> Result<MergeOutcome> {
        let id = request.id();
        let route = id.project.route(format_args!("merge_trains/merge_requests/{}", id.iid));
        // Auto-merge would wait for ever for the pipeline that was cancelled when it left.
        self.ask(self.post(route), id, pin, !request.has_left_train())
    }

    /// Also takes the request off its train. GitLab answers alike whether or not it cancelled, so
    /// the request is read again and returned: it may have merged meanwhile.
    pub fn cancel_merge(&self, id: MrId) -> Result<MergeRequest> {
        let call = self.post(id.route("cancel_merge_when_pipeline_succeeds")).needs(MAY_MERGE);
        let answer = call.run();
        let request = self.merge_request(id)?;
        if request.armed && request.state == MrState::Opened {
            answer?;
            return Err(call.error(Failure::Withheld, "auto-merge is still set"));
        }
        Ok(request)
    }

    fn ask(&self, call: Call, id: MrId, pin: Pin, waits: bool) -> Result<MergeOutcome> {
        // A server that does not know a flag's name ignores it and merges at once.
        let mut body = json!({
            "sha": pin.sha,
            "auto_merge": waits,
            "merge_when_pipeline_succeeds": waits,
            "when_pipeline_succeeds": waits,
        });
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
            _ if request.sha.as_ref() != Some(pin.sha) => MergeOutcome::HeadMoved,
            MrState::Merged => MergeOutcome::Merged(request),
            MrState::Opened if request.armed => MergeOutcome::Armed(request),
            MrState::Locked => MergeOutcome::Armed(request),
            _ if is_refused => MergeOutcome::Refused(request),
            _ => MergeOutcome::AskAgain,
        })
    }
}
