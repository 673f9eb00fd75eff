//! What the content of a change shows.

pub mod dependencies;
pub mod tripwires;
