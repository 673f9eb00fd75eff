//! GitLab: its API, one file per resource, and from that its answers to [`crate::forge::Forge`].
//!
//! Values that a newer GitLab may add parse as `Unknown`, which is never success.

mod address;
mod approvals;
mod artifacts;
mod at_merge;
mod check_state;
mod checks;
mod ci;
mod client;
mod deliveries;
pub mod doctor;
pub mod duo;
mod forge;
mod groups;
mod issues;
mod job_results;
mod jobs;
mod landing;
mod members;
mod merge_requests;
mod merging;
mod notes;
mod other_pipelines;
mod pipelines;
mod projects;
mod push_event;
mod pushers;
mod repository;
mod request_pipelines;
mod reverting;
mod service_accounts;
mod settings;
pub mod setup;
mod sweep;
mod token;
mod trigger_check;

pub use address::ApiUrl;
pub use ci::ci_variables;
pub use client::{GitLab, Settings};
pub use token::{Token, TokenKind};
pub use trigger_check::refuse_open_trigger;
