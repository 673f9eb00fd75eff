//! Tokens: where they come from, and keeping them out of everything else.

use std::fmt;

use bstr::ByteSlice;
use reqwest::header::{HeaderName, HeaderValue};

use crate::base::{Error, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TokenKind {
    /// The gate's own access token.
    Access,
    /// A person's access token, which Duo asks for.
    Duo,
    /// The running job's token, which opens only a few routes.
    Job,
}

impl TokenKind {
    pub fn variable(self) -> &'static str {
        match self {
            Self::Access => "CHARTER_TOKEN",
            Self::Duo => "CHARTER_DUO_TOKEN",
            Self::Job => "CI_JOB_TOKEN",
        }
    }
}

/// Has no `Display` and no `Serialize`, and its `Debug` shows only the variable's name.
#[derive(Clone)]
pub struct Token {
    kind: TokenKind,
    secret: HeaderValue,
}

impl Token {
    pub fn new(kind: TokenKind, secret: &str) -> Result<Self> {
        let secret = secret.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
        let is_plain = !secret.is_empty() && secret.bytes().all(|byte| byte.is_ascii_graphic());
        match HeaderValue::from_str(secret) {
            Ok(mut secret) if is_plain => {
                secret.set_sensitive(true);
                Ok(Self { kind, secret })
            }
            _ => Err(Error::new(format_args!(
                "{} holds a space, a line break or another character that no token has",
                kind.variable()
            ))
            .remedy("set it to the token alone")),
        }
    }

    pub fn from_env(kind: TokenKind) -> Result<Option<Self>> {
        let value = std::env::var_os(kind.variable()).unwrap_or_default();
        let value = value.to_string_lossy();
        (!value.trim().is_empty()).then(|| Self::new(kind, &value)).transpose()
    }

    pub fn kind(&self) -> TokenKind {
        self.kind
    }

    pub(super) fn header(&self) -> (HeaderName, HeaderValue) {
        let name = if self.kind == TokenKind::Job { "job-token" } else { "private-token" };
        (HeaderName::from_static(name), self.secret.clone())
    }

    pub(super) fn reveal(&self) -> String {
        String::from_utf8_lossy(self.secret.as_bytes()).into_owned()
    }

    /// GitLab's shortest tokens have 20 characters. A much shorter one is no secret, and could be
    /// an ordinary word of the text.
    pub(super) fn hide_in(&self, text: Vec<u8>) -> Vec<u8> {
        if self.secret.len() >= 8 && text.contains_str(self.secret.as_bytes()) {
            text.replace(self.secret.as_bytes(), "[hidden]")
        } else {
            text
        }
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Token({})", self.kind.variable())
    }
}
