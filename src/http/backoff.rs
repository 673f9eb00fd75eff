//! Whether a call is tried again, and how long it waits first.

use std::time::{Duration, Instant};

use chrono::{DateTime, Utc};
use reqwest::header::HeaderMap;

use super::ApiError;

const ATTEMPTS: u32 = 6;
/// A rate limit lasts up to a minute, so it gets enough attempts for the backoff to outlast it.
const RATE_LIMITED_ATTEMPTS: u32 = 9;
const FIRST_PAUSE: Duration = Duration::from_millis(10);
const LONGEST_BACKOFF: Duration = Duration::from_secs(40);
/// No attempt starts later than this after the first.
const PATIENCE: Duration = Duration::from_secs(300);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Retry {
    Never,
    /// The host did not act: the request never left, or was turned away by a rate limit.
    Always,
    /// The host may have acted.
    IfRepeatable,
}

/// A token may make no call for this long.
#[derive(Debug, Clone, Copy)]
pub struct RateLimit(pub Duration);

impl RateLimit {
    pub(super) fn outlasts_patience(self) -> bool {
        self.0 > PATIENCE
    }
}

#[derive(Debug)]
pub(super) struct Fault {
    pub error: ApiError,
    pub retry: Retry,
    /// The pause that the host asked for.
    pub pause: Option<Duration>,
}

impl Fault {
    pub fn new(error: ApiError, retry: Retry) -> Self {
        Self { error, retry, pause: None }
    }
}

pub(super) struct Backoff {
    started: Instant,
    failures: u32,
}

impl Backoff {
    pub fn new() -> Self {
        Self { started: Instant::now(), failures: 0 }
    }

    /// Pauses and says yes, if another attempt is worth making.
    pub fn wait(&mut self, fault: &Fault) -> bool {
        let backoff = FIRST_PAUSE.saturating_mul(4u32.saturating_pow(self.failures));
        let jittered = backoff.min(LONGEST_BACKOFF).mul_f64(0.75 + fastrand::f64() / 2.0);
        let pause = fault.pause.unwrap_or(jittered);
        self.failures += 1;
        let is_limited = fault.error.status() == Some(429);
        let again = fault.retry != Retry::Never
            && self.failures < if is_limited { RATE_LIMITED_ATTEMPTS } else { ATTEMPTS }
            && self.started.elapsed().saturating_add(pause) <= PATIENCE;
        if again {
            std::thread::sleep(pause);
        }
        again
    }
}

/// `Retry-After`, in seconds or as a date.
pub(super) fn requested_pause(headers: &HeaderMap) -> Option<Duration> {
    let value = headers.get("retry-after")?.to_str().ok()?.trim();
    value.parse().map(Duration::from_secs).ok().or_else(|| {
        let until = DateTime::parse_from_rfc2822(value).ok()?.to_utc();
        (until - Utc::now()).to_std().ok()
    })
}
