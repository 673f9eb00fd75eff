//! What the pages say of who signed a record.

use serde::Serialize;

use crate::base::text::printable;
use crate::ledger::{Signer, State};

#[derive(Serialize)]
pub struct Signature {
    /// Passed only where an allowed signer vouches for the record.
    pub state: State,
    /// The same for all records of one signer.
    pub brief: String,
    detail: String,
    /// Whether `verify` should be told who may sign.
    needs_signers: bool,
}

impl Signature {
    /// `is_checked` if `registry` was told which keys may sign.
    pub fn new(signer: &Signer, is_checked: bool) -> Self {
        const ANYBODY: &str = "Anybody who can write to the ledger may have written this record";
        let (state, brief, detail) = match signer {
            Signer::Allowed { name, key } => (
                State::Passed,
                format!("signed by {name}"),
                format!("The key `{key}` was an allowed signer when this page was built"),
            ),
            Signer::Unchecked { key } => (
                State::NoEvidence,
                "signed, signer not checked".to_owned(),
                format!(
                    "The key is `{key}`. To show whose it is, give `charter registry` \
                     `--allowed-signers`"
                ),
            ),
            Signer::NotAllowed { key } => (
                State::Failed,
                "signed by a key that is not allowed".to_owned(),
                format!("The key is `{key}`. {ANYBODY}"),
            ),
            Signer::Broken(why) => {
                (State::Failed, "broken signature".to_owned(), format!("{ANYBODY}: {why}"))
            }
            Signer::Nobody => {
                let state = if is_checked { State::Failed } else { State::NoEvidence };
                (state, "not signed".to_owned(), ANYBODY.to_owned())
            }
        };
        let needs_signers = is_checked || *signer != Signer::Nobody;
        Self { state, brief: printable(&brief).into(), detail, needs_signers }
    }

    pub fn is_distrusted(&self) -> bool {
        self.state == State::Failed
    }
}
