//! What every check is given.

use super::repository::{Account, Repository};
use crate::base::{Error, Result, Username};
use crate::forge::Forge;
use crate::policy::Charter;

pub struct Subject<'a> {
    pub served: Repository<'a>,
    /// Where the gate's workflow, key and ledger are: a gate repository, or the served one.
    pub home: Repository<'a>,
    /// The built-in one where the repository has none that is valid.
    pub charter: Charter,
    /// The gate's account, where it is known without the charter.
    pub gate: Option<Username>,
}

impl<'a> Subject<'a> {
    pub fn gate_repository(&self) -> Option<&Repository<'a>> {
        Some(&self.home).filter(|home| home.project.id != self.served.project.id)
    }

    /// Each once.
    pub fn repositories(&self) -> impl Iterator<Item = &Repository<'a>> {
        [&self.served].into_iter().chain(self.gate_repository())
    }

    /// The default branch, and the charter's `branches`.
    pub fn targets(&self) -> impl Iterator<Item = &str> {
        let listed = self.charter.branches.iter().map(|pattern| pattern.as_str());
        [self.served.default_branch.as_str()].into_iter().chain(listed)
    }

    /// The token is seldom the gate's own, because the gate may not read most settings.
    pub fn gate_name(&self) -> Result<&Username> {
        if let Some(stated) = self.gate.as_ref().or(self.charter.gate_account.as_ref()) {
            return Ok(stated);
        }
        let own = &self.served.github.account()?.username;
        own.is_of_app().then_some(own).ok_or_else(|| {
            Error::new("the gate's account is not known")
                .remedy("name it in the charter, as in `gate_account: \"acme-gate[bot]\"`")
        })
    }

    pub fn gate_in(&self, repository: &Repository<'_>) -> Result<Account> {
        let name = self.gate_name()?;
        repository.account(name)?.ok_or_else(|| {
            Error::new(format_args!("GitHub shows this token no account `{name}`"))
                .remedy("correct `gate_account`; only its owners see a private App")
        })
    }

    /// Those that GitHub shows. `roles` reports the others.
    pub fn agents_in(&self, repository: &Repository<'_>) -> Result<Vec<Account>> {
        let agents = self.charter.agents.iter();
        agents.filter_map(|agent| repository.account(&agent.username).transpose()).collect()
    }
}
