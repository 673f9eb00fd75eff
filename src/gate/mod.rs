//! Judges a request from its host's own records, and acts on the verdict.
//!
//! One round takes a `snapshot` (reads), then runs `decide` and `plan` (pure) and `apply` (writes).
//! Its state is in its comments and the ledger, so a round that is cut short is finished by the next one.

mod action;
mod apply;
mod calls;
mod caps;
mod decide;
mod fingerprint;
mod hours;
mod issue_labels;
mod note;
mod notices;
mod options;
mod overrun;
mod plan;
mod recording;
mod repair;
mod report;
mod rounds;
mod session_watch;
mod snapshot;
mod standing;
mod sweep;
mod unchanged;
mod webhook;
mod zone_names;

pub use action::Action;
pub use issue_labels::unlabel_issues_of_ended;
pub use options::Options;
pub use recording::record;
pub use report::Report;
pub use rounds::Gate;
pub use session_watch::watch_sessions;
pub use sweep::sweep;
pub use webhook::Webhook;
