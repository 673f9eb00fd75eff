//! One request and its answer, redirects included.

use std::io::{self, Read, Seek};

use reqwest::Method;
use reqwest::blocking::Response;
use reqwest::header::{ETAG, IF_NONE_MATCH, LOCATION};
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::Url;

use super::answers::Answer;
use super::backoff::{Fault, Retry, requested_pause};
use super::{Call, Failure, Result, root_cause};
use crate::base::limits;
use crate::base::text::decode;

const REDIRECTS: usize = 5;

impl Call<'_> {
    pub(super) fn exchange(&self) -> Result<Answer, Fault> {
        if self.transport.is_exhausted() {
            let error = self.error(Failure::Status(429), "it has just refused an earlier call");
            return Err(Fault::new(error, Retry::Never));
        }
        let is_read = self.method == Method::GET && !self.is_download;
        let answers = self.transport.answers.as_ref().filter(|_| is_read);
        let known = answers.and_then(|it| it.get(&self.url));
        let mut url = self.url.clone();
        for _ in 0..=REDIRECTS {
            let response = self.transmit(&url, known.as_ref())?;
            if let Some(known) = known.as_ref().filter(|_| response.status() == 304) {
                return Ok(known.clone());
            }
            if !response.status().is_redirection() {
                let answer = self.receive(response)?;
                answers.inspect(|it| it.keep(&self.url, &answer));
                return Ok(answer);
            }
            url = self.redirect(&url, &response).map_err(|why| self.unusable(why))?;
        }
        Err(self.unusable("it redirects in a circle"))
    }

    pub(super) fn parse<T: DeserializeOwned>(&self, body: &[u8]) -> Result<T> {
        serde_json::from_slice(body).map_err(|cause| self.error(Failure::Unusable, cause))
    }

    fn transmit(&self, url: &Url, known: Option<&Answer>) -> Result<Response, Fault> {
        let transport = self.transport;
        let client = transport.client_for(url).map_err(|error| self.unusable(error))?;
        let timeout = transport.timeout.saturating_mul(if self.is_download { 10 } else { 1 });
        let mut request = client.request(self.method.clone(), url.clone()).timeout(timeout);
        if transport.contains(url) {
            let (name, value) = self.credential.header();
            request = request.header(name, value);
        }
        if let Some(tag) = known.and_then(|answer| answer.headers.get(ETAG)) {
            request = request.header(IF_NONE_MATCH, tag);
        }
        if let Some(body) = &self.body {
            request = request.json(body);
        }
        request.send().map_err(|cause| {
            let (sent, timed_out) = (!cause.is_connect(), cause.is_timeout());
            // A signed storage address is a secret too.
            let why = root_cause(&cause.without_url());
            let retry = match sent {
                true => Retry::IfRepeatable,
                false if why.contains("ertificate") => Retry::Never,
                false => Retry::Always,
            };
            let why = if timed_out { "it took too long" } else { &why };
            Fault::new(self.error(Failure::Unreachable, why), retry)
        })
    }

    fn redirect(&self, from: &Url, response: &Response) -> Result<Url, String> {
        let to = (response.headers().get(LOCATION))
            .and_then(|location| from.join(location.to_str().ok()?).ok())
            .ok_or("it redirects to no address")?;
        let is_as_private = to.scheme() == "https" || to.scheme() == from.scheme();
        let may_leave = self.is_download && is_as_private;
        if self.method == Method::GET && (self.transport.contains(&to) || may_leave) {
            Ok(to)
        } else {
            Err(format!("it redirects to {}", to.origin().ascii_serialization()))
        }
    }

    fn receive(&self, mut response: Response) -> Result<Answer, Fault> {
        let status = response.status();
        let headers = std::mem::take(response.headers_mut());
        let check = |size: u64| self.limit.check(size).map_err(|error| self.unusable(error));
        check(response.content_length().unwrap_or(0))?;
        let mut body = Vec::new();
        let read = match self.file.filter(|_| status.is_success()) {
            // An attempt that broke off has left its part.
            Some(mut file) => (file.set_len(0).and_then(|()| file.rewind()))
                .and_then(|()| io::copy(&mut response.take(self.limit.max + 1), &mut file)),
            None => io::copy(&mut response.take(limits::API_ANSWER.max + 1), &mut body),
        };
        check(*read.as_ref().unwrap_or(&0))?;
        if let Some(limit) = self.credential.rate_limit(status.as_u16(), &headers, &body) {
            self.transport.note(limit);
            let error = self.error(Failure::Status(429), complaint(&body).unwrap_or_default());
            let pause = requested_pause(&headers).or(Some(limit.0));
            return Err(Fault { error, retry: Retry::Always, pause });
        }
        if !status.is_success() {
            let retry = match status.as_u16() {
                429 => Retry::Always,
                408 | 500.. => Retry::IfRepeatable,
                _ => Retry::Never,
            };
            let words = complaint(&body);
            let words = words.as_deref().or(status.canonical_reason()).unwrap_or("no reason given");
            let error = self.error(Failure::Status(status.as_u16()), words);
            return Err(Fault { error, retry, pause: requested_pause(&headers) });
        }
        if let Err(cause) = read {
            let why = format!("the answer broke off: {}", root_cause(&cause));
            return Err(Fault::new(self.error(Failure::Unreachable, why), Retry::IfRepeatable));
        }
        Ok(Answer {
            headers,
            body: if self.is_download { body } else { self.transport.hide_tokens(body) },
        })
    }

    fn unusable(&self, why: impl std::fmt::Display) -> Fault {
        Fault::new(self.error(Failure::Unusable, why), Retry::Never)
    }
}

/// The host's words in an error body. A proxy's HTML page has none worth showing.
fn complaint(body: &[u8]) -> Option<String> {
    let Ok(json) = serde_json::from_slice::<Value>(body) else {
        let text = decode(body);
        let text = text.trim();
        return (!text.is_empty() && !text.starts_with('<')).then(|| text.to_owned());
    };
    let words: Vec<String> = ["message", "error", "error_description", "errors"]
        .into_iter()
        .filter_map(|key| json.get(key))
        .map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned))
        .collect();
    (!words.is_empty()).then(|| words.join(": "))
}
