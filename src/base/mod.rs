//! The vocabulary that every other module shares.

pub mod env;
mod error;
pub mod figure;
pub mod files;
mod keywords;
pub mod limits;
mod oid;
mod path;
pub mod quantity;
mod rule;
pub mod text;
pub mod threads;
pub mod yaml;

pub use error::{Context, Error, Place, Result};
pub(crate) use keywords::term;
pub use keywords::{EvidenceKind, Privilege, Severity, Stage, Username};
pub use oid::Oid;
pub use path::{RepoPath, folders_above};
pub use rule::{Family, Rule};
