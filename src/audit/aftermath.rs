//! Finds out how a recorded merge has ended so far. Nothing here writes to the host.

use super::blame::{Blame, FailedJob, blame};
use super::reverts::standing_revert;
use super::timeline::{Step, Timeline};
use crate::base::{Result, Stage};
use crate::forge::JobResult;
use crate::gather::Workspace;
use crate::http::found;
use crate::ledger::{Aftermath, Link, MergeResult, Record, stages_of};
use crate::policy::Stages;

/// Brings the record's aftermath up to date, and changes nothing else in it.
pub fn learn(workspace: &Workspace<'_>, record: &mut Record) -> Result<Blame> {
    let (Some(merge), Some(branch)) = (&record.run.merge, &record.verdict.target_branch) else {
        return Ok(Blame::Unknown);
    };
    let timeline = match found(workspace.forge.branch_tip(workspace.project.id, branch))? {
        Some(tip) => Timeline::read(workspace, &merge.commit, &tip)?,
        None => None,
    };
    // A branch that is gone, or has lost the merge, has no news of it.
    let later = timeline.as_ref().and_then(|it| it.after(&merge.commit));
    let (mut aftermath, blame) = with_blame(workspace, record, later.unwrap_or_default())?;
    if let Some(later) = later {
        aftermath.reverted_by = standing_revert(workspace, record, later)?;
    }
    if let Some(merge) = &mut record.run.merge {
        merge.aftermath = aftermath;
    }
    Ok(blame)
}

/// The record's aftermath, with what the target's pipelines say today.
pub fn with_blame(
    workspace: &Workspace<'_>,
    record: &Record,
    later: &[Step],
) -> Result<(Aftermath, Blame)> {
    let mut aftermath =
        record.run.merge.as_ref().map(|it| it.aftermath.clone()).unwrap_or_default();
    let blame = blame(workspace, record, later)?;
    match &blame {
        Blame::Unknown => {}
        // A record of the first release is not rewritten to say so.
        Blame::None { .. }
            if aftermath.pipeline.is_none()
                && record.run.pipeline_result() == Some(MergeResult::Well) => {}
        Blame::None { is_blocked } => {
            aftermath.awaits_manual_job = *is_blocked;
            (aftermath.pipeline, aftermath.broken_jobs) = (Some(MergeResult::Well), vec![])
        }
        Blame::Jobs(jobs) => {
            aftermath.awaits_manual_job = false;
            let set = record.charter.load().map(|it| it.stages.clone()).unwrap_or_default();
            let is_canary = |job: &FailedJob| stages(&job.result, &set).contains(&Stage::Monitor);
            aftermath.pipeline = Some(match jobs.iter().all(is_canary) {
                true => MergeResult::CanaryFailed,
                false => MergeResult::BrokePipeline,
            });
            let link = |FailedJob { result, .. }: &FailedJob| Link::new(&result.name, &result.url);
            aftermath.broken_jobs = jobs.iter().map(link).collect();
        }
    }
    Ok((aftermath, blame))
}

pub fn stages(result: &JobResult, set: &Stages) -> Vec<Stage> {
    let Some(job) = &result.job else { return stages_of(&result.name, &[], true, set) };
    let reports: Vec<_> = job.artifacts.iter().map(|kept| kept.file_type.as_str()).collect();
    stages_of(&job.name, &reports, true, set)
}
