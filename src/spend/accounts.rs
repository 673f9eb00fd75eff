//! Books the calls of each family of sessions, and then what its totals hold beyond them.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, HashMap};

use super::family::Families;
use super::id::Id;
use super::log::Alias;
use super::sheet::{Owner, Sheet};
use super::totals::Total;
use super::{Batch, Region, Service, Tokens};
use crate::tables::ModelName;

/// Only a family that has totals has an account.
pub struct Accounts<'a> {
    families: &'a Families,
    accounts: BTreeMap<Id, Account<'a>>,
}

#[derive(Default)]
struct Account<'a> {
    /// What each run added. These are summed.
    of_runs: Vec<&'a (Total, Owner)>,
    /// Each covers the whole family up to some moment, so the largest counts.
    running: Vec<&'a (Total, Owner)>,
    aliases: HashMap<&'a ModelName, &'a Alias>,
    /// The totals can name a region where the calls do not.
    regions: HashMap<&'a ModelName, Region>,
    counted: BTreeMap<ModelName, Counted>,
    /// Those of the listed calls that no total has been set against yet. They are not kept by model,
    /// because Gemini CLI's totals do not say which model searched.
    web_searches: u64,
}

/// What has been booked of one model.
#[derive(Default)]
struct Counted {
    calls: u64,
    tokens: Tokens,
    service: Service,
    longest_prompt: u64,
    owner: Option<Owner>,
}

impl<'a> Accounts<'a> {
    pub fn new(
        families: &'a Families,
        aliases: &'a [Alias],
        of_runs: &'a [(Total, Owner)],
        running: &'a [(Total, Owner)],
    ) -> Self {
        let mut accounts: BTreeMap<Id, Account<'a>> = BTreeMap::new();
        for (totals, is_of_run) in [(of_runs, true), (running, false)] {
            for entry @ (total, _) in totals {
                let account = accounts.entry(families.of(total.session)).or_default();
                if is_of_run { &mut account.of_runs } else { &mut account.running }.push(entry);
                let region = account.regions.entry(&total.model).or_insert(total.service.region);
                *region = total.service.region.min(*region);
            }
        }
        for alias in aliases {
            if let Some(account) = accounts.get_mut(&families.of(alias.session))
                && (alias.is_certain || !account.aliases.contains_key(&alias.name))
            {
                account.aliases.insert(&alias.name, alias);
            }
        }
        Self { families, accounts }
    }

    pub fn book_call(&mut self, session: Id, mut call: Batch, owner: Owner, sheets: &mut [Sheet]) {
        let Some(account) = self.accounts.get_mut(&self.families.of(session)) else {
            return sheets[owner].add(call);
        };
        // Where a call lacks its tokens, the total makes up for them.
        let Some(tokens) = call.tokens else { return };
        if let Some(alias) = account.aliases.get(&call.model).filter(|alias| alias.is_certain) {
            call.model.clone_from(&alias.model);
        }
        if let Some(region) = account.regions.get(&call.model) {
            call.service.region = call.service.region.max(*region);
        }
        account.web_searches = account.web_searches.saturating_add(tokens.web_searches);
        let sum = account.counted.entry(call.model.clone()).or_default();
        sum.calls += 1;
        sum.tokens = sum.tokens.plus(tokens);
        sum.service = sum.service.max(call.service);
        sum.longest_prompt = sum.longest_prompt.max(call.longest_prompt);
        sum.owner.get_or_insert(owner);
        sheets[owner].add(call);
    }

    pub fn book_totals(self, sheets: &mut [Sheet]) {
        for mut account in self.accounts.into_values() {
            let lists_calls = !account.counted.is_empty();
            for (total, owner) in account.totals() {
                account.book_total(&total, lists_calls, owner, sheets);
            }
        }
    }
}

impl Account<'_> {
    /// One for each model, and last the one that covers all models.
    fn totals(&self) -> Vec<(Total, Owner)> {
        let mut totals = BTreeMap::new();
        for (entries, adds_up) in [(&self.of_runs, true), (&self.running, false)] {
            for (total, owner) in entries {
                let total = Total { model: self.real_name(&total.model).clone(), ..total.clone() };
                let key = (total.all_models, (!total.all_models).then(|| total.model.clone()));
                match totals.entry(key) {
                    Entry::Vacant(entry) => drop(entry.insert((total, *owner))),
                    Entry::Occupied(entry) => match entry.into_mut() {
                        (sum, _) if adds_up => sum.add(&total),
                        (kept, _) if total.tokens.size() > kept.tokens.size() => *kept = total,
                        _ => {}
                    },
                }
            }
        }
        totals.into_values().collect()
    }

    fn real_name<'a>(&'a self, name: &'a ModelName) -> &'a ModelName {
        let holds = |alias: &&&Alias| alias.is_certain || !self.counted.contains_key(name);
        self.aliases.get(name).filter(holds).map_or(name, |alias| &alias.model)
    }

    fn book_total(&mut self, total: &Total, lists_calls: bool, owner: Owner, sheets: &mut [Sheet]) {
        let main = self.counted.iter().max_by_key(|(_, sum)| sum.tokens.total());
        let model = main.filter(|_| total.all_models).map_or(&total.model, |it| it.0).clone();
        let covered = self.counted.iter().filter(|(name, _)| total.all_models || **name == model);
        let mut tokens = covered.fold(total.tokens, |rest, (_, sum)| rest.beyond(sum.tokens));
        if !total.all_models {
            let listed = total.tokens.web_searches.min(self.web_searches);
            self.web_searches -= listed;
            tokens.web_searches = total.tokens.web_searches - listed;
        }
        let sum = self.counted.entry(model.clone()).or_default();
        let calls = total.calls.map(|calls| calls.saturating_sub(sum.calls));
        // A request that failed is a call too, but beside listed calls it is nothing to add.
        if tokens != Tokens::default() || !lists_calls && calls.is_some_and(|calls| calls > 0) {
            let sheet = &mut sheets[owner];
            if lists_calls && calls.is_none() && sum.calls == 0 {
                sheet.note(
                    "helper calls show only in the totals, so the count of calls is a lower bound",
                );
            }
            if total.all_models && model == ModelName::unnamed() {
                sheet.note("if the thread is a fork, its total includes that of its parent");
            }
            sum.tokens = sum.tokens.plus(tokens);
            sum.owner.get_or_insert(owner);
            let (service, calls) =
                (sum.service.max(total.service), calls.or(lists_calls.then_some(0)));
            let batch = Batch::of_total(&model, service, calls, tokens);
            sheet.add(Batch { longest_prompt: sum.longest_prompt, ..batch });
        }
        if let Some(owner) = sum.owner {
            sheets[owner].state_cost(&model, total.stated);
        }
    }
}
