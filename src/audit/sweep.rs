//! The receipts of many requests in one run.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap, HashSet};

use chrono::Utc;

use super::receipts::{Options, Receipt, Receipts};
use super::watch::{REVERTS_FOR, Watch};
use crate::base::threads::side_by_side;
use crate::base::{Error, Result};
use crate::forge::{
    Forge, ProjectId, ProjectList, Request, RequestFilter, RequestId, RequestState,
};
use crate::forge::{Project, Shard, Time};
use crate::gather::{Charters, Workspace};
use crate::http::found;
use crate::ledger::{self, BookmarkFile, Ledger, Run};
use crate::policy::FILE_NAME;

const UNCHANGED: &str = "Nothing has changed since its receipt";

pub struct ReceiptSweep<'a> {
    forge: &'a dyn Forge,
    options: Options<'a>,
    /// With whether its default branch has ever had a valid charter.
    projects: HashMap<ProjectId, (Receipts<'a>, bool)>,
    /// Recorded merges that have ended otherwise than their records say, or await a revert request.
    news: HashSet<RequestId>,
    /// Those that are due for no other reason, and so are not audited again.
    only_news: HashSet<RequestId>,
    written: HashSet<ProjectId>,
}

impl<'a> ReceiptSweep<'a> {
    pub fn new(forge: &'a dyn Forge, options: Options<'a>) -> Self {
        let (projects, news, only_news, written) = Default::default();
        Self { forge, options, projects, news, only_news, written }
    }

    /// Those merged or closed `since`, and those whose record may be out of date, oldest first;
    /// and an error for each thing that could not be listed.
    pub fn due(
        &mut self,
        list: &ProjectList,
        shard: Shard,
        since: Time,
    ) -> (Vec<Request>, Vec<Error>) {
        let recent = RequestFilter { updated_after: Some(since), ..RequestFilter::default() };
        let (mut due, mut errors) = list.requests(self.forge, recent, shard);
        let ledger = self.options.ledger.filter(|ledger| ledger.exists());
        // A comment on an old request is no reason to give it a first receipt.
        due.retain(|request| {
            request.has_ended()
                && (request.merged_at.or(request.closed_at).is_none_or(|end| end >= since)
                    || ledger.is_some_and(|ledger| ledger.path(request.id).exists()))
        });
        let entries = self.own_entries(shard, &mut errors);
        let running = entries.iter().filter(|it| it.run.is_running()).map(|it| it.run.id);
        let running: HashSet<RequestId> = running.collect();
        if let Some(ledger) = ledger.filter(|_| entries.iter().any(|it| it.run.merge.is_some())) {
            // A project that cannot be read has had its error, when its requests were listed.
            let served =
                Vec::from_iter(list.served(self.forge, Shard::WHOLE).into_iter().flatten());
            self.news = self.find_news(ledger, entries, &served, shard, &mut errors);
        }
        let listed: HashSet<RequestId> = due.iter().map(|request| request.id).collect();
        for id in &(&running | &self.news) - &listed {
            self.only_news.extend((!running.contains(&id)).then_some(id));
            match self.if_served(list, id) {
                Ok(request) => due.extend(request),
                Err(error) => errors.push(error),
            }
        }
        due.sort_by_key(|request| (request.created_at, request.id));
        (due, errors)
    }

    /// Bookmarks the targets of the records that were written, so that the next sweep has nothing to
    /// do there. After a fault, that sweep looks again.
    pub fn finish(self, shard: Shard) {
        let Some(ledger) = self.options.ledger.filter(|_| !self.written.is_empty()) else { return };
        let written = self.written.iter().filter_map(|id| self.projects.get(id));
        let projects = Vec::from_iter(written.map(|(it, _)| it.workspace.project.clone()));
        let faults = &mut Vec::new();
        self.find_news(ledger, self.own_entries(shard, faults), &projects, shard, faults);
    }

    fn own_entries(&self, shard: Shard, errors: &mut Vec<Error>) -> Vec<ledger::Entry> {
        let Some(ledger) = self.options.ledger.filter(|it| it.exists()) else { return Vec::new() };
        let entries = ledger.entries().unwrap_or_else(|error| vec![Err(error)]).into_iter();
        (entries.filter_map(|entry| entry.map_err(|error| errors.push(error)).ok()))
            .filter(|it| it.run.id.host == self.forge.host() && shard.owns(it.run.id))
            .collect()
    }

