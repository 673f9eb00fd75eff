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
mod floor;
mod inputs;
mod limits;
mod owner_facts;
mod ownership;
pub mod risk;
mod rules;
mod settlement;
mod totals;
mod verdict;

pub use acceptance::{Acceptance, Digest, Lapse};
pub use actor::{Actor, Provenance, Push, Start, is_named_like_a_bot};
pub use breach::{Breach, CharterLine};
pub use budget::{Budget, BudgetState, Scope, hundredths};
pub use caps::{CapScope, CapUse, OtherRuns, PeriodSum};
pub use dependencies::JudgedBump;
pub use examine::{Examination, Examined, Memory, examine};
pub use facts::{Facts, Spend};
pub use inputs::Inputs;
pub use owner_facts::{Membership, PathOwners};
pub use ownership::{Need, Ownership};
pub use totals::{CarbonTotals, EvidenceTotals, FindingTotals, Size, SpendTotals};
pub use verdict::{ChangeTotals, Outcome, Verdict};

use crate::policy::Charter;
use case::Case;

pub fn judge(charter: &Charter, facts: &Facts) -> Verdict {
    let case = Case::new(charter, facts);
    let (mut breaches, exempt) = rules::breaches(&case);
    let mut floor_cost = None;
    if let Some(floor) = charter.floor() {
        let under_floor = floor::case(&case, floor);
        breaches.extend(floor::breaches(&under_floor, &breaches, exempt));
        breaches.sort_by_key(|breach| breach.rule);
        floor_cost = under_floor.cost.filter(|cost| Some(cost) != case.cost.as_ref());
    }
    Verdict { floor_cost, ..Verdict::new(case, breaches) }
}
