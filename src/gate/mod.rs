//! Judges a request from its host's own records, and acts on the verdict.
//!
//! One round takes a `snapshot` (reads), then runs `decide` and `plan` (pure) and `apply` (writes).
//! The gate keeps no state of its own, so a round that is cut short is finished by the next one.

mod action;
mod apply;
mod calls;
mod decide;
mod fingerprint;
mod issue_labels;
mod note;
mod overrun;
mod plan;
mod recording;
mod repair;
mod report;
mod rounds;
mod snapshot;
mod sweep;
mod unchanged;

pub use action::Action;
pub use issue_labels::unlabel_issues_of_ended;
pub use overrun::stop_overruns;
pub use recording::record;
pub use report::Report;
pub use rounds::{Gate, Options};
pub use sweep::Sweep;
