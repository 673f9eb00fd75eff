//! The flags by which `brief`, `hook` and `run` say whose work it is, and for which branch.

use super::connect::ci_variables;
use super::output;
use super::source::JobHost;
use crate::base::{Result, Username};
use crate::change::Repo;
use crate::policy::FILE_NAME;
use crate::session::{Checkout, Setting};

pub const TARGET: &str = "CHARTER_TARGET";
pub const ACCOUNT: &str = "CHARTER_STARTED_BY";

#[derive(Debug, clap::Args)]
pub struct SessionArgs {
    /// The branch whose charter applies [default: the request's target, else the default branch]
    #[arg(long, value_name = "REF", env = TARGET)]
    target: Option<String>,
    /// The agent's account, whose own limits apply [default: the charter's only metered agent]
    #[arg(long, value_name = "USER", env = ACCOUNT)]
    started_by: Option<String>,
}

impl SessionArgs {
    pub fn setting(self) -> Setting {
        let ci = ci_variables();
        let stated = |value: Option<String>| value.filter(|value| !value.trim().is_empty());
        Setting {
            target: stated(self.target),
            account: stated(self.started_by).map(Username::from),
            ci_user: ci.user.map(Username::from),
            ci_file: ci.ci_file,
            ci: ci.hints,
            other_projects: &JobHost,
        }
    }
}

pub fn open_checkout(repo: Repo, setting: &Setting) -> Result<Checkout<'_>> {
    let is_drafted = repo.root().join(FILE_NAME).exists();
    let checkout = Checkout::open(repo, setting)?;
    if checkout.limits.charter.is_built_in() {
        let target = &checkout.target.name;
        let hint = if is_drafted { "; the one here counts once it is on that branch" } else { "" };
        output::note(&format!(
            "{target} has no {FILE_NAME}, so the built-in charter applies{hint}"
        ));
    }
    Ok(checkout)
}
