//! Walks a branch back to its last deployment, and judges every move on the way.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::deployed::{Deployed, Mainline};
use super::merged::gate_account;
use super::report::{GuardResult, Landing, Outcome, RequestLink, Route, Since};
use crate::base::{Error, Oid, Result};
use crate::change::Commit;
use crate::forge::{Arrival, Deployment, Number, Request, Thread};
use crate::gather::{self, Charters};
use crate::judge::{Acceptance, Membership};
use crate::policy::{Charter, FILE_NAME, Mode, Team};

pub struct Guard<'a> {
    mainline: Mainline<'a>,
    head: &'a Oid,
    charters: Charters<'a>,
    threads: RefCell<HashMap<Number, Rc<Thread>>>,
}

/// A landing, with what later steps of the walk need of it.
struct Move {
    landing: Landing,
    /// The charter as it stood before.
    charter: Rc<Charter>,
    request: Option<Request>,
}

impl<'a> Guard<'a> {
    pub fn new(mainline: Mainline<'a>, head: &'a Oid) -> Self {
        let charters = Charters::new(mainline.repo, mainline.forge);
        Self { mainline, head, charters, threads: RefCell::default() }
    }

    /// With no `environment`, a deployment to any of the production tier counts.
    pub fn run(&self, environment: Option<&str>) -> Result<GuardResult> {
        let mut report = GuardResult {
            host: self.mainline.forge.host(),
            outcome: Outcome::Pass,
            branch: self.mainline.branch.to_owned(),
            head: self.head.clone(),
            since: Since::NoCharter,
            landings: Vec::new(),
            warnings: Vec::new(),
        };
        let Some(current) = self.charters.current(self.head, &mut report.warnings)? else {
            return Ok(report);
        };
        let Deployed { last, mut dropped, warning } =
            self.mainline.deployed(self.head, environment)?;
        report.warnings.extend(warning);
        let deployed = last.as_ref().map(|last| &last.sha);

        let mut from_baseline = None;
        if let Some(baseline) = &current.guard.baseline {
            from_baseline = self.walk_to_baseline(baseline, deployed, &mut report)?;
            // A baseline clears a force push only if it was set afterwards.
            let set_at = (from_baseline.as_deref())
                .and_then(|moves| setter(moves, baseline)?.request.as_ref()?.merged_at);
            dropped =
                dropped.filter(|gone| gone.created_at.zip(set_at).is_none_or(|(at, set)| set < at));
        }
        let mut moves = match from_baseline {
            Some(moves) => moves,
            None => {
                report.since =
                    last.as_ref().map_or(Since::CharterAdded, |last| Since::Deployment {
                        commit: last.sha.clone(),
                        environment: last.environment.name.clone(),
                    });
                self.walk(deployed.as_slice())?
            }
        };
        if let Some(dropped) = dropped {
            moves.push(self.rewritten(dropped, &current, &moves)?);
        }

        // In observe mode nothing is refused, unless the move that switched to it is refused.
        let switch = moves.iter().find(|step| step.charter.mode == Mode::Enforce);
        let only_observes =
            current.mode == Mode::Observe && switch.is_none_or(|step| step.landing.is_cleared());
        for Move { mut landing, .. } in moves.into_iter().rev() {
            if only_observes {
                landing.outcome = landing.outcome.min(Outcome::Observed);
            }
            report.outcome = report.outcome.max(landing.outcome);
            report.landings.push(landing);
        }
        Ok(report)
    }

    /// `None` if the baseline does not count. It is read from the head, which is what is being
    /// judged, so the move that set it must itself be a merge that passes.
    fn walk_to_baseline(
        &self,
        baseline: &Oid,
        deployed: Option<&Oid>,
        report: &mut GuardResult,
    ) -> Result<Option<Vec<Move>>> {
        let ignored = |why| format!("`guard.baseline` in {FILE_NAME} is ignored: {why}");
        if !self.mainline.holds(self.head, baseline)? {
            report.warnings.push(ignored(format!("{} is not in this branch", baseline.short())));
            return Ok(None);
        }
        let has_baseline = |then: Rc<Charter>| then.guard.baseline.as_ref() == Some(baseline);
        if let Some(deployed) = deployed
            && self.mainline.repo.is_ancestor(baseline, deployed)?
            && self.charters.in_force(deployed)?.is_some_and(has_baseline)
        {
            return Ok(None);
        }
        let stops: Vec<&Oid> = deployed.into_iter().chain([baseline]).collect();
        let moves = self.walk(&stops)?;
        let Some(Move { landing, .. }) = setter(&moves, baseline) else { return Ok(None) };
        if !landing.is_cleared() {
            let commit = landing.commit.short();
            report.warnings.push(ignored(format!("{commit}, which set it, does not pass")));
            return Ok(None);
        }
        report.since = Since::Baseline { commit: baseline.clone() };
        Ok(Some(moves))
    }

