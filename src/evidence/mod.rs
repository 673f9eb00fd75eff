//! Test, security, licence and coverage reports, recognised by content and set against a change.
//!
//! [`read`] turns one file into a [`Reading`]; [`Evidence::place`] turns readings into what the
//! judge sees.

mod formats;
mod locate;
mod model;
mod paths;
mod place;
mod redact;
mod report;

pub use formats::{HEAD, may_be_report, read};
pub use model::{Coverage, Evidence, Finding, Licensed, Package, Summary, Tests};
pub use paths::{read_found, read_paths};
pub use place::Tree;
pub use report::{Body, Component, Measured, Reading, Report, Reported, WrittenPath};
