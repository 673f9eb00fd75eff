//! The two published models that the estimate rests on.

use crate::tables::{Inference, Runner, Shape};

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Impact {
    /// Data-centre overhead included.
    pub wh: f64,
    pub embodied_g: f64,
}

impl Impact {
    pub fn grams(self, g_per_kwh: f64) -> f64 {
        self.wh * g_per_kwh / 1000.0 + self.embodied_g
    }
}

/// Cloud Carbon Footprint's model of a virtual machine.
pub fn job(runner: &Runner, seconds: f64) -> Impact {
    let per_vcpu = runner.min_w_per_vcpu
        + runner.utilisation * (runner.max_w_per_vcpu - runner.min_w_per_vcpu);
    let watts = runner.vcpu * per_vcpu + runner.memory_w_per_gb * runner.memory_gb;
    let share = (seconds / runner.lifetime_s) * (runner.vcpu / runner.host_vcpu);
    Impact {
        wh: watts * seconds * runner.pue / 3600.0,
        embodied_g: runner.embodied_total_g * share,
    }
}

pub struct Generation {
    pub output_tokens: f64,
    pub calls: f64,
    /// The time it took, where that is known to be less than the model predicts.
    pub latency_s: Option<f64>,
}

/// EcoLogits' model of inference: its minimum and its maximum.
pub fn inference(constants: &Inference, shape: &Shape, work: &Generation) -> [Impact; 2] {
    let at = |total_b: f64, active_b: f64, pue: f64| {
        let needed = (constants.gpus_per_b * total_b).ceil() as u32;
        let gpus = f64::from(needed.checked_next_power_of_two().unwrap_or(needed));
        let linear = |(slope, constant): (f64, f64)| slope * active_b + constant;
        let s_per_token = shape.tokens_per_s.map_or(linear(constants.s_per_token), f64::recip);
        let waiting = work.calls * shape.first_token_s.unwrap_or_default();
        let predicted = work.output_tokens * s_per_token + waiting;
        let seconds = work.latency_s.map_or(predicted, |latency| latency.min(predicted));
        let per_gpu = work.output_tokens * linear(constants.wh_per_token)
            + seconds / 3600.0 * constants.server_w;
        Impact { wh: pue * gpus * per_gpu, embodied_g: gpus * constants.embodied_g_per_s * seconds }
    };
    [
        at(shape.total_b.0, shape.active_b.0, shape.pue.0),
        at(shape.total_b.1, shape.active_b.1, shape.pue.1),
    ]
}
