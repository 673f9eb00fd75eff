//! `on_failure.revert`: one request that takes a bad merge back, and one call to the owners.
//!
//! A note on the merged request is written last, and says that all this was done.

use chrono::{TimeDelta, Utc};

use super::aftermath::stages;
use super::blame::{Blame, FailedJob};
use super::patch::Patch;
use crate::base::{Oid, Result, Stage};
use crate::change::{Repo, Span};
use crate::forge::{Marker, NewRequest, revert_branch};
use crate::gather::{TargetBranch, Workspace};
use crate::http::{ApiError, found};
use crate::ledger::{Merger, Record};
use crate::policy::{Charter, Mode};
use crate::render::revert::{RevertEnd, RevertView};

/// The target has moved on from an older merge, and people know of its failure.
const OLDEST_MERGE: TimeDelta = TimeDelta::days(7);

/// How long people, and a job's own `retry`, have to show that a failure was chance.
const GRACE: TimeDelta = TimeDelta::minutes(30);

/// Takes the next step, and says whether more is to come. `floor` is today's.
pub fn pursue(
    workspace: &Workspace<'_>,
    floor: Option<&Charter>,
    record: &Record,
    blame: &Blame,
) -> Result<bool> {
    let (forge, run) = (workspace.forge, &record.run);
    let (Some(merge), Some(span)) = (&run.merge, &record.facts.span) else { return Ok(false) };
    let is_due = merge.by == Merger::Gate
        && merge.aftermath.is_blamed()
        && merge.aftermath.reverted_by.is_none()
        && Utc::now() - run.ended_at < OLDEST_MERGE
        && record.charter.load().is_ok_and(|then| asks_for_it(&then));
    let marker = Marker::Receipt.with("revert");
    if !is_due || forge.thread(run.id.into())?.marked(&marker, forge.account()?.id).is_some() {
        return Ok(false);
    }
    let target = TargetBranch::read(workspace, &span.target_name, floor)?;
    let Some(target) = target.ok().filter(|now| asks_for_it(&now.charter)) else {
        return Ok(false);
    };
    let Blame::Jobs(jobs) = blame else { return Ok(true) };
    let failing: Vec<_> = jobs.iter().filter(|job| !job.is_mended).collect();
    if failing.is_empty() {
        return Ok(false);
    }
    if !is_confirmed(workspace, &failing, &target, &merge.commit)? {
        return Ok(true);
    }
    let owners = target.charter.owners.iter().map(|owner| owner.value.clone()).collect();
    let view = RevertView::new(run, &span.target_name, owners);
    let end = match open(workspace, record, span, &view) {
        Err(refusal) if matches!(refusal.status(), Some(400 | 403 | 409 | 422)) => {
            RevertEnd::Refused(refusal.shown.problem)
        }
        end => end?,
    };
    forge.upsert_comment(run.id.into(), &marker, &view.note(&end)?)?;
    Ok(false)
}

fn asks_for_it(charter: &Charter) -> bool {
    charter.mode == Mode::Enforce && charter.on_failure.revert
}

/// Whether the failure is no chance. To find out, tests and scans are run once more, but only at
/// the target's tip: a pass lets the pipeline go on, and it must not deploy an older commit.
fn is_confirmed(
    workspace: &Workspace<'_>,
    failing: &[&FailedJob],
    target: &TargetBranch,
    landed: &Oid,
) -> Result<bool> {
    if failing.iter().any(|job| job.is_repeated) {
        return Ok(true);
    }
    let mut is_confirmed = false;
    for FailedJob { result, .. } in failing {
        let stages = stages(result, &target.charter.stages);
        let only_checks = !stages.is_empty()
            && stages.iter().all(|stage| matches!(stage, Stage::Verify | Stage::Secure));
        if let Some(job) = result.job.as_ref().filter(|_| only_checks && target.tip == *landed) {
            match workspace.forge.rerun(job) {
                Ok(()) => continue,
                Err(error) if error.is_denied() => {}
                Err(error) => return Err(error.into()),
            }
        }
        is_confirmed |= result.ended_at.is_none_or(|at| Utc::now() - at >= GRACE);
    }
    Ok(is_confirmed)
}

fn open(
    workspace: &Workspace<'_>,
    record: &Record,
    span: &Span,
    view: &RevertView<'_>,
) -> Result<RevertEnd, ApiError> {
    let Workspace { forge, repo, project } = workspace;
    let (host, branch) = (forge.deliveries()?, &revert_branch(record.run.id.number));
    if let Some(request) = host.own_request_from(project.id, branch)? {
        return Ok(RevertEnd::Opened(request.web_url));
    }
    let (title, description) = (&view.title(), &view.description()?);
    let target = &span.target_name;
    let new = NewRequest { project: project.id, branch, target, title, description };
    let was_there = found(forge.branch_tip(project.id, branch))?.is_some();
    repo.fetch([span.base.as_str(), span.head.as_str()])?;
    let Some(tip) = host.revert(repo, new, &commits_to_revert(repo, span)?)? else {
        return Ok(RevertEnd::Conflict);
    };
    // Anybody who may push can make a branch of this name first.
    if was_there && !only_reverts(workspace, span, &tip)? {
        return Ok(RevertEnd::Refused(format!("the branch `{branch}` holds other changes")));
    }
    Ok(RevertEnd::Opened(host.open_request(new)?.web_url))
}

/// Newest first: the merge or squash commit, or each commit of a fast-forward that changes a file.
fn commits_to_revert(repo: &Repo, span: &Span) -> Result<Vec<Oid>> {
    if repo.commit(&span.head)?.parents.first() == Some(&span.base) {
        return Ok(vec![span.head.clone()]);
    }
    let mut commits = Vec::new();
    for commit in repo.commits(Some(&span.base), &span.head)? {
        if let [parent] = &commit.parents[..]
            && !Patch::read(repo, parent, &commit.id)?.files.is_empty()
        {
            commits.push(commit.id);
        }
    }
    Ok(commits)
}

fn only_reverts(workspace: &Workspace<'_>, span: &Span, tip: &Oid) -> Result<bool> {
    let repo = &workspace.repo;
    let Some(base) = repo.merge_base(&workspace.tip(&span.target_name)?, tip)? else {
        return Ok(false);
    };
    let (merged, own) =
        (Patch::read(repo, &span.base, &span.head)?, Patch::read(repo, &base, tip)?);
    Ok(own.files.iter().all(|file| merged.touches(&file.path))
        && !own.lines.is_empty()
        && own.lines.undoing(&merged.lines) == own.lines)
}
