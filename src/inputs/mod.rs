//! The files that a run leaves, from disk or from a job's artifacts. Each is read as a report or a
//! log, ignored for a stated reason, or unreadable, and an unreadable one is a breach.

mod content;
mod disk;
mod doubt;
mod file;
mod intake;
mod signs;
mod sort;
mod unpack;

pub use content::{Content, Sorted};
pub use disk::{Paths, sort_paths};
pub use file::{File, Wanted};
pub use intake::{Intake, Reports};
pub use unpack::Sorter;
