//! Software Carbon Intensity, E × I + M, of one run. `docs/carbon.md` explains the method.

mod ci;
pub mod formulas;
mod models;

use serde::{Deserialize, Serialize};

use super::{Run, Unknown};
use crate::tables::{CarbonSettings, GateOn, Grid, Intensity, Runner, Scenarios};

/// Grams of CO2e. The three totals are rounded to 0.01 g; terms and parts are not.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Carbon {
    pub g: f64,
    pub low_g: f64,
    pub high_g: f64,
    pub gate_on: GateOn,
    pub terms: Terms,
    /// The largest part, in words. `None` when nothing was used.
    pub driver: Option<String>,
    pub parts: Vec<Part>,
    pub coefficients: Vec<Coefficient>,
}

/// The central figure, split into electricity (E × I) and hardware (M).
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Terms {
    pub model_energy_g: f64,
    pub model_embodied_g: f64,
    pub ci_energy_g: f64,
    pub ci_embodied_g: f64,
}

/// One model, or all jobs on one kind of runner.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Part {
    pub name: String,
    pub basis: Basis,
    pub wh: f64,
    pub g_per_kwh: f64,
    pub embodied_g: f64,
    pub low_g: f64,
    pub high_g: f64,
}

/// What a part was worked out from.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    Calls(u64),
    /// Output tokens, plus input tokens by their weight.
    OutputEquivalents(f64),
    Jobs {
        count: u64,
        seconds: f64,
        runner: Runner,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Coefficient {
    pub name: String,
    pub value: String,
    pub source: String,
    pub standing: Footing,
}

/// How far a coefficient can be trusted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Footing {
    /// Set in the charter.
    Stated,
    /// A published statistic of the place that the charter names.
    Published,
    /// The result of somebody's model, not a measurement.
    Modelled,
    /// A default in place of something that is not known.
    Assumed,
}

impl Carbon {
    /// Anything less than this above a total is lost in its rounding.
    pub const ROUNDS_AWAY_G: f64 = 0.005;

    /// [`Self::gated_g`] before it is rounded.
    pub fn unrounded_g(&self) -> f64 {
        let high = self.gate_on == GateOn::High;
        self.parts.iter().map(|part| if high { part.high_g } else { part.g() }).sum()
    }

    /// The figure that the budget is compared with.
    pub fn gated_g(&self) -> f64 {
        match self.gate_on {
            GateOn::Central => self.g,
            GateOn::High => self.high_g,
        }
    }
}

impl Terms {
    pub fn named(&self) -> [(&'static str, f64); 4] {
        [
            ("model energy", self.model_energy_g),
            ("model hardware", self.model_embodied_g),
            ("CI energy", self.ci_energy_g),
            ("CI hardware", self.ci_embodied_g),
        ]
    }
}

impl Part {
    pub fn energy_g(&self) -> f64 {
        self.wh * self.g_per_kwh / 1000.0
    }

    pub fn g(&self) -> f64 {
        self.energy_g() + self.embodied_g
    }
}

/// Collects the parts, and each coefficient that went into them.
struct Worksheet<'a> {
    run: &'a Run,
    settings: &'a CarbonSettings,
    parts: Vec<Part>,
    coefficients: Vec<Coefficient>,
}

const CHARTER: &str = "the charter";

impl Worksheet<'_> {
    fn cite(&mut self, name: &str, value: String, source: &str, standing: Footing) {
        let cited = Coefficient { name: name.into(), value, source: source.into(), standing };
        if !self.coefficients.contains(&cited) {
            self.coefficients.push(cited);
        }
    }

    fn grid(
        &mut self,
        name: &str,
        set: Option<&Grid>,
        default: &Intensity,
    ) -> Result<f64, Unknown> {
        let (g_per_kwh, source, standing) = match set {
            None => (default.g_per_kwh, default.source.as_str(), Footing::Assumed),
            Some(Grid::Stated(value)) => (value.float(), CHARTER, Footing::Stated),
            Some(Grid::Named(grid)) => {
                let row = self.run.tables.grids.get(grid).ok_or_else(|| missing_row(grid))?;
                (row.g_per_kwh, row.source.as_str(), Footing::Published)
            }
        };
        self.cite(name, format!("{g_per_kwh} g/kWh"), source, standing);
        Ok(g_per_kwh)
    }
}

fn missing_row(name: &str) -> Unknown {
    Unknown {
        problem: format!("the tables recorded for this run have no row for `{name}`"),
        remedy: "judge the run under the charter that it was recorded with".into(),
        charter_lines: None,
    }
}

fn spread(range: Scenarios) -> String {
    format!("{} ({} to {})", range.central, range.low, range.high)
}

pub(super) fn estimate(run: &Run, settings: &CarbonSettings) -> Result<Carbon, Unknown> {
    let mut sheet = Worksheet { run, settings, parts: Vec::new(), coefficients: Vec::new() };
    sheet.add_models()?;
    sheet.add_jobs()?;
    let Worksheet { parts, coefficients, .. } = sheet;

    let mut terms = Terms::default();
    for part in &parts {
        let (energy, embodied) = match part.basis {
            Basis::Jobs { .. } => (&mut terms.ci_energy_g, &mut terms.ci_embodied_g),
            _ => (&mut terms.model_energy_g, &mut terms.model_embodied_g),
        };
        *energy += part.energy_g();
        *embodied += part.embodied_g;
    }
    // `sum` of nothing is negative zero.
    let total = |grams: fn(&Part) -> f64| parts.iter().map(grams).fold(0.0, |sum, g| sum + g);
    let rounded = |grams: f64| (grams * 100.0).round() / 100.0;
    let largest = parts.iter().filter(|part| part.g() > 0.0).max_by(|a, b| a.g().total_cmp(&b.g()));
    let driver =
        largest.map(|part| format!("{} ({:.0}%)", part.name, 100.0 * part.g() / total(Part::g)));
    Ok(Carbon {
        g: rounded(total(Part::g)),
        low_g: rounded(total(|part| part.low_g)),
        high_g: rounded(total(|part| part.high_g)),
        gate_on: settings.gate_on,
        terms,
        driver,
        parts,
        coefficients,
    })
}
