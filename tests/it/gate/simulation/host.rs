//! What the simulation asks of a stand-in. One model and one oracle serve every host.

use std::ops::Deref;

use charter_testkit::{Commit, Fault, MergeOutcome, Wire};
use chrono::{DateTime, Utc};
use fastrand::Rng;
use serde_json::{Map, Value};

use super::model::*;

/// A running stand-in with the project `acme/shop`.
pub struct Venue {
    pub server: Box<dyn Deref<Target = Wire>>,
    pub env: Vec<(&'static str, String)>,
    pub project: Box<dyn HostProject>,
}

pub trait HostProject: Send {
    fn host(&self) -> Host;
    fn login(&self, who: Who) -> &'static str;
    /// The kit's usual charter.
    fn charter(&self) -> &'static str;
    /// Chooses its settings, and says which.
    fn set_up(&mut self, approves: bool, rng: &mut Rng) -> String;
    fn commit(&self, branch: &str, commit: Commit) -> String;
    fn branch_from_main(&self, branch: &str);
    fn git_dir(&self) -> String;
    /// Opens a request from the branch, with no pipeline.
    fn open(&self, branch: &str) -> Box<dyn HostRequest>;
    /// One of the ways in which it turns a client away for a moment.
    fn rate_limit(&self, is_graphql: bool, rng: &mut Rng) -> Fault;
}

pub trait HostRequest: Send {
    fn number(&self) -> u64;
    fn shown(&self) -> Shown;
    fn asks(&self) -> Vec<Ask>;
    fn push(&mut self, commit: Commit) -> String;
    /// Spoils the host's record of the last push.
    fn blur_last_push(&self);
    fn retarget(&mut self, branch: &str, truth: &mut Truth);
    /// Starts these for the head, unless their jobs are missing.
    fn run(&mut self, pipelines: Pipelines, truth: &mut Truth);
    /// The events that each host has in its own way, or not at all.
    fn play(&mut self, event: Event, truth: &mut Truth);
    fn comment_as_owner(&self, body: &str) -> Option<u64>;
    fn edit_as_builder(&self, comment: u64, body: &str);
    fn delete_comment(&self, comment: u64);
}

/// What the host shows of a request.
#[derive(Debug, Clone)]
pub struct Shown {
    pub is_open: bool,
    pub labels: Vec<String>,
    pub issue_labels: Vec<String>,
    /// The commit that the gate's auto-merge is for.
    pub armed: Option<String>,
    pub is_armed_by_writer: bool,
    /// Its label then stays, as on any escalated request that a person merges.
    pub is_merged_by_writer: bool,
    pub approved: bool,
    /// How often an owner was called.
    pub calls: usize,
    /// The gate's, oldest first, with the time of each one's last edit.
    pub notes: Vec<(String, DateTime<Utc>)>,
}

impl Shown {
    pub fn main_note(&self) -> Option<&str> {
        self.notes.iter().map(|(body, _)| &**body).find(|it| it.starts_with("<!-- charter:gate"))
    }
}

/// A call to merge.
pub struct Ask {
    pub pin: Option<String>,
    pub head: String,
    pub refusal: Option<u16>,
}

impl Ask {
    pub fn new(params: &Map<String, Value>, head: String, outcome: MergeOutcome) -> Self {
        let pin = params.get("sha").and_then(|sha| sha.as_str()).map(str::to_owned);
        match outcome {
            MergeOutcome::Refused(status) => Self { pin, head, refusal: Some(status) },
            _ => Self { pin, head, refusal: None },
        }
    }
}
