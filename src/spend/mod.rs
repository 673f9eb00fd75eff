//! What a run cost: model calls counted from logs, priced, and turned into carbon.
//!
//! A [`Meter`] reads logs and sessions into a [`Usage`]. A [`Run`] adds the CI jobs and the table
//! rows that they need. [`cost`] is a pure function of that and the charter. A [`LiveMeter`]
//! gives the usage of logs that are still being written.

mod accounts;
pub mod carbon;
mod cost;
mod duo;
mod family;
mod formats;
mod id;
mod live;
mod log;
mod meter;
mod outline;
mod price;
mod read;
mod records;
mod run;
mod sheet;
mod summary;
mod tally;
mod tokens;
mod totals;
mod usage;

pub use carbon::Carbon;
pub use cost::{Cost, Line, Quoted, cost, quotes};
pub use duo::DuoSession;
pub use live::LiveMeter;
pub use log::Log;
pub use meter::Meter;
pub use price::{Quote, RateSource};
pub use read::read_log;
pub use run::{Run, Unknown};
pub use summary::{Summary, summarise};
pub use tokens::Tokens;
pub use usage::{
    Batch, Billing, CiJob, Region, Service, Source, Speed, Standing, Usage, UsageSource,
};
