//! From a described call to a typed answer: one exchange, retries and pages.
//!
//! Every call has a timeout and is tried a bounded number of times. A write that must not happen
//! twice is looked up before it is sent again, or fails as [`Failure::AnswerLost`].

mod backoff;
mod call;
mod error;
mod exchange;
mod pages;
mod retry;
mod transport;

pub use call::{Call, Credential};
pub use error::{ApiError, Failure, Result, found, or_default};
pub use transport::{Transport, http_client, root_cause, segment};
