//! What the content of a change shows.

pub mod background;
pub mod dependencies;
pub mod settings;
pub mod tripwires;
