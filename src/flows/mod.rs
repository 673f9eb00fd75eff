//! GitLab Duo flows and custom agents: what they may do, and whether GitLab will accept them.

mod document;
mod node;
mod powers;
mod tools;

pub use powers::{Mismatch, Need, Powers, powers};
