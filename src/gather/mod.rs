//! Collects the facts that the judge needs, from a repository and from GitLab.

mod change;
mod evidence;
mod target;

pub use change::{change_facts, ci_files};
pub use evidence::place_reports;
pub use target::TargetCharter;
