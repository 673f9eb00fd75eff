//! Matches up what many logs say, so that each call counts once.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::iter::successors;

use super::id::Id;
use super::log::{Call, Log, Span, Total};
use super::sheet::Sheet;
use super::{Batch, Service, Tokens};
use crate::base::{Error, limits};
use crate::tables::ModelName;

/// The index of the sheet that a call is booked to: that of the first log that has it.
type Owner = usize;

#[derive(Default)]
pub struct Tally {
    models: HashMap<Id, (ModelName, Service)>,
    calls: Vec<(Call, Owner)>,
    call_index: HashMap<Id, usize>,
    forks: Vec<(Id, Vec<Call>, Owner)>,
    /// Totals of one model sort before those of all models.
    totals: BTreeMap<(Id, bool, Option<ModelName>), (Total, Owner)>,
    spans: BTreeMap<Id, (Span, Owner)>,
    parents: HashMap<Id, Id>,
    itemised: HashSet<Id>,
    unfinished: Vec<(Id, Error, Owner)>,
}

/// What has been counted of one model in one session.
#[derive(Default)]
struct Counted {
    tokens: Tokens,
    service: Service,
    longest_prompt: u64,
}

impl Tally {
    pub fn add(&mut self, log: Log, owner: Owner) {
        // One file's alias for a model must not rename the calls of another.
        let mut renamed = HashMap::new();
        for (id, model) in log.models {
            renamed.insert(id, Id::of(&model));
            self.models.insert(Id::of(&model), model);
        }
        let model = |id| renamed.get(&id).copied().unwrap_or(id);
        let calls = log.calls.into_iter().map(|call| Call { model: model(call.model), ..call });
        match log.fork {
            Some(session) => self.forks.push((session, calls.collect(), owner)),
            None => calls.for_each(|call| self.add_call(call, owner)),
        }
        for total in log.totals {
            let total = Total { model: model(total.model), ..total };
            let name = self.models.get(&total.model).filter(|_| !total.all_models);
            let key = (total.session, total.all_models, name.map(|(name, _)| name.clone()));
            let (kept, _) = self.totals.entry(key).or_insert((total, owner));
            if total.tokens.total() > kept.tokens.total() {
                *kept = total;
            }
        }
        for span in log.spans {
            let span = Span { model: model(span.model), ..span };
            let (kept, _) = self.spans.entry(span.id).or_insert((span, owner));
            if span.tokens.total() > kept.tokens.total() {
                *kept = span;
            }
        }
        self.parents.extend(log.parents);
        self.itemised.extend(log.itemised);
        self.unfinished.extend(log.unfinished.into_iter().map(|(id, why)| (id, why, owner)));
    }

    /// One log may know an id to be unique where another does not, so both keys are looked up.
    fn add_call(&mut self, call: Call, owner: Owner) {
        let in_session = Id::of((call.id, call.session));
        let known = [call.id, in_session].iter().find_map(|key| self.call_index.get(key).copied());
        let index = known.unwrap_or(self.calls.len());
        self.call_index.insert(if call.local { in_session } else { call.id }, index);
        match self.calls.get_mut(index) {
            Some((kept, _)) => kept.grow_to(&call),
            None => self.calls.push((call, owner)),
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
        for (session, why, owner) in &self.unfinished {
            if !self.itemised.contains(session) {
                sheets[*owner].source.gaps.push(why.clone());
            }
        }
        let mut counted: HashMap<Id, BTreeMap<&ModelName, Counted>> =
            self.totals.keys().map(|(session, ..)| (*session, BTreeMap::new())).collect();
        for (call, owner) in &self.calls {
            let (model, service) = &self.models[&call.model];
            let Some(session) = counted.get_mut(&call.session) else {
                sheets[*owner].add_call(model, *service, call.tokens);
                continue;
            };
            // Where a call lacks its tokens, the session's total makes up for them.
            if call.tokens.total() > 0 {
                sheets[*owner].add_call(model, *service, call.tokens);
                let sum = session.entry(model).or_default();
                sum.tokens = sum.tokens.plus(call.tokens);
                sum.service = sum.service.max(*service);
                sum.longest_prompt = sum.longest_prompt.max(call.tokens.prompt());
            }
        }
        for (total, owner) in self.totals.values() {
            self.add_total(total, counted.entry(total.session).or_default(), &mut sheets[*owner]);
        }
        self.add_spans(sheets);
    }

    /// Parents come before their forks, so that what a fork replays is already known.
    fn settle_forks(&mut self, sheets: &mut [Sheet]) {
        let mut forks = std::mem::take(&mut self.forks);
        forks.sort_by_cached_key(|(session, ..)| self.ancestors(*session).count());
        for (session, calls, owner) in forks {
            let ancestors: Vec<Id> = self.ancestors(session).collect();
            if !ancestors.iter().all(|ancestor| self.itemised.contains(ancestor)) {
                sheets[owner].note("a fork's parent is not among the logs, so any calls that it replays are counted");
            }
            let is_replay = |call: &&Call| {
                ancestors.iter().any(|from| self.call_index.contains_key(&Id::of((call.id, *from))))
            };
            let replayed = calls.iter().take_while(is_replay).count();
            calls.into_iter().skip(replayed).for_each(|call| self.add_call(call, owner));
        }
    }

    fn add_total<'a>(
        &'a self,
        total: &Total,
        counted: &mut BTreeMap<&'a ModelName, Counted>,
        sheet: &mut Sheet,
    ) {
        let (named, service) = &self.models[&total.model];
        let main = counted.iter().max_by_key(|(_, sum)| sum.tokens.total());
        let model = main.filter(|_| total.all_models).map_or(named, |(model, _)| *model);
        let covered = counted.iter().filter(|(name, _)| total.all_models || **name == model);
        let tokens = covered.fold(total.tokens, |rest, (_, sum)| rest.beyond(sum.tokens));
        if tokens.total() == 0 && total.calls.is_none_or(|calls| calls == 0) {
            return;
        }
        let lists_calls = counted.values().any(|sum| sum.longest_prompt > 0);
        let calls = total.calls.or(lists_calls.then_some(0));
        if lists_calls && !counted.contains_key(model) {
            sheet.note(
                "helper calls show only in the totals, so the count of calls is a lower bound",
            );
        }
        let sum = counted.entry(model).or_default();
        sum.tokens = sum.tokens.plus(tokens);
        let (service, longest_prompt) = (sum.service.max(*service), sum.longest_prompt);
        sheet.add(Batch {
            model: model.clone(),
            service,
            calls,
            tokens: Some(tokens),
            longest_prompt,
        });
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
            let (model, service) = self.models[&span.model].clone();
            // A call without tokens is part of any span around it that is itself counted.
            let is_counted = |id: Id| !outer.contains(&id) && self.spans.contains_key(&id);
            if span.calls.is_none() {
                let tokens = Some(span.tokens);
                sheets[*owner].add(Batch {
                    model,
                    service,
                    calls: None,
                    tokens,
                    longest_prompt: 0,
                });
            } else if has_tokens(span) || !self.ancestors(span.id).any(is_counted) {
                sheets[*owner].add_call(&model, service, span.tokens);
            }
        }
    }
}
