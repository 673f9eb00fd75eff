//! How each job fared on one commit of a branch.

use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;

use super::GitLab;
use super::address::Route;
use super::pipelines::{PipelineTree, runs_usual_jobs};
use crate::base::Oid;
use crate::forge::{Attempt, Job, JobResult, Pipeline, PipelineId, ProjectId, Status};
use crate::http::{Result, found};

/// The values of `failure_reason` that a change can cause. The others are faults of a runner or of
/// GitLab.
const OWN_FAILURES: [&str; 2] = ["script_failure", "job_execution_timeout"];

/// A pipeline's place in its tree.
#[derive(Clone, Default)]
struct Place {
    /// The trigger jobs that lead to it, such as `web / `.
    prefix: String,
    is_optional: bool,
}

impl GitLab {
    /// Newest first.
    pub(super) fn pipelines_on_branch(
        &self,
        project: ProjectId,
        branch: &str,
        commit: &Oid,
    ) -> Result<Vec<Pipeline>> {
        let mut pipelines = self.commit_pipelines(project, commit)?;
        pipelines.retain(|it| it.git_ref.as_deref() == Some(branch) && runs_usual_jobs(it));
        Ok(pipelines)
    }

    pub(super) fn results_of(&self, newest_first: &[Pipeline]) -> Result<Vec<JobResult>> {
        let mut results = BTreeMap::<String, JobResult>::new();
        for root in newest_first.iter().rev() {
            let tree = self.pipeline_tree(root)?;
            let places = places(root, &tree);
            let mut add = |pipeline: Option<PipelineId>, name: &str, attempt: Attempt| {
                let place = pipeline.and_then(|id| places.get(&id)).cloned().unwrap_or_default();
                let name = place.prefix + name;
                let result = results
                    .entry(name.clone())
                    .or_insert_with(|| JobResult { name, ..JobResult::default() });
                attempt.add_to(result, place.is_optional);
            };
            let mut attempts: Vec<_> = tree.jobs.iter().chain(&tree.earlier_attempts).collect();
            attempts.sort_by_key(|job| job.id);
            for job in attempts {
                if job.status != Status::Failed || self.is_own_failure(job)? {
                    add(Some(job.pipeline.id), &job.name, job.into());
                }
            }
            for bridge in &tree.bridges {
                let started = bridge.downstream_pipeline.as_ref();
                // The jobs of a child pipeline speak for themselves.
                if started.is_none_or(|it| it.project_id != root.project_id) {
                    let Pipeline { web_url: url, updated_at: ended_at, .. } =
                        started.unwrap_or(root);
                    let (status, is_optional) = (bridge.status, bridge.allow_failure);
                    let attempt =
                        Attempt { status, url, is_optional, ended_at: *ended_at, job: None };
                    add(bridge.parent, &bridge.name, attempt);
                }
            }
        }
        Ok(results.into_values().collect())
    }

    fn is_own_failure(&self, job: &Job) -> Result<bool> {
        #[derive(Deserialize)]
        struct Failure {
            failure_reason: Option<String>,
        }
        let call = self.get(job.pipeline.project_id.route(format_args!("jobs/{}", job.id)));
        let reason = found(call.send::<Failure>())?.and_then(|it| it.failure_reason);
        Ok(reason.is_none_or(|reason| OWN_FAILURES.contains(&&*reason)))
    }
}

/// Nothing that fails below a green pipeline has broken it.
fn places(root: &Pipeline, tree: &PipelineTree) -> HashMap<PipelineId, Place> {
    let top = Place { prefix: String::new(), is_optional: root.status.is_success() };
    let mut places = HashMap::from([(root.id, top)]);
    for bridge in &tree.bridges {
        let parent = bridge.parent.and_then(|id| places.get(&id));
        if let Some((parent, child)) = parent.zip(bridge.downstream_pipeline.as_ref()) {
            let prefix = format!("{}{} / ", parent.prefix, bridge.name);
            let is_optional = parent.is_optional || bridge.allow_failure;
            places.insert(child.id, Place { prefix, is_optional });
        }
    }
    places
}
