//! A change, read from git as data: never checked out, never run.

mod model;
pub mod role;

pub use model::{Change, ChangedFile, Commit, Content, FileKind, Hunk, Status};
