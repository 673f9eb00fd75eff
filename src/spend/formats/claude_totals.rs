//! Claude Code's totals by model, as a result and a transcript's `cost-state` line hold them.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::format::dollars;
use crate::spend::id::Id;
use crate::spend::log::{Alias, Log};
use crate::spend::totals::Total;
use crate::spend::{Service, Tokens};
use crate::tables::ModelName;

/// They cover sub-agents, helpers and compaction too.
#[derive(Default, Deserialize)]
pub struct ByModel(BTreeMap<String, ModelUsage>);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ModelUsage {
    input_tokens: u64,
    cache_creation_input_tokens: Option<u64>,
    cache_creation_ephemeral1h_input_tokens: Option<u64>,
    cache_read_input_tokens: Option<u64>,
    output_tokens: u64,
    web_search_requests: Option<u64>,
    #[serde(rename = "costUSD")]
    cost_usd: Option<f64>,
    canonical_model: Option<String>,
}

impl ModelUsage {
    /// Without a split of its own, its cache writes are split as the main loop's were.
    fn tokens(&self, main_loop: Tokens) -> Tokens {
        let written = self.cache_creation_input_tokens.unwrap_or(0);
        let share = (u128::from(written) * u128::from(main_loop.cache_write_1h))
            .checked_div(main_loop.written().into())
            .and_then(|share| u64::try_from(share).ok());
        let for_an_hour = self.cache_creation_ephemeral1h_input_tokens.or(share).unwrap_or(0);
        Tokens {
            input: self.input_tokens,
            cache_write: written.saturating_sub(for_an_hour),
            cache_write_1h: for_an_hour,
            cache_read: self.cache_read_input_tokens.unwrap_or(0),
            output: self.output_tokens,
            web_searches: self.web_search_requests.unwrap_or(0),
        }
    }
}

impl ByModel {
    /// One for each model that was used. Two keys can name one, as with and without `[1m]`.
    pub fn totals(&self, session: Id, service: Service, main_loop: Tokens) -> Vec<Total> {
        let mut totals: BTreeMap<ModelName, Total> = BTreeMap::new();
        for (written, used) in &self.0 {
            let total = Total::new(session, Some(written), service, used.tokens(main_loop));
            let total = Total { stated: dollars(used.cost_usd).unwrap_or_default(), ..total };
            totals.entry(total.model.clone()).and_modify(|sum| sum.add(&total)).or_insert(total);
        }
        totals.into_values().filter(|total| total.tokens != Tokens::default()).collect()
    }

    pub fn add_aliases(&self, session: Id, log: &mut Log) {
        for (written, used) in &self.0 {
            let name = ModelName::from(written.as_str());
            let model = used.canonical_model.as_deref().map(ModelName::from);
            if let Some(model) = model.filter(|model| *model != name) {
                log.aliases.push(Alias { session, name, model, is_certain: true });
            }
        }
    }
}
