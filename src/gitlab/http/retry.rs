//! When a call is tried again, and how long it waits first.

use std::time::{Duration, Instant};

use chrono::{DateTime, Utc};
use reqwest::header::HeaderMap;
use serde::de::DeserializeOwned;

use super::Call;
use super::exchange::Answer;
use crate::base::limits::Limit;
use crate::gitlab::{ApiError, Failure, Result};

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
    /// GitLab did not act: the request never left, or was turned away by a rate limit.
    Always,
    /// GitLab may have acted.
    IfRepeatable,
}

#[derive(Debug)]
pub(super) struct Fault {
    pub error: ApiError,
    pub retry: Retry,
    /// The pause that GitLab asked for.
    pub pause: Option<Duration>,
}

impl Fault {
    pub fn new(error: ApiError, retry: Retry) -> Self {
        Self { error, retry, pause: None }
    }
}

struct Backoff {
    started: Instant,
    failures: u32,
}

impl Backoff {
    fn new() -> Self {
        Self { started: Instant::now(), failures: 0 }
    }

    /// Pauses and says yes, if another attempt is worth making.
    fn wait(&mut self, fault: &Fault) -> bool {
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

impl Call<'_> {
    /// For reads, and for writes that do the same however often they are sent.
    pub fn send<T: DeserializeOwned>(&self) -> Result<T> {
        self.parse(&self.repeat()?.body)
    }

    /// [`Self::send`] where the answer says nothing of use.
    pub fn run(&self) -> Result<()> {
        self.repeat().map(drop)
    }

    pub fn download(mut self, limit: Limit) -> Result<Vec<u8>> {
        (self.limit, self.is_download) = (limit, true);
        Ok(self.repeat()?.body)
    }

    /// For a write that must not happen twice. When its answer is lost, `look_up` says whether it
    /// happened, and it is sent again only if it did not.
    pub fn send_or_find<T: DeserializeOwned>(
        &self,
        mut look_up: impl FnMut() -> Result<Option<T>>,
    ) -> Result<T> {
        let mut backoff = Backoff::new();
        loop {
            let fault = match self.exchange_write() {
                Ok(written) => return Ok(written),
                Err(fault) => fault,
            };
            let again = backoff.wait(&fault);
            if fault.retry == Retry::IfRepeatable
                && let Some(written) = look_up()?
            {
                return Ok(written);
            }
            if !again {
                return Err(fault.error);
            }
        }
    }

    /// For a write that must not happen twice and cannot be looked up for certain.
    pub fn send_at_most_once<T: DeserializeOwned>(&self) -> Result<T> {
        let mut backoff = Backoff::new();
        loop {
            match self.exchange_write() {
                Ok(written) => return Ok(written),
                Err(fault) if fault.retry == Retry::IfRepeatable => {
                    return Err(ApiError { failure: Failure::AnswerLost, ..fault.error });
                }
                Err(fault) if backoff.wait(&fault) => {}
                Err(fault) => return Err(fault.error),
            }
        }
    }

    /// For a write whose grounds go stale during a pause. `None` follows a passing fault and its
    /// pause: the write may or may not have happened.
    pub fn send_now<T: DeserializeOwned>(&self) -> Result<Option<T>> {
        match self.exchange_write() {
            Ok(written) => Ok(Some(written)),
            Err(fault) if Backoff::new().wait(&fault) => Ok(None),
            Err(fault) => Err(fault.error),
        }
    }

    pub(super) fn repeat(&self) -> Result<Answer> {
        let mut backoff = Backoff::new();
        loop {
            match self.exchange() {
                Ok(answer) => return Ok(answer),
                Err(fault) if backoff.wait(&fault) => {}
                Err(fault) => return Err(fault.error),
            }
        }
    }

    /// A success that cannot be read is as good as lost.
    fn exchange_write<T: DeserializeOwned>(&self) -> Result<T, Fault> {
        self.parse(&self.exchange()?.body).map_err(|error| Fault::new(error, Retry::IfRepeatable))
    }
}
