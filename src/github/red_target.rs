//! Whether something has failed on a branch and not passed since.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use serde::Deserialize;

use super::GitHub;
use super::activity::Push;
use super::jobs::{Work, has_failed, is_part_of};
use super::outside_checks::{Posting, last_results};
use super::runs::Run;
use crate::base::{Oid, text};
use crate::forge::{CHECK_JOB, FailedCheck, Job, ProjectId, Status, Time};
use crate::http::Result;
use crate::setup::workflow::Workflow;

/// How far back an outside check's last result is looked for.
const EARLIER_PUSHES: usize = 5;

/// A job can fail in a run that goes on, is cancelled or is run again.
fn may_have_failed(run: &&Run) -> bool {
    !matches!(run.status(), Status::Success | Status::Skipped)
}

/// Once the next push has cancelled a run, its jobs end in any way. Before that, a job that ends as
/// cancelled has run out of time, or somebody has stopped it.
fn failed_by_itself(job: &Job, run: &Run, all: &[Run]) -> bool {
    let later = all.iter().filter(|it| it.head_sha != run.head_sha && it.id > run.id);
    let cut_at = later.map(|it| it.created_at).min().filter(|_| run.status() == Status::Canceled);
    let at = if job.status == Status::Failed { job.started_at } else { job.finished_at };
    has_failed(job) && (cut_at.is_none() || at < cut_at)
}

/// Such a workflow can leave out a job without skipping it.
fn has_dynamic_matrix(file: &[u8]) -> bool {
    text::decode(file).to_lowercase().contains("fromjson")
}

impl GitHub {
    /// `runs` are of pushes, newest first. Later pushes may not have run what failed, as with
    /// `paths-ignore`, so it stands for as long as pushes can run its workflow.
    pub(super) fn failed_job(
        &self,
        project: ProjectId,
        branch: &str,
        tip: &Oid,
        runs: &[Run],
    ) -> Result<Option<FailedCheck>> {
        let Some(oldest) = runs.iter().rfind(may_have_failed) else { return Ok(None) };
        // The runs of a tag that is named like the branch are listed too. So each takes the place of
        // its commit's push, and one that has none can only count against the branch.
        let pushes = self.pushes(project, Some(branch), |push| push.at < oldest.created_at)?;
        let place = |run: &Run| match pushes.iter().rfind(|it| it.to() == Some(&run.head_sha)) {
            _ if run.head_sha == *tip => Some(Time::MAX_UTC),
            Some(push) => Some(push.at),
            None => may_have_failed(&run).then_some(run.created_at),
        };
        let mut placed = Vec::from_iter(runs.iter().filter(|run| place(run).is_some()));
        placed.sort_by_cached_key(|run| Reverse(place(run)));
        let mut by_workflow = BTreeMap::<_, Vec<_>>::new();
        placed.iter().for_each(|run| by_workflow.entry(&run.path).or_default().push(*run));
        for (path, own) in by_workflow {
            if let Some(failed) = self.unmended(project, &own, runs)?
                && (placed.first().is_some_and(|newest| newest.head_sha == failed.commit)
                    || self.runs_for_pushes(project, tip, path)?)
            {
                return Ok(Some(failed));
            }
        }
        Ok(None)
    }

    /// `own` are the runs of one workflow, newest first.
    fn unmended(
        &self,
        project: ProjectId,
        own: &[&Run],
        all: &[Run],
    ) -> Result<Option<FailedCheck>> {
        let (Some(newest), Some(oldest)) = (own.first(), own.iter().rposition(may_have_failed))
        else {
            return Ok(None);
        };
        let file_of = |run: &Run| self.file_at(project, &run.head_sha, &run.path);
        let dynamic =
            if oldest > 0 { file_of(newest)?.filter(|it| has_dynamic_matrix(it)) } else { None };
        // The later runs that passed as a whole, and the later jobs that passed.
        let (mut green, mut passed) = (Vec::<Work>::new(), HashSet::new());
        for &run in own[..=oldest].iter().filter(|it| it.status() != Status::Skipped) {
            let work = self.jobs_of_run(project, run.clone(), None)?;
            passed
                .extend(work.jobs().filter(|it| it.status.is_success()).map(|it| it.name.clone()));
            if run.status().is_success() {
                if dynamic.is_none() && work.jobs().all(|it| it.status != Status::Skipped) {
                    break;
                }
                green.push(work);
                continue;
            }
            let failed =
                |name: &str| Some(FailedCheck { name: name.into(), commit: run.head_sha.clone() });
            for job in work
                .attempts()
                .filter(|it| failed_by_itself(it, run, all) && !passed.contains(&it.name))
            {
                let skips = |work: &Work| {
                    work.jobs()
                        .any(|it| it.status == Status::Skipped && is_part_of(&job.name, &it.name))
                };
                let leaves_out =
                    |work: &Work| skips(work) || work.jobs().all(|it| it.name != job.name);
                if green.iter().all(skips)
                    || dynamic.is_some() && green.iter().all(leaves_out) && file_of(run)? == dynamic
                {
                    return Ok(failed(&job.name));
                }
            }
            if run.status() == Status::Failed && green.is_empty() {
                return Ok(failed(run.name()));
            }
        }
        Ok(None)
    }

    fn runs_for_pushes(&self, project: ProjectId, tip: &Oid, path: &str) -> Result<bool> {
        #[derive(Deserialize)]
        struct Listed {
            path: String,
            state: String,
        }
        let all: Vec<Listed> =
            self.get(project, "actions/workflows")?.items_in("workflows").list()?;
        if !all.iter().any(|it| it.path == path && it.state == "active") {
            return Ok(false);
        }
        let file = self.file_at(project, tip, path)?.map(|bytes| Workflow::parse(path, &bytes));
        Ok(file.is_none_or(|it| it.events().is_empty() || it.events().contains(&"push")))
    }

    /// Only required checks count here. Many others, such as those of coverage, stay red for good.
    /// One with no result on the tip stands as it ended on an earlier push.
    pub(super) fn failed_outside(
        &self,
        project: ProjectId,
        branch: &str,
        tip: &Oid,
        required: &[String],
    ) -> Result<Option<FailedCheck>> {
        let mut open = Vec::from_iter(required.iter().filter(|name| *name != CHECK_JOB));
        let mut commits = vec![tip.clone()];
        while let Some(commit) = commits.pop().filter(|_| !open.is_empty()) {
            let (of_workflows, of_apps): (Vec<_>, _) = (self
                .newest_check_runs(project, &commit, &open)?)
            .into_iter()
            .partition(|it| it.is_of_a_workflow());
            let mut posted = self.statuses(project, &commit)?;
            posted.extend(of_apps.into_iter().map(Posting::from));
            let results = last_results(posted, |_, _| true);
            let has = |name: &str, status| {
                results.iter().any(|it| it.result.name == name && it.result.status == status)
            };
            if let Some(&name) = open.iter().find(|name| has(name, Status::Failed)) {
                return Ok(Some(FailedCheck { name: name.clone(), commit }));
            }
            open.retain(|&name| {
                !has(name, Status::Success) && of_workflows.iter().all(|it| it.name != *name)
            });
            if commit == *tip && !open.is_empty() {
                let mut counted = 1..;
                let pushes =
                    self.pushes(project, Some(branch), |_| counted.next() == Some(EARLIER_PUSHES))?;
                commits
                    .extend(pushes.iter().filter_map(Push::from).filter(|it| *it != tip).cloned());
            }
        }
        Ok(None)
    }
}
