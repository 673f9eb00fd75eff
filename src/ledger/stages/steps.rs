//! Jobs, deployments and releases, each as one piece of proof.

use std::collections::HashSet;

use super::jobs::stages_of;
use crate::base::Stage;
use crate::gitlab::{PipelineSummary, Status};
use crate::ledger::{Link, Ran, Trail};
use crate::policy::Stages;

#[derive(Debug, Clone)]
pub struct Step {
    pub stage: Stage,
    pub kind: Kind,
    /// Its label is the name of the job, the tag or the environment.
    pub link: Link,
    pub progress: Progress,
    /// Its pipeline does not depend on it.
    pub optional: bool,
    pub after_merge: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Job,
    Release,
    Deployment,
}

/// Most pressing first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Progress {
    Failed,
    Running,
    /// For a person to start it, or a job before it.
    Waiting,
    Cancelled,
    Skipped,
    Passed,
}

impl Progress {
    fn of(status: Status) -> Self {
        match status {
            Status::Success => Self::Passed,
            Status::Failed => Self::Failed,
            Status::Canceled => Self::Cancelled,
            Status::Skipped => Self::Skipped,
            Status::Manual | Status::Blocked => Self::Waiting,
            _ => Self::Running,
        }
    }

    fn in_pipeline(status: Status, pipeline: &PipelineSummary) -> Self {
        match status {
            Status::Created if pipeline.status == Status::Manual => Self::Waiting,
            Status::Created if pipeline.status.is_finished() => Self::Skipped,
            status => Self::of(status),
        }
    }

    pub fn words(self) -> &'static str {
        match self {
            Self::Failed => "failed",
            Self::Running => "still running",
            Self::Waiting => "waiting for a person",
            Self::Cancelled => "cancelled",
            Self::Skipped => "not run",
            Self::Passed => "passed",
        }
    }
}

pub fn all(trail: &Trail, set: &Stages, project_url: &str) -> Vec<Step> {
    let delivered = |stage, kind, link, progress| Step {
        stage,
        kind,
        link,
        progress,
        optional: false,
        after_merge: true,
    };
    let mut steps = Vec::new();
    for release in &trail.delivery.releases {
        let url = release.web_url().map_or(format!("{project_url}/-/releases"), str::to_owned);
        let link = Link::new(&release.tag_name, url);
        steps.push(delivered(Stage::Release, Kind::Release, link, Progress::Passed));
    }
    let mut environments = HashSet::new();
    for deployment in &trail.delivery.deployments {
        let name = &deployment.environment.name;
        if environments.insert(name) {
            let job = deployment.deployable.as_ref().and_then(|job| job.web_url.clone());
            let link =
                Link::new(name, job.unwrap_or_else(|| format!("{project_url}/-/environments")));
            steps.push(delivered(
                Stage::Configure,
                Kind::Deployment,
                link,
                Progress::of(deployment.status),
            ));
        }
    }
    let mut jobs = Vec::new();
    let mut run_again = HashSet::new();
    for ran in &trail.delivery.pipelines {
        let mut own = of_pipeline(ran, true, set);
        own.retain(|step| !run_again.contains(&step.link.label));
        run_again.extend(own.iter().map(|step| step.link.label.clone()));
        jobs.extend(own);
    }
    jobs.extend(trail.tested.iter().flat_map(|ran| of_pipeline(ran, false, set)));
    // A deployment stands for the job that makes it, which knows better whether it is under way.
    for deployment in steps.iter_mut().filter(|step| step.kind == Kind::Deployment) {
        let makes_it =
            |job: &mut Step| job.stage == deployment.stage && job.link.url == deployment.link.url;
        for job in jobs.extract_if(.., makes_it).collect::<Vec<_>>() {
            deployment.optional = job.optional;
            if job.progress != Progress::Passed {
                deployment.progress = job.progress;
            }
        }
    }
    steps.extend(jobs);
    steps
}

fn of_pipeline(ran: &Ran, after_merge: bool, set: &Stages) -> Vec<Step> {
    let jobs = ran.jobs().map(|job| {
        let reports = job.artifacts.iter().map(|kept| kept.file_type.as_str()).collect();
        (&job.name, job.web_url.clone(), job.status, job.allow_failure, reports)
    });
    // A child in this project has its own jobs in the tree.
    let bridges = ran.tree.bridges.iter().filter_map(|bridge| {
        let (url, status) = match &bridge.downstream_pipeline {
            Some(started) if started.project_id == ran.pipeline.project_id => return None,
            Some(started) => (started.web_url.clone(), started.status),
            None => (format!("{}#job_{}", ran.pipeline.web_url, bridge.id), bridge.status),
        };
        Some((&bridge.name, url, status, bridge.allow_failure, Vec::new()))
    });
    let mut steps = Vec::new();
    for (name, url, status, optional, reports) in jobs.chain(bridges) {
        steps.extend(stages_of(name, &reports, after_merge, set).into_iter().map(|stage| Step {
            stage,
            kind: Kind::Job,
            link: Link::new(name, &url),
            progress: Progress::in_pipeline(status, &ran.pipeline),
            optional,
            after_merge,
        }));
    }
    steps
}
