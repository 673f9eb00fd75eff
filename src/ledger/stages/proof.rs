//! Jobs, deployments and releases, each as one piece of proof.

use std::collections::HashSet;

use super::jobs::stages_of;
use crate::base::Stage;
use crate::forge::{JobKind, Pipeline, PipelineJobs, Status};
use crate::ledger::{Link, Trail};
use crate::policy::Stages;

#[derive(Debug, Clone)]
pub struct Proof {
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
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Progress {
    Failed,
    #[strum(to_string = "still running")]
    Running,
    /// A person must start it, or a job before it.
    #[strum(to_string = "waiting for a person")]
    Waiting,
    Cancelled,
    #[strum(to_string = "not run")]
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

    fn in_pipeline(status: Status, pipeline: &Pipeline) -> Self {
        match status {
            Status::Created if pipeline.status == Status::Manual => Self::Waiting,
            Status::Created if pipeline.status.is_finished() => Self::Skipped,
            status => Self::of(status),
        }
    }
}

pub fn all(trail: &Trail, set: &Stages) -> Vec<Proof> {
    let mut proofs = Vec::new();
    let mut delivered = |stage, kind, link, progress| {
        proofs.push(Proof { stage, kind, link, progress, optional: false, after_merge: true });
    };
    for (release, page) in &trail.releases {
        let link = Link::new(&release.tag_name, page);
        delivered(Stage::Release, Kind::Release, link, Progress::Passed);
    }
    let mut environments = HashSet::new();
    for (deployment, page) in &trail.deployments {
        let (name, progress) = (&deployment.environment.name, Progress::of(deployment.status));
        if environments.insert(name) {
            delivered(Stage::Configure, Kind::Deployment, Link::new(name, page), progress);
        }
    }
    let mut jobs = Vec::new();
    let mut run_again = HashSet::new();
    for ran in &trail.pipelines {
        let mut own = of_pipeline(ran, true, set);
        own.retain(|proof| !run_again.contains(&proof.link.label));
        run_again.extend(own.iter().map(|proof| proof.link.label.clone()));
        jobs.extend(own);
    }
    jobs.extend(trail.tested.iter().flat_map(|ran| of_pipeline(ran, false, set)));
    // A deployment stands for the job that makes it, which knows better whether it is under way.
    for deployment in proofs.iter_mut().filter(|proof| proof.kind == Kind::Deployment) {
        let makes_it =
            |job: &mut Proof| job.stage == deployment.stage && job.link.url == deployment.link.url;
        for job in jobs.extract_if(.., makes_it).collect::<Vec<_>>() {
            deployment.optional = job.optional;
            if job.progress != Progress::Passed {
                deployment.progress = job.progress;
            }
        }
    }
    proofs.extend(jobs);
    proofs
}

fn of_pipeline(ran: &PipelineJobs, after_merge: bool, set: &Stages) -> Vec<Proof> {
    let jobs = ran.jobs.iter().filter(|job| job.kind == JobKind::Job).map(|job| {
        let reports = job.artifacts.iter().map(|kept| kept.file_type.as_str()).collect();
        (&job.name, job.web_url.clone(), job.status, job.allow_failure, reports)
    });
    let triggers = (ran.triggers.iter())
        .map(|it| (&it.name, it.web_url.clone(), it.status, it.allow_failure, Vec::new()));
    let mut proofs = Vec::new();
    for (name, url, status, optional, reports) in jobs.chain(triggers) {
        proofs.extend(stages_of(name, &reports, after_merge, set).into_iter().map(|stage| Proof {
            stage,
            kind: Kind::Job,
            link: Link::new(name, &url),
            progress: Progress::in_pipeline(status, &ran.pipeline),
            optional,
            after_merge,
        }));
    }
    proofs
}
