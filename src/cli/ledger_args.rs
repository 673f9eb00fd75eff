//! The flags by which the gate project's jobs keep the ledger.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::output;
use crate::base::{Result, env};
use crate::ledger::{AllowedSigners, Ledger, LedgerBranch, SigningKey};

#[derive(Debug, clap::Args)]
pub struct LedgerArgs {
    /// Keep a record of each run in this folder
    #[arg(long, value_name = "DIR")]
    ledger: Option<PathBuf>,
    /// Sign each record with this private SSH key (Ed25519 or ECDSA P-256, no passphrase)
    #[arg(long, value_name = "FILE", requires = "ledger", allow_hyphen_values = true)]
    sign_key: Option<PathBuf>,
    /// Also trust records signed by a key in this file, such as a former one [default: $CHARTER_ALLOWED_SIGNERS]
    #[arg(long, value_name = "FILE", requires = "sign_key")]
    allowed_signers: Option<PathBuf>,
    /// The branch that `gate-job` has checked out into that folder.
    #[arg(skip)]
    pub branch: Option<Arc<LedgerBranch>>,
}

impl LedgerArgs {
    pub fn open(&self) -> Result<Option<Ledger>> {
        let with_keys = keys(self.sign_key.as_deref(), self.allowed_signers.as_deref())?;
        let open = |dir| with_keys(Ledger::at(dir)).warning_by(output::warn);
        Ok(self.ledger.as_ref().map(open).map(|ledger| ledger.on_branch(self.branch.clone())))
    }
}

/// Reads the keys, to be given to a ledger. The variable lists former keys, so it counts only
/// beside the present one.
pub fn keys(
    sign_key: Option<&Path>,
    allowed_signers: Option<&Path>,
) -> Result<impl FnOnce(Ledger) -> Ledger + use<>> {
    let key = sign_key.map(SigningKey::read).transpose()?;
    let from_env = || key.as_ref().and(env::var("CHARTER_ALLOWED_SIGNERS")).map(PathBuf::from);
    let signers = allowed_signers.map(PathBuf::from).or_else(from_env);
    let signers = signers.as_deref().map(AllowedSigners::read).transpose()?;
    Ok(|ledger: Ledger| ledger.signed_with(key).trusting(signers))
}
