//! Whether a merge broke its target's pipeline. That takes proof: a job that passed just before
//! it, and has never passed on it.

use chrono::{TimeDelta, Utc};

use super::patch::Patch;
use super::timeline::Step;
use crate::base::text::listed;
use crate::base::{Oid, Result};
use crate::change::role::Role;
use crate::change::{ChangedFile, Status};
use crate::forge::{self, JobResult, Pipeline};
use crate::gather::Workspace;
use crate::ledger::Record;

/// A merge that has no pipeline after this long gets none.
pub const PIPELINE_DELAY: TimeDelta = TimeDelta::hours(1);

/// How many later commits are searched for the next run of a failed job.
const LATER_COMMITS: usize = 20;

const FIX_WORDS: &str = "fix fixes fixed fixing hotfix bugfix repair repairs";

pub enum Blame {
    /// A pipeline is still to end, or to start.
    Unknown,
    None {
        /// A manual job holds up its pipeline, which may yet fail.
        is_blocked: bool,
    },
    Jobs(Vec<FailedJob>),
}

pub struct FailedJob {
    pub result: JobResult,
    /// It failed again, on a retry or on a later commit.
    pub is_repeated: bool,
    /// It passes since a fix or a revert.
    pub is_mended: bool,
}

/// `later` is what has landed on the target since the merge.
pub fn blame(workspace: &Workspace<'_>, record: &Record, later: &[Step]) -> Result<Blame> {
    let (Some(merge), Some(span)) = (&record.run.merge, &record.facts.span) else {
        return Ok(Blame::Unknown);
    };
    let (host, project) = (workspace.forge.deliveries()?, workspace.project.id);
    let pipelines = |commit: &Oid| host.branch_pipelines(project, &span.target_name, commit);
    let own = pipelines(&merge.commit)?;
    let is_awaited = Utc::now() - record.run.ended_at < PIPELINE_DELAY;
    // Pipelines can be deleted, which clears nobody.
    if is_under_way(&own) || own.is_empty() && (is_awaited || merge.aftermath.is_blamed()) {
        return Ok(Blame::Unknown);
    }
    // A request that came in with other work shares its pipeline.
    if span.head != merge.commit || own.iter().all(|it| it.status.is_success()) {
        return Ok(Blame::None { is_blocked: false });
    }
    let none = Blame::None { is_blocked: own.iter().any(|it| it.status == forge::Status::Manual) };
    let mut failed = host.job_results(&own)?;
    if failed.iter().any(|job| job.is_running) {
        return Ok(Blame::Unknown);
    }
    failed.retain(JobResult::only_fails);
    if failed.is_empty() {
        return Ok(none);
    }
    let before = pipelines(&span.target)?;
    let then = host.job_results(&before)?;
    let mut jobs = Vec::new();
    for result in failed {
        let was_green = match last_pass(&then, &result.name) {
            None if is_under_way(&before) => return Ok(Blame::Unknown),
            None => merge.aftermath.broken_jobs.iter().any(|job| job.label == result.name),
            Some(passed) => passed,
        };
        let is_repeated = result.passes.len() > 1;
        jobs.extend(was_green.then_some(FailedJob { result, is_repeated, is_mended: false }));
    }

    let mut may_be_fixed = false;
    for step in later.iter().take(LATER_COMMITS) {
        if jobs.iter().all(|job| job.is_mended) {
            break;
        }
        may_be_fixed = may_be_fixed || may_fix(step, step.patch(&workspace.repo)?, record);
        let results = host.job_results(&pipelines(&step.commit)?)?;
        jobs.retain_mut(|job| {
            let passed = last_pass(&results, &job.result.name).filter(|_| !job.is_mended);
            let is_flaky = passed == Some(true) && !may_be_fixed;
            job.is_repeated |= passed == Some(false);
            job.is_mended |= passed == Some(true);
            !is_flaky
        });
    }
    Ok(if jobs.is_empty() { none } else { Blame::Jobs(jobs) })
}

fn is_under_way(pipelines: &[Pipeline]) -> bool {
    pipelines.iter().any(|it| it.status.is_under_way())
}

/// Whether the job's last attempt passed; `None` if none ran to its end.
fn last_pass(results: &[JobResult], name: &str) -> Option<bool> {
    results.iter().find(|job| job.name == name)?.passes.last().copied()
}

/// It says so, touches a file of the merge, or changes a test. Words can keep blame, never lift it.
fn may_fix(step: &Step, patch: &Patch, record: &Record) -> bool {
    let words = step.messages.join(" ").to_lowercase();
    let is_test_edit = |file: &ChangedFile| {
        file.status != Status::Added && matches!(Role::of(&file.path), Role::Test | Role::Fixture)
    };
    let mut paths = record.facts.change.files.iter().flat_map(ChangedFile::paths);
    step.speaks_of_reverting
        || words.split(|c: char| !c.is_alphanumeric()).any(|word| listed(FIX_WORDS, word))
        || paths.any(|path| patch.touches(path))
        || patch.files.iter().any(is_test_edit)
}