    fn find_news(
        &self,
        ledger: &Ledger,
        entries: Vec<ledger::Entry>,
        served: &[Project],
        shard: Shard,
        errors: &mut Vec<Error>,
    ) -> HashSet<RequestId> {
        let (mut news, mut targets) = (HashSet::new(), BTreeMap::<_, Vec<Run>>::new());
        for ledger::Entry { run, verdict } in entries {
            let Some((merge, branch)) = run.merge.as_ref().zip(verdict.target_branch) else {
                continue;
            };
            news.extend(merge.aftermath.awaits_revert_request.then_some(run.id));
            if Utc::now() - run.ended_at < REVERTS_FOR {
                targets.entry((run.id.project, branch)).or_default().push(run);
            }
        }
        targets.values_mut().for_each(|runs| runs.sort_by_key(|run| run.ended_at));
        let (forge, dry_run) = (self.forge, self.options.dry_run);
        let look = |((project, branch), runs): &((ProjectId, String), Vec<Run>)| {
            let (project, first) = served.iter().find(|it| it.id == *project).zip(runs.first())?;
            let file = BookmarkFile::new(ledger, first.id, branch, shard);
            let watch = Watch { forge, ledger, project, branch, runs };
            let found = watch.news(file.read().as_ref()).and_then(|(found, now)| {
                match now.filter(|_| !dry_run) {
                    // There is none until the records hold all the news, so a kill loses nothing.
                    Some(_) if !found.is_empty() => file.remove()?,
                    Some(now) => file.write(&now)?,
                    None => {}
                }
                Ok(found)
            });
            Some(found.map_err(|error| error.in_file(format_args!("{} {branch}", project.path))))
        };
        for found in side_by_side(&Vec::from_iter(targets), look).into_iter().flatten() {
            match found {
                Ok(found) => news.extend(found),
                Err(error) => errors.push(error),
            }
        }
        news
    }

    /// A project or request that is gone leaves its record as it is.
    fn if_served(&self, list: &ProjectList, id: RequestId) -> Result<Option<Request>> {
        let request = self.forge.project(&id.project.into()).and_then(|project| {
            list.includes(&project).then(|| self.forge.request(id)).transpose()
        });
        Ok(found(request)?.flatten().filter(|request| request.state != RequestState::Opened))
    }

    pub fn visit(&mut self, listed: &Request) -> Result<Receipt> {
        let receipt = self.receipt(listed)?;
        self.written.extend(receipt.record.as_ref().map(|_| listed.id.project));
        Ok(receipt)
    }

    fn receipt(&mut self, listed: &Request) -> Result<Receipt> {
        let (receipts, has_charter) = match self.projects.entry(listed.id.project) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let workspace = Workspace::open(self.forge, &listed.id.project.into())?;
                let tip = workspace.project.default_branch.as_ref().map(|it| workspace.tip(it));
                let has_charter = match tip.transpose()? {
                    Some(tip) => {
                        Charters::new(&workspace.repo, workspace.forge).in_force(&tip)?.is_some()
                    }
                    None => false,
                };
                new.insert((Receipts::new(workspace, self.options), has_charter))
            }
        };
        let by_gate = listed.is_merged_by(self.forge.account()?.id);
        let ledger = self.options.ledger.filter(|ledger| ledger.path(listed.id).exists());
        let Some(ledger) = ledger else {
            return match by_gate || *has_charter {
                true => receipts.issue(listed.id.number, false),
                false => {
                    Ok(receipts.skipped(listed, format!("The project has no valid `{FILE_NAME}`")))
                }
            };
        };
        let settled = ledger.settled_run(listed.id)?;
        let stands = settled.is_some() && self.only_news.contains(&listed.id)
            || receipts.is_unchanged(listed, settled)?;
        if !stands {
            return receipts.issue(listed.id.number, false);
        }
        let earlier = self.news.contains(&listed.id).then(|| ledger.earlier(listed)).transpose()?;
        match earlier.and_then(|earlier| earlier.trusted) {
            Some(earlier) => receipts.follow_up(listed, &earlier, UNCHANGED.to_owned()),
            None => Ok(receipts.skipped(listed, UNCHANGED.to_owned())),
        }
    }
}
