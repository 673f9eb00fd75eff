//! From a described call to a typed answer: one exchange, retries and pages.
//!
//! Every call has a timeout and is tried a bounded number of times. A write that must not happen
//! twice is looked up before it is sent again, or fails as [`Failure::AnswerLost`].

mod answers;
mod backoff;
mod call;
mod error;
mod exchange;
mod pages;
mod retry;
mod secret;
mod transport;

pub use backoff::RateLimit;
pub use call::{Call, Credential};
pub use error::{ApiError, Failure, HostWords, Result, found, or_default};
pub use secret::Secret;
pub use transport::{Transport, http_client, root_cause, segment, segments, server_url};
