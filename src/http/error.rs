//! Why a call to a host failed.

use crate::base::Error;

pub type Result<T, E = ApiError> = std::result::Result<T, E>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Failure {
    /// The host answered with this HTTP status.
    Status(u16),
    /// No answer came, however often it was asked for.
    Unreachable,
    /// A write may or may not have happened, and was not sent again.
    AnswerLost,
    /// An answer came that cannot be used: malformed, too large, or pointing elsewhere.
    Unusable,
    /// The host answered as if all were well, but withheld the data or skipped the change.
    Withheld,
    /// The server is too old for the query, or its edition lacks the feature.
    Unsupported,
}

/// What a host's users call it and its settings.
pub struct HostWords {
    pub name: &'static str,
    pub api_variable: &'static str,
    pub ca_variable: &'static str,
}

impl Failure {
    /// With the remedy that fits any host. `call` is the call's name.
    pub fn explain(self, words: &HostWords, call: &str, detail: &str) -> Error {
        let HostWords { name: host, api_variable: api, ca_variable: ca } = words;
        let problem = match self {
            Self::Status(status) => format!("{host} answered {status} to {call}"),
            Self::Unreachable => format!("{host} did not answer {call}"),
            Self::AnswerLost => format!("{host}'s answer to {call} was lost"),
            Self::Unusable => format!("cannot use {host}'s answer to {call}"),
            Self::Withheld => format!("{host} did not allow {call}"),
            Self::Unsupported => format!("this {host} does not support {call}"),
        };
        let remedy = match self {
            Self::Status(407) => "put the proxy's user and password in HTTPS_PROXY".into(),
            Self::Status(429) => format!("{host}'s rate limit is used up; run this again later"),
            Self::Status(500..) => format!("{host} is in trouble; it is safe to run this again"),
            Self::Status(_) | Self::Withheld => {
                format!("mend what {host}'s message names, and run this again")
            }
            Self::Unreachable if detail.contains("ertificate") => {
                format!("name the PEM file of your certificate authority in {ca}")
            }
            Self::Unreachable => {
                format!("check --api-url ({api}), HTTPS_PROXY, NO_PROXY and --api-timeout")
            }
            Self::Unsupported => format!("use a version and edition of {host} that has it"),
            Self::AnswerLost => "run this again; it looks first at what has happened".into(),
            Self::Unusable if detail.contains("over the limit") => {
                "make it smaller; charter judges nothing that it has not read whole".into()
            }
            Self::Unusable => format!(
                "check that --api-url ({api}) is {host}'s own address, \
                 with no sign-in page or redirect in front of it"
            ),
        };
        Error::new(format_args!("{problem}: {detail}")).remedy(remedy)
    }
}

#[derive(Debug, Clone)]
pub struct ApiError {
    /// `None` if something other than a call failed, such as git.
    pub failure: Option<Failure>,
    /// The host's own words, or what was wrong with them. It holds no token.
    pub detail: String,
    pub shown: Box<Error>,
}

impl ApiError {
    pub fn is(&self, failure: Failure) -> bool {
        self.failure == Some(failure)
    }

    pub fn status(&self) -> Option<u16> {
        match self.failure {
            Some(Failure::Status(status)) => Some(status),
            _ => None,
        }
    }

    /// The thing is missing or not for this token. A host seldom says which, and asking again
    /// changes neither.
    pub fn is_denied(&self) -> bool {
        use Failure::{Status, Unsupported, Withheld};
        matches!(self.failure, Some(Status(401 | 403 | 404) | Withheld | Unsupported))
    }
}

impl From<ApiError> for Error {
    fn from(error: ApiError) -> Self {
        *error.shown
    }
}

impl From<Error> for ApiError {
    fn from(error: Error) -> Self {
        Self { failure: None, detail: String::new(), shown: error.into() }
    }
}

/// Turns a 404 into `None`.
pub fn found<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.status() == Some(404) => Ok(None),
        other => other.map(Some),
    }
}

/// For a feature that may be switched off or closed to us, and then has nothing to give.
pub fn or_default<T: Default>(result: Result<T>) -> Result<T> {
    result.or_else(|error| if error.is_denied() { Ok(T::default()) } else { Err(error) })
}
