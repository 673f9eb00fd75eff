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
