//! Prices and carbon coefficients: the embedded tables, and a charter's overrides of them.
//!
//! Nothing is parsed until a run asks for it. What a run asked for is copied into [`Tables`], which
//! its receipt stores, so a later release with other tables still reaches the same verdict.

mod carbon_settings;
mod grid;
mod method;
mod model;
mod prices;
mod rates;

use std::collections::BTreeMap;

use chrono::NaiveDate;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use carbon_settings::{CarbonSettings, GateOn, RunnerProfile};
pub use grid::{Grid, Intensity};
pub use method::{Inference, Method, Runner, Scenarios, hosted_size};
pub use model::{ModelName, Shape};
pub use prices::{Multipliers, PriceSettings, Rate, TokenPrices};

/// Changes whenever a figure in `data/` or `method.rs` does.
pub const VERSION: &str = "2027-01-02";

/// The rows of the embedded tables that one run needs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Tables {
    pub version: String,
    pub models: BTreeMap<ModelName, ModelRow>,
    pub grids: BTreeMap<String, Intensity>,
    pub multipliers: Multipliers,
    pub method: Method,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ModelRow {
    pub rate: Rate,
    pub shape: Shape,
}

impl Tables {
    pub fn select<'a>(
        models: impl IntoIterator<Item = &'a ModelName>,
        date: NaiveDate,
        carbon: &CarbonSettings,
    ) -> Self {
        let mut rows = BTreeMap::new();
        for model in models {
            if !rows.contains_key(model)
                && let Some(shape) = Shape::of(model)
            {
                rows.insert(model.clone(), ModelRow { rate: rates::of(model, date), shape });
            }
        }
        let grids =
            carbon.grid_names().filter_map(|name| Some((name.to_owned(), grid::find(name)?)));
        Self {
            version: VERSION.to_owned(),
            models: rows,
            grids: grids.collect(),
            multipliers: Multipliers::LISTED,
            method: Method::current(),
        }
    }
}

/// The rows of an embedded table that pass `wanted`.
fn rows<T: DeserializeOwned>(table: &str, wanted: impl Fn(&csv::StringRecord) -> bool) -> Vec<T> {
    csv::ReaderBuilder::new()
        .comment(Some(b'#'))
        .from_reader(table.as_bytes())
        .into_records()
        .filter_map(|record| record.ok().filter(&wanted)?.deserialize(None).ok())
        .collect()
}

fn rows_of<T: DeserializeOwned>(table: &str, model: &str) -> Vec<T> {
    rows(table, |record| record.get(0) == Some(model))
}

#[cfg(test)]
/// Fails if a row would be skipped as malformed, and returns the first column.
fn every_row<T: DeserializeOwned>(table: &str) -> Vec<&str> {
    let lines = table.lines().filter(|line| !line.starts_with('#')).skip(1);
    let names: Vec<_> = lines.map(|line| line.split(',').next().unwrap()).collect();
    assert_eq!(rows::<T>(table, |_| true).len(), names.len());
    names
}
