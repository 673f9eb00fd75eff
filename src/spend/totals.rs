//! The running totals that logs give in place of calls, and how those of several runs add up.

use std::collections::{HashMap, HashSet};

use rust_decimal::Decimal;

use super::family::Families;
use super::id::Id;
use super::usage::{named, sum_calls};
use super::{Service, Tokens};
use crate::tables::ModelName;

/// One model's use in a session so far. Only what it holds beyond the listed calls is added.
#[derive(Clone)]
pub struct Total {
    pub session: Id,
    pub model: ModelName,
    pub service: Service,
    /// It covers every model of the session, and `model` is only the likeliest.
    pub all_models: bool,
    pub calls: Option<u64>,
    pub tokens: Tokens,
    /// The dollars that the log gives as its cost.
    pub stated: Decimal,
}

/// The totals at the end of one run. They may carry on from an earlier run, or start from zero.
#[derive(Clone)]
pub struct Reading {
    /// The same in a copy.
    pub id: Id,
    pub session: Id,
    pub totals: Vec<Total>,
    /// The part of the totals that this run is known to have used itself.
    pub own: Tokens,
    /// The run used no more than `own`, so the rest is carried over.
    pub is_exact: bool,
    /// It is from a version whose forks start with their parent's totals.
    pub forks_inherit: bool,
}

impl Total {
    pub fn new(session: Id, written: Option<&str>, service: Service, tokens: Tokens) -> Self {
        let (model, service) = named(written, service);
        let stated = Decimal::ZERO;
        Self { session, model, service, all_models: false, calls: None, tokens, stated }
    }

    pub fn add(&mut self, other: &Self) {
        self.service = self.service.max(other.service);
        self.calls = sum_calls([self.calls, other.calls]);
        self.tokens = self.tokens.plus(other.tokens);
        self.stated = self.stated.saturating_add(other.stated);
    }

    fn take_off(&mut self, earlier: &Self) {
        self.calls = self.calls.map(|calls| calls.saturating_sub(earlier.calls.unwrap_or(0)));
        self.tokens = self.tokens.beyond(earlier.tokens);
        self.stated = self.stated.saturating_sub(earlier.stated).max(Decimal::ZERO);
    }
}

pub fn all_tokens(totals: &[Total]) -> Tokens {
    totals.iter().fold(Tokens::default(), |sum, total| sum.plus(total.tokens))
}

/// Tells one state of a session's totals from another. Output is left out, since a stream gives
/// only the start of each reply's.
pub fn fingerprint(tokens: Tokens) -> Id {
    Id::of(("fingerprint", tokens.input, tokens.written(), tokens.cache_read))
}

impl Reading {
    /// Of an agent whose totals start from zero in every run.
    pub fn of_one_run(id: Id, session: Id, totals: Vec<Total>) -> Self {
        Self {
            id,
            session,
            own: all_tokens(&totals),
            totals,
            is_exact: false,
            forks_inherit: false,
        }
    }

    /// The most that it can have carried over.
    fn carried(&self) -> Tokens {
        all_tokens(&self.totals).beyond(self.own)
    }

    /// What is left once `earlier` is taken off, if its totals have room for those of `earlier`.
    fn since(&self, earlier: &Self) -> Option<Vec<Total>> {
        if all_tokens(&earlier.totals).beyond(self.carried()).total() > 0 {
            return None;
        }
        let mut totals = self.totals.clone();
        for before in &earlier.totals {
            let now = totals.iter_mut().find(|now| now.model == before.model)?;
            now.take_off(before);
        }
        Some(totals)
    }
}

/// What one run added to the totals.
pub struct Added<T> {
    pub session: Id,
    pub totals: Vec<Total>,
    /// It may be a fork, from a point that the logs do not show, of another run that is counted.
    pub may_overlap: bool,
    /// That of its reading.
    pub tag: T,
}

/// Gives what each run added, and joins each fork to its parent.
///
/// A run carries on from the totals that are exactly what it has beyond its own use, in whichever
/// session or file. Failing that, it carries on from the run before it, if it has room for that.
/// Failing that too, it counts whole. `saved` holds the totals that transcripts keep.
pub fn settle<T: Copy>(
    mut readings: Vec<(Reading, T)>,
    saved: &HashMap<Id, Id>,
    families: &mut Families,
) -> Vec<Added<T>> {
    let mut seen = HashSet::new();
    readings.retain(|(reading, _)| seen.insert(reading.id));
    // Totals that are known to carry over can be put in order. The others keep that of their files.
    readings.sort_by_key(|(it, _)| if it.is_exact { all_tokens(&it.totals).total() } else { 0 });
    let mut first_with: HashMap<(Option<Id>, Id), usize> = HashMap::new();
    for (index, (reading, _)) in readings.iter().enumerate() {
        for session in [Some(reading.session), None] {
            first_with.entry((session, fingerprint(all_tokens(&reading.totals)))).or_insert(index);
        }
    }

    let inheritable = readings.iter().filter(|(it, _)| it.forks_inherit);
    let smallest = inheritable.map(|(it, _)| all_tokens(&it.totals).total()).min();
    let mut unseen_starts = HashSet::new();
    let mut latest: HashMap<Id, usize> = HashMap::new();
    let mut added = Vec::new();
    for (index, (reading, tag)) in readings.iter().enumerate() {
        let carried = fingerprint(reading.carried());
        // With no use of its own, it could only be equal to another session by chance.
        let may_be_fork = reading.own.prompt() > 0 && reading.carried().prompt() > 0;
        let candidates = [
            first_with.get(&(Some(reading.session), carried)).copied(),
            latest.insert(reading.session, index),
            first_with.get(&(None, carried)).copied().filter(|_| may_be_fork),
        ];
        let base = candidates.into_iter().flatten().filter(|at| *at != index).find_map(|at| {
            let (earlier, _) = readings.get(at)?;
            Some((earlier.session, reading.since(earlier)?))
        });
        let parent = base.as_ref().map(|(session, _)| session);
        if let Some(parent) = parent.or(saved.get(&carried).filter(|_| may_be_fork)) {
            families.join(reading.session, *parent);
        }
        let may_overlap = base.is_none() && may_be_fork && reading.forks_inherit && {
            // Two runs that carry on from runs which are not here may share an ancestor. Where the
            // rest may be a sub-agent's, only equal amounts with a conversation's cache show that.
            let shares_a_start = (reading.is_exact || reading.carried().cache_read > 0)
                && !unseen_starts.insert((!reading.is_exact).then_some(carried));
            shares_a_start || smallest.is_some_and(|run| run <= reading.carried().total())
        };
        let totals = base.map_or_else(|| reading.totals.clone(), |(_, totals)| totals);
        added.push(Added { session: reading.session, totals, may_overlap, tag: *tag });
    }
    added
}

/// A figure that only grows. When it falls, it was reset, and what it had reached was still spent.
#[derive(Default, Clone, Copy)]
pub struct RunningTotal {
    before_reset: Tokens,
    latest: Tokens,
}

impl RunningTotal {
    pub fn reach(&mut self, tokens: Tokens) {
        if tokens.total() == 0 {
            return;
        }
        if tokens.total() < self.latest.total() {
            self.before_reset = self.sum();
        }
        self.latest = tokens;
    }

    pub fn sum(&self) -> Tokens {
        self.before_reset.plus(self.latest)
    }
}
