//! Manifests and lockfiles. Each format has one parser, which answers two questions: whether a
//! change is only bumps (`bumps/`), and whether the file held a version already (`held.rs`).

mod bumps;
mod ecosystem;
mod formats;
mod held;
mod listing;
mod model;
mod outline;
mod range;
mod release;
mod tree;

pub use bumps::{Bump, Compared, DependencyFile, Edit, Memory, PackageEdit, combine, compare};
pub use ecosystem::Ecosystem;
pub use formats::parse;
pub use held::Lockfile;
pub use listing::Listing;
pub use model::{Dependency, Source, Version};
pub use release::Step;
