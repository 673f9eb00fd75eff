//! What a run leaves behind: its nine stages, its record, and the ledger of all records.

mod file;
mod ledger;
mod record;
mod stage;

pub use ledger::{Entry, Ledger, Stored};
pub use record::{CharterText, Ending, Link, Merge, Merger, Plan, Record, Run};
pub use stage::{StageResult, State};
