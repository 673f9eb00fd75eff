//! The objects on the host that can prove a stage.

use crate::base::Username;
use crate::forge::{Comment, Deployment, Forge, Issue, JobId, Marker, PipelineJobs, Release};
use crate::forge::{Session, Thread, Time};

#[derive(Debug, Default)]
pub struct Trail {
    pub issues: Vec<Issue>,
    pub plans: Vec<PlanNote>,
    pub sessions: Vec<Session>,
    /// The checks of the request's last commit.
    pub tested: Option<PipelineJobs>,
    /// Those of them that had to pass and did not, by name.
    pub failed: Vec<String>,
    /// These three followed the merge, and are newest first.
    pub pipelines: Vec<PipelineJobs>,
    /// Each with the page that shows it.
    pub releases: Vec<(Release, String)>,
    pub deployments: Vec<(Deployment, String)>,
}

/// A comment that says it is a plan. Anybody can write one.
#[derive(Debug, Clone)]
pub struct PlanNote {
    pub url: String,
    pub by: Username,
    pub at: Time,
    pub is_edited: bool,
    pub text: String,
}

impl Trail {
    pub fn tested_by(&self) -> Vec<JobId> {
        self.tested.iter().flat_map(|ran| &ran.jobs).map(|job| job.id).collect()
    }
}

impl PlanNote {
    /// `page` is the address of the issue or request that has the thread.
    pub fn all(forge: &dyn Forge, thread: &Thread, page: &str) -> Vec<Self> {
        let marker = Marker::Plan.line();
        let plan = |comment: &Comment| {
            Some(Self {
                text: comment.body.trim_start().strip_prefix(&marker)?.to_owned(),
                url: forge.comment_url(page, comment.id),
                by: comment.author.username.clone(),
                at: comment.created_at,
                is_edited: comment.is_edited(),
            })
        };
        thread.comments.iter().filter_map(plan).collect()
    }
}
