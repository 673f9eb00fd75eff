//! Carries out a plan. All of the gate's writes to a request start here.

use std::ops::ControlFlow::{self, Break, Continue};

use chrono::Utc;

use super::action::{Action, Cause};
use super::fingerprint::Fingerprint;
use super::plan::Step;
use super::snapshot::{Judged, Snapshot};
use super::{Options, Report, caps, hours, issue_labels, note, notices, overrun, repair};
use crate::base::{Error, Oid, Result};
use crate::forge::{
    Forge, LABEL, MergeOutcome, Obstacle, Pin, Reason, Request, RequestState, Status,
};
use crate::gather::{self, Workspace};
use crate::ledger::Ledger;
use crate::render::news::{News, NewsKind};
use crate::render::note::member;
use crate::render::overrun::Overrun;
use crate::render::reason;

/// Breaks off when the host turns out to differ from the snapshot, which must then be taken again.
/// `report` is corrected to what the host answered.
pub fn apply(
    workspace: &Workspace<'_>,
    options: Options<'_>,
    snapshot: &Snapshot,
    steps: &[Step],
    report: &mut Report,
) -> Result<ControlFlow<()>> {
    let (forge, id) = (workspace.forge, snapshot.request.id);
    let judged = snapshot.judged().and_then(|judged| Some((judged, judged.verdict.head.as_ref()?)));
    for step in steps {
        let as_expected = match (step, judged) {
            (Step::CancelMerge, _) => forge.cancel_merge(id)?.state == RequestState::Opened,
            // An approval can be all that someone else's auto-merge is waiting for.
            (Step::Approve, Some((judged, head))) => {
                confirm(workspace, snapshot, judged)?.is_some() && forge.approve(id, head)?
            }
            (Step::Merge, Some((judged, head))) => {
                merge(workspace, snapshot, judged, head, report)?
            }
            (Step::StartRepair(attempt), Some((judged, head))) => {
                repair::start(forge, &snapshot.request, judged, head, *attempt)?
            }
            (Step::StopSession(session), Some((judged, _))) => {
                let mut over = Overrun::new(session, judged.overruns.clone(), judged.charter());
                overrun::stop(forge, &workspace.project, Some(id.into()), &mut over)
                    .map(|_| true)?
            }
            (Step::TakeShareOfCaps, Some((judged, _))) => {
                let (ledger, share) =
                    (caps::shared(options.ledger)?, judged.standing.share.as_ref());
                share
                    .map_or(Ok(true), |it| it.take(ledger, judged.charter(), &judged.read.facts))?
            }
            (Step::GiveBackMerge, _) => {
                let taken = options.ledger.zip(snapshot.taken.as_ref());
                taken
                    .map_or(Ok(()), |(ledger, row)| caps::give_back(ledger, id, row))
                    .map(|()| true)?
            }
            (Step::Resume(event), _) => {
                let keep = |it: &Ledger| {
                    it.add_then_read(|journal| journal.add_event(event), |_| Ok(true))
                };
                options.ledger.map_or(Ok(true), keep)?
            }
            (Step::Tell(notice), _) => {
                notices::tell(forge, options, snapshot, notice).map(|()| true)?
            }
            (
                Step::Approve
                | Step::Merge
                | Step::StartRepair(_)
                | Step::StopSession(_)
                | Step::TakeShareOfCaps,
                None,
            ) => {
                return Err(Error::new("there is no judged commit to act on"));
            }
            (Step::ConfirmMember(it), _) => {
                let marker = gather::member_marker(&it.account, &it.group);
                forge.upsert_comment(id.into(), &marker, &member(it)?).map(|_| true)?
            }
            (Step::WithdrawApproval, _) => forge.withdraw_approval(id).map(|()| true)?,
            (Step::Label, _) => forge.set_label(id.into(), LABEL, true).map(|()| true)?,
            (Step::Unlabel, _) => {
                let noted = issue_labels::noted(&snapshot.thread, snapshot.own);
                issue_labels::unlabel_all(forge, id, noted)?;
                forge.set_label(id.into(), LABEL, false).map(|()| true)?
            }
            (Step::LabelIssue(issue), _) => {
                issue_labels::set(forge, *issue, true).map(|()| true)?
            }
            (Step::UnlabelIssue(it), _) => issue_labels::set(forge, *it, false).map(|()| true)?,
            (Step::RetryCheck(job) | Step::RetryWake(job), _) => forge.rerun(job).map(|()| true)?,
            (Step::ClearNote, _) => {
                let Snapshot { project, request, .. } = snapshot;
                let cleared = Report::new(project, request, Action::Waiting, &Reason::Cleared);
                note::write(forge, snapshot, &cleared).map(|_| true)?
            }
            (Step::Note, _) => {
                let is_new_call = note::write(forge, snapshot, report)?;
                if is_new_call && report.action == Action::Escalated {
                    let what = reason::with_rules(&report.reason, report.verdict.as_ref());
                    let (project, request) = (&report.project, &snapshot.request);
                    options.webhook.post(&News::of(NewsKind::Escalation, project, request, &what));
                }
                true
            }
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
    snapshot: &Snapshot,
    judged: &Judged,
) -> Result<Option<Request>> {
    let (forge, request) = (workspace.forge, &snapshot.request);
    let Some(checks) = judged.checks() else { return Ok(None) };
    if !forge.checks_stand(request, &judged.read.pipelines, checks)? {
        return Ok(None);
    }
    if judged.verdict.accepted.is_some() {
        let said = gather::acceptances(&forge.thread(request.id.into())?, Some(snapshot.own));
        if !judged.verdict.acceptances().all(|accepted| said.contains(accepted)) {
            return Ok(None);
        }
    }
    let target = &judged.target;
    let is_open = hours::closure(&target.charter, &target.freezes, Utc::now()) == Ok(None);
    if !is_open || target.has_moved(workspace)? {
        return Ok(None);
    }
    Ok(Some(forge.request(request.id)?).filter(|latest| is_as_judged(latest, request)))
}

/// The guarantee is kept here: the last things read before asking are the charter's commit and the
/// request itself, and the pin names the judged commit.
fn merge(
    workspace: &Workspace<'_>,
    snapshot: &Snapshot,
    judged: &Judged,
    head: &Oid,
    report: &mut Report,
) -> Result<bool> {
    let (&Workspace { forge, ref project, .. }, request) = (workspace, &snapshot.request);
    let Some(latest) = confirm(workspace, snapshot, judged)? else { return Ok(false) };
    let outcome = if latest.armed && Fingerprint::is_noted(snapshot, Action::Armed) {
        MergeOutcome::Armed(latest.into())
    } else {
        let pin = Pin { sha: head, squash: latest.squash || project.always_squashes };
        forge.merge(project, &latest, pin)?
    };
    match outcome {
        MergeOutcome::HeadMoved | MergeOutcome::AskAgain => return Ok(false),
        MergeOutcome::Merged(after) => {
            let reason = match after.target_branch {
                branch if branch == request.target_branch => Reason::Merged,
                branch => Reason::MergedElsewhere { branch },
            };
            report.set(Action::Merged, &reason);
            report.call = None;
        }
        // The pin does not cover the target.
        MergeOutcome::Armed(after) if after.target_branch != request.target_branch => {
            forge.cancel_merge(request.id)?;
            return Ok(false);
        }
        MergeOutcome::Armed(after) | MergeOutcome::Refused(after)
            if has_failed_to_merge(&after) && after.head.as_ref() == Some(head) =>
        {
            let action = if after.armed { Action::Armed } else { Action::Waiting };
            report.set(action, &Reason::MergeFailed(after.merge_error.unwrap_or_default()));
            report.call = Some(Cause::MergeFailed);
        }
        MergeOutcome::Armed(after) => {
            report.set(Action::Armed, &Reason::Armed(obstacle(forge, &after)?))
        }
        MergeOutcome::Refused(after) if !is_as_judged(&after, request) => return Ok(false),
        MergeOutcome::Refused(after) => {
            report.set(Action::Waiting, &Reason::NotMerged(obstacle(forge, &after)?));
            report.may_change_soon = after.is_being_checked;
        }
    }
    Ok(true)
}

/// The only change that leaves a verdict standing is that the pipeline, with nothing left in it
/// but the waking job, has succeeded.
fn is_as_judged(now: &Request, then: &Request) -> bool {
    let pipeline = |request: &Request| request.head_pipeline.as_ref().map(|it| (it.id, it.status));
    let same_pipeline = pipeline(now) == pipeline(then)
        || pipeline(now) == pipeline(then).map(|(id, _)| (id, Status::Success));
    now.state == RequestState::Opened
        && !now.draft
        && now.head == then.head
        && now.target_branch == then.target_branch
        && now.dismissals == then.dismissals
        && same_pipeline
}

fn obstacle(forge: &dyn Forge, request: &Request) -> Result<Option<Obstacle>> {
    let rules = Some(forge.open_approval_rules(request)?).filter(|rules| !rules.is_empty());
    let other = request.hold.as_ref().map(|hold| Obstacle::Other(hold.name.clone()));
    Ok(rules.map(Obstacle::ApprovalRules).or(other))
}

/// The error of an earlier attempt stays while a new one is under way.
fn has_failed_to_merge(request: &Request) -> bool {
    let is_under_way = request.state == RequestState::Locked
        || request.head_pipeline.as_ref().is_some_and(|it| it.status.is_under_way());
    !is_under_way && request.merge_error.as_ref().is_some_and(|error| !error.is_empty())
}
