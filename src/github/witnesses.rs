//! Which of the results that were posted on a request's head are believed. Pure.

use super::branches::{Pinned, apps_for};
use super::check_state::objects;
use super::jobs::Work;
use super::outside_checks::{Posting, is_workflows, last_results};
use crate::base::Username;
use crate::forge::{CHECK_JOB, Job, JobKind, Status, Time, Trigger};

pub struct Witnesses<'a> {
    /// The request's own runs.
    pub works: Vec<&'a Work>,
    /// Those whose work the head is.
    pub pushers: Vec<&'a Username>,
    pub agents: &'a [Username],
    pub pinned: &'a [Pinned],
}

/// With the id of its workflow.
type Attempt<'a> = (u64, &'a Job);

impl Witnesses<'_> {
    pub fn believed(&self, all: Vec<Posting>) -> Vec<Trigger> {
        let last = last_results(all, |it, later| {
            !is_workflows(&it.by) || self.have_run_again(it.at, later)
        });
        let believed = last.into_iter().filter(|it| objects(it.result.status) || self.may_pass(it));
        believed.map(|it| it.result).collect()
    }

    fn may_pass(&self, Posting { by, app, result, .. }: &Posting) -> bool {
        let apps = apps_for(self.pinned, &result.name);
        // Workflows are judged by their runs, even where an agent pushes as that account.
        let is_neutral = is_workflows(by) || !self.agents.contains(by);
        let is_fit = match app {
            _ if apps.is_empty() => is_neutral,
            Some(app) => apps.contains(app),
            // The gate may not see a private App.
            None => by.is_of_app() && is_neutral,
        };
        // Any branch's workflow can post on a commit that says `[skip ci]`.
        let is_from_afar = is_workflows(by) && self.works.is_empty();
        is_fit && !is_from_afar && !self.pushers.contains(&by)
    }

    /// Whether a job that may have posted something `at` that time has started again by `later`.
    fn have_run_again(&self, at: Option<Time>, later: Option<Time>) -> bool {
        let all =
            self.works.iter().flat_map(|it| it.attempts().map(|job| (it.run.workflow_id, job)));
        let ran = all.filter(|(_, job)| {
            job.kind == JobKind::Job && job.status != Status::Skipped && job.name != CHECK_JOB
        });
        let (begun, after): (Vec<_>, Vec<_>) = ran.partition(|(_, job)| job.started_at <= at);
        let is_repeated = |(workflow, job): &Attempt| {
            after
                .iter()
                .any(|(of, it)| (of, &it.name) == (workflow, &job.name) && it.started_at <= later)
        };
        // Where a job has failed, the posted failure is most likely its own.
        let (failed, others): (Vec<_>, Vec<_>) =
            posters(begun, at).into_iter().partition(|(_, job)| job.status == Status::Failed);
        if failed.is_empty() {
            others.iter().any(is_repeated)
        } else {
            failed.iter().all(is_repeated)
        }
    }
}

/// GitHub does not say which job posted a result. It is one that was running, or else one of the run
/// that had just ended, for a `workflow_run` may report on that.
fn posters(mut begun: Vec<Attempt>, at: Option<Time>) -> Vec<Attempt> {
    let was_running = |job: &Job| job.finished_at.is_none() || at <= job.finished_at;
    if begun.iter().any(|(_, job)| was_running(job)) {
        begun.retain(|(_, job)| was_running(job));
    } else {
        let last = begun.iter().max_by_key(|(_, job)| job.finished_at).map(|it| it.1.pipeline.id);
        begun.retain(|(_, job)| Some(job.pipeline.id) == last);
    }
    begun
}
