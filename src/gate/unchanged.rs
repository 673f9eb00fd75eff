//! Which requests of one project a sweep can pass over, at a few calls to GitLab each.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use chrono::TimeDelta;

use super::memo::{Fingerprint, Grounds, Memo};
use super::report::{A_PERSONS, Action};
use super::survey::{is_armed_by, is_labelled, own_note};
use super::terms::Terms;
use crate::base::{Oid, Result, Username};
use crate::gather::{self, Workspace};
use crate::gitlab::{Commit, GitLab, MergeRequest, Note, PipelineSummary, PushEvent, User, UserId};
use crate::judge::{Actor, Provenance, Start};
use crate::ledger::Ledger;
use crate::policy::Mode;

/// A branch's pipeline can be older than its request.
const BRANCH_AGE: TimeDelta = TimeDelta::days(1);

/// A fifth of a page, so that the project's list never costs much more than it spares.
const PIPELINES_PER_REQUEST: usize = 20;

/// What is read once for all of them.
#[derive(Default)]
pub struct Shortcut {
    /// How many the sweep has in the project.
    requests: usize,
    newest_pipelines: Option<Vec<PipelineSummary>>,
    bots: HashMap<UserId, Option<bool>>,
    pushes: Arc<[PushEvent]>,
    /// Back to the first request that asked, which in a sweep is the oldest.
    agents_pipelines: HashMap<Username, Vec<PipelineSummary>>,
    /// What a target's tip has gained since a merge base; `None` if it has lost that base.
    gained: HashMap<(Oid, Oid), Option<HashSet<Oid>>>,
}

impl Shortcut {
    pub fn new(requests: usize) -> Self {
        Self { requests, ..Self::default() }
    }

    /// What a whole run would say, if it would have nothing to do.
    pub fn outcome(
        &mut self,
        workspace: &Workspace<'_>,
        listed: &MergeRequest,
        terms: &Terms,
        ledger: Option<&Ledger>,
    ) -> Result<Option<(Action, String)>> {
        let gitlab = workspace.gitlab;
        let own = gitlab.current_user()?.id;
        let request = &gitlab.merge_request(listed.id())?;
        let notes = &gitlab.notes(listed.id())?;
        if request.draft
            || request.state != listed.state
            || request.target_branch != listed.target_branch
        {
            return Ok(None);
        }
        let noted = Memo::noted(notes, own);
        let recorded = ledger.and_then(|ledger| super::recording::memo(ledger, listed.id()));
        let actions: &[Action] = match (request.armed, is_labelled(&request.labels)) {
            (true, _) => &[Action::Armed],
            // A job may have died between the note and the record.
            (false, true) if noted.is_none() || ledger.is_some() && recorded != noted => &[],
            (false, true) => &[Action::Escalated],
            (false, false) => &[Action::Left, Action::Waiting],
        };
        // An observing gate writes no note, and leaves its memo only in the ledger.
        let is_observed = terms.charter.mode == Mode::Observe;
        let memo = if is_observed { recorded } else { noted };
        if let Some(fingerprint) = memo.and_then(|memo| memo.fingerprint()) {
            let candidates: Vec<_> = actions
                .iter()
                .map(|&action| Grounds { request, notes, own, terms, action })
                .collect();
            if self.newest_pipelines.is_none() {
                let count = self.requests * PIPELINES_PER_REQUEST;
                self.newest_pipelines =
                    Some(gitlab.newest_pipelines(request.project_id, None, count)?);
            }
            let newest = self.newest_pipelines.as_deref().unwrap_or_default();
            let Some(action) = fingerprint.fit(workspace, request, newest, &candidates)? else {
                return Ok(None);
            };
            let is_same = self.has_same_base(workspace, &fingerprint, &terms.target)?;
            return Ok(
                is_same.then(|| (action, "Nothing has changed since its verdict".to_owned()))
            );
        }
        let is_untouched = !is_armed_by(request, own) && own_note(notes, own).is_none();
        let is_a_persons = is_untouched && self.is_by_people(gitlab, request, notes, terms)?;
        Ok(is_a_persons.then(|| (Action::Left, A_PERSONS.to_owned())))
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

    /// By the same signs as a whole run, taken from the project's lists.
    fn is_by_people(
        &mut self,
        gitlab: &GitLab,
        request: &MergeRequest,
        notes: &[Note],
        Terms { charter, .. }: &Terms,
    ) -> Result<bool> {
        let starter = request.head_pipeline.as_ref().and_then(|pipeline| pipeline.user.as_ref());
        if !gather::acceptances(notes, None).is_empty()
            || starter.is_some_and(|user| charter.agent(&user.username).is_some())
        {
            return Ok(false);
        }
        for agent in charter.agents.iter().map(|agent| &agent.username.value) {
            if !self.agents_pipelines.contains_key(agent) {
                let since = request.created_at - BRANCH_AGE;
                let started = gitlab.pipelines_started_by(request.project_id, agent, since)?;
                self.agents_pipelines.insert(agent.clone(), started);
            }
        }
        if self.agents_pipelines.values().flatten().any(|pipeline| pipeline.is_of(request)) {
            return Ok(false);
        }
        let commits = gitlab.merge_request_commits(request.id())?;
        let times = commits.iter().filter_map(|commit| commit.committed_date);
        let known = gather::source_pushes(&self.pushes, request);
        let is_whole = known.first().is_some_and(|push| push.moved.from.is_none())
            && known.last().is_some_and(|push| push.moved.to == request.sha);
        if !is_whole {
            (self.pushes, _) = gather::pushes_around(gitlab, request, times)?;
        }
        let pushes = Arc::clone(&self.pushes);
        let of_commits = (pushes.iter())
            .filter(|push| commits.iter().any(|commit| Some(&commit.id) == push.moved.to.as_ref()));
        let pushes = gather::source_pushes(&pushes, request).into_iter().chain(of_commits);
        let users: Vec<&User> = pushes.filter_map(|it| it.author.as_ref()).chain(starter).collect();
        let mut origin = Provenance::default();
        for user in users {
            let bot = gather::is_bot(gitlab, user, &mut self.bots)?;
            origin.starts.push(Start { by: Some(user.username.clone()), bot, of_head: false });
        }
        Ok(Actor::of(charter, &origin, commits.iter().flat_map(Commit::emails)).0 == Actor::Human)
    }
}
