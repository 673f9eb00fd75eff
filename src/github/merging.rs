//! Merging one commit, taking back others' auto-merge, and approving.
//!
//! GitHub's auto-merge goes on after a writer's push, and agents are writers. So the gate never
//! arms a request. It merges at once, naming the commit, or not at all.

use reqwest::Method;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::GitHub;
use crate::base::Oid;
use crate::forge::{Hold, LiftedBy, MergeOutcome, Pin, Request, RequestId, RequestState};
use crate::http::{Failure, Result};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Methods {
    merge_commit_allowed: bool,
    squash_merge_allowed: bool,
    rebase_merge_allowed: bool,
    #[serde(rename = "ref")]
    target: Option<Target>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Target {
    ref_update_rule: Option<Protection>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Protection {
    requires_linear_history: bool,
}

impl GitHub {
    pub(super) fn merge_pinned(&self, request: &Request, pin: Pin) -> Result<MergeOutcome> {
        let id = request.id;
        if request.hold.is_some() {
            return self.refused_by_hold(id, pin);
        }
        let method = self.merge_method(request)?;
        let call = self.call(Method::PUT, id.project, format_args!("pulls/{}/merge", id.number))?;
        let call =
            call.needs("write access to contents, and the right to update the target branch");
        let answer =
            call.json(json!({"sha": pin.sha, "merge_method": method})).send_now::<IgnoredAny>();
        let after = self.pull_request(id)?;
        let is_pinned = after.head.as_ref() == Some(pin.sha);
        Ok(match answer {
            Ok(Some(_)) => MergeOutcome::Merged(after.into()),
            _ if is_pinned && after.state == RequestState::Merged => {
                MergeOutcome::Merged(after.into())
            }
            Ok(None) => MergeOutcome::AskAgain,
            Err(error) if error.status() == Some(409) || !is_pinned => MergeOutcome::HeadMoved,
            Err(error) if error.detail.contains("Base branch was modified") => {
                MergeOutcome::AskAgain
            }
            Err(error) if error.status() == Some(405) => {
                let words = Vec::from_iter(error.detail.split_whitespace()).join(" ");
                let hold =
                    after.hold.clone().or(Some(Hold { name: words, lifted_by: LiftedBy::Other }));
                MergeOutcome::Refused(Request { hold, ..after }.into())
            }
            // As for a change to a workflow, which the gate's App should have no right to merge.
            Err(error) if matches!(error.status(), Some(403 | 422)) => {
                let merge_error = Some(error.detail);
                MergeOutcome::Refused(Request { merge_error, head_pipeline: None, ..after }.into())
            }
            Err(error) => return Err(error),
        })
    }

    /// A rule can demand that the last push be approved, and the gate's approval may be older.
    fn refused_by_hold(&self, id: RequestId, pin: Pin) -> Result<MergeOutcome> {
        let (pull, own) = (self.pull(id)?, self.current_account()?.id);
        if pull
            .reviews
            .approval_by(own)
            .is_some_and(|it| it.commit.as_ref().is_none_or(|it| it.oid != *pin.sha))
        {
            return self.dismiss_approval(id).map(|()| MergeOutcome::AskAgain);
        }
        Ok(MergeOutcome::Refused(self.to_request(pull).into()))
    }

    /// The first that the repository and the target's rules allow.
    fn merge_method(&self, request: &Request) -> Result<&'static str> {
        let (project, branch) = (request.id.project, &request.target_branch);
        let selection = "mergeCommitAllowed squashMergeAllowed rebaseMergeAllowed
            ref(qualifiedName: $ref) { refUpdateRule { requiresLinearHistory } }";
        let query = self.query_in(project, "the merge methods", selection)?;
        let set: Methods = query.with("ref", "String!", format!("refs/heads/{branch}")).send()?;
        let rules = self.rules(project, branch)?;
        let is_linear = rules.iter().any(|rule| rule.kind == "required_linear_history")
            || set
                .target
                .and_then(|it| it.ref_update_rule)
                .is_some_and(|it| it.requires_linear_history);
        let lists =
            || rules.iter().filter_map(|rule| rule.parameters.allowed_merge_methods.as_ref());
        let methods = [
            ("merge", set.merge_commit_allowed && !is_linear),
            ("squash", set.squash_merge_allowed),
            ("rebase", set.rebase_merge_allowed),
        ];
        let allowed = methods
            .into_iter()
            .find(|(name, is_on)| *is_on && lists().all(|it| it.iter().any(|it| it == name)));
        // With none, GitHub's refusal says why.
        Ok(allowed.map_or("merge", |(name, _)| name))
    }

    pub(super) fn disarm(&self, id: RequestId) -> Result<Request> {
        let pull = self.pull(id)?;
        let ways = [
            (pull.auto_merge_request.is_some(), "disablePullRequestAutoMerge", "pullRequestId"),
            (pull.is_in_merge_queue, "dequeuePullRequest", "id"),
        ];
        let mut asked = Ok(());
        for (_, name, key) in ways.into_iter().filter(|(is_due, ..)| *is_due) {
            let selection = format!("{name}(input: {{ {key}: $id }}) {{ clientMutationId }}");
            let mutation =
                self.mutation(&format!("cancelling the merge of {}", id.reference()), selection);
            asked = asked.and(mutation.with("id", "ID!", &pull.id).send::<IgnoredAny>().map(drop));
        }
        // A refusal may only mean that it is done already.
        let after = self.pull_request(id)?;
        if !after.armed {
            return Ok(after);
        }
        asked?;
        Err(self.graphql(id.reference()).error(Failure::Withheld, "it is still set to merge"))
    }

    pub(super) fn add_approval(&self, id: RequestId, head: &Oid) -> Result<bool> {
        let own = self.current_account()?.id;
        let pull = self.pull(id)?;
        if pull.head_ref_oid != *head || pull.reviews.approval_by(own).is_some() {
            return Ok(pull.head_ref_oid == *head);
        }
        // The approval may be all that an auto-merge waits for, and that would take any later push.
        if pull.auto_merge_request.is_some() {
            self.disarm(id)?;
        }
        let call = self.post(id.project, format_args!("pulls/{}/reviews", id.number))?;
        let call = call
            .needs("write access to pull requests")
            .json(json!({"commit_id": head, "event": "APPROVE"}));
        let given =
            call.send_or_find(|| Ok(self.pull(id)?.reviews.approval_by(own).map(|_| IgnoredAny)));
        // GitHub takes an approval of a commit that is no longer the head.
        if self.pull(id)?.head_ref_oid != *head {
            return self.dismiss_approval(id).map(|()| false);
        }
        given.map(|_| true)
    }

    pub(super) fn dismiss_approval(&self, id: RequestId) -> Result<()> {
        let (own, mut last) = (self.current_account()?.id, None);
        // Two gates at once may each have approved.
        while let Some(review) = self.pull(id)?.reviews.approval_by(own).map(|it| it.id) {
            let route = format!("pulls/{}/reviews/{review}/dismissals", id.number);
            let call =
                self.call(Method::PUT, id.project, route)?.needs("the right to dismiss reviews");
            if let Some((tried, result)) = last
                && tried == review
            {
                return Result::and(
                    result,
                    Err(call.error(Failure::Withheld, "the approval still stands")),
                );
            }
            last = Some((
                review,
                call.json(json!({"message": "The gate no longer vouches for this."})).run(),
            ));
        }
        Ok(())
    }
}
