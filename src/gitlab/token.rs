//! Tokens, and which token, role or setting would mend a call that failed.

use std::fmt;

use reqwest::header::{HeaderName, HeaderValue};

use crate::base::{Error, Result};
use crate::http::{Call, Credential, Failure};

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
    pub(super) kind: TokenKind,
    pub(super) secret: HeaderValue,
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

    pub(super) fn reveal(&self) -> String {
        String::from_utf8_lossy(self.secret.as_bytes()).into_owned()
    }

    fn remedy(&self, failure: Failure, detail: &str, needs: &str) -> String {
        let token = self.kind.variable();
        let says = |word: &str| detail.contains(word);
        match failure {
            Failure::Status(401 | 403 | 404) if self.kind == TokenKind::Job => format!(
                "check the project's id. {token} works only while its job runs, only in projects \
                 that allow it (Settings > CI/CD > Job token permissions), and on fewer routes in \
                 older versions of GitLab; CHARTER_TOKEN takes its place when it is set"
            ),
            Failure::Status(401 | 403) if says("insufficient_scope") => {
                format!("give {token} the `api` scope")
            }
            Failure::Status(401) if says("invalid_token") => {
                format!("{token} has expired or was revoked; replace it")
            }
            Failure::Status(401) => {
                format!("check that {token} is valid, and that its account has {needs}")
            }
            Failure::Status(403) | Failure::Withheld => {
                format!("the account of {token} needs {needs}")
            }
            Failure::Status(404) => {
                format!("check that it exists, and that the account of {token} has {needs}")
            }
            Failure::Status(407) => "put the proxy's user and password in HTTPS_PROXY".into(),
            Failure::Status(429) => "GitLab's rate limit is used up; run this again later".into(),
            Failure::Status(500..) => "GitLab is in trouble; it is safe to run this again".into(),
            Failure::Status(_) => "mend what GitLab's message names, and run this again".into(),
            Failure::Unreachable if says("ertificate") => {
                "name the PEM file of your certificate authority in CI_SERVER_TLS_CA_FILE".into()
            }
            Failure::Unreachable => {
                "check --api-url (CI_API_V4_URL), HTTPS_PROXY, NO_PROXY and --api-timeout".into()
            }
            Failure::Unsupported => "use a version and edition of GitLab that has it".into(),
            Failure::AnswerLost => "run this again; it looks first at what has happened".into(),
            Failure::Unusable if says("over the limit") => {
                "make it smaller; charter judges nothing that it has not read whole".into()
            }
            Failure::Unusable => "check that --api-url (CI_API_V4_URL) is GitLab's own address, \
                                  with no sign-in page or redirect in front of it"
                .into(),
        }
    }
}

impl Credential for Token {
    fn header(&self) -> (HeaderName, HeaderValue) {
        let name = if self.kind == TokenKind::Job { "job-token" } else { "private-token" };
        (HeaderName::from_static(name), self.secret.clone())
    }

    fn explain(&self, Call { name, needs, .. }: &Call, failure: Failure, detail: &str) -> Error {
        let problem = match failure {
            Failure::Status(status) => format!("GitLab answered {status} to {name}"),
            Failure::Unreachable => format!("GitLab did not answer {name}"),
            Failure::AnswerLost => format!("GitLab's answer to {name} was lost"),
            Failure::Unusable => format!("cannot use GitLab's answer to {name}"),
            Failure::Withheld => format!("GitLab did not allow {name}"),
            Failure::Unsupported => format!("this GitLab does not support {name}"),
        };
        Error::new(format_args!("{problem}: {detail}")).remedy(self.remedy(failure, detail, needs))
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Token({})", self.kind.variable())
    }
}
