//! What a test holds. Handles are cheap to clone, and hooks can use them in the middle of a run.
//!
//! They act with no check of rights, as the people and agents of the scene.

pub mod change;
pub mod github;
pub mod project;
pub mod request;
pub mod run;

pub type Shared = crate::handles::Shared<super::world::World>;
