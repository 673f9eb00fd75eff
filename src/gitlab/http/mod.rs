//! From a described call to a typed answer: addresses, one exchange, retries and pages.

mod address;
mod call;
mod exchange;
mod pages;
mod retry;

pub use address::ApiUrl;
pub(super) use address::segment;
pub(super) use call::Call;
pub(super) use exchange::Transport;
pub use exchange::{http_client, root_cause};
