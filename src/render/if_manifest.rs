//! A run's carbon as an Impact Framework manifest, which `if-run` works out again.
//!
//! Each part is a node with exactly one row: `if-run` cannot aggregate nodes of unequal length.

use serde_json::{Map, Value, json};

use crate::base::{Context, Error, Result};
use crate::spend::carbon::{Basis, Part};
use crate::spend::{Cost, Run};

pub fn manifest(run: &Run, cost: &Cost) -> Result<String> {
    let carbon = cost.carbon.as_ref().ok_or_else(|| match cost.unknown.first() {
        Some(why) => {
            Error::new(format_args!("the carbon is not known: {}", why.problem)).remedy(&why.remedy)
        }
        None => Error::new("the carbon is not known"),
    })?;
    if carbon.parts.is_empty() {
        return Err(Error::new(
            "the run used no model and no CI time, so there is nothing to export",
        )
        .remedy("give a usage log, model calls or CI seconds"));
    }
    let timestamp = format!("{}T00:00:00Z", run.date);
    let children: Map<String, Value> = (carbon.parts.iter().zip(1..))
        .map(|(part, number)| (format!("part-{number}"), node(part, &timestamp)))
        .collect();
    let description = format!(
        "{}{} gCO2e per run (R = all the work on one merge or pull request), from charter's tables of {}",
        if cost.at_least { "at least " } else { "" },
        carbon.g,
        cost.tables
    );
    let manifest = json!({
        "name": "charter-run",
        "description": description,
        "aggregation": {"metrics": ["carbon", "sci"], "type": "component"},
        "initialize": {"plugins": plugins()},
        "tree": {"coefficients": carbon.coefficients, "children": children},
    });
    serde_saphyr::to_string(&manifest).context("cannot write the manifest")
}

fn plugins() -> Value {
    let builtin =
        |method: &str, config| json!({"path": "builtin", "method": method, "config": config});
    let of = |method, inputs: &[&str], output: &str| {
        builtin(method, json!({"input-parameters": inputs, "output-parameter": output}))
    };
    let divide = |numerator: &str, denominator: Value, output: &str| {
        builtin(
            "Divide",
            json!({"numerator": numerator, "denominator": denominator, "output": output}),
        )
    };
    json!({
        "w-range": of("Subtract", &["max-w-per-vcpu", "min-w-per-vcpu"], "w-range"),
        "w-load": of("Multiply", &["w-range", "utilisation"], "w-load"),
        "w-per-vcpu": of("Sum", &["min-w-per-vcpu", "w-load"], "w-per-vcpu"),
        "cpu-w": of("Multiply", &["w-per-vcpu", "vcpu-count"], "cpu-w"),
        "memory-w": of("Multiply", &["memory-gb", "w-per-gb"], "memory-w"),
        "watts": of("Sum", &["cpu-w", "memory-w"], "watts"),
        "joules": of("Multiply", &["watts", "seconds", "pue"], "joules"),
        "ci-energy": divide("joules", json!(3_600_000), "energy"),
        "time-share": divide("seconds", json!("lifetime-s"), "time-share"),
        "resource-share": divide("vcpu-count", json!("host-vcpu"), "resource-share"),
        "ci-embodied": of("Multiply", &["host-embodied-g", "time-share", "resource-share"], "embodied-carbon"),
        "call-energy": of("Multiply", &["calls", "kwh-per-call"], "energy"),
        "token-energy": of("Multiply", &["output-equivalents", "kwh-per-output-equivalent"], "energy"),
        "model-embodied": of("Multiply", &["energy", "embodied-g-per-kwh"], "embodied-carbon"),
        "operational": of("Multiply", &["energy", "grid/carbon-intensity"], "operational-carbon"),
        "carbon": of("Sum", &["operational-carbon", "embodied-carbon"], "carbon"),
        "sci": builtin("Sci", json!({"functional-unit": "runs"})),
    })
}

fn node(part: &Part, timestamp: &str) -> Value {
    let ratio = |amount: f64, per: f64| if per > 0.0 { amount / per } else { 0.0 };
    let kwh = part.wh / 1000.0;
    let embodied = ratio(part.embodied_g, kwh);
    let (steps, mut row): (&[&str], _) = match &part.basis {
        Basis::Calls(calls) => (
            &["call-energy", "model-embodied"],
            json!({"calls": calls, "kwh-per-call": ratio(kwh, *calls as f64), "embodied-g-per-kwh": embodied}),
        ),
        Basis::OutputEquivalents(tokens) => (
            &["token-energy", "model-embodied"],
            json!({
                "output-equivalents": tokens,
                "kwh-per-output-equivalent": ratio(kwh, *tokens),
                "embodied-g-per-kwh": embodied,
            }),
        ),
        Basis::Jobs { count, seconds, runner } => (
            &[
                "w-range",
                "w-load",
                "w-per-vcpu",
                "cpu-w",
                "memory-w",
                "watts",
                "joules",
                "ci-energy",
                "time-share",
                "resource-share",
                "ci-embodied",
            ],
            json!({
                "jobs": count,
                "seconds": seconds,
                "vcpu-count": runner.vcpu,
                "utilisation": runner.utilisation,
                "min-w-per-vcpu": runner.min_w_per_vcpu,
                "max-w-per-vcpu": runner.max_w_per_vcpu,
                "memory-gb": runner.memory_gb,
                "w-per-gb": runner.memory_w_per_gb,
                "pue": runner.pue,
                "host-embodied-g": runner.embodied_total_g,
                "host-vcpu": runner.host_vcpu,
                "lifetime-s": runner.lifetime_s,
            }),
        ),
    };
    row["part"] = json!(part.name);
    row["timestamp"] = json!(timestamp);
    // Required, and refused below 1, but no step reads it.
    row["duration"] = json!(row["seconds"].as_f64().unwrap_or(1.0).max(1.0));
    row["grid/carbon-intensity"] = json!(part.g_per_kwh);
    row["runs"] = json!(1);
    let compute = [steps, &["operational", "carbon", "sci"]].concat();
    json!({"pipeline": {"compute": compute}, "inputs": [row]})
}
