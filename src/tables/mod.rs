//! Prices and carbon coefficients: the embedded tables, and a charter's overrides of them.
//!
//! Nothing is parsed until a run asks for it. What a run asked for is copied into [`Tables`], which
//! its receipt stores, so a later release with other tables still reaches the same verdict.

mod carbon_settings;
mod embedded;
mod grid;
mod method;
mod model;
mod model_line;
mod model_search;
mod prices;
mod rates;

use std::collections::BTreeMap;

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

pub use carbon_settings::{CarbonSettings, GateOn, RunnerProfile};
pub use grid::{Grid, Intensity};
pub use method::{Inference, Method, Runner, Scenarios, hosted_size};
pub use model::{ModelName, Shape};
pub use model_search::models_like;
pub use prices::{Multipliers, Options, PriceSettings, Rate, TokenPrices};
pub use rates::{flat_credits, models_priced_per_call, models_priced_per_token};

/// Changes whenever a figure in `data/` or `method.rs` does.
pub const VERSION: &str = include_str!("data/version.txt").trim_ascii();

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
    #[serde(default)]
    pub options: Options,
    /// Only where `rate` has no price per call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub per_call_as: Option<Predecessor>,
    /// Only where `rate` has no price per token.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub per_token_as: Option<Predecessor>,
}

/// The dearest listed model of a line, whose rate stands in for that of a newer version.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Predecessor {
    pub model: ModelName,
    pub rate: Rate,
}

impl ModelRow {
    fn of(model: &ModelName, date: NaiveDate, shape: Shape) -> Self {
        let rate = rates::of(model, date);
        let named = |(model, rate)| Predecessor { model, rate };
        let per_call_as = rates::dearest_per_call(model, date).map(named);
        let per_token_as = rates::dearest_per_token(model, date).map(named);
        let options = rates::options(per_token_as.as_ref().map_or(model, |it| &it.model));
        Self { rate, shape, options, per_call_as, per_token_as }
    }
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
                rows.insert(model.clone(), ModelRow::of(model, date, shape));
            }
        }
        let grids =
            carbon.grid_names().filter_map(|name| Some((name.to_owned(), grid::find(name)?)));
        Self {
            version: VERSION.to_owned(),
            models: rows,
            grids: grids.collect(),
            multipliers: Multipliers::default(),
            method: Method::current(),
        }
    }
}
