//! Gathers one source's calls into batches.

use std::collections::BTreeMap;

use super::usage::{sum_calls, sum_tokens};
use super::{Batch, Service, Source, Tokens};
use crate::base::limits;
use crate::tables::ModelName;

/// Where vendors' price tiers change. A batch never spans one, so each is priced exactly.
const TIERS: [u64; 4] = [100_000, 128_000, 200_000, 272_000];

/// Past this many faults in one source, more would only lengthen a note.
const MOST_GAPS: usize = 10;

pub struct Sheet {
    pub source: Source,
    batches: BTreeMap<ModelName, Vec<Batch>>,
}

/// Batches that agree in this can be summed without changing their cost.
fn class(batch: &Batch) -> impl Ord + use<> {
    let tier = TIERS.iter().filter(|tier| batch.longest_prompt > **tier).count();
    (batch.service, tier, batch.calls.map(|calls| calls == 0), batch.tokens.is_none())
}

impl Sheet {
    pub fn new(source: Source) -> Self {
        Self { source, batches: BTreeMap::new() }
    }

    /// No real call uses no tokens, so zeros are taken as a figure that is missing.
    pub fn add_call(&mut self, model: &ModelName, service: Service, tokens: Tokens) {
        let (longest_prompt, tokens) = (tokens.prompt(), (tokens.total() > 0).then_some(tokens));
        self.add(Batch { model: model.clone(), service, calls: Some(1), tokens, longest_prompt });
    }

    pub fn add_unmetered(&mut self, model: &ModelName, calls: u64) {
        if calls > 0 {
            let (model, service) = (model.clone(), Service::default());
            self.add(Batch { model, service, calls: Some(calls), tokens: None, longest_prompt: 0 });
        }
    }

    pub fn add(&mut self, batch: Batch) {
        let batches = self.batches.entry(batch.model.clone()).or_default();
        match batches.binary_search_by_key(&class(&batch), class) {
            Ok(index) => {
                let sum = &mut batches[index];
                sum.calls = sum_calls([sum.calls, batch.calls]);
                sum.tokens = sum_tokens([sum.tokens, batch.tokens]);
                sum.longest_prompt = sum.longest_prompt.max(batch.longest_prompt);
            }
            Err(index) => batches.insert(index, batch),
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
        self.source.gaps.truncate(MOST_GAPS);
        Source { batches: self.batches.into_values().flatten().collect(), ..self.source }
    }
}
