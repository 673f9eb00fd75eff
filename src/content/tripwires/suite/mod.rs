//! What a change does to tests: first in each file, and then in the whole, where a test that one file
//! loses may turn up in another.

mod assertions;
mod code;
mod delta;
mod edits;
mod folded;
mod frameworks;
mod gains;
pub mod gherkin;
mod inline;
mod inventory;
mod losses;
pub mod marks;
mod needless;
mod outline;
mod rewrites;
mod snapshots;
mod strength;
mod subtests;
mod swallowed;
mod tables;
#[cfg(test)]
mod tests;
pub mod text_blocks;
mod wording;

pub use self::delta::Delta;
pub use self::inline::InlineTests;
pub use self::inventory::Inventory;
pub use self::losses::losses;
pub use self::rewrites::{Rewrite, rewrites};
