//! Carries out a plan. All of the gate's writes to a merge request start here.

use std::ops::ControlFlow::{self, Break, Continue};

use super::memo::Memo;
use super::plan::Step;
use super::report::{Action, Ending};
use super::survey::{Judged, Situation};
use super::{LABEL, NOTE_MARKER, repair};
use crate::base::{Oid, Result};
use crate::gather::Workspace;
use crate::gitlab::{self, GitLab, MergeOutcome, MergeRequest, MrState, Pin, SquashOption, Status};
use crate::render::note::{self, GateWords};

/// Breaks off when GitLab turns out to differ from the situation, which must then be read again.
/// `ending` is corrected to what GitLab answered.
pub fn apply(
    workspace: &Workspace<'_>,
    situation: &Situation,
    steps: &[Step],
    ending: &mut Ending,
) -> Result<ControlFlow<()>> {
    let (gitlab, id) = (workspace.gitlab, situation.request.id());
    let judged =
        situation.judged().and_then(|judged| Some((judged, judged.verdict.head.as_ref()?)));
    for step in steps {
        let as_expected = match (step, judged) {
            (Step::CancelMerge, _) => gitlab.cancel_merge(id)?.state == MrState::Opened,
            // An approval can be all that someone else's auto-merge is waiting for.
            (Step::Approve, Some((judged, head))) => {
                confirm(workspace, situation, judged)?.is_some() && gitlab.approve(id, head)?
            }
            (Step::Merge, Some((judged, head))) => {
                merge(workspace, situation, judged, head, ending)?
            }
            (Step::StartRepair(attempt), Some((judged, head))) => {
                repair::start(workspace, situation, judged, head, *attempt)?
            }
            (Step::Approve | Step::Merge | Step::StartRepair(_), None) => {
                return Err(crate::base::Error::new("there is no judged commit to act on"));
            }
            (Step::WithdrawApproval, _) => gitlab.unapprove(id).map(|()| true)?,
            (Step::Label, _) => gitlab.set_labels(id, &[LABEL], &[]).map(|()| true)?,
            (Step::Unlabel, _) => gitlab.set_labels(id, &[], &[LABEL]).map(|()| true)?,
            (Step::LabelIssue(issue), _) => {
                unless_denied(gitlab.set_labels(*issue, &[LABEL], &[]))?
            }
            (Step::UnlabelIssue(issue), _) => {
                unless_denied(gitlab.set_labels(*issue, &[], &[LABEL]))?
            }
            (Step::RetryCheck(job) | Step::RetryWake(job), _) => {
                gitlab.retry_job(job).map(|_| true)?
            }
            (Step::ClearNote, _) => {
                write_note(gitlab, situation, &Ending::waiting("It may merge now"))
                    .map(|()| true)?
            }
            (Step::Note, _) => write_note(gitlab, situation, ending).map(|()| true)?,
        };
        if !as_expected {
            return Ok(Break(()));
        }
    }
    Ok(Continue(()))
}

/// An issue may be in a project where the gate has no role, which must not hold up the request.
fn unless_denied(labelled: gitlab::Result<()>) -> gitlab::Result<bool> {
    labelled.or_else(|error| if error.is_denied() { Ok(()) } else { Err(error) }).map(|()| true)
}

/// Reads again what the verdict rests on, and gives the request if none of it has changed.
fn confirm(
    workspace: &Workspace<'_>,
    situation: &Situation,
    judged: &Judged,
) -> Result<Option<MergeRequest>> {
    let gitlab = workspace.gitlab;
    let jobs_hold = judged.head.as_ref().map_or(Ok(false), |head| head.still_holds(gitlab))?;
    if !(jobs_hold && judged.terms.still_hold(workspace)?) {
        return Ok(None);
    }
    let latest = gitlab.merge_request(situation.request.id())?;
    Ok(is_as_judged(&latest, &situation.request).then_some(latest))
}

