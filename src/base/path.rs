//! A path inside a repository.

use std::borrow::Borrow;
use std::fmt::{self, Display, Write};

use serde::{Deserialize, Serialize};

/// Relative to the repository's root, with `/` between folders.
///
/// Git allows names that are not UTF-8. Each such byte is held as NUL and two hex digits, which no
/// real name contains, so two different names never become one and JSON can carry them all.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct RepoPath(String);

impl RepoPath {
    pub fn from_bytes(bytes: &[u8]) -> Self {
        let mut path = String::with_capacity(bytes.len());
        for chunk in bytes.utf8_chunks() {
            path.push_str(chunk.valid());
            for byte in chunk.invalid() {
                let _ = write!(path, "\0{byte:02x}");
            }
        }
        Self(path)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn file_name(&self) -> &str {
        self.0.rsplit_once('/').map_or(&self.0, |(_, name)| name)
    }

    /// Empty for a file at the root.
    pub fn folder(&self) -> &str {
        self.0.rsplit_once('/').map_or("", |(folder, _)| folder)
    }

    /// In lower case and without the dot; empty when there is none.
    pub fn extension(&self) -> String {
        self.file_name().rsplit_once('.').unwrap_or_default().1.to_ascii_lowercase()
    }
}

/// The nearest first, and without the root.
pub fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices('/').map(|(at, _)| &path[..at])
}

impl From<&str> for RepoPath {
    fn from(path: &str) -> Self {
        Self(path.to_owned())
    }
}

impl Borrow<str> for RepoPath {
    fn borrow(&self) -> &str {
        &self.0
    }
}

/// Safe on one line of a terminal: odd bytes and characters are spelled out.
impl Display for RepoPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&super::text::printable(&self.0.replace('\0', "\\x")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_are_not_utf8_stay_apart_and_show_safely() {
        let (a, b) = (RepoPath::from_bytes(b"caf\xe9\n"), RepoPath::from_bytes(b"caf\xe8\n"));
        assert_ne!(a, b);
        assert_eq!(a.to_string(), "caf\\xe9\\n");
    }
}
