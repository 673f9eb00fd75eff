//! Why a call failed, and which token, role or setting would mend it.

use std::fmt::{self, Display};

use super::TokenKind;
use crate::base::Error;

pub type Result<T, E = ApiError> = std::result::Result<T, E>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Failure {
    /// GitLab answered with this HTTP status.
    Status(u16),
    /// No answer came, however often it was asked for.
    Unreachable,
    /// A write may or may not have happened, and was not sent again.
    AnswerLost,
    /// An answer came that cannot be used: malformed, too large, or pointing elsewhere.
    Unusable,
    /// GitLab answered as if all were well, but withheld the data or skipped the change.
    Withheld,
    /// The server is too old for the query, or its edition lacks the feature.
    Unsupported,
}

#[derive(Debug, Clone)]
pub struct ApiError {
    pub failure: Failure,
    /// The method and route.
    pub call: String,
    /// GitLab's own words, or what was wrong with them. It holds no token.
    pub detail: String,
    pub(super) token: TokenKind,
    /// What the token's account must have for this call, as a noun phrase.
    pub(super) needs: &'static str,
}

impl ApiError {
    pub fn status(&self) -> Option<u16> {
        match self.failure {
            Failure::Status(status) => Some(status),
            _ => None,
        }
    }

    /// The thing is missing or not for this token. GitLab seldom says which, and asking again
    /// changes neither.
    pub fn is_denied(&self) -> bool {
        matches!(
            self.failure,
            Failure::Status(401 | 403 | 404) | Failure::Withheld | Failure::Unsupported
        )
    }

    fn remedy(&self) -> String {
        let (token, needs) = (self.token.variable(), self.needs);
        let says = |word: &str| self.detail.contains(word);
        match self.failure {
            Failure::Status(401 | 403 | 404) if self.token == TokenKind::Job => format!(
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

impl Display for ApiError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { call, detail, .. } = self;
        match self.failure {
            Failure::Status(status) => write!(f, "GitLab answered {status} to {call}: {detail}"),
            Failure::Unreachable => write!(f, "GitLab did not answer {call}: {detail}"),
            Failure::AnswerLost => write!(f, "GitLab's answer to {call} was lost: {detail}"),
            Failure::Unusable => write!(f, "cannot use GitLab's answer to {call}: {detail}"),
            Failure::Withheld => write!(f, "GitLab did not allow {call}: {detail}"),
            Failure::Unsupported => write!(f, "this GitLab does not support {call}: {detail}"),
        }
    }
}

impl std::error::Error for ApiError {}

impl From<ApiError> for Error {
    fn from(error: ApiError) -> Self {
        Self::new(&error).remedy(error.remedy())
    }
}

/// Turns a 404 into `None`.
pub(super) fn found<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.status() == Some(404) => Ok(None),
        other => other.map(Some),
    }
}
