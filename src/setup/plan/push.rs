//! Commits files as the token's account.

use crate::base::{Oid, Result};
use crate::change::{NewCommit, Repo};
use crate::forge::{Forge, Project};
use crate::ledger::Committer;

pub fn push(
    forge: &dyn Forge,
    project: &Project,
    branch: &str,
    parent: Option<&Oid>,
    message: &str,
    files: &[(&str, String)],
) -> Result<()> {
    let Committer { name, email } = &Committer::of(forge, project, None)?;
    let commit = NewCommit { parent, name, email, message, files };
    Repo::push_commit(forge.remote(project), branch, &commit)
}
