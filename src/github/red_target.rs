//! Whether something has failed on a branch and not passed since.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Deserialize;

use super::GitHub;
use super::activity::Push;
use super::check_state::is_part_of;
use super::outside_checks::{Posting, last_results};
use super::runs::Run;
use crate::base::Oid;
use crate::forge::{CHECK_JOB, FailedCheck, Job, ProjectId, Status, Time};
use crate::http::Result;
use crate::setup::workflow::Workflow;

/// How far back an outside check's last result is looked for.
const EARLIER_PUSHES: usize = 5;

/// A run that is being run again does not show that it has failed.
fn may_have_failed(run: &&Run) -> bool {
    match run.status() {
        Status::Success => false,
        status => status == Status::Failed || run.run_attempt > Some(1),
    }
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
        placed.sort_by_key(|run| Reverse(place(run)));
        let mut by_workflow = BTreeMap::<_, Vec<_>>::new();
        placed.iter().for_each(|run| by_workflow.entry(&run.path).or_default().push(*run));
        for (path, own) in by_workflow {
            if let Some(failed) = self.unmended(project, &own)?
                && (placed.first().is_some_and(|newest| newest.head_sha == failed.commit)
                    || self.runs_for_pushes(project, tip, path)?)
            {
                return Ok(Some(failed));
            }
        }
        Ok(None)
    }

    fn unmended(&self, project: ProjectId, newest_first: &[&Run]) -> Result<Option<FailedCheck>> {
        let Some(oldest) = newest_first.iter().rposition(may_have_failed) else { return Ok(None) };
        // What every later run that passed has skipped. `None` until there is such a run.
        let (mut skipped, mut passed): (Option<Vec<String>>, Vec<String>) = (None, Vec::new());
        for run in &newest_first[..=oldest] {
            if !may_have_failed(run) && !run.status().is_success() {
                continue;
            }
            let work = self.jobs_of_run(project, (*run).clone(), None)?;
            let named = |status| {
                work.jobs().filter(move |it| it.status == status).map(|it| it.name.clone())
            };
            passed.extend(named(Status::Success));
            if run.status().is_success() {
                let mut names = Vec::from_iter(named(Status::Skipped));
                names.retain(|name| skipped.as_ref().is_none_or(|later| later.contains(name)));
                if names.is_empty() {
                    break;
                }
                skipped = Some(names);
                continue;
            }
            let stands = |job: &&Job| {
                let is_skipped =
                    |names: &Vec<String>| names.iter().any(|it| is_part_of(&job.name, it));
                job.status == Status::Failed
                    && !passed.contains(&job.name)
                    && skipped.as_ref().is_none_or(is_skipped)
            };
            let as_a_whole =
                (run.status() == Status::Failed && skipped.is_none()).then(|| run.name());
            if let Some(name) = work.attempts().find(stands).map(|job| &*job.name).or(as_a_whole) {
                return Ok(Some(FailedCheck {
                    name: name.to_owned(),
                    commit: run.head_sha.clone(),
                }));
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
                .newest_check_runs(project, &commit)?)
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
