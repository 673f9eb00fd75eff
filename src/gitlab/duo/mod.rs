//! GitLab Duo: sessions and their checkpoints, the links to them, and starting a flow.
//!
//! Lack of access is an error for which `is_denied` holds, never an empty answer.

pub mod flows;
mod graphql;
pub mod links;
mod metering;
mod running;
mod sessions;
mod start;
