//! Test, security, licence and coverage reports, recognised by content.
//!
//! [`read`] turns one file into a [`Report`]. [`Evidence`] is what the reports say about a change.

mod fates;
mod formats;
mod locate;
mod model;
pub mod redact;
mod report;

pub use fates::{Fates, IgnoredFiles, ReadFile};
pub use formats::{RUN_AGAIN, USE_A_KNOWN_FORMAT, ends_early, may_be_report, not_a_report, read};
pub use locate::{Locator, Spot};
pub use model::{
    Coverage, Evidence, Finding, Licensed, LostTests, Package, Summary, TestCase, TestNames, Tests,
};
pub use report::{Body, Component, Measured, Reading, Report, Reported, WrittenPath, merge_lines};
