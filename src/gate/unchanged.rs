//! Which requests of one project a sweep can pass over, at a few calls to the host each.

use std::collections::{HashMap, HashSet};

use chrono::Utc;

use super::Action;
use super::fingerprint::{Basis, Fingerprint};
use crate::base::{Oid, Result};
use crate::forge::{Forge, Reason, Request, SweepIndex, is_labelled};
use crate::gather::{self, TargetBranch, Workspace};
use crate::ledger::Ledger;
use crate::policy::Mode;

pub struct Shortcut<'a> {
    index: Box<dyn SweepIndex + 'a>,
    /// What a target's tip has gained since a merge base; `None` if it has lost that base.
    gained: HashMap<(Oid, Oid), Option<HashSet<Oid>>>,
}

impl<'a> Shortcut<'a> {
    pub fn new(index: Box<dyn SweepIndex + 'a>) -> Self {
        Self { index, gained: HashMap::new() }
    }

    /// Whether the gate has nothing on the request to take back or to correct.
    pub fn is_untouched(&mut self, forge: &dyn Forge, listed: &Request) -> Result<bool> {
        let own = forge.account()?.id;
        let thread = match self.index.details(listed)? {
            _ if listed.armed => return Ok(false),
            Some((_, thread)) => thread,
            None => forge.thread(listed.id.into())?,
        };
        let has_approved = self.index.has_approved(listed);
        Ok(thread.gate_note(own).is_none()
            && !has_approved.map_or_else(|| forge.has_approved(listed.id), Ok)?)
    }

    /// What a whole run would say, if it would have nothing to do.
    pub fn outcome(
        &mut self,
        workspace: &Workspace<'_>,
        listed: &Request,
        target: &TargetBranch,
        ledger: Option<&Ledger>,
    ) -> Result<Option<(Action, Reason)>> {
        let forge = workspace.forge;
        let own = forge.account()?.id;
        let (request, thread) = &match self.index.details(listed)? {
            Some(details) => details,
            None => (forge.request(listed.id)?, forge.thread(listed.id.into())?),
        };
        let is_retargeted = request.target_branch != listed.target_branch;
        if request.draft || request.state != listed.state || is_retargeted {
            return Ok(None);
        }
        let noted = Fingerprint::noted(thread, own);
        // A record that cannot be read counts as none: it must not keep the gate from its work.
        let recorded =
            ledger.and_then(|it| Fingerprint::parse(&it.settled_run(listed.id).ok()??.memo?));
        let actions: &[Action] = match (request.armed, is_labelled(&request.labels)) {
            (true, _) => &[Action::Armed],
            // A job may have died between the note and the record.
            (false, true) if noted.is_none() || ledger.is_some() && recorded != noted => &[],
            (false, true) => &[Action::Escalated],
            (false, false) => &[Action::Left, Action::Waiting],
        };
        // An observing gate writes no note, and leaves its fingerprint only in the ledger.
        if let Some(then) = if target.charter.mode == Mode::Observe { recorded } else { noted } {
            let basis = Basis { request, thread, own, target, now: Utc::now() };
            let fits = |action: &&Action| basis.hash(&then.base, **action) == then.hash;
            let Some(&action) = actions.iter().find(fits) else { return Ok(None) };
            let is_same = self.index.is_at(request, &then.revision)?
                && self.has_same_base(workspace, &then, &target.tip)?;
            return Ok(is_same.then_some((action, Reason::Unchanged)));
        }
        let is_by_people = !request.is_armed_by(own)
            && thread.gate_note(own).is_none()
            && gather::acceptances(thread, None).is_empty()
            && gather::is_by_people(forge, &mut *self.index, request, &target.charter)?;
        Ok(is_by_people.then_some((Action::Left, Reason::ByPeople)))
    }

    /// A stacked request's diff shrinks when the request below it merges.
    fn has_same_base(
        &mut self,
        workspace: &Workspace<'_>,
        Fingerprint { base, roots, .. }: &Fingerprint,
        tip: &Oid,
    ) -> Result<bool> {
        let (repo, key) = (&workspace.repo, (base.clone(), tip.clone()));
        if base != tip && !self.gained.contains_key(&key) {
            workspace.fetch(tip)?;
            workspace.fetch(base)?;
            let commits = repo.commits(Some(base), tip)?.into_iter().map(|commit| commit.id);
            self.gained
                .insert(key.clone(), repo.is_ancestor(base, tip)?.then(|| commits.collect()));
        }
        let gained = self.gained.get(&key).and_then(Option::as_ref);
        Ok(base == tip || gained.is_some_and(|new| !roots.iter().any(|root| new.contains(root))))
    }
}