/// The guarantee is kept here: the last things read before asking are the charter's commit and the
/// request itself, and the request names the judged commit.
fn merge(
    workspace: &Workspace<'_>,
    situation: &Situation,
    judged: &Judged,
    head: &Oid,
    ending: &mut Ending,
) -> Result<bool> {
    let Workspace { gitlab, project, .. } = workspace;
    let id = situation.request.id();
    let Some(latest) = confirm(workspace, situation, judged)? else { return Ok(false) };
    let pin = Pin {
        sha: head,
        squash: latest.squash || project.squash_option == Some(SquashOption::Always),
    };
    let outcome = match project.uses_trains() {
        _ if latest.armed && Memo::recalls(situation, Action::Armed) => {
            MergeOutcome::Armed(latest.into())
        }
        true => gitlab.join_train(id, pin)?,
        false => gitlab.merge(id, pin)?,
    };
    match outcome {
        MergeOutcome::HeadMoved | MergeOutcome::AskAgain => return Ok(false),
        MergeOutcome::Merged(after) => {
            ending.action = Action::Merged;
            ending.reason = if after.target_branch == situation.request.target_branch {
                "The judged commit is merged".to_owned()
            } else {
                format!(
                    "The target was changed to `{}` as it merged, so have a person look at that branch",
                    after.target_branch
                )
            };
        }
        // The pin does not cover the target.
        MergeOutcome::Armed(after) if after.target_branch != situation.request.target_branch => {
            gitlab.cancel_merge(id)?;
            return Ok(false);
        }
        MergeOutcome::Armed(after) => {
            if let Some(hold) = hold(gitlab, &after)? {
                ending.reason = format!("{}. {hold}", ending.reason);
            }
        }
        MergeOutcome::Refused(after) if !is_as_judged(&after, &situation.request) => {
            return Ok(false);
        }
        MergeOutcome::Refused(after) => {
            *ending = Ending::waiting(
                &hold(gitlab, &after)?.unwrap_or_else(|| "GitLab cannot merge it yet".to_owned()),
            );
            ending.may_change_soon =
                after.detailed_merge_status.is_some_and(|status| status.is_transient());
        }
    }
    Ok(true)
}

/// The only change that leaves a verdict standing is that the pipeline, with nothing left in it
/// but the waking job, has succeeded.
fn is_as_judged(now: &MergeRequest, then: &MergeRequest) -> bool {
    let pipeline = |request: &MergeRequest| {
        request.head_pipeline.as_ref().map(|head| (head.summary.id, head.summary.status))
    };
    let same_pipeline = pipeline(now) == pipeline(then)
        || pipeline(now) == pipeline(then).map(|(id, _)| (id, Status::Success));
    now.state == MrState::Opened
        && !now.draft
        && now.sha == then.sha
        && now.target_branch == then.target_branch
        && same_pipeline
}

/// Which of GitLab's own checks keeps the request from merging.
fn hold(gitlab: &GitLab, request: &MergeRequest) -> Result<Option<String>> {
    let Some(status) =
        request.detailed_merge_status.as_ref().filter(|status| !status.is_transient())
    else {
        return Ok(None);
    };
    let rules: Vec<String> = match status.as_str() {
        "mergeable" | "ci_still_running" | "ci_must_pass" | "not_approved" => {
            let open = gitlab
                .approval_state(request.id())?
                .into_iter()
                .filter(|rule| !rule.approved && rule.approvals_required > 0);
            open.map(|rule| rule.name).collect()
        }
        _ => Vec::new(),
    };
    Ok(match status.as_str() {
        _ if !rules.is_empty() => {
            Some(format!("GitLab holds it for the approval rule `{}`", rules.join("`, `")))
        }
        "mergeable" | "ci_still_running" | "ci_must_pass" => None,
        other => Some(format!("GitLab holds it: `{other}`")),
    })
}

fn write_note(gitlab: &GitLab, situation: &Situation, ending: &Ending) -> Result<()> {
    let judged = situation.judged();
    let words = GateWords {
        title: ending.action.title().to_owned(),
        reason: ending.reason.clone(),
        owners: if ending.calls_owners { situation.owners.clone() } else { Vec::new() },
    };
    let mut text = note::verdict(judged.map(|judged| &judged.verdict), Some(&words))?;
    text.extend(judged.and_then(|judged| super::asked::line(judged, ending.action)));
    text.extend(Memo::after(situation, ending.action).map(|memo| memo.line()));
    gitlab.upsert_note(situation.request.id(), NOTE_MARKER, &text)?;
    Ok(())
}
