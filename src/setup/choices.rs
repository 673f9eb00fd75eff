//! What `init` and `setup` are told on the command line.

use std::str::FromStr;

use crate::base::{Error, Result, Username};
use crate::forge::Host;

/// Stands in the templates for the team's own image.
pub const EXAMPLE_IMAGE: &str = "registry.example.com/acme/charter:1";

/// A container image's name, of characters that are safe in YAML.
#[derive(Debug, Clone)]
pub struct Image(pub(super) String);

impl Image {
    pub fn has_digest(&self) -> bool {
        self.0.contains("@sha256:")
    }
}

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
    pub gate_account: Option<Username>,
}

impl Choices {
    /// For a command that writes to a host, where a bad name should stop it before it has begun.
    pub fn check_names(&self) -> Result<()> {
        let mut accounts = self.agents.iter().chain(&self.gate_account);
        let owner = self.owners.iter().find(|name| !name.is_account_or_group());
        if let Some(name) = accounts.find(|name| !name.is_well_formed()).or(owner) {
            return Err(Error::new(format_args!("`{name}` is not the name of an account"))
                .remedy("correct --owner, --agent or --gate-account"));
        }
        match &self.gate_account {
            Some(gate) if self.agents.contains(gate) || self.owners.contains(gate) => {
                Err(Error::new(format_args!("the gate's account `{gate}` is an agent or an owner"))
                    .remedy("give the gate an account of its own"))
            }
            _ => Ok(()),
        }
    }
}
