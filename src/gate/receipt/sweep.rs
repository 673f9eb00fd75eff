//! The receipts of many requests in one run.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};

use super::{Options, Receipt, Receipts};
use crate::base::{Error, Result};
use crate::gate::{Served, Shard};
use crate::gather::{self, TargetCharter, Workspace};
use crate::gitlab::{GitLab, MergeRequest, MrFilter, MrId, MrState, ProjectId, Time};
use crate::judge::{Actor, Provenance, Start};
use crate::ledger::Ledger;
use crate::policy::{Charter, FILE_NAME};

pub struct ReceiptSweep<'a> {
    gitlab: &'a GitLab,
    options: Options<'a>,
    /// With its default branch's charter as it is now, which only decides what is passed over.
    projects: HashMap<ProjectId, (Receipts<'a>, TargetCharter)>,
}

impl<'a> ReceiptSweep<'a> {
    pub fn new(gitlab: &'a GitLab, options: Options<'a>) -> Self {
        Self { gitlab, options, projects: HashMap::new() }
    }

    /// Those merged or closed `since`, and those whose record may be out of date, oldest first;
    /// and an error for each thing that could not be listed.
    pub fn due(
        &self,
        served: &Served,
        shard: Shard,
        since: Time,
    ) -> (Vec<MergeRequest>, Vec<Error>) {
        let recent = MrFilter { updated_after: Some(since), ..MrFilter::default() };
        let (mut due, mut errors) = served.requests(self.gitlab, recent, shard);
        let ledger = self.options.ledger.filter(|ledger| ledger.exists());
        // A comment on an old request is no reason to give it a first receipt.
        due.retain(|request| {
            matches!(request.state, MrState::Merged | MrState::Closed)
                && (request.merged_at.or(request.closed_at).is_none_or(|end| end >= since)
                    || ledger.is_some_and(|ledger| ledger.path(request.id()).exists()))
        });
        let listed: HashSet<MrId> = due.iter().map(MergeRequest::id).collect();
        for id in ledger.map(|ledger| running(ledger, &mut errors)).unwrap_or_default() {
            if shard.owns(id) && !listed.contains(&id) {
                match self.if_served(served, id) {
                    Ok(request) => due.extend(request),
                    Err(error) => errors.push(error),
                }
            }
        }
        due.sort_by_key(|request| (request.created_at, request.id()));
        (due, errors)
    }

    /// A project or request that is gone leaves its record as it is.
    fn if_served(&self, served: &Served, id: MrId) -> Result<Option<MergeRequest>> {
        let found = self.gitlab.project(&id.project.into()).and_then(|project| {
            served.includes(&project).then(|| self.gitlab.merge_request(id)).transpose()
        });
        match found {
            Err(error) if error.status() == Some(404) => Ok(None),
            found => Ok(found?.filter(|request| request.state != MrState::Opened)),
        }
    }

    pub fn visit(&mut self, listed: &MergeRequest) -> Result<Receipt> {
        let (receipts, home) = match self.projects.entry(listed.project_id) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let workspace = Workspace::open(self.gitlab, &listed.project_id.into())?;
                let home = match &workspace.project.default_branch {
                    Some(branch) => TargetCharter::read(&workspace.repo, &workspace.tip(branch)?)?,
                    None => TargetCharter::Missing,
                };
                new.insert((Receipts::new(workspace, self.options), home))
            }
        };
        let own = self.gitlab.current_user()?.id;
        let by_gate = listed.merge_user.as_ref().is_some_and(|user| user.id == own);
        let ledger = self.options.ledger.filter(|ledger| ledger.path(listed.id()).exists());
        let is_default =
            receipts.workspace.project.default_branch.as_ref() == Some(&listed.target_branch);
        let is_served = |charter: &Charter| {
            is_default
                || charter.branches.iter().any(|it| it.matches_exact_case(&listed.target_branch))
        };
        let passed_over = match (ledger, &*home) {
            (Some(ledger), _) => (receipts
                .is_unchanged(listed, ledger.settled_run(listed.id())?)?)
            .then(|| "Nothing has changed since its receipt".to_owned()),
            _ if by_gate => None,
            (None, TargetCharter::Valid(charter)) if !is_served(charter) => Some(format!(
                "The charter does not list `{}` under `branches`",
                listed.target_branch
            )),
            (None, TargetCharter::Valid(charter)) => {
                is_by_people(&receipts.workspace, listed, charter)?
                    .then(|| super::A_PERSONS.to_owned())
            }
            (None, TargetCharter::Invalid(_)) if listed.state == MrState::Merged => None,
            (None, _) => Some(format!("The project has no valid `{FILE_NAME}`")),
        };
        match passed_over {
            Some(reason) => Ok(receipts.none(listed, reason)),
            None => receipts.issue(listed.iid),
        }
    }
}

fn running(ledger: &Ledger, errors: &mut Vec<Error>) -> Vec<MrId> {
    let mut ids = Vec::new();
    for entry in ledger.entries().unwrap_or_else(|error| vec![Err(error)]) {
        match entry {
            Ok(entry) => ids.extend(entry.run.is_running().then_some(entry.run.id)),
            Err(error) => errors.push(error),
        }
    }
    ids
}

/// Only what the request's own records show, so that no commit has to be fetched.
fn is_by_people(
    workspace: &Workspace<'_>,
    request: &MergeRequest,
    charter: &Charter,
) -> Result<bool> {
    let gitlab = workspace.gitlab;
    let emails = gitlab.merge_request_emails(request.id())?;
    let is_human = |origin: &Provenance| {
        Actor::of(charter, origin, emails.iter().map(String::as_str)).0 == Actor::Human
    };
    let mut origin = Provenance::default();
    if !is_human(&origin) {
        return Ok(false);
    }
    let mut bots = HashMap::new();
    for run in gather::request_pipelines(gitlab, request)?.iter().filter(|run| !run.is_train()) {
        if let Some(user) = &run.pipeline.user {
            let bot = gather::is_bot(gitlab, user, &mut bots)?;
            origin.starts.push(Start { by: Some(user.username.clone()), bot, of_head: true });
        }
    }
    Ok(is_human(&origin))
}
