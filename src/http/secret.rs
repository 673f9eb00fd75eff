//! A token as it comes from the environment.

use std::fmt;

use reqwest::header::HeaderValue;

use crate::base::{Context, Error, Result};

/// Has no `Display` and no `Serialize`, and its `Debug` shows only the variable's name.
#[derive(Clone)]
pub struct Secret {
    pub variable: &'static str,
    value: HeaderValue,
}

impl Secret {
    pub fn new(variable: &'static str, secret: &str) -> Result<Self> {
        let secret = secret.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
        let is_plain = !secret.is_empty() && secret.bytes().all(|byte| byte.is_ascii_graphic());
        match HeaderValue::from_str(secret) {
            Ok(mut value) if is_plain => {
                value.set_sensitive(true);
                Ok(Self { variable, value })
            }
            _ => Err(Error::new(format_args!(
                "{variable} holds a space, a line break or another character that no token has"
            ))
            .remedy("set it to the token alone")),
        }
    }

    pub fn from_env(variable: &'static str) -> Result<Option<Self>> {
        let value = std::env::var_os(variable).unwrap_or_default();
        let value = value.to_string_lossy();
        (!value.trim().is_empty()).then(|| Self::new(variable, &value)).transpose()
    }

    pub fn header_value(&self) -> HeaderValue {
        self.value.clone()
    }

    /// As an `Authorization` header has it.
    pub fn with_scheme(&self, scheme: &str) -> Result<HeaderValue> {
        let mut value =
            HeaderValue::from_str(&format!("{scheme} {}", self.reveal())).context(self.variable)?;
        value.set_sensitive(true);
        Ok(value)
    }

    pub fn reveal(&self) -> String {
        String::from_utf8_lossy(self.value.as_bytes()).into_owned()
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Secret({})", self.variable)
    }
}
