//! Which account the gate runs as.

use super::gate_project::GateProject;
use crate::base::{Error, Result, Username};
use crate::gitlab::GitLab;
use crate::gitlab::service_accounts::ServiceAccounts;
use crate::http::or_default;
use crate::setup::plan::GATE_NAME;

pub const MAKE_ONE: &str = "use the token of an Owner of the top-level group, on GitLab 18.11 or a \
    paid tier. On your own server, an administrator must let Owners create service accounts. Or \
    make an account for the gate alone, and name it with --gate-account";

pub struct GateAccount {
    pub name: Username,
    pub exists: bool,
    /// A service account of the group, whose token an Owner can make.
    pub is_managed: bool,
}

impl GateAccount {
    /// The one that is asked for, else a service account that is named after the gate's group.
    pub fn choose(gitlab: &GitLab, asked: Option<Username>, gate: &GateProject) -> Result<Self> {
        let accounts = ServiceAccounts::above(gitlab, &gate.path);
        if let Some(name) = asked {
            gitlab.user_id(&name)?;
            let is_managed = or_default(accounts.find(&name))?.is_some();
            return Ok(Self { name, exists: true, is_managed });
        }
        // No two accounts of a server have one name.
        let name = Username::from(format!("{GATE_NAME}-{}", gate.group.unwrap_or_default()));
        match accounts.find(&name) {
            Ok(Some(_)) if gate.existing.is_none() && !gate.is_asked => {
                Err(Error::new(format_args!("the account `{name}` belongs to a gate already"))
                    .remedy("name that gate's project, or a new one, with --gate-project"))
            }
            Ok(Some(_)) => Ok(Self { name, exists: true, is_managed: true }),
            Err(error) if !error.is_denied() => Err(error.into()),
            _ if gate.has_token() => {
                Err(Error::new(format_args!("{} has a token already", gate.path))
                    .remedy("say whose it is, with --gate-account"))
            }
            Ok(None) => Ok(Self { name, exists: false, is_managed: true }),
            Err(_) => Err(Error::new("CHARTER_TOKEN cannot make a service account for the gate")
                .remedy(MAKE_ONE)),
        }
    }
}
