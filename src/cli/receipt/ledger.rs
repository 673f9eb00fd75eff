//! The flags by which the gate project's jobs keep the ledger.

use std::path::PathBuf;

use crate::base::Result;
use crate::receipt::{Ledger, SigningKey};

#[derive(Debug, clap::Args)]
pub struct LedgerArgs {
    /// Keep a record of each run in this folder
    #[arg(long, value_name = "DIR")]
    ledger: Option<PathBuf>,
    /// Sign each record with this private SSH key (Ed25519 or ECDSA P-256, no passphrase)
    #[arg(long, value_name = "FILE", requires = "ledger", allow_hyphen_values = true)]
    sign_key: Option<PathBuf>,
}

impl LedgerArgs {
    pub fn open(&self) -> Result<Option<Ledger>> {
        let key = self.sign_key.as_deref().map(SigningKey::read).transpose()?;
        Ok(self.ledger.as_ref().map(|dir| Ledger::at(dir).signed_with(key)))
    }
}
