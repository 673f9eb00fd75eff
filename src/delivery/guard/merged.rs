//! Judges what the host's merge of one request put on the branch.

use std::rc::Rc;

use super::deployed::Mainline;
use super::report::{Landing, Outcome, Route};
use crate::base::{Family, Oid, Result, Rule, Username};
use crate::change::Span;
use crate::forge::{Request, Thread};
use crate::gather::{self, RequestFacts};
use crate::judge::{Facts, Verdict, is_named_like_a_bot, judge};
use crate::policy::Charter;
use crate::render;

impl Mainline<'_> {
    pub(super) fn judge_merged(
        &self,
        request: &Request,
        before: &Oid,
        tip: &Oid,
        charter: &Charter,
        thread: impl FnOnce() -> Result<Rc<Thread>>,
    ) -> Result<Landing> {
        let Self { repo, forge, branch, ci_file, .. } = *self;
        let span = Span::landed(branch, before.clone(), tip.clone());
        let mut landed = RequestFacts::read(forge, repo, ci_file, request, span)?;
        let mut verdict = guarded(charter, &landed.facts);
        if !verdict.breaches.is_empty() {
            let (thread, facts) = (thread()?, &mut landed.facts);
            facts.acceptances = gather::acceptances(&thread, None);
            gather::add_code_owners(repo, Some(forge.host()), charter, facts);
            gather::add_memberships(
                forge,
                &thread,
                gate_account(charter, request),
                charter,
                facts,
            )?;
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
            landing.still_needed = render::owners::still_needed(&verdict);
            landing.accepted_in_part = verdict.accepted_in_part;
            landing.digest = Some(verdict.change.digest);
            landing.breaches = verdict.breaches;
            (landing.acceptance, landing.lapse) = (verdict.accepted, verdict.lapsed);
        }
        Ok(landing)
    }
}

/// Unless the charter names it, a bot that merged the request is taken for the gate.
pub(super) fn gate_account<'a>(charter: &'a Charter, request: &'a Request) -> Option<&'a Username> {
    let merger = request.merge_user.as_ref().map(|user| &user.username);
    charter.gate_account.as_ref().or(merger.filter(|name| is_named_like_a_bot(name)))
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
    verdict.settle(charter, facts);
    verdict
}
