//! A change, read from git as data: never checked out, never run.

mod align;
mod ancestry;
mod blobs;
mod content;
mod digest;
mod fetch;
mod git;
mod includes;
mod locate;
mod model;
mod objects;
mod pairs;
mod partial;
mod pipe;
mod read;
mod repo;
pub mod role;
mod touched;

pub use ancestry::Tag;
pub use fetch::Remote;
pub use includes::ci_includes;
pub use locate::{Branch, CiHints, Span};
pub use model::{Change, ChangedFile, Commit, Content, FileKind, Hunk, Status};
pub use repo::Repo;
