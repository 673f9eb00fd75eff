//! Measures a running service against the charter's error rate and response time.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::panic::resume_unwind;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use reqwest::blocking::Client;
use reqwest::redirect::{Attempt, Policy};
use rust_decimal::Decimal;
use serde::Serialize;
use url::Url;

use crate::base::{Context, Error, Result, term};
use crate::http::{http_client, root_cause};
use crate::policy::Canary;

/// A response counts as complete after this much of its body.
const BODY: u64 = 16 << 20;
const REDIRECTS: usize = 5;
const LONGEST_READINESS_PAUSE: Duration = Duration::from_secs(1);
const TIMED_OUT: &str = "timed out";

#[derive(Debug, Clone, Copy)]
pub struct Load {
    pub requests: u64,
    pub concurrency: u64,
    /// For one request and its whole response.
    pub timeout: Duration,
    /// For the first good response.
    pub readiness: Duration,
}

#[derive(Debug)]
pub struct Probe {
    client: Client,
    url: Url,
    load: Load,
}

term! {
    Health { Healthy, Unhealthy, NeverReady }
}

#[derive(Debug, Clone, Serialize)]
pub struct CanaryResult {
    pub outcome: Health,
    /// Without the credentials and query, which may be secret.
    pub url: String,
    pub requests: u64,
    pub errors: u64,
    /// How often each kind of error came; if the service was never ready, the last one.
    pub causes: BTreeMap<String, u64>,
    pub error_rate: Measure,
    pub p95_ms: Measure,
}

#[derive(Debug, Clone, Copy, Serialize)]
pub struct Measure {
    /// `None` if the service was never ready.
    pub value: Option<f64>,
    pub limit: f64,
    pub within: bool,
}

#[derive(Debug)]
struct Sample {
    took: Duration,
    error: Option<String>,
}

impl Probe {
    pub fn new(url: &str, load: Load, ca_file: Option<&Path>) -> Result<Self> {
        let url =
            Url::parse(url.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or_else(|| {
            Error::new("the address to check is not an http or https URL")
                .remedy("give it whole, as in https://shop.example.com/health")
        })?;
        // Another host, such as a sign-in page, would answer for a service that is down.
        let origin = url.origin();
        let within_the_service = move |attempt: Attempt| {
            if attempt.url().origin() == origin && attempt.previous().len() <= REDIRECTS {
                attempt.follow()
            } else {
                attempt.stop()
            }
        };
        let client = http_client(url.scheme() == "https", ca_file)?
            .redirect(Policy::custom(within_the_service))
            .build()
            .context("cannot set up HTTP")?;
        Ok(Self { client, url, load })
    }

    pub fn run(&self, limits: &Canary) -> CanaryResult {
        let mut report = CanaryResult {
            outcome: Health::NeverReady,
            url: format!("{}{}", self.url.origin().ascii_serialization(), self.url.path()),
            requests: 0,
            errors: 0,
            causes: BTreeMap::new(),
            error_rate: Measure { value: None, limit: limits.error_rate.float(), within: false },
            p95_ms: Measure { value: None, limit: limits.p95_ms.float(), within: false },
        };
        match self.await_readiness() {
            Ok(()) => report.add(self.samples(limits), limits),
            Err(cause) => report.causes = [(cause, 1)].into(),
        }
        report
    }

    fn await_readiness(&self) -> Result<(), String> {
        let started = Instant::now();
        let mut pause = Duration::from_millis(50);
        while let Some(error) = self.sample().error {
            let left = self.load.readiness.saturating_sub(started.elapsed());
            if left.is_zero() {
                return Err(error);
            }
            thread::sleep(pause.min(left));
            pause = LONGEST_READINESS_PAUSE.min(pause * 2);
        }
        Ok(())
    }

    /// Stops early once timeouts alone have decided the answer, since each takes so long.
    fn samples(&self, limits: &Canary) -> Vec<Sample> {
        let (started, timeouts) = (AtomicU64::new(0), AtomicU64::new(0));
        let work = || {
            let mut samples = Vec::new();
            while is_tolerated(timeouts.load(Relaxed), self.load.requests, limits)
                && started.fetch_add(1, Relaxed) < self.load.requests
            {
                let sample = self.sample();
                timeouts.fetch_add((sample.error.as_deref() == Some(TIMED_OUT)).into(), Relaxed);
                samples.push(sample);
            }
            samples
        };
        thread::scope(|scope| {
            let workers: Vec<_> = (0..self.load.concurrency).map(|_| scope.spawn(work)).collect();
            let results = workers.into_iter().map(|worker| worker.join());
            results.flat_map(|samples| samples.unwrap_or_else(|it| resume_unwind(it))).collect()
        })
    }

    fn sample(&self) -> Sample {
        let started = Instant::now();
        let error = self.fetch().err();
        let took = started.elapsed();
        let is_late = took >= self.load.timeout;
        Sample { took, error: if is_late { Some(TIMED_OUT.to_owned()) } else { error } }
    }

    fn fetch(&self) -> Result<(), String> {
        let request = self.client.get(self.url.clone()).timeout(self.load.timeout);
        let response = request.send().map_err(|cause| root_cause(&cause.without_url()))?;
        let status = response.status();
        let body = io::copy(&mut response.take(BODY), &mut io::sink());
        if !status.is_success() {
            return Err(format!("HTTP {status}"));
        }
        body.map(drop).map_err(|_| "the response broke off".to_owned())
    }
}

impl CanaryResult {
    fn add(&mut self, mut samples: Vec<Sample>, limits: &Canary) {
        samples.sort_by_key(|sample| sample.took);
        // The nearest rank, over failed requests too: a timeout is the slowest answer of all.
        let p95 = samples.get((samples.len() * 95).div_ceil(100).saturating_sub(1));
        self.p95_ms.value = p95.map(|sample| sample.took.as_micros() as f64 / 1000.0);
        self.p95_ms.within = self.p95_ms.value.is_some_and(|ms| ms <= self.p95_ms.limit);

        self.requests = samples.len() as u64;
        for cause in samples.into_iter().filter_map(|sample| sample.error) {
            self.errors += 1;
            *self.causes.entry(cause).or_default() += 1;
        }
        self.error_rate.value = Some(self.errors as f64 / self.requests as f64);
        self.error_rate.within = is_tolerated(self.errors, self.requests, limits);

        let is_healthy = self.error_rate.within && self.p95_ms.within;
        self.outcome = if is_healthy { Health::Healthy } else { Health::Unhealthy };
    }
}

/// In exact decimals, so that a rate equal to its limit passes.
fn is_tolerated(errors: u64, requests: u64, limits: &Canary) -> bool {
    Decimal::from(errors) <= limits.error_rate.exact() * Decimal::from(requests)
}
