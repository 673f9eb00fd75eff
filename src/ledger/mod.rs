//! What a run leaves behind: its nine stages, its record, and the ledger of all records.

mod accounts;
mod aftermath;
mod allowed_signers;
mod arithmetic;
pub mod asked;
mod assemble;
mod bookmark;
mod branch;
mod contents;
mod disk;
mod expiry;
mod file;
mod first_release;
mod folder;
mod merges;
mod record;
mod signature;
mod stages;
mod trail;
pub mod trend;
pub mod verify;

pub use accounts::{Account, Amount, Dimension, Statement, Sums};
pub use aftermath::{Aftermath, MergeResult};
pub use allowed_signers::AllowedSigners;
pub use assemble::{CharterInForce, RecordInput};
pub use bookmark::{Bookmark, BookmarkFile};
pub use branch::{Committer, LedgerBranch};
pub use contents::{LedgerContents, Period, Unreadable};
pub use expiry::{EvidenceCount, knows_more};
pub use folder::{Earlier, Ledger, Stored};
pub use merges::{Merges, Results};
pub use record::{CharterText, Ending, Entry, LaterWork, Link, Merge, Merger, Plan, Record, Run};
pub use record::{StageResult, State};
pub use signature::SigningKey;
pub use stages::stages_of;
pub use trail::{PlanNote, Trail};
