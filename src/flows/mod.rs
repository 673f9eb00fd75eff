//! GitLab Duo flows and custom agents: what they may do, and whether GitLab will accept them.

mod document;
mod finding;
mod format;
mod lint;
mod powers;
mod routes;
mod shape;
mod tools;
mod variables;

pub use document::is_at_home;
pub use finding::{Check, Finding, Level};
pub use lint::{FileKind, Grant, Linted, lint, lint_if_flow};
pub use powers::{Mismatch, Need, Powers, powers};
