//! Matches up what many logs say, so that each call counts once.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::iter::successors;

use rust_decimal::Decimal;

use super::accounts::Accounts;
use super::family::Families;
use super::id::Id;
use super::log::{Alias, Call, Lack, Log, Span};
use super::sheet::{Owner, Sheet};
use super::totals::{self, Reading, Total};
use super::{Batch, Service, Tokens};
use crate::base::{Error, limits};
use crate::tables::ModelName;

#[derive(Default)]
pub struct Tally {
    models: HashMap<Id, (ModelName, Service)>,
    aliases: Vec<Alias>,
    calls: Vec<(Call, Owner)>,
    call_index: HashMap<Id, usize>,
    stated: HashMap<Id, Decimal>,
    forks: Vec<Fork>,
    threads: BTreeMap<Id, (Tokens, Owner)>,
    totals: Vec<(Total, Owner)>,
    /// The session of each total, by its fingerprint.
    saved: HashMap<Id, Id>,
    readings: Vec<(Reading, Owner)>,
    spans: BTreeMap<Id, (Span, Owner)>,
    parents: HashMap<Id, Id>,
    families: Families,
    covered: HashSet<Id>,
    lacks: Vec<(Lack, Owner)>,
}

struct Fork {
    session: Id,
    calls: Vec<Call>,
    may_replay: usize,
    owner: Owner,
}

impl Tally {
    pub fn add(&mut self, log: Log, owner: Owner) {
        self.models.extend(log.models);
        match log.fork {
            Some((session, may_replay)) => {
                self.forks.push(Fork { session, calls: log.calls, may_replay, owner });
            }
            None => log.calls.into_iter().for_each(|call| self.add_call(call, owner)),
        }
        for (thread, tokens) in log.threads {
            let (kept, _) = self.threads.entry(thread).or_insert((tokens, owner));
            *kept = std::cmp::max_by_key(*kept, tokens, |tokens| tokens.size());
        }
        for span in log.spans {
            let (kept, _) = self.spans.entry(span.id).or_insert((span, owner));
            if span.tokens.total() > kept.tokens.total() {
                *kept = span;
            }
        }
        for totals in log.totals.chunk_by(|a, b| a.session == b.session) {
            let fingerprint = totals::fingerprint(totals::all_tokens(totals));
            self.saved.extend(totals.first().map(|total| (fingerprint, total.session)));
        }
        log.kin.into_iter().for_each(|(a, b)| self.families.join(a, b));
        self.covered.extend(log.covers);
        self.covered.extend(log.readings.iter().map(|reading| reading.session.totals()));
        self.totals.extend(log.totals.into_iter().map(|total| (total, owner)));
        self.readings.extend(log.readings.into_iter().map(|reading| (reading, owner)));
        self.lacks.extend(log.lacks.into_iter().map(|lack| (lack, owner)));
        self.aliases.extend(log.aliases);
        self.stated.extend(log.stated);
        self.parents.extend(log.parents);
    }

    /// One log may know an id to be unique where another does not, so both keys are looked up.
    fn add_call(&mut self, call: Call, owner: Owner) {
        let in_session = Id::of((call.id, call.session));
        let known = [call.id, in_session].iter().find_map(|key| self.call_index.get(key).copied());
        let index = known.unwrap_or(self.calls.len());
        self.call_index.insert(if call.local { in_session } else { call.id }, index);
        let Some((kept, _)) = self.calls.get_mut(index) else {
            return self.calls.push((call, owner));
        };
        // One log may name the model, or its region, where another does not.
        let detail = |call: &Call| {
            let known = self.models.get(&call.model);
            known.map(|(model, service)| (*model != ModelName::unnamed(), *service))
        };
        if kept.model != call.model && kept.tokens == call.tokens && detail(&call) > detail(kept) {
            kept.model = call.model;
        }
        kept.grow_to(&call);
        if kept.session != call.session {
            self.families.join(kept.session, call.session);
        }
    }

    /// Nearest first. A loop in damaged input ends where it closes.
    fn ancestors(&self, id: Id) -> impl Iterator<Item = Id> {
        successors(self.parents.get(&id), |parent| self.parents.get(*parent))
            .copied()
            .take_while(move |ancestor| *ancestor != id)
            .take(limits::NESTING.max as usize)
    }

