//! The plan before a run, and the pipelines, releases and deployments after its merge.

use crate::base::{Oid, Result};
use crate::gitlab::{
    self, Deployment, GitLab, Issue, MergeRequest, Note, PipelineSource, PipelineSummary, Release,
    Time,
};
use crate::ledger::{Delivery, PlanNote, Ran};

/// On the issues that the request closes, and on the request itself, whose `notes` are at hand.
pub fn plan_notes(
    gitlab: &GitLab,
    request: &MergeRequest,
    notes: &[Note],
    issues: &[Issue],
) -> Result<Vec<PlanNote>> {
    let mut plans: Vec<_> =
        notes.iter().filter_map(|note| PlanNote::of(note, &request.web_url)).collect();
    for issue in issues {
        let notes = or_none(gitlab.notes(issue.id()))?;
        plans.extend(notes.iter().filter_map(|note| PlanNote::of(note, &issue.web_url)));
    }
    Ok(plans)
}

/// A feature that is switched off, or closed to us, has no proof to give.
fn or_none<T: Default>(answer: gitlab::Result<T>) -> Result<T> {
    match answer {
        Err(error) if error.is_denied() => Ok(T::default()),
        answer => Ok(answer?),
    }
}

/// One project's releases and deployments. GitLab cannot filter them by commit, so they are read
/// once for all of its requests.
#[derive(Debug, Default)]
pub struct Deliveries {
    since: Option<Time>,
    releases: Vec<Release>,
    deployments: Vec<Deployment>,
}

/// A [`Delivery`] without its jobs: cheap, and enough to tell whether it has changed.
#[derive(Debug, Default)]
pub struct DeliveryOutline {
    pub pipelines: Vec<PipelineSummary>,
    pub releases: Vec<Release>,
    pub deployments: Vec<Deployment>,
}

impl Deliveries {
    /// Empty for a request that is not merged.
    pub fn of(
        &mut self,
        gitlab: &GitLab,
        request: &MergeRequest,
        landed: Option<&Oid>,
    ) -> Result<DeliveryOutline> {
        let Some(commit) = landed else { return Ok(DeliveryOutline::default()) };
        self.read_back_to(gitlab, request)?;
        let releases: Vec<Release> =
            self.releases.iter().filter(|release| release.is_of(commit)).cloned().collect();
        // After a fast-forward the request's own pipelines and review apps have this commit too.
        let is_delivering = |sha: &Oid, name: &str| {
            sha == commit
                && (name == request.target_branch || releases.iter().any(|it| it.tag_name == name))
        };
        let mut pipelines = gitlab.commit_pipelines(request.project_id, commit)?;
        pipelines.retain(|pipeline| {
            use PipelineSource::{DuoWorkflow, External, MergeRequestEvent, Schedule};
            pipeline.git_ref.as_ref().is_some_and(|name| is_delivering(&pipeline.sha, name))
                && !matches!(
                    pipeline.source,
                    Some(Schedule | External | DuoWorkflow | MergeRequestEvent)
                )
        });
        let deployments = self.deployments.iter().filter(|it| is_delivering(&it.sha, &it.git_ref));
        Ok(DeliveryOutline { pipelines, deployments: deployments.cloned().collect(), releases })
    }

    fn read_back_to(&mut self, gitlab: &GitLab, request: &MergeRequest) -> Result<()> {
        let since = request.created_at;
        if self.since.is_some_and(|read| read <= since) {
            return Ok(());
        }
        let mut deployments = Vec::new();
        or_none(gitlab.find_deployment(request.project_id, None, |deployment| {
            let is_older = deployment.created_at.is_some_and(|at| at < since);
            deployments.push(deployment);
            is_older.then_some(())
        }))?;
        let releases = or_none(gitlab.releases(request.project_id))?;
        *self = Self { since: Some(since), releases, deployments };
        Ok(())
    }
}

impl DeliveryOutline {
    pub fn with_jobs(self, gitlab: &GitLab) -> Result<Delivery> {
        let mut pipelines = Vec::new();
        for pipeline in self.pipelines {
            let tree = gitlab.pipeline_tree(pipeline.project_id, pipeline.id)?;
            pipelines.push(Ran { pipeline, tree });
        }
        Ok(Delivery { pipelines, releases: self.releases, deployments: self.deployments })
    }
}
