//! The receipts of many requests in one run.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};

use super::receipts::{Options, Receipt, Receipts};
use crate::base::{Error, Result};
use crate::forge::{
    Forge, ProjectId, ProjectList, Request, RequestFilter, RequestId, RequestState,
};
use crate::forge::{Shard, Time};
use crate::gather::{Charters, Workspace};
use crate::http::found;
use crate::ledger::Ledger;
use crate::policy::FILE_NAME;

pub struct ReceiptSweep<'a> {
    forge: &'a dyn Forge,
    options: Options<'a>,
    /// With whether its default branch has ever had a valid charter.
    projects: HashMap<ProjectId, (Receipts<'a>, bool)>,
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
        let (receipts, has_charter) = match self.projects.entry(listed.id.project) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let workspace = Workspace::open(self.forge, &listed.id.project.into())?;
                let tip = workspace.project.default_branch.as_ref().map(|it| workspace.tip(it));
                let has_charter = match tip.transpose()? {
                    Some(tip) => Charters::new(&workspace.repo).in_force(&tip)?.is_some(),
                    None => false,
                };
                new.insert((Receipts::new(workspace, self.options), has_charter))
            }
        };
        let by_gate = listed.is_merged_by(self.forge.account()?.id);
        let ledger = self.options.ledger.filter(|ledger| ledger.path(listed.id).exists());
        let passed_over = match ledger {
            Some(ledger) => (receipts.is_unchanged(listed, ledger.settled_run(listed.id)?)?)
                .then(|| "Nothing has changed since its receipt".to_owned()),
            None if by_gate || *has_charter => None,
            None => Some(format!("The project has no valid `{FILE_NAME}`")),
        };
        match passed_over {
            Some(reason) => Ok(receipts.skipped(listed, reason)),
            None => receipts.issue(listed.id.number, false),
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
