//! The output of the tools whose formulas charter follows.

use crate::spend::carbon::formulas::{self, Generation};
use crate::tables::{CarbonSettings, ModelName, Runner, Tables};
use serde_json::Value;

fn cases(file: &str) -> Vec<Value> {
    let corpus = std::env::var("CHARTER_CORPUS").expect("CHARTER_CORPUS names the corpus");
    let file = std::fs::read(format!("{corpus}/carbon/{file}")).unwrap();
    let cases =
        serde_json::from_slice::<Value>(&file).unwrap()["cases"].as_array().unwrap().clone();
    assert!(!cases.is_empty());
    cases
}

#[track_caller]
fn assert_close(ours: f64, theirs: &Value) {
    let theirs = theirs.as_f64().unwrap();
    assert!((ours - theirs).abs() <= 1e-9 * theirs, "{ours} and {theirs}");
}

#[test]
#[ignore = "needs CHARTER_CORPUS"]
fn corpus_inference_matches_ecologits() {
    for case in cases("oracle-ecologits.json") {
        let model = ModelName::from(case["model"].as_str().unwrap());
        let tables = Tables::select([&model], Default::default(), &CarbonSettings::default());
        let work = Generation {
            output_tokens: case["output_tokens"].as_f64().unwrap(),
            calls: 1.0,
            latency_s: case["latency_s"].as_f64(),
        };
        let impacts =
            formulas::inference(&tables.method.inference, &tables.models[&model].shape, &work);
        let grid = case["parameters"]["grid_g_per_kwh"].as_f64().unwrap();
        for (impact, end) in impacts.into_iter().zip(["min", "max"]) {
            assert_close(impact.wh, &case["energy_wh"][end]);
            assert_close(impact.embodied_g, &case["gwp_embodied_g"][end]);
            assert_close(impact.grams(grid), &case["gwp_g"][end]);
        }
    }
}

#[test]
#[ignore = "needs CHARTER_CORPUS"]
fn corpus_jobs_match_impact_framework() {
    for case in cases("oracle-ci.json") {
        let (input, expected) = (&case["input"], &case["expected"]);
        let runner: Runner = serde_json::from_value(input.clone()).unwrap();
        let impact = formulas::job(&runner, input["seconds"].as_f64().unwrap());
        assert_close(impact.wh / 1000.0, &expected["energy_kwh"]);
        assert_close(impact.embodied_g, &expected["embodied_g"]);
        assert_close(impact.grams(input["grid_g_per_kwh"].as_f64().unwrap()), &expected["sci_g"]);
    }
}
