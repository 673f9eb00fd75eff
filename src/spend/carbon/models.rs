//! The carbon of model calls: from tokens where they are known, else per call.

use std::collections::BTreeMap;

use super::formulas::{self, Generation, Impact};
use super::{Basis, CHARTER, Footing, Part, Worksheet, missing_row, spread};
use crate::spend::{Batch, Tokens, Unknown};
use crate::tables::{ModelName, Scenarios, Shape};

/// One model's use, split by the method that applies.
#[derive(Default)]
struct Use {
    flat_calls: u64,
    tokens: Tokens,
    calls_with_tokens: u64,
}

/// Low, central and high.
type Impacts = [Impact; 3];

impl Worksheet<'_> {
    pub(super) fn add_models(&mut self) -> Result<(), Unknown> {
        for (model, used) in self.use_by_model() {
            if used.flat_calls > 0 {
                let impacts = self.per_call(&model, used.flat_calls)?;
                self.add_model(&model, Basis::Calls(used.flat_calls), impacts)?;
            }
            if used.tokens.total() > 0 || used.calls_with_tokens > 0 {
                let (basis, impacts) = self.per_token(&model, &used)?;
                self.add_model(&model, basis, impacts)?;
            }
        }
        Ok(())
    }

    fn use_by_model(&self) -> BTreeMap<ModelName, Use> {
        let flat = self.settings.wh_per_call.is_some();
        let mut by_model: BTreeMap<ModelName, Use> = BTreeMap::new();
        let mut batches: Vec<&Batch> =
            self.run.usage.sources.iter().flat_map(|source| &source.batches).collect();
        // Tokens beyond the listed calls come last, when it is known whether their model has any.
        batches.sort_by_key(|batch| batch.calls == Some(0));
        for batch in batches {
            let used = by_model.entry(batch.model.clone()).or_default();
            let counted = batch.calls.is_some_and(|calls| calls > 0 || used.flat_calls > 0);
            let calls = batch.calls.unwrap_or(1);
            match batch.tokens.filter(|_| !(flat && counted)) {
                Some(tokens) => {
                    used.tokens = used.tokens.plus(tokens);
                    used.calls_with_tokens = used.calls_with_tokens.saturating_add(calls);
                }
                None => used.flat_calls = used.flat_calls.saturating_add(calls),
            }
        }
        by_model
    }

    fn per_call(&mut self, model: &ModelName, calls: u64) -> Result<Impacts, Unknown> {
        let method = &self.run.tables.method;
        let mut wh = method.wh_per_call;
        let (source, footing) = match self.settings.wh_per_call.map(|stated| stated.float()) {
            Some(central) => {
                wh = Scenarios { low: wh.low.min(central), central, high: wh.high.max(central) };
                (CHARTER, Footing::Stated)
            }
            None => ("between Epoch AI, 2025, and Hausfather, 2026", Footing::Assumed),
        };
        self.cite("energy per call", format!("{} Wh", spread(wh)), source, footing);
        let size = match method.per_call_model.as_ref().filter(|_| footing != Footing::Stated) {
            Some(reference) => self.size_beside(model, reference)?,
            None => 1.0,
        };
        if self.settings.model_embodied_g_per_kwh.is_none() {
            let value = format!("{} g/kWh", method.embodied_g_per_kwh);
            self.cite("model hardware", value, "within EcoLogits' 6 to 46", Footing::Assumed);
        }
        Ok([wh.low, wh.central, wh.high].map(|per_call| {
            let wh = per_call * size * calls as f64;
            Impact { wh, embodied_g: wh * method.embodied_g_per_kwh / 1000.0 }
        }))
    }

    /// The energy that `model` takes for a token, as a multiple of what `reference` takes.
    fn size_beside(&mut self, model: &ModelName, reference: &Shape) -> Result<f64, Unknown> {
        let tables = &self.run.tables;
        let shape = &tables.models.get(model).ok_or_else(|| missing_row(model.as_str()))?.shape;
        let one_token = Generation { output_tokens: 1.0, calls: 0.0, latency_s: None };
        let wh = |shape| {
            let [min, max] = formulas::inference(&tables.method.inference, shape, &one_token);
            (min.wh * max.wh).sqrt()
        };
        let size = wh(shape) / wh(reference);
        if model.as_str() != reference.of {
            let value = format!("{size:.2} times a call to {}", reference.of);
            self.cite_shape(&format!("a call to {model}"), value, model, shape);
        }
        Ok(size)
    }

    fn cite_shape(&mut self, name: &str, value: String, model: &ModelName, shape: &Shape) {
        if shape.of == model.as_str() {
            self.cite(name, value, "EcoLogits 0.11.3", Footing::Modelled);
        } else {
            let source = format!("not in EcoLogits 0.11.3; taken as {}", shape.of);
            self.cite(name, value, &source, Footing::Assumed);
        }
    }

    fn per_token(&mut self, model: &ModelName, used: &Use) -> Result<(Basis, Impacts), Unknown> {
        let tables = &self.run.tables;
        let shape = &tables.models.get(model).ok_or_else(|| missing_row(model.as_str()))?.shape;
        let (input, cache) = (tables.method.input_weight, tables.method.cache_weight);
        let value = format!("{} of an output token", spread(input));
        self.cite("input token", value, "claude-carbon; Couch, 2026", Footing::Assumed);
        let value = format!("{} of an input token", spread(cache));
        self.cite("cached token", value, "Hausfather, 2026; Couch, 2026", Footing::Assumed);
        let value = format!("{} to {} B active parameters", shape.active_b.0, shape.active_b.1);
        self.cite_shape(model.as_str(), value, model, shape);

        let tokens = used.tokens;
        let fresh = tokens.input as f64 + tokens.written() as f64;
        let equivalents = |input: f64, cache: f64| {
            tokens.output as f64 + input * (fresh + cache * tokens.cache_read as f64)
        };
        let range = |output_tokens| {
            let calls = used.calls_with_tokens as f64;
            let work = Generation { output_tokens, calls, latency_s: None };
            formulas::inference(&tables.method.inference, shape, &work)
        };
        let central = equivalents(input.central, cache.central);
        let [low, _] = range(equivalents(input.low, cache.low));
        let [min, max] = range(central);
        let [_, high] = range(equivalents(input.high, cache.high));
        let mean = Impact {
            wh: (min.wh * max.wh).sqrt(),
            embodied_g: (min.embodied_g * max.embodied_g).sqrt(),
        };
        Ok((Basis::OutputEquivalents(central), [low, mean, high]))
    }

    fn add_model(
        &mut self,
        model: &ModelName,
        basis: Basis,
        mut impacts: Impacts,
    ) -> Result<(), Unknown> {
        let default = &self.run.tables.method.model_grid;
        let g_per_kwh = self.grid("model grid", self.settings.model_grid.as_ref(), default)?;
        if let Some(stated) = self.settings.model_embodied_g_per_kwh {
            self.cite("model hardware", format!("{stated} g/kWh"), CHARTER, Footing::Stated);
            for impact in &mut impacts {
                impact.embodied_g = impact.wh * stated.float() / 1000.0;
            }
        }
        let [low, central, high] = impacts;
        self.parts.push(Part {
            name: model.to_string(),
            basis,
            wh: central.wh,
            g_per_kwh,
            embodied_g: central.embodied_g,
            low_g: low.grams(g_per_kwh),
            high_g: high.grams(g_per_kwh),
        });
        Ok(())
    }
}
