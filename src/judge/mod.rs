//! The one pure function from a charter and facts to a verdict.

mod acceptance;
mod actor;
mod authors;
mod breach;
mod budget;
mod caps;
mod case;
mod dependencies;
mod examine;
mod facts;
mod inputs;
pub mod risk;
mod rules;
mod totals;
mod verdict;

pub use acceptance::{Acceptance, Digest, Lapse};
pub use actor::{Actor, Provenance, Push, Start};
pub use breach::{Breach, CharterLine};
pub use budget::{Budget, BudgetState};
pub use caps::{CapScope, CapUse, OtherRuns, PeriodSum};
pub use dependencies::JudgedBump;
pub use examine::{Examination, Examined, examine, examine_with};
pub use facts::{Facts, Spend};
pub use inputs::Inputs;
pub use totals::{CarbonTotals, EvidenceTotals, FindingTotals, Size, SpendTotals};
pub use verdict::{ChangeTotals, Outcome, Verdict};

use crate::policy::Charter;
use case::Case;

pub fn judge(charter: &Charter, facts: &Facts) -> Verdict {
    let case = Case::new(charter, facts);
    let breaches = rules::breaches(&case);
    Verdict::new(case, breaches)
}
