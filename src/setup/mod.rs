//! Setting charter up: the files that `init` writes, the findings of `doctor` and the plan of `setup`.

mod charter_file;
pub mod checks;
mod choices;
mod ci_edit;
pub mod ci_file;
mod diagnosis;
mod fit;
mod gate_scaffold;
mod github_files;
mod gitlab_files;
mod group_diagnosis;
mod host;
mod job_rules;
mod people;
pub mod plan;
mod risk_limit;
mod scaffold;
mod scanners;
mod syntax;
mod uncounted;
mod uploads;
pub mod workflow;
mod write;

pub use choices::{Choices, EXAMPLE_IMAGE, Image};
pub use diagnosis::{Check, Diagnosis, Finding, Gap, Severity};
pub use group_diagnosis::GroupDiagnosis;
pub use host::likely_host;
pub use scaffold::Scaffold;
pub use write::Written;
