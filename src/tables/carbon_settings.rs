//! The `carbon` section of a charter.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Grid;
use super::prices::above_zero;
use crate::base::quantity::{Number, Share};

/// Coefficients that replace the built-in ones of the carbon estimate.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CarbonSettings {
    /// Watt-hours per model call, data-centre overhead included. When set, it is used even where
    /// tokens are known. Otherwise it goes by the model, and only where they are not.
    pub wh_per_call: Option<Number>,
    /// The grid that models are served from. The default is the US average, 384.4 g/kWh.
    pub model_grid: Option<Grid>,
    /// Grams of embodied carbon per kWh that model servers use. The default is worked out from
    /// tokens, or 25 where they are not known.
    pub model_embodied_g_per_kwh: Option<Number>,
    /// The grid of runners whose profile names none. The default is us-east1, as on GitLab.com.
    pub ci_grid: Option<Grid>,
    /// Self-hosted runners, by job tag. The profile `default` is for jobs that match no other.
    pub runners: BTreeMap<String, RunnerProfile>,
    /// Which figure the `carbon_g` budget is compared with.
    pub gate_on: GateOn,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum GateOn {
    /// The central estimate.
    #[default]
    Central,
    /// The high scenario.
    High,
}

/// What one job reserves. Whatever is left out is as on GitLab.com's runners.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RunnerProfile {
    /// Virtual CPUs per job.
    pub vcpu: Number,
    /// Memory per job in GB. The default is 4 per virtual CPU.
    pub memory_gb: Option<Number>,
    /// The grid it runs on. The default is `ci_grid`.
    pub grid: Option<Grid>,
    /// Watts per virtual CPU when idle. The default is 0.47.
    pub min_w_per_vcpu: Option<Number>,
    /// Watts per virtual CPU at full load. The default is 1.69.
    pub max_w_per_vcpu: Option<Number>,
    /// Average CPU load. The default is 50%.
    pub utilisation: Option<Share>,
    /// The data centre's power usage effectiveness. The default is 1.1.
    pub pue: Option<Number>,
    /// Embodied carbon of the whole host in kg. The default is 2320.5.
    pub host_embodied_kg: Option<Number>,
    /// Virtual CPUs of the whole host. The default is 224.
    #[serde(default, deserialize_with = "above_zero")]
    pub host_vcpu: Option<Number>,
}

impl CarbonSettings {
    pub(super) fn grid_names(&self) -> impl Iterator<Item = &str> {
        let runners = self.runners.values().map(|runner| &runner.grid);
        [&self.model_grid, &self.ci_grid].into_iter().chain(runners).filter_map(|grid| match grid {
            Some(Grid::Named(name)) => Some(name.as_str()),
            _ => None,
        })
    }
}
