//! The token, its rate limits, and which permission would mend a call that failed.

use std::time::Duration;

use bstr::ByteSlice;
use chrono::Utc;
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderName, HeaderValue};

use crate::base::{Error, Result};
use crate::http::{Call, Credential, Failure, HostWords, RateLimit, Secret};

const WORDS: HostWords =
    HostWords { name: "GitHub", api_variable: "GITHUB_API_URL", ca_variable: "SSL_CERT_FILE" };

/// What GitHub asks for when it names no time.
const USUAL_PAUSE: Duration = Duration::from_secs(60);

#[derive(Debug, Clone)]
pub struct Token {
    pub(super) secret: Secret,
    header: HeaderValue,
}

impl Token {
    pub fn new(secret: Secret) -> Result<Self> {
        let header = secret.with_scheme("Bearer")?;
        Ok(Self { secret, header })
    }
}

impl Credential for Token {
    fn header(&self) -> (HeaderName, HeaderValue) {
        (AUTHORIZATION, self.header.clone())
    }

    fn explain(&self, Call { name, needs, .. }: &Call, failure: Failure, detail: &str) -> Error {
        let (usual, token) = (failure.explain(&WORDS, name, detail), self.secret.variable);
        match failure {
            Failure::Status(401) => {
                usual.remedy(format!("check that {token} is valid; an App's token lasts one hour"))
            }
            Failure::Status(403) | Failure::Withheld => {
                usual.remedy(format!("{token} needs {needs}"))
            }
            Failure::Status(404) => {
                usual.remedy(format!("check that it exists, and that {token} has {needs}"))
            }
            _ => usual,
        }
    }

    /// The hourly allowance and the limits on bursts both answer 403 or 429, and GraphQL also 200.
    /// Taken for a refusal, such an answer would hide rules or issues.
    fn rate_limit(&self, status: u16, headers: &HeaderMap, body: &[u8]) -> Option<RateLimit> {
        let number = |name: &str| headers.get(name)?.to_str().ok()?.trim().parse::<i64>().ok();
        let is_used_up = number("x-ratelimit-remaining") == Some(0);
        let is_limited = match status {
            429 => true,
            403 => {
                is_used_up || headers.contains_key("retry-after") || body.contains_str("rate limit")
            }
            // Inside a string, these quotes would be escaped.
            200 => body.contains_str(r#""type":"RATE_LIMIT"#),
            _ => false,
        };
        let reset = number("x-ratelimit-reset").filter(|_| is_used_up);
        let left =
            reset.map(|at| at.saturating_sub(Utc::now().timestamp()).max(0).unsigned_abs() + 1);
        is_limited.then(|| RateLimit(left.map_or(USUAL_PAUSE, Duration::from_secs)))
    }
}
