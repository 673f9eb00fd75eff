//! Judges what GitLab's merge of one request put on the branch.

use std::collections::BTreeSet;

use super::Guard;
use crate::base::{Family, Oid, Result, Rule};
use crate::change::ChangedFile;
use crate::delivery::guard::{Landing, Outcome, Route};
use crate::delivery::landing::Mainline;
use crate::gather::Landed;
use crate::gitlab::MergeRequest;
use crate::judge::{Actor, Facts, Origin, Push, Verdict, judge};
use crate::policy::Charter;

impl Guard<'_> {
    pub(super) fn judge_merged(
        &self,
        request: &MergeRequest,
        before: &Oid,
        tip: &Oid,
        charter: &Charter,
    ) -> Result<Landing> {
        let Mainline { repo, gitlab, .. } = self.mainline;
        let span = self.mainline.span(before.clone(), tip.clone());
        let mut landed = Landed::read(self.mainline, request, span, self.ci_config)?;
        let mut verdict = guarded(charter, &landed.facts);
        if !verdict.breaches.is_empty() {
            if verdict.actor == Actor::Agent && !gitlab.can_list_pipelines(request.project_id)? {
                self.credit_earlier_commits(charter, &mut landed.facts)?;
            }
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

    /// Without the list of pipelines, only the last commit's agent is known. The gate has held each
    /// agent to its own paths, so an earlier file is put down to one that may change it.
    fn credit_earlier_commits(&self, charter: &Charter, facts: &mut Facts) -> Result<()> {
        let Some(last) = facts.change.commits.first() else { return Ok(()) };
        let Some(parent) = last.parents.first() else { return Ok(()) };
        let (own, _) = self.mainline.repo.read_diff(parent, &last.id, |_, _| ())?;
        let own: BTreeSet<_> = own.files.iter().flat_map(ChangedFile::paths).collect();
        let mut trial = facts.clone();
        for agent in &charter.agents {
            let by = agent.username.value.clone();
            trial.origin = Origin::started_by(by.clone());
            let barred: BTreeSet<_> = guarded(charter, &trial)
                .breaches
                .into_iter()
                .filter_map(|breach| breach.path)
                .collect();
            let paths = facts.change.files.iter().flat_map(ChangedFile::paths);
            let paths = paths.filter(|path| !own.contains(path) && !barred.contains(path));
            facts.origin.pushes.push(Push { by, paths: paths.cloned().collect() });
        }
        Ok(())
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
