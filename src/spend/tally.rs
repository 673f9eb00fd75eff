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
use super::{Batch, Service};
use crate::base::limits;
use crate::tables::ModelName;

#[derive(Default)]
pub struct Tally {
    models: HashMap<Id, (ModelName, Service)>,
    aliases: Vec<Alias>,
    calls: Vec<(Call, Owner)>,
    call_index: HashMap<Id, usize>,
    stated: HashMap<Id, Decimal>,
    forks: Vec<Fork>,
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
        let readings = std::mem::take(&mut self.readings);
        let of_runs = totals::settle(readings, &self.saved, &mut self.families);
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

    /// Parents come before their forks, so that what a fork replays is already known.
    fn settle_forks(&mut self, sheets: &mut [Sheet]) {
        let mut forks = std::mem::take(&mut self.forks);
        forks.sort_by_cached_key(|fork| self.ancestors(fork.session).count());
        for Fork { session, calls, may_replay, owner } in forks {
            let ancestors: Vec<Id> = self.ancestors(session).collect();
            if may_replay > 0 && !ancestors.iter().all(|ancestor| self.covered.contains(ancestor)) {
                sheets[owner].note("a fork's parent is not among the logs, so any calls that it replays are counted");
            }
            let is_replay = |call: &&Call| {
                ancestors.iter().any(|from| self.call_index.contains_key(&Id::of((call.id, *from))))
            };
            let replayed = calls.iter().take(may_replay).take_while(is_replay).count();
            calls.into_iter().skip(replayed).for_each(|call| self.add_call(call, owner));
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
