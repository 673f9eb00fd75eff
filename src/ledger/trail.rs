//! The objects in GitLab that can prove a stage.

use crate::base::Username;
use crate::gitlab::{
    Deployment, Issue, Job, Note, PipelineSummary, PipelineTree, Release, Session, Time,
};

#[derive(Debug, Default)]
pub struct Trail {
    pub issues: Vec<Issue>,
    pub plans: Vec<PlanNote>,
    pub sessions: Vec<Session>,
    /// The pipeline of the request's last commit.
    pub tested: Option<Ran>,
    pub delivery: Delivery,
}

#[derive(Debug, Clone)]
pub struct Ran {
    pub pipeline: PipelineSummary,
    pub tree: PipelineTree,
}

/// What followed the merge, for the commit that landed.
#[derive(Debug, Default)]
pub struct Delivery {
    /// Newest first, as are the others.
    pub pipelines: Vec<Ran>,
    pub releases: Vec<Release>,
    pub deployments: Vec<Deployment>,
}

/// A note that says it is a plan. Anybody can write one.
#[derive(Debug, Clone)]
pub struct PlanNote {
    pub url: String,
    pub by: Username,
    pub at: Time,
    pub is_edited: bool,
    pub text: String,
}

impl PlanNote {
    const MARKER: &str = "<!-- charter:plan -->";

    /// `page` is the address of the issue or merge request that has the note.
    pub fn of(note: &Note, page: &str) -> Option<Self> {
        let text = note.body.trim_start().strip_prefix(Self::MARKER).filter(|_| !note.system)?;
        Some(Self {
            url: note_url(page, note),
            by: note.author.username.clone(),
            at: note.created_at,
            is_edited: note.is_edited(),
            text: text.to_owned(),
        })
    }
}

pub(super) fn note_url(page: &str, note: &Note) -> String {
    format!("{page}#note_{}", note.id)
}

impl Ran {
    /// The latest attempt of each job.
    pub fn jobs(&self) -> impl Iterator<Item = &Job> {
        self.tree.jobs.iter().filter(|job| !job.retried)
    }
}
