//! Whether a cancelled run of a request's head has left something untested.
//!
//! Most are harmless: `concurrency` cancels one of two runs that do the same. But a new label can also
//! cancel the tests, and start a run that skips them.

use std::collections::HashSet;

use super::GitHub;
use super::jobs::{Work, is_part_of};
use super::runs::{Run, Standing};
use crate::forge::{Job, Request, Status};
use crate::http::Result;
use crate::setup::workflow::Workflow;

/// The parts of `github.event` that say how things stand, and not what has just happened.
const STATE: [&str; 10] = [
    "_name",
    ".pull_request",
    ".repository",
    ".number",
    ".inputs",
    ".head_commit",
    ".merge_group",
    ".before",
    ".after",
    ".ref",
];

/// Other ways to the event. The last calls another workflow.
const WAYS_TO_THE_EVENT: [&str; 4] =
    ["event_path", "context.payload", ".yml@", "./.github/workflows/"];

/// Whether two runs for the same kind of event may differ in the jobs that they skip.
fn tells_runs_apart(workflow: &Workflow, actors_differ: bool) -> bool {
    let text = format!("{} {}", workflow.top["env"], workflow.top["jobs"]).to_lowercase();
    let text = text.replace(".yaml@", ".yml@");
    let mut parts_read = text.split("github.event").skip(1);
    workflow.unreadable().is_some()
        || parts_read.any(|part| !STATE.iter().any(|it| part.starts_with(it)))
        || WAYS_TO_THE_EVENT.iter().any(|it| text.contains(it))
        || actors_differ && text.contains("github.actor")
}

impl GitHub {
    /// Of the workflows with a cancelled run, those whose runs for one event all skip the same jobs.
    pub(super) fn workflows_that_skip_alike(
        &self,
        request: &Request,
        works: &[(Standing, Work)],
    ) -> Result<HashSet<u64>> {
        let (project, runs) = (request.id.project, works.iter().map(|(_, work)| &work.run));
        let (mut read, mut alike) = (HashSet::new(), HashSet::new());
        for run in runs.clone().filter(|it| it.status() == Status::Canceled) {
            if !read.insert(run.workflow_id) {
                continue;
            }
            let actors_differ =
                runs.clone().any(|it| it.workflow_id == run.workflow_id && it.actor != run.actor);
            // What ran may be a merge of the two.
            let files = [
                self.file_at(project, &run.head_sha, &run.path)?,
                self.small_file(project, &request.target_branch, &run.path)?,
            ];
            let files =
                Vec::from_iter(files.iter().flatten().map(|it| Workflow::parse(&run.path, it)));
            if !files.is_empty() && !files.iter().any(|it| tells_runs_apart(it, actors_differ)) {
                alike.insert(run.workflow_id);
            }
        }
        Ok(alike)
    }
}

/// Whether it was cancelled while `twin` went on to pass in its place, as when the runs for a push
/// and for its pull request share a concurrency group.
pub fn gave_way(work: &Work, twin: &Work, alike: &HashSet<u64>) -> bool {
    let (run, other) = (&work.run, &twin.run);
    let was_passed =
        |job: &Job| twin.jobs().any(|it| it.name == job.name && it.status.is_success());
    let skips_the_same = run.event == other.event && alike.contains(&run.workflow_id);
    (run.status(), other.status()) == (Status::Canceled, Status::Success)
        && run.workflow_id == other.workflow_id
        && (other.created_at..=other.updated_at).contains(&run.updated_at)
        && work
            .jobs()
            .all(|it| it.status == Status::Skipped || it.status != Status::Failed && was_passed(it))
        && (skips_the_same || twin.jobs().all(|it| it.status != Status::Skipped || skips(work, it)))
}

/// A cancelled run of the series that might have run a job which the others only skipped. `taken`
/// are the jobs that count.
pub fn cut_short<'a>(series: &[&'a (Standing, Work)], taken: &[&Job]) -> Option<&'a Run> {
    let has_run = |skipped: &Job| {
        let mut elsewhere = taken.iter().filter(|it| it.pipeline.id != skipped.pipeline.id);
        elsewhere.any(|it| it.status != Status::Skipped && is_part_of(&it.name, &skipped.name))
    };
    let left_out =
        Vec::from_iter(taken.iter().filter(|it| it.status == Status::Skipped && !has_run(it)));
    let own = series.iter().filter(|(standing, _)| *standing == Standing::Own).map(|(_, it)| it);
    let mut cancelled = own.filter(|work| work.run.status() == Status::Canceled);
    cancelled.find(|work| left_out.iter().any(|job| !skips(work, job))).map(|work| &work.run)
}

fn skips(work: &Work, job: &Job) -> bool {
    work.jobs().any(|it| it.status == Status::Skipped && it.name == job.name)
}
