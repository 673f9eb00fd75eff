//! A change, read from git as data: never checked out, never run.

mod align;
mod ancestry;
mod authors;
mod blobs;
mod commits;
mod content;
mod diff;
mod digest;
mod fetch;
mod file;
mod git;
mod includes;
mod lfs;
mod listing;
mod locate;
mod model;
mod moves;
mod objects;
mod pair;
mod partial;
mod pipe;
mod read;
mod repo;
pub mod role;
mod shrink;
mod similar;
mod touched;

pub use ancestry::Tag;
pub use authors::{Authorship, Identity};
pub use fetch::Remote;
pub use git::isolated as isolated_git;
pub use includes::ci_includes;
pub use lfs::lfs_size;
pub use locate::{Branch, CiHints, Span};
pub use model::{Change, ChangedFile, Commit, Content, Excess, FileKind, Hunk, Status, TooLarge};
pub use repo::Repo;
