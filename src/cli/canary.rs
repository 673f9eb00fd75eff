//! `charter canary`

use std::path::PathBuf;
use std::time::Duration;

use clap::value_parser;

use super::Answer;
use super::connect::ci_variables;
use super::output::Format;
use super::source::RepoArg;
use crate::base::quantity::Seconds;
use crate::base::{Error, Result};
use crate::delivery::canary::{Health, Load, Probe};
use crate::delivery::text;

/// Hold a running service to the charter's error rate and response time
///
/// Waits for a first good response, then sends GET requests. Anything but a whole 2xx response in
/// time is an error. The same command is the canary, the production check and the heartbeat.
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  charter canary https://shop.example.com/health --requests 200")]
pub struct Args {
    /// The address to request
    url: String,

    /// How many requests to measure
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = value_parser!(u64).range(1..=100_000))]
    requests: u64,

    /// How many requests to have under way at once
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = value_parser!(u64).range(1..=64))]
    concurrency: u64,

    /// How long one request may take
    #[arg(long, value_name = "SECS", default_value = "5")]
    timeout: Seconds,

    /// How long to wait for the service to be ready
    #[arg(long, value_name = "SECS", default_value = "60")]
    wait: Seconds,

    /// Use this charter instead of the repository's
    #[arg(long, value_name = "FILE")]
    charter: Option<PathBuf>,

    #[command(flatten)]
    repo: RepoArg,

    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(args: Args) -> Result<Answer> {
    let (requests, concurrency) = (args.requests, args.concurrency);
    let (timeout, readiness) = (duration(args.timeout), duration(args.wait));
    if timeout.is_zero() {
        return Err(Error::new("no request can finish within a --timeout of 0")
            .remedy("give it in seconds, such as 5 or 500ms"));
    }
    let load = Load { requests, concurrency, timeout, readiness };
    let probe = Probe::new(&args.url, load, ci_variables().ca_file.as_deref())?;
    let report = probe.run(&args.repo.current_charter(args.charter.as_deref())?.canary);
    args.format.print(&report, text::canary)?;
    Ok(Answer::yes_if(report.outcome == Health::Healthy))
}

fn duration(seconds: Seconds) -> Duration {
    Duration::from_secs_f64(seconds.float())
}
