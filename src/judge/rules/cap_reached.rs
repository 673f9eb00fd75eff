//! `cap-reached`. A cap on merges is no breach: the gate waits for its next period.

use crate::base::Rule;
use crate::judge::case::Case;
use crate::judge::{Breach, CapUse, OtherRuns};
use crate::policy::Measure;

pub fn check(case: &Case<'_>) -> Vec<Breach> {
    if let (OtherRuns::Unknown(why), Some(cap)) =
        (&case.facts.other_runs, case.charter.caps.first())
    {
        let message = format!("the cap of {} cannot be checked: {why}", cap.value);
        let breach = Breach::new(Rule::CapReached, message, why.remedy.clone().unwrap_or_default());
        return vec![breach.set_by(case.charter_line(cap.line))];
    }
    let uses = case.facts.other_runs.against(case.charter, case.cost.as_ref());
    let over = uses.iter().filter(|it| it.cap.measure != Measure::Merges && it.is_crossed());
    let breach = |used: &CapUse<'_>| {
        let CapUse { cap, scope, .. } = *used;
        let [own, others] =
            [used.own.unwrap_or_default(), used.by_others].map(|it| cap.measure.show(it));
        let message = format!(
            "the run's {own} and the {others} used{} are over the cap of {}",
            used.whose(),
            cap.value
        );
        let remedy = format!(
            "wait until {}, have an owner accept it, or raise the cap",
            cap.per.after(scope.since)
        );
        // An acceptance covers this run's figure, and must outlast what other runs go on to use.
        let own = cap.measure.show_exactly(used.own.unwrap_or_default());
        let own = Some(own).filter(|_| cap.measure != Measure::CarbonG).unwrap_or_default();
        (Breach::new(Rule::CapReached, message, remedy).value(own).limit(cap.value))
            .set_by(case.charter_line(cap.line))
    };
    over.map(breach).collect()
}
