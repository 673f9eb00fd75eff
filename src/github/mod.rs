//! GitHub: its API, one file per resource, and from that its answers to [`crate::forge::Forge`].
//!
//! GitHub has no pipelines. Here a pipeline is all that ran for one push, and its user is the pusher.
//! Values that a newer GitHub may add are never read as success.

mod accounts;
mod activity;
mod address;
mod app;
mod artifacts;
mod branches;
mod cancelled;
mod check_state;
mod checks;
mod ci;
mod client;
mod comments;
mod deliveries;
mod deployments;
pub mod doctor;
mod forge;
mod graphql;
mod issues;
mod jobs;
mod landing;
mod merging;
mod outside_checks;
mod projects;
mod pulls;
mod pushers;
mod red_target;
mod releases;
mod reverting;
mod reviews;
mod runs;
pub mod setup;
mod sweep;
mod timeline;
mod token;
mod witnesses;
mod workflow_check;

pub use address::{ApiUrl, PUBLIC_API};
pub use ci::{ci_variables, is_in_workflow, is_named_by_variables};
pub use client::{GitHub, Settings};
pub use token::Token;
pub use workflow_check::refuse_open_workflow;
