//! Gathers one source's calls into batches.

use std::collections::BTreeMap;

use rust_decimal::Decimal;

use super::log::Lacking;
use super::usage::{sum_calls, sum_tokens};
use super::{Batch, Service, Source, Tokens};
use crate::base::limits;
use crate::tables::ModelName;

/// Where vendors' price tiers change. A batch never spans one, so each is priced exactly.
const TIERS: [u64; 4] = [100_000, 128_000, 200_000, 272_000];

/// Past this many faults in one source, more would only lengthen a note.
const MOST_GAPS: usize = 10;

/// The index of the sheet that a call is booked to: that of the first log that has it.
pub type Owner = usize;

pub struct Sheet {
    pub source: Source,
    batches: BTreeMap<ModelName, Vec<Batch>>,
    /// The cost that totals state for a model, whichever batches its calls are in.
    stated: BTreeMap<ModelName, Decimal>,
}

/// Batches that agree in this can be summed without changing their cost.
fn class(batch: &Batch) -> impl Ord + use<> {
    let tier = TIERS.iter().filter(|tier| batch.longest_prompt > **tier).count();
    let lacks = (batch.tokens.is_none(), batch.stated_usd.is_none());
    (batch.service, tier, batch.calls.map(|calls| calls == 0), lacks)
}

impl Sheet {
    pub fn new(source: Source) -> Self {
        Self { source, batches: BTreeMap::new(), stated: BTreeMap::new() }
    }

    pub fn add_unmetered(&mut self, model: &ModelName, calls: u64) {
        if calls > 0 {
            let call = Batch::of_call(model, Service::default(), Tokens::default());
            self.add(Batch { calls: Some(calls), ..call });
        }
    }

    pub fn add(&mut self, batch: Batch) {
        let Some(batches) = self.batches.get_mut(&batch.model) else {
            self.batches.insert(batch.model.clone(), vec![batch]);
            return;
        };
        match batches.binary_search_by_key(&class(&batch), class) {
            Ok(index) => {
                let sum = &mut batches[index];
                sum.calls = sum_calls([sum.calls, batch.calls]);
                sum.tokens = sum_tokens([sum.tokens, batch.tokens]);
                sum.longest_prompt = sum.longest_prompt.max(batch.longest_prompt);
                let stated = sum.stated_usd.zip(batch.stated_usd);
                sum.stated_usd = stated.map(|(a, b)| a.saturating_add(b));
            }
            Err(index) => batches.insert(index, batch),
        }
    }

    pub fn state_cost(&mut self, model: &ModelName, usd: Decimal) {
        if usd > Decimal::ZERO {
            let sum = self.stated.entry(model.clone()).or_default();
            *sum = sum.saturating_add(usd);
        }
    }

    pub fn lacks(&mut self, what: &Lacking) {
        let missing = &mut self.source.missing;
        match what {
            Lacking::Part(why) if missing.len() >= MOST_GAPS || missing.contains(why) => {}
            Lacking::Part(why) => missing.push(why.clone()),
            Lacking::Detail(note) => {
                self.source.understates = true;
                self.note(note);
            }
        }
    }

    pub fn note(&mut self, note: &str) {
        if !self.source.notes.iter().any(|known| known == note) {
            self.source.notes.push(note.to_owned());
        }
    }

    pub fn finish(mut self) -> Source {
        // Each model takes a row of the tables and a line of the receipt.
        if let Err(error) = limits::MODELS.check(self.batches.len() as u64) {
            self.batches.clear();
            self.source.gaps.push(error.remedy("check what the log gives as a model's name"));
        }
        for (model, usd) in self.stated {
            if let Some(batch) = self.batches.get_mut(&model).and_then(|all| all.first_mut()) {
                batch.stated_usd = Some(usd.saturating_add(batch.stated_usd.unwrap_or_default()));
            }
        }
        self.source.gaps.truncate(MOST_GAPS);
        Source { batches: self.batches.into_values().flatten().collect(), ..self.source }
    }
}
