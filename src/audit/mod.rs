//! The receipt job: audits a run, posts its note and stores its record.
//!
//! The record is written last. So one that has a memo says that all else was done, and a job that
//! is cut short anywhere is finished by the next.

mod post;
mod receipts;
mod run;
mod subject;
mod sweep;

pub use receipts::{Options, Receipt, Receipts};
pub use sweep::ReceiptSweep;
