//! The vocabulary that every other module shares.

mod error;
pub mod limits;
mod oid;
mod path;
pub mod quantity;
mod rule;
mod terms;
pub mod text;
pub mod yaml;

pub use error::{Context, Error, Place, Result};
pub use oid::Oid;
pub use path::RepoPath;
pub use rule::{Family, Rule};
pub use terms::{EvidenceKind, Privilege, Severity, Stage, Username};
