//! Gives a commit its tag and release, once.

mod line;
mod plan;

pub use line::Candidate;
pub use plan::{Action, Entry, Released};
