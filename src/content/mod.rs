//! What the content of a change shows.

pub mod background;
pub mod dependencies;
mod known_hosts;
pub mod settings;
pub mod tripwires;
