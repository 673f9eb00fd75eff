//! Tokens, and which token, role or setting would mend a call that failed.

use reqwest::header::{HeaderName, HeaderValue};

use crate::base::{Error, Result};
use crate::http::{Call, Credential, Failure, HostWords, Secret};

const WORDS: HostWords = HostWords {
    name: "GitLab",
    api_variable: "CI_API_V4_URL",
    ca_variable: "CI_SERVER_TLS_CA_FILE",
};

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

#[derive(Debug, Clone)]
pub struct Token {
    pub(super) kind: TokenKind,
    pub(super) secret: Secret,
}

impl Token {
    #[cfg(test)]
    pub fn new(kind: TokenKind, secret: &str) -> Result<Self> {
        Ok(Self { kind, secret: Secret::new(kind.variable(), secret)? })
    }

    pub fn from_env(kind: TokenKind) -> Result<Option<Self>> {
        Ok(Secret::from_env(kind.variable())?.map(|secret| Self { kind, secret }))
    }

    fn remedy(&self, failure: Failure, detail: &str, needs: &str) -> Option<String> {
        let token = self.kind.variable();
        let says = |word: &str| detail.contains(word);
        Some(match failure {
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
            _ => return None,
        })
    }
}

impl Credential for Token {
    fn header(&self) -> (HeaderName, HeaderValue) {
        let name = if self.kind == TokenKind::Job { "job-token" } else { "private-token" };
        (HeaderName::from_static(name), self.secret.header_value())
    }

    fn explain(&self, Call { name, needs, .. }: &Call, failure: Failure, detail: &str) -> Error {
        let usual = failure.explain(&WORDS, name, detail);
        Error { remedy: self.remedy(failure, detail, needs).or(usual.remedy), ..usual }
    }
}
