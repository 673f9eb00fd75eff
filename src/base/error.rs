//! The error of "could not answer": what is wrong, where, and what to do about it.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A file, and a position in it when one is known. Lines and columns count from 1.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    pub file: String,
    pub line: Option<u64>,
    pub column: Option<u64>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Error {
    pub problem: String,
    pub place: Option<Place>,
    pub remedy: Option<String>,
}

impl Error {
    pub fn new(problem: impl Display) -> Self {
        Self { problem: problem.to_string(), place: None, remedy: None }
    }

    /// Names the file, and keeps a position that a reader has already set.
    #[must_use]
    pub fn in_file(mut self, file: impl Display) -> Self {
        self.place_mut().file = file.to_string();
        self
    }

    #[must_use]
    pub fn at_line(mut self, line: u64) -> Self {
        self.place_mut().line = Some(line);
        self
    }

    #[must_use]
    pub fn at(mut self, line: u64, column: u64) -> Self {
        self.place_mut().column = Some(column);
        self.at_line(line)
    }

    #[must_use]
    pub fn remedy(mut self, remedy: impl Display) -> Self {
        self.remedy = Some(remedy.to_string());
        self
    }

    fn place_mut(&mut self) -> &mut Place {
        self.place.get_or_insert(Place { file: String::new(), line: None, column: None })
    }
}

impl Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.file)?;
        [self.line, self.column].into_iter().flatten().try_for_each(|n| write!(f, ":{n}"))
    }
}

/// `file:line:column: problem`. The remedy is left to whoever shows the error.
impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(place) = &self.place {
            write!(f, "{place}: ")?;
        }
        f.write_str(&self.problem)
    }
}

impl std::error::Error for Error {}

/// Turns a library's error into ours by saying what was being attempted.
pub trait Context<T> {
    fn context(self, attempt: impl Display) -> Result<T>;
}

impl<T, E: Display> Context<T> for Result<T, E> {
    fn context(self, attempt: impl Display) -> Result<T> {
        self.map_err(|cause| Error::new(format_args!("{attempt}: {cause}")))
    }
}
