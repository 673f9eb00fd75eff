//! Projects and accounts.

use serde::Deserialize;

use super::{ProjectId, UserId};
use crate::base::Username;

#[derive(Debug, Clone)]
pub struct Project {
    pub id: ProjectId,
    /// Such as `acme/shop`.
    pub path: String,
    pub web_url: String,
    /// `None` while the repository is empty.
    pub default_branch: Option<String>,
    /// The path of the file that defines its pipelines.
    pub ci_file: String,
    pub always_squashes: bool,
    /// Requests merge through a queue, which tests each on top of those ahead of it.
    pub has_queue: bool,
    /// By its own setting alone; see [`super::BranchChecks::are_required`].
    pub requires_checks: bool,
}

/// An account as other objects name it.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct User {
    pub id: UserId,
    pub username: Username,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Account {
    pub id: UserId,
    pub username: Username,
    pub bot: Option<bool>,
    pub name: Option<String>,
    pub commit_email: Option<String>,
}

/// A recurring time without deployments. Its start and end are cron patterns.
#[derive(Debug, Clone, Deserialize)]
pub struct Freeze {
    pub freeze_start: String,
    pub freeze_end: String,
    pub cron_timezone: String,
}
