//! The files of a gate project, on either host.

use super::{Choices, Scaffold};
use crate::base::Result;
use crate::forge::Host;

impl Scaffold {
    pub fn gate(choices: &Choices) -> Result<Self> {
        match choices.host {
            Host::GitLab => Ok(Self::gitlab_gate(choices)),
            Host::GitHub => Self::github_gate(choices),
        }
    }
}
