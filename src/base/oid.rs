//! The full name of a git object.

use std::fmt::{self, Display};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{Error, Result};

/// 40 or 64 lower-case hex digits, so it is safe in a URL, a note and git's arguments.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Oid(String);

impl Oid {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn short(&self) -> &str {
        &self.0[..8]
    }
}

impl FromStr for Oid {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        // With no early exit, the check is made on many digits at once.
        let is_hex = text.bytes().fold(true, |all, byte| all & byte.is_ascii_hexdigit());
        if matches!(text.len(), 40 | 64) && is_hex {
            Ok(Self(text.to_ascii_lowercase()))
        } else {
            Err(Error::new(format_args!("`{text}` is not a full commit id of 40 or 64 hex digits")))
        }
    }
}

impl TryFrom<String> for Oid {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl Display for Oid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
