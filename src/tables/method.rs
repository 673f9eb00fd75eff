//! The coefficients of the carbon method. `docs/carbon.md` gives the source of each.

use serde::{Deserialize, Serialize};

use super::{Intensity, RunnerProfile, Shape};
use crate::base::quantity::{Number, Share};

const YEAR_S: f64 = 365.0 * 24.0 * 3600.0;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Method {
    /// What an input token costs, as a share of an output token.
    pub input_weight: Scenarios,
    /// What a cached token costs, as a share of a fresh one.
    pub cache_weight: Scenarios,
    pub wh_per_call: Scenarios,
    /// The model whose calls use `wh_per_call`. Without one, every model's do.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub per_call_model: Option<Shape>,
    pub embodied_g_per_kwh: f64,
    pub model_grid: Intensity,
    pub ci_grid: Intensity,
    pub inference: Inference,
    /// GitLab.com's small runner. Other sizes and profiles are variations of it.
    pub runner: Runner,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Scenarios {
    pub low: f64,
    pub central: f64,
    pub high: f64,
}

/// The constants of EcoLogits 0.11.3, with its batch size already applied.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Inference {
    pub gpus_per_b: f64,
    /// Per GPU and token: a slope per billion active parameters, and a constant.
    pub wh_per_token: (f64, f64),
    /// In the same form, for a model whose speed is not known.
    pub s_per_token: (f64, f64),
    /// One request's share of the rest of the server, per GPU.
    pub server_w: f64,
    /// One request's share of making a GPU and its part of the server.
    pub embodied_g_per_s: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Runner {
    pub vcpu: f64,
    pub memory_gb: f64,
    pub utilisation: f64,
    pub min_w_per_vcpu: f64,
    pub max_w_per_vcpu: f64,
    pub memory_w_per_gb: f64,
    pub pue: f64,
    pub embodied_total_g: f64,
    pub host_vcpu: f64,
    pub lifetime_s: f64,
}

impl Method {
    pub fn current() -> Self {
        const BATCH: f64 = 64.0;
        let grid = |g_per_kwh, source: &str| Intensity { g_per_kwh, source: source.to_owned() };
        Self {
            input_weight: Scenarios { low: 0.05, central: 0.1, high: 0.2 },
            cache_weight: Scenarios { low: 0.01, central: 0.1, high: 0.25 },
            wh_per_call: Scenarios { low: 0.3, central: 2.8, high: 12.0 },
            per_call_model: Shape::of(&"claude-sonnet-5.5".into()),
            embodied_g_per_kwh: 25.0,
            model_grid: grid(384.4, "US average: EcoLogits 0.11.3"),
            ci_grid: grid(579.44, "us-east1: Google, 2025"),
            inference: Inference {
                gpus_per_b: 2.4 / 80.0,
                // `exp` differs in its last bit between platforms, so its result is stored.
                wh_per_token: (
                    1.166_527_317_045_191_4e-6 * f64::exp(-0.011_205_921_025_579_175 * BATCH),
                    4.052_928_146_734_005e-5,
                ),
                s_per_token: (
                    6.785_088_094_353_663e-4,
                    3.119_310_311_688_259e-4 * BATCH + 0.019_473_717_579_473_387,
                ),
                server_w: 1200.0 / 8.0 / BATCH,
                embodied_g_per_s: (5_700_000.0 / 8.0 + 273_000.0) / (3.0 * YEAR_S * BATCH),
            },
            runner: Runner {
                vcpu: 2.0,
                memory_gb: 8.0,
                utilisation: 0.5,
                min_w_per_vcpu: 0.47,
                max_w_per_vcpu: 1.69,
                memory_w_per_gb: 0.392,
                pue: 1.1,
                embodied_total_g: 2_320_500.0,
                host_vcpu: 224.0,
                lifetime_s: 4.0 * YEAR_S,
            },
        }
    }
}

impl Runner {
    /// The same hardware, with memory in proportion.
    #[must_use]
    pub fn with_vcpu(&self, vcpu: f64) -> Self {
        Self { vcpu, memory_gb: vcpu * self.memory_gb / self.vcpu, ..*self }
    }

    #[must_use]
    pub fn with_profile(&self, profile: &RunnerProfile) -> Self {
        let or = |stated: Option<Number>, default| stated.map_or(default, Number::float);
        let sized = self.with_vcpu(profile.vcpu.float());
        Self {
            memory_gb: or(profile.memory_gb, sized.memory_gb),
            utilisation: profile.utilisation.map_or(self.utilisation, Share::float),
            min_w_per_vcpu: or(profile.min_w_per_vcpu, self.min_w_per_vcpu),
            max_w_per_vcpu: or(profile.max_w_per_vcpu, self.max_w_per_vcpu),
            pue: or(profile.pue, self.pue),
            embodied_total_g: or(profile.host_embodied_kg, self.embodied_total_g / 1e3) * 1e3,
            host_vcpu: or(profile.host_vcpu, self.host_vcpu),
            ..sized
        }
    }
}

/// The virtual CPUs of the GitLab.com Linux runner that a tag asks for.
pub fn hosted_size(tag: &str) -> Option<f64> {
    let (size, _architecture) = tag.strip_prefix("saas-linux-")?.split_once('-')?;
    let sizes =
        [("small", 2.0), ("medium", 4.0), ("large", 8.0), ("xlarge", 16.0), ("2xlarge", 32.0)];
    sizes.into_iter().find_map(|(name, vcpu)| (name == size).then_some(vcpu))
}
