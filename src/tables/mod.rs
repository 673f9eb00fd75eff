//! Prices and carbon coefficients: the embedded tables, and a charter's overrides of them.
//!
//! Nothing is parsed until a run asks for it. What a run asked for is copied into [`Tables`], which
//! its receipt stores, so a later release with other tables still reaches the same verdict.

mod carbon_settings;
mod embedded;
mod grid;
mod method;
mod model;
mod prices;
mod rates;

use std::collections::BTreeMap;

use chrono::NaiveDate;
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
