//! The receipts of many requests in one run.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};

use super::receipts::{BY_PEOPLE, Options, Receipt, Receipts};
use crate::base::{Error, Result};
use crate::forge::{
    Forge, ProjectId, ProjectList, Request, RequestFilter, RequestId, RequestState,
};
use crate::forge::{Shard, SweepIndex, Time};
use crate::gather::{self, TargetCharter, Workspace, lists_branch};
use crate::http::found;
use crate::ledger::Ledger;
use crate::policy::FILE_NAME;

pub struct ReceiptSweep<'a> {
    forge: &'a dyn Forge,
    options: Options<'a>,
    /// With its default branch's charter as it is now, which only decides what is passed over.
    projects: HashMap<ProjectId, (Receipts<'a>, TargetCharter, Box<dyn SweepIndex + 'a>)>,
}

impl<'a> ReceiptSweep<'a> {
    pub fn new(forge: &'a dyn Forge, options: Options<'a>) -> Self {
        Self { forge, options, projects: HashMap::new() }
    }

    /// Those merged or closed `since`, and those whose record may be out of date, oldest first;
    /// and an error for each thing that could not be listed.
    pub fn due(&self, list: &ProjectList, shard: Shard, since: Time) -> (Vec<Request>, Vec<Error>) {
        let recent = RequestFilter { updated_after: Some(since), ..RequestFilter::default() };
        let (mut due, mut errors) = list.requests(self.forge, recent, shard);
        let ledger = self.options.ledger.filter(|ledger| ledger.exists());
        // A comment on an old request is no reason to give it a first receipt.
        due.retain(|request| {
            request.has_ended()
                && (request.merged_at.or(request.closed_at).is_none_or(|end| end >= since)
                    || ledger.is_some_and(|ledger| ledger.path(request.id).exists()))
        });
        let listed: HashSet<RequestId> = due.iter().map(|request| request.id).collect();
        for id in ledger.map(|ledger| running(ledger, &mut errors)).unwrap_or_default() {
            if id.host == self.forge.host() && shard.owns(id) && !listed.contains(&id) {
                match self.if_served(list, id) {
                    Ok(request) => due.extend(request),
                    Err(error) => errors.push(error),
                }
            }
        }
        due.sort_by_key(|request| (request.created_at, request.id));
        (due, errors)
    }

    /// A project or request that is gone leaves its record as it is.
    fn if_served(&self, list: &ProjectList, id: RequestId) -> Result<Option<Request>> {
        let request = self.forge.project(&id.project.into()).and_then(|project| {
            list.includes(&project).then(|| self.forge.request(id)).transpose()
        });
        Ok(found(request)?.flatten().filter(|request| request.state != RequestState::Opened))
    }

    pub fn visit(&mut self, listed: &Request) -> Result<Receipt> {
        let (receipts, home, index) = match self.projects.entry(listed.id.project) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let workspace = Workspace::open(self.forge, &listed.id.project.into())?;
                let home = match &workspace.project.default_branch {
                    Some(branch) => TargetCharter::read(&workspace.repo, &workspace.tip(branch)?)?,
                    None => TargetCharter::Missing,
                };
                let index = self.forge.sweep_index(&workspace.project, 0);
                new.insert((Receipts::new(workspace, self.options), home, index))
            }
        };
        let by_gate = listed.is_merged_by(self.forge.account()?.id);
        let ledger = self.options.ledger.filter(|ledger| ledger.path(listed.id).exists());
        let is_default =
            receipts.workspace.project.default_branch.as_ref() == Some(&listed.target_branch);
        let passed_over = match (ledger, &*home) {
            (Some(ledger), _) => (receipts.is_unchanged(listed, ledger.settled_run(listed.id)?)?)
                .then(|| "Nothing has changed since its receipt".to_owned()),
            _ if by_gate => None,
            (None, TargetCharter::Valid(charter))
                if !is_default && !lists_branch(charter, &listed.target_branch) =>
            {
                Some(format!(
                    "The charter does not list `{}` under `branches`",
                    listed.target_branch
                ))
            }
            (None, TargetCharter::Valid(charter)) => gather::is_by_people(
                self.forge,
                &mut **index,
                &self.forge.request(listed.id)?,
                charter,
            )?
            .then(|| BY_PEOPLE.to_owned()),
            (None, TargetCharter::Invalid(_)) if listed.state == RequestState::Merged => None,
            (None, _) => Some(format!("The project has no valid `{FILE_NAME}`")),
        };
        match passed_over {
            Some(reason) => Ok(receipts.skipped(listed, reason)),
            None => receipts.issue(listed.id.number),
        }
    }
}

fn running(ledger: &Ledger, errors: &mut Vec<Error>) -> Vec<RequestId> {
    let mut ids = Vec::new();
    for entry in ledger.entries().unwrap_or_else(|error| vec![Err(error)]) {
        match entry {
            Ok(entry) => ids.extend(entry.run.is_running().then_some(entry.run.id)),
            Err(error) => errors.push(error),
        }
    }
    ids
}
