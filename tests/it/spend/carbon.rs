use std::process::Command;

use serde_json::{Value, json};

use super::{Desk, claude, duo};

const FLAT: &str =
    "carbon: {wh_per_call: 2.8, model_grid: 432, model_embodied_g_per_kwh: 0, ci_grid: 579}";
const TOKENS: &str = "--calls 16 --input-tokens 30000 --cache-write-tokens 10000 --cache-read-tokens 400000 --output-tokens 8000";

fn coefficient(verdict: &Value, name: &str) -> Value {
    let all = verdict["cost"]["carbon"]["coefficients"].as_array().unwrap();
    all.iter().find(|coefficient| coefficient["name"] == name).unwrap().clone()
}

#[test]
fn the_reference_runs_give_their_published_figures() {
    for (calls, credits, g) in [(16, "5", 21.55), (17, "5.3125", 22.76)] {
        let desk = Desk::under(FLAT).log("c.json", &[duo::checkpoint(0..calls)]);
        // The checkpoint has tokens, and the charter's rate per call still applies.
        for given in [format!("--calls {calls}"), "--usage logs".into()] {
            let verdict = desk.estimate(&format!("{given} --ci-seconds 1995"));
            assert_eq!(
                (&verdict["spend"]["credits"], &verdict["carbon"]["g"]),
                (&json!(credits), &json!(g))
            );
        }
    }
}

#[test]
fn tokens_give_a_central_figure_and_a_range() {
    assert_eq!(
        Desk::new().estimate(TOKENS)["carbon"],
        json!({"g": 9.27, "low_g": 4.84, "high_g": 25.66})
    );
}

#[test]
fn without_tokens_a_call_has_a_flat_rate_and_hardware() {
    // 10 calls of 0.3, 2.8 and 12 Wh, at 384.4 + 25 g/kWh
    assert_eq!(
        Desk::new().estimate("--calls 10")["carbon"],
        json!({"g": 11.46, "low_g": 1.23, "high_g": 49.13})
    );
}

#[test]
fn a_rate_per_call_does_not_make_a_log_without_calls_free() {
    let desk =
        Desk::under("carbon: {wh_per_call: 2.8}").log("r.json", &[claude::result("s", 40, 8000)]);
    let carbon = &desk.cost()["carbon"];
    assert!(carbon["g"].as_f64().unwrap() > 5.0, "{carbon}");
}

#[test]
fn an_unlisted_model_is_taken_as_a_large_one_and_flagged() {
    let of = |model| Desk::new().estimate(&format!("{TOKENS} --model {model}"));
    assert_eq!(of("new")["carbon"], of("claude-opus-5.5")["carbon"]);
    assert_eq!(coefficient(&of("new"), "new")["standing"], "assumed");
}

#[test]
fn a_charter_can_gate_on_the_high_figure() {
    Desk::under("budgets: {carbon_g: 20}").run(TOKENS).exits(0);
    Desk::under("budgets: {carbon_g: 20}\ncarbon: {gate_on: high}").run(TOKENS).exits(1);
}

#[test]
fn runners_go_by_profile_then_by_hosted_size_then_by_default() {
    let hour = |desk: &Desk, tag| {
        desk.estimate(&format!("--ci-seconds 1h --runner {tag}"))["carbon"]["g"].take()
    };
    assert_eq!(hour(&Desk::new(), "docker"), 3.97);
    let own = Desk::under(
        "carbon:\n  ci_grid: 100\n  runners:\n    default: {vcpu: 4}\n    big: {vcpu: 10, memory_gb: 0, utilisation: 100%, max_w_per_vcpu: 5, pue: 2, grid: 50, host_embodied_kg: 3504, host_vcpu: 100}",
    );
    // 100 Wh at 50 g/kWh, and a tenth of 3504 kg over 35,040 hours
    assert_eq!(hour(&own, "big"), 15.0);
    assert_eq!(hour(&own, "saas-linux-large-amd64"), 4.7);
    assert_eq!(hour(&own, "docker"), 2.35);
}

#[test]
fn a_named_grid_shows_its_source_and_year() {
    let verdict = Desk::under("carbon: {model_grid: us-central1, ci_grid: World}")
        .estimate("--calls 1 --ci-seconds 1");
    assert_eq!(
        coefficient(&verdict, "model grid"),
        json!({"name": "model grid", "value": "431.95 g/kWh", "source": "us-central1: Google, 2025", "standing": "published"})
    );
    assert_eq!(coefficient(&verdict, "CI grid")["source"], "World: Ember, 2024");
}

#[test]
fn an_unknown_figure_is_not_exported() {
    let run = Desk::new().run("--usage logs --ci-seconds 60 --format if-manifest");
    assert!(run.exits(2).stderr.contains("no usage log"));
}

#[test]
#[ignore = "needs if-run, from @grnsft/if"]
fn tool_if_run_recomputes_an_exported_manifest() {
    let mixed =
        Desk::under("carbon: {ci_grid: DEU}").log("s.jsonl", &[claude::reply("s", "a", 5000)]);
    for (desk, args) in [
        (Desk::under(FLAT), "--calls 16 --ci-seconds 1995"),
        (Desk::new(), "--ci-seconds 0.5"),
        (mixed, "--usage logs --calls 3 --ci-seconds 10m --runner saas-linux-large-amd64"),
    ] {
        let dir = desk.0.path();
        let manifest = desk.run(&format!("{args} --format if-manifest"));
        std::fs::write(dir.join("in.yml"), &manifest.exits(0).stdout).unwrap();
        let ran =
            Command::new("if-run").args(["-m", "in.yml", "-o", "out"]).current_dir(dir).output();
        let ran = ran.expect("if-run is on PATH");
        let out: Value =
            serde_saphyr::from_slice(&std::fs::read(dir.join("out.yaml")).unwrap()).unwrap();
        // It exits with 0 even when it fails.
        assert_eq!(out["execution"]["status"], "success", "{ran:?}");

        let carbon = desk.estimate(args)["cost"]["carbon"].take();
        let ours: f64 =
            carbon["terms"].as_object().unwrap().values().filter_map(Value::as_f64).sum();
        let theirs = out["tree"]["aggregated"]["carbon"].as_f64().unwrap();
        assert!((ours - theirs).abs() <= 1e-9 * ours, "{ours} and {theirs}");
        assert_eq!(carbon["g"], (theirs * 100.0).round() / 100.0);
    }
}

#[test]
fn without_tokens_a_smaller_model_still_emits_less() {
    let grams = |desk: &Desk, model| {
        desk.estimate(&format!("--calls 10 --model {model}"))["carbon"]["g"].as_f64().unwrap()
    };
    let models = ["claude-haiku-4.5", "claude-haiku-9", "claude-sonnet-5.5", "claude-opus-5.5"];
    let [haiku, newer_haiku, sonnet, opus] = models.map(|model| grams(&Desk::new(), model));
    assert!(haiku.max(newer_haiku) < sonnet / 10.0 && opus > 2.0 * sonnet, "{haiku} {opus}");
    let verdict = Desk::new().estimate("--calls 10 --model claude-opus-5.5");
    assert_eq!(coefficient(&verdict, "a call to claude-opus-5.5")["standing"], "modelled");

    let stated = Desk::under(FLAT);
    assert_eq!(grams(&stated, models[0]), grams(&stated, models[3]));
}
