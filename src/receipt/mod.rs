//! What a run leaves behind: its nine stages, its record, and the ledger of all records.

mod allowed_signers;
mod assemble;
mod file;
mod ledger;
mod record;
mod signature;
mod stages;
mod trail;
pub mod verify;

pub use allowed_signers::AllowedSigners;
pub use assemble::Dossier;
pub use ledger::{Entry, Ledger, Stored};
pub use record::{CharterText, Ending, LaterWork, Link, Merge, Merger, Plan, Record, Run};
pub use signature::SigningKey;
pub use stages::{StageResult, State};
pub use trail::{Delivery, PlanNote, Ran, Trail};
