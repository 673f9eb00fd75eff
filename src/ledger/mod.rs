//! What a run leaves behind: its nine stages, its record, and the ledger of all records.

mod accounts;
mod allowed_signers;
mod arithmetic;
mod assemble;
mod books;
mod branch;
mod disk;
mod file;
mod folder;
mod record;
mod signature;
mod stages;
mod trail;
pub mod trend;
pub mod verify;

pub use accounts::{Account, Amount, Dimension, Statement, Sums};
pub use allowed_signers::AllowedSigners;
pub use assemble::Dossier;
pub use books::{Books, Period, Unreadable};
pub use branch::{Committer, LedgerBranch};
pub use folder::{Earlier, Entry, Ledger, Stored};
pub use record::{CharterText, Ending, LaterWork, Link, Merge, Merger, Plan, Record, Run};
pub use signature::SigningKey;
pub use stages::{StageResult, State};
pub use trail::{Delivery, PlanNote, Ran, Trail};
