//! The ways to send a call, by what it would do if it were sent twice.

use serde::de::DeserializeOwned;

use super::answers::Answer;
use super::backoff::{Backoff, Fault, Retry};
use super::{Call, Failure, Result};
use crate::base::limits::Limit;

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
                    return Err(self.error(Failure::AnswerLost, fault.error.detail));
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
