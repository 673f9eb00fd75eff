//! YAML, read into typed values or into a tree.

mod node;
mod typed;

pub use node::{Node, Value};
pub use typed::parse;
