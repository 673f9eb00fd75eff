//! What `init` is told on the command line.

use std::str::FromStr;

use crate::base::{Error, Result, Username};
use crate::forge::Host;

/// Stands in the templates for the team's own image.
pub const EXAMPLE_IMAGE: &str = "registry.example.com/acme/charter:1";

/// A container image's name, of characters that are safe in YAML.
#[derive(Debug, Clone)]
pub struct Image(pub(super) String);

impl FromStr for Image {
    type Err = Error;

    fn from_str(typed: &str) -> Result<Self> {
        let name = typed.trim();
        let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "._-/:@$".contains(c));
        let is_edge = |c: char| c.is_ascii_alphanumeric() || c == '$';
        if is_plain && name.starts_with(is_edge) && name.ends_with(is_edge) {
            return Ok(Self(name.into()));
        }
        Err(Error::new(format_args!("expected an image such as {EXAMPLE_IMAGE}")))
    }
}

/// What no repository can tell.
#[derive(Debug, Clone)]
pub struct Choices {
    pub host: Host,
    pub image: Option<Image>,
    pub owners: Vec<Username>,
    pub agents: Vec<Username>,
}
