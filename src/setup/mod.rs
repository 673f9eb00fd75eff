//! Setting charter up: the files that `init` writes, and the findings of `doctor`.

mod charter_file;
mod choices;
pub mod ci_file;
mod diagnosis;
mod fit;
mod job_rules;
mod people;
mod risk_limit;
mod scaffold;
mod scanners;
mod syntax;
mod uncounted;
mod write;

pub use choices::{Choices, Image};
pub use diagnosis::{Checked, Diagnosis, Finding, Severity};
pub use scaffold::Scaffold;
pub use write::Written;