    /// Newest first, down to the history of `stops` or to where the branch had no charter yet.
    fn walk(&self, stops: &[&Oid]) -> Result<Vec<Move>> {
        let repo = self.mainline.repo;
        let mut ranges = Vec::new();
        for stop in stops {
            let commits = repo.commits(Some(stop), self.head)?;
            ranges.push(commits.into_iter().map(|commit| commit.id).collect::<HashSet<_>>());
        }
        if stops.is_empty() {
            // The walk may go back any distance, and this completes a shallow clone.
            repo.file_history(self.head, &FILE_NAME.into())?;
        }
        let mut moves = Vec::new();
        let mut tip = self.head.clone();
        while ranges.iter().all(|range| range.contains(&tip)) {
            let commit = repo.commit(&tip)?;
            let step = self.step(commit, &moves).map_err(|error| Error {
                problem: format!("cannot judge {}: {}", tip.short(), error.problem),
                ..error
            });
            let Some((step, before)) = step? else { break };
            moves.push(step);
            tip = before;
        }
        Ok(moves)
    }

    /// The move that ended in `tip`, and where it began. `None` if no charter stood before it.
    fn step(&self, tip: Commit, later: &[Move]) -> Result<Option<(Move, Oid)>> {
        // After `git pull` the branch's own history is a merge's second parent.
        let mut parent = None;
        for candidate in &tip.parents {
            if parent.is_none() && self.charters.in_force(candidate)?.is_some() {
                parent = Some(candidate.clone());
            }
        }
        let Some(parent) = parent else { return Ok(None) };
        let first_parent = tip.parents.first().unwrap_or(&parent).clone();
        let Mainline { repo, forge, project, branch, .. } = self.mainline;
        let (route, request, before) = match forge
            .deliveries()?
            .arrival(repo, project, branch, &tip)?
        {
            Arrival::Merged { request, before } => (Route::Merged, Some(request), before),
            Arrival::MergedLocally(request) => (Route::MergedLocally, Some(request), first_parent),
            Arrival::Pushed => (Route::Pushed, None, parent),
        };
        let Some(charter) = self.charters.in_force(&before)? else { return Ok(None) };
        let landing = match (route, &request) {
            (Route::Merged, Some(request)) => {
                let thread = || self.thread(request);
                self.mainline.judge_merged(request, &before, &tip.id, &charter, thread)?
            }
            _ => {
                let landing = Landing::irregular(route, tip.id, tip.subject)?;
                self.seek_acceptance(landing, &charter, request.as_ref(), later)?
            }
        };
        Ok(Some((Move::new(landing, charter, request), before)))
    }

    fn rewritten(
        &self,
        dropped: Deployment,
        current: &Rc<Charter>,
        later: &[Move],
    ) -> Result<Move> {
        let then = match self.mainline.repo.resolve(dropped.sha.as_str())? {
            Some(commit) => self.charters.in_force(&commit)?,
            None => later.last().map(|oldest| Rc::clone(&oldest.charter)),
        };
        let charter = then.unwrap_or_else(|| Rc::clone(current));
        let title = format!("deployed to {}", dropped.environment.name);
        let landing = Landing::irregular(Route::Rewritten, dropped.sha, title)?;
        let landing = self.seek_acceptance(landing, &charter, None, later)?;
        Ok(Move::new(landing, charter, None))
    }

    /// A push may have no merge request of its own, so any request merged after it will do.
    fn seek_acceptance(
        &self,
        landing: Landing,
        charter: &Charter,
        own: Option<&Request>,
        later: &[Move],
    ) -> Result<Landing> {
        let (forge, owners) = (self.mainline.forge, [Team::any_of(&charter.owners)]);
        let merged_later = later.iter().filter_map(|step| step.request.as_ref());
        for request in own.into_iter().chain(merged_later) {
            let thread = self.thread(request)?;
            let mut said = gather::acceptances(&thread, None);
            said.retain(|said| Some(&said.digest) == landing.digest.as_ref());
            if said.is_empty() {
                continue;
            }
            let gate = gate_account(charter, request);
            let members = gather::memberships(forge, &thread, gate, charter, &owners)?;
            let is_owners = |said: &Acceptance| {
                Membership::is_among(&members, charter, &said.by, &owners[0].owners)
            };
            if let acceptance @ Some(_) = said.into_iter().find(is_owners) {
                return Ok(Landing { outcome: Outcome::Accepted, acceptance, ..landing });
            }
        }
        Ok(landing)
    }

    /// Asked of the host once for each request.
    fn thread(&self, request: &Request) -> Result<Rc<Thread>> {
        if let Some(known) = self.threads.borrow().get(&request.id.number) {
            return Ok(known.clone());
        }
        let found = Rc::new(self.mainline.forge.thread(request.id.into())?);
        self.threads.borrow_mut().insert(request.id.number, found.clone());
        Ok(found)
    }
}

impl Move {
    fn new(mut landing: Landing, charter: Rc<Charter>, request: Option<Request>) -> Self {
        let link = |it: &Request| RequestLink { iid: it.id.number, url: it.web_url.clone() };
        landing.merge_request = request.as_ref().map(link);
        // Only the whole charter's owners accept a move that has no breaches to share out.
        let has_owners = if landing.breaches.is_empty() {
            !charter.owners.is_empty()
        } else {
            charter.has_owners()
        };
        landing.digest = landing.digest.filter(|_| has_owners);
        if charter.mode == Mode::Observe {
            landing.outcome = landing.outcome.min(Outcome::Observed);
        }
        Self { landing, charter, request }
    }
}

/// The move that gave `guard.baseline` its present value.
fn setter<'a>(moves: &'a [Move], baseline: &Oid) -> Option<&'a Move> {
    moves.iter().find(|step| step.charter.guard.baseline.as_ref() != Some(baseline))
}
