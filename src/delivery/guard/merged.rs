//! Judges what the host's merge of one request put on the branch.

use super::deployed::Mainline;
use super::report::{Landing, Outcome, Route};
use crate::base::{Family, Oid, Result, Rule};
use crate::change::Span;
use crate::forge::Request;
use crate::gather::RequestFacts;
use crate::judge::{Acceptance, Facts, Verdict, judge};
use crate::policy::Charter;

impl Mainline<'_> {
    pub(super) fn judge_merged(
        &self,
        request: &Request,
        before: &Oid,
        tip: &Oid,
        charter: &Charter,
        acceptances: impl FnOnce() -> Result<Vec<Acceptance>>,
    ) -> Result<Landing> {
        let Self { repo, forge, branch, ci_file, .. } = *self;
        let span = Span::landed(branch, before.clone(), tip.clone());
        let mut landed = RequestFacts::read(forge, repo, ci_file, request, span)?;
        let mut verdict = guarded(charter, &landed.facts);
        if !verdict.breaches.is_empty() {
            landed.facts.acceptances = acceptances()?;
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
        rule => matches!(rule.family(), Family::Path | Family::Review | Family::Tripwire),
    });
    verdict
}
