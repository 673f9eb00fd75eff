//! The receipt job: audits a run, posts its note and stores its record, and learns how its merge
//! ended.
//!
//! The record is written last. So one that has a memo says that all else was done, and a job that
//! is cut short anywhere is finished by the next.

mod aftermath;
mod blame;
mod follow_up;
mod patch;
mod post;
mod receipts;
mod revert_request;
mod reverts;
mod run;
mod subject;
mod sweep;
mod timeline;
mod watch;

pub use receipts::{Options, Receipt, Receipts};
pub use sweep::ReceiptSweep;
