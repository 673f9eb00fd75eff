//! Scratch repositories and a stand-in GitLab, for charter's tests, tour and benchmarks.
//!
//! Nothing here imports charter, so the two cannot share a mistake.

mod repo;

pub use repo::{HUMAN_EMAIL, Repo, git_command};
