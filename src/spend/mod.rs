//! What a run cost: model calls counted from logs, priced, and turned into carbon.

pub mod carbon;
mod cost;
mod price;
mod usage;

pub use carbon::Carbon;
pub use cost::{Cost, Line, Run, Unknown, cost};
pub use price::RateSource;
pub use usage::{Batch, Billing, CiJob, Origin, Service, Source, Speed, Standing, Tokens, Usage};
