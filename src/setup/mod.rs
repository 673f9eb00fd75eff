//! Setting charter up: the files that `init` writes, and the findings of `doctor`.

mod charter_file;
pub mod checks;
mod choices;
pub mod ci_file;
mod diagnosis;
mod fit;
mod github_files;
mod gitlab_files;
mod host;
mod job_rules;
mod people;
mod risk_limit;
mod scaffold;
mod scanners;
mod syntax;
mod uncounted;
mod uploads;
pub mod workflow;
mod write;

pub use choices::{Choices, EXAMPLE_IMAGE, Image};
pub use diagnosis::{Check, Diagnosis, Finding, Severity};
pub use host::likely_host;
pub use scaffold::Scaffold;
pub use write::Written;