    pub fn finish(mut self, sheets: &mut [Sheet]) {
        self.settle_forks(sheets);
        for (lack, owner) in &self.lacks {
            if !lack.unless.iter().any(|id| self.covered.contains(id)) {
                sheets[*owner].lacks(&lack.what);
            }
        }
        self.settle_threads(sheets);
        let of_runs = self.settle_runs(sheets);
        let mut accounts = Accounts::new(&self.families, &self.aliases, &of_runs, &self.totals);
        for (call, owner) in &self.calls {
            let (model, service) = &self.models[&call.model];
            let stated_usd = self.stated.get(&call.id).copied();
            let batch = Batch { stated_usd, ..Batch::of_call(model, *service, call.tokens) };
            accounts.book_call(call.session, batch, *owner, sheets);
        }
        accounts.book_totals(sheets);
        self.add_spans(sheets);
    }

    /// Totals that may overlap are never summed. Beside the session's transcript they are a running
    /// total, and without it the spend is unknown.
    fn settle_runs(&mut self, sheets: &mut [Sheet]) -> Vec<(Total, Owner)> {
        let (readings, mut of_runs) = (std::mem::take(&mut self.readings), Vec::new());
        for run in totals::settle(readings, &self.saved, &mut self.families) {
            let totals = run.totals.into_iter().map(|total| (total, run.tag));
            if !run.may_overlap {
                of_runs.extend(totals);
            } else if self.covered.contains(&run.session) {
                self.totals.extend(totals);
            } else {
                let remedy = "give Claude Code's `projects` folder too";
                sheets[run.tag].source.gaps.push(may_be_a_fork("Claude Code", remedy));
            }
        }
        of_runs
    }

    /// Beside another thread, one without its rollout may be that thread's fork or its parent. A
    /// fork adds a call, so threads with equal totals are neither.
    fn settle_threads(&mut self, sheets: &mut [Sheet]) {
        let is_listed = |thread: &Id| self.covered.contains(thread);
        let threads =
            || self.threads.iter().filter(|(id, (tokens, _))| is_listed(id) || tokens.total() > 0);
        let totals: HashSet<_> =
            threads().map(|(id, (tokens, _))| (!is_listed(id)).then_some(tokens)).collect();
        if totals.len() > 1
            && let Some((_, (_, owner))) = threads().find(|(id, _)| !is_listed(id))
        {
            let remedy = "give the rollouts too, from Codex's `sessions` folder";
            sheets[*owner].source.gaps.push(may_be_a_fork("Codex", remedy));
            let is_sure = |id: &Id| is_listed(id) || !self.threads.contains_key(id);
            self.totals.retain(|(total, _)| is_sure(&total.session));
        }
    }

    /// Parents come before their forks, so that what a fork replays is already known.
    fn settle_forks(&mut self, sheets: &mut [Sheet]) {
        let mut forks = std::mem::take(&mut self.forks);
        forks.sort_by_cached_key(|fork| self.ancestors(fork.session).count());
        for Fork { session, calls, may_replay, owner } in forks {
            let ancestors: Vec<Id> = self.ancestors(session).collect();
            let missing = ancestors.iter().find(|ancestor| !self.covered.contains(ancestor));
            let missing = missing.copied().filter(|_| may_replay > 0);
            if missing.is_some() {
                sheets[owner].note("a fork's parent is not among the logs, so any calls that it replays are counted");
            }
            let is_replay = |call: &&Call| {
                ancestors.iter().any(|from| self.call_index.contains_key(&Id::of((call.id, *from))))
            };
            let replayed = calls.iter().take(may_replay).take_while(is_replay).count();
            for (index, call) in calls.into_iter().enumerate().skip(replayed) {
                // Booked to the missing parent, a call is known when another fork replays it.
                let session = missing.filter(|_| index < may_replay).unwrap_or(call.session);
                self.add_call(Call { session, ..call }, owner);
            }
        }
    }

    fn add_spans(&self, sheets: &mut [Sheet]) {
        let has_tokens = |span: &Span| span.tokens.total() > 0;
        let mut outer = HashSet::new();
        for (span, _) in self.spans.values().filter(|(span, _)| has_tokens(span)) {
            if !outer.contains(&span.id) {
                outer.extend(self.ancestors(span.id));
            }
        }
        for (span, owner) in self.spans.values().filter(|(span, _)| !outer.contains(&span.id)) {
            let (model, service) = &self.models[&span.model];
            // A call without tokens is part of any span around it that is itself counted.
            let is_counted = |id: Id| !outer.contains(&id) && self.spans.contains_key(&id);
            if span.calls.is_none() {
                sheets[*owner].add(Batch::of_total(model, *service, None, span.tokens));
            } else if has_tokens(span) || !self.ancestors(span.id).any(is_counted) {
                sheets[*owner].add(Batch::of_call(model, *service, span.tokens));
            }
        }
    }
}

fn may_be_a_fork(agent: &str, remedy: &str) -> Error {
    Error::new(format_args!(
        "one {agent} session may be a fork of another, and the output does not show what they share"
    ))
    .remedy(remedy)
}
