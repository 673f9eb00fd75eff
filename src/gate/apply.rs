//! Carries out a plan. All of the gate's writes to a merge request start here.

use std::ops::ControlFlow::{self, Break, Continue};

use super::calls::Cause;
use super::memo::Memo;
use super::plan::Step;
use super::report::{Action, Ending};
use super::survey::{Judged, Situation};
use super::{LABEL, issue_labels, note, repair};
use crate::base::{Oid, Result};
use crate::gather::{self, Workspace};
use crate::gitlab::{GitLab, MergeOutcome, MergeRequest, MrState, Pin, SquashOption, Status};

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
            (Step::Unlabel, _) => {
                issue_labels::unlabel_all(gitlab, id)?;
                gitlab.set_labels(id, &[], &[LABEL]).map(|()| true)?
            }
            (Step::LabelIssue(issue), _) => {
                issue_labels::set(gitlab, *issue, true).map(|()| true)?
            }
            (Step::UnlabelIssue(issue), _) => {
                issue_labels::set(gitlab, *issue, false).map(|()| true)?
            }
            (Step::RetryCheck(job) | Step::RetryWake(job), _) => {
                gitlab.retry_job(job).map(|_| true)?
            }
            (Step::ClearNote, _) => {
                note::write(gitlab, situation, &Ending::waiting("It may merge now"))
                    .map(|()| true)?
            }
            (Step::Note, _) => note::write(gitlab, situation, ending).map(|()| true)?,
        };
        if !as_expected {
            return Ok(Break(()));
        }
    }
    Ok(Continue(()))
}

/// Reads again what the verdict rests on, and gives the request if none of it has changed.
fn confirm(
    workspace: &Workspace<'_>,
    situation: &Situation,
    judged: &Judged,
) -> Result<Option<MergeRequest>> {
    let gitlab = workspace.gitlab;
    let (request, known) = (&situation.request, judged.pipelines.iter().rev());
    let listed = gather::listed_pipelines(gitlab, request)?;
    if !listed.iter().map(|it| it.id).eq(known.map(|it| it.id)) {
        return Ok(None);
    }
    let jobs_hold = judged.head.as_ref().map_or(Ok(false), |head| head.still_holds(gitlab))?;
    let acceptance_holds = match &judged.verdict.accepted {
        Some(accepted) => gather::acceptances(&gitlab.notes(request.id())?, Some(situation.own))
            .contains(accepted),
        None => true,
    };
    if !(jobs_hold && acceptance_holds && judged.terms.still_hold(workspace)?) {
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
        true => gitlab.join_train(&latest, pin)?,
        false => gitlab.merge(id, pin)?,
    };
    match outcome {
        MergeOutcome::HeadMoved | MergeOutcome::AskAgain => return Ok(false),
        MergeOutcome::Merged(after) => {
            (ending.action, ending.call) = (Action::Merged, None);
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
        MergeOutcome::Armed(after) | MergeOutcome::Refused(after)
            if merge_failure(&after).is_some() && after.sha.as_ref() == Some(head) =>
        {
            let error = after.merge_error.unwrap_or_default();
            ending.action = if after.armed { Action::Armed } else { Action::Waiting };
            ending.reason = format!("GitLab could not merge it: {}", error.trim_end_matches('.'));
            ending.call = Some(Cause::MergeFailed);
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
            ending.action = Action::Waiting;
            ending.reason =
                hold(gitlab, &after)?.unwrap_or_else(|| "GitLab cannot merge it yet".to_owned());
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
    let hold = request.hold();
    if hold.is_none_or(|hold| hold.as_str() == "not_approved") {
        let rules = gitlab.approval_state(request.id())?.into_iter();
        let open = rules.filter(|rule| !rule.approved && rule.approvals_required > 0);
        let names: Vec<String> = open.map(|rule| rule.name).collect();
        if !names.is_empty() {
            return Ok(Some(format!(
                "GitLab holds it for the approval rule `{}`",
                names.join("`, `")
            )));
        }
    }
    Ok(hold.map(|hold| format!("GitLab holds it: `{hold}`")))
}

/// GitLab keeps the error of an earlier attempt while a new one is under way.
fn merge_failure(request: &MergeRequest) -> Option<&String> {
    let head = request.head_pipeline.as_ref();
    let is_under_way = request.state == MrState::Locked
        || head.is_some_and(|pipeline| pipeline.summary.status.is_under_way());
    request.merge_error.as_ref().filter(|error| !is_under_way && !error.is_empty())
}
