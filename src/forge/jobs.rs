//! Pipelines, their jobs, and what the jobs keep.

use std::fs::File;

use serde::Deserialize;

use super::{JobId, PipelineId, ProjectId, Time, User};
use crate::base::{Error, EvidenceKind, Oid};

/// Of a pipeline, job or deployment.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Status {
    Created,
    WaitingForResource,
    WaitingForCallback,
    Preparing,
    Pending,
    Running,
    Scheduled,
    Canceling,
    Manual,
    Blocked,
    Success,
    Failed,
    Canceled,
    Skipped,
    #[serde(other)]
    Unknown,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PipelineSource {
    Push,
    MergeRequestEvent,
    Schedule,
    Trigger,
    Web,
    Api,
    /// Made by posting a commit status: it ran nothing.
    External,
    /// It runs an agent's session.
    #[serde(alias = "duo_workflow")]
    Session,
    #[serde(other)]
    Unknown,
}

/// A pipeline or workflow run.
#[derive(Debug, Clone, Deserialize)]
pub struct Pipeline {
    pub id: PipelineId,
    /// For a fork's request, the fork.
    pub project_id: ProjectId,
    /// What it checked out, which may be a temporary merge commit.
    pub sha: Oid,
    #[serde(rename = "ref")]
    pub git_ref: Option<String>,
    pub status: Status,
    pub source: Option<PipelineSource>,
    pub web_url: String,
    pub created_at: Option<Time>,
    pub updated_at: Option<Time>,
    /// Who started it. A list may leave that out.
    pub user: Option<User>,
}

/// All that a pipeline ran, in itself and in the pipelines that it started in its own project.
#[derive(Debug, Clone)]
pub struct PipelineJobs {
    pub pipeline: Pipeline,
    /// The latest attempt of each job.
    pub jobs: Vec<Job>,
    pub earlier_attempts: Vec<Job>,
    pub triggers: Vec<Trigger>,
}

/// Work that a pipeline started elsewhere, of which only the result is known.
#[derive(Debug, Clone)]
pub struct Trigger {
    pub name: String,
    pub web_url: String,
    pub status: Status,
    pub allow_failure: bool,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Job {
    pub id: JobId,
    #[serde(skip)]
    pub kind: JobKind,
    pub name: String,
    pub status: Status,
    #[serde(default)]
    pub allow_failure: bool,
    pub web_url: String,
    pub pipeline: JobPipeline,
    /// Who started or retried it.
    pub user: Option<User>,
    /// In seconds.
    pub duration: Option<f64>,
    pub created_at: Option<Time>,
    pub started_at: Option<Time>,
    pub finished_at: Option<Time>,
    #[serde(default)]
    pub tag_list: Vec<String>,
    #[serde(default)]
    pub artifacts: Vec<Artifact>,
    pub artifacts_expire_at: Option<Time>,
}

/// Where a host keeps files for a whole run and not for its jobs, they stand in as jobs.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum JobKind {
    #[default]
    Job,
    /// One archive of a run, under its own name. It took no time, and proves no stage.
    Upload,
    /// A run with all of its jobs' time and all of its archives.
    Run,
}

#[derive(Debug, Clone, Deserialize)]
pub struct JobPipeline {
    pub id: PipelineId,
    pub project_id: ProjectId,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Artifact {
    /// `archive`, or the type of a report that the job declared, such as `junit` or `sast`.
    pub file_type: String,
}

/// The files that a job kept.
#[derive(Debug)]
pub enum Archive {
    None,
    Zip(File),
    /// Each with its name. One that is no zip is the kept file itself.
    Named(Vec<(String, Result<File, Error>)>),
    /// It had one, and asking again would not get it.
    Unreadable(Error),
}

/// A report that a job should have among its files.
#[derive(Debug)]
pub struct OwedReport {
    /// `None` for a scan of a kind that no charter can require.
    pub kind: Option<EvidenceKind>,
    pub if_missing: Error,
}

impl Status {
    pub fn is_success(self) -> bool {
        self == Self::Success
    }

    /// It has not ended, and does not wait for a person.
    pub fn is_under_way(self) -> bool {
        !self.is_finished() && self != Self::Manual
    }

    /// It has ended. One that waits for a person (`Manual`) has not.
    pub fn is_finished(self) -> bool {
        matches!(self, Self::Success | Self::Failed | Self::Canceled | Self::Skipped)
    }
}

impl Pipeline {
    pub fn began_after(&self, merged_at: Option<Time>) -> bool {
        merged_at.is_some() && self.created_at > merged_at
    }
}

impl PipelineJobs {
    pub fn attempts(&self) -> impl Iterator<Item = &Job> {
        self.jobs.iter().chain(&self.earlier_attempts)
    }
}

impl Job {
    /// Each kind has its own numbers.
    pub fn key(&self) -> (JobKind, JobId) {
        (self.kind, self.id)
    }

    pub fn may_have_kept_files(&self) -> bool {
        self.status.is_finished() && (self.duration.is_some() || self.kind == JobKind::Upload)
    }

    /// A manual job, or one that a retry of another lets run, starts long after it was created.
    pub fn began_after(&self, merged_at: Option<Time>) -> bool {
        merged_at.is_some() && self.started_at.or(self.created_at) > merged_at
    }

    pub fn has_archive(&self) -> bool {
        self.declares("archive")
    }

    pub fn declares(&self, file_type: &str) -> bool {
        self.artifacts.iter().any(|artifact| artifact.file_type == file_type)
    }

    pub fn fails_its_pipeline(&self) -> bool {
        self.status == Status::Failed && !self.allow_failure
    }

    /// Its name without the ` 2/4` of a parallel job.
    pub fn family(&self) -> &str {
        let is_share = |word: &str| {
            word.split_once('/')
                .is_some_and(|(n, of)| n.parse::<u32>().and(of.parse::<u32>()).is_ok())
        };
        let split = self.name.rsplit_once(' ').filter(|(_, last)| is_share(last));
        split.map_or(&self.name, |(name, _)| name)
    }
}
