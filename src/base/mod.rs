//! The vocabulary that every other module shares.

pub mod env;
mod error;
pub mod files;
pub mod limits;
mod oid;
mod path;
pub mod quantity;
mod rule;
mod terms;
pub mod text;
pub mod threads;
pub mod yaml;

pub use error::{Context, Error, Place, Result};
pub use oid::Oid;
pub use path::RepoPath;
pub use rule::{Family, Rule};
pub(crate) use terms::term;
pub use terms::{EvidenceKind, Privilege, Severity, Stage, Username};
