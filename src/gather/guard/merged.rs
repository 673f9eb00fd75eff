//! Judges what GitLab's merge of one request put on the branch.

use super::Guard;
use crate::base::{Family, Oid, Result, Rule};
use crate::delivery::guard::{Landing, Outcome, Route};
use crate::delivery::landing::Mainline;
use crate::gather::Landed;
use crate::gitlab::MergeRequest;
use crate::judge::{Facts, Verdict, judge};
use crate::policy::Charter;

impl Guard<'_> {
    pub(super) fn judge_merged(
        &self,
        request: &MergeRequest,
        before: &Oid,
        tip: &Oid,
        charter: &Charter,
    ) -> Result<Landing> {
        let Mainline { repo, .. } = self.mainline;
        let span = self.mainline.span(before.clone(), tip.clone());
        let mut landed = Landed::read(self.mainline, request, span, self.ci_config)?;
        let mut verdict = guarded(charter, &landed.facts);
        if !verdict.breaches.is_empty() {
            landed.facts.acceptances = self.acceptances(request)?;
            verdict = guarded(charter, &landed.facts);
        }
        if verdict.lapsed.is_some() && landed.adopt_proposed_digest(repo)? {
            verdict = guarded(charter, &landed.facts);
        }

        let mut landing = Landing::clean(Route::Merged, tip.clone(), request.title.clone());
        landing.actor = Some(verdict.actor);
        if !verdict.breaches.is_empty() {
            landing.outcome =
                if verdict.accepted.is_some() { Outcome::Accepted } else { Outcome::Refused };
            landing.digest = Some(verdict.change.digest);
            landing.breaches = verdict.breaches;
            (landing.acceptance, landing.lapse) = (verdict.accepted, verdict.lapsed);
        }
        Ok(landing)
    }
}

/// The verdict on paths, size and tripwires. The other rules are for the gate, which has the
/// reports and the sessions.
fn guarded(charter: &Charter, facts: &Facts) -> Verdict {
    let mut verdict = judge(charter, facts);
    verdict.breaches.retain(|breach| match breach.rule {
        Rule::BudgetFiles | Rule::BudgetLines => true,
        Rule::EmptyChange => false,
        rule => matches!(rule.family(), Family::Path | Family::Tripwire),
    });
    verdict
}
