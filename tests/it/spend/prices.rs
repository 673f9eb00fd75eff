use charter::spend::{Meter, Run, Usage, UsageSource, cost};
use serde_json::{Value, json};

use super::{Desk, claude, duo, lines, with};

fn call(id: &str, model: &str, usage: Value) -> Value {
    with(with(claude::reply("s", id, 0), "/message/model", model), "/message/usage", usage)
}

#[test]
fn each_bucket_has_its_own_price() {
    let usage = json!({"input_tokens": 1_000, "cache_creation_input_tokens": 30_000,
        "cache_creation": {"ephemeral_1h_input_tokens": 10_000},
        "cache_read_input_tokens": 100_000, "output_tokens": 2_000});
    let usd = |usage| {
        Desk::new().log("s.jsonl", &[call("a", "claude-opus-5", usage)]).cost()["usd"].take()
    };
    // 0.005 + 0.125 + 0.1 + 0.05 + 0.05
    assert_eq!(usd(usage.clone()), "0.33");
    assert_eq!(usd(with(usage.clone(), "/speed", "fast")), "0.66");
    assert_eq!(usd(with(usage, "/inference_geo", "us")), "0.363");
}

#[test]
fn a_long_prompt_reprices_only_its_own_call() {
    let haiku = |id, read: u64| {
        call(id, "claude-haiku-5-5", json!({"input_tokens": 1000, "cache_read_input_tokens": read}))
    };
    // 0.0001 + 0.00099, and 0.0005 + 0.00495005
    let desk = Desk::new().log("s.jsonl", &[haiku("a", 99_000), haiku("b", 99_001)]);
    assert_eq!(desk.cost()["usd"], "0.00654005");
}

#[test]
fn fast_mode_without_a_listed_factor_is_unknown() {
    let usage = json!({"output_tokens": 1, "speed": "fast"});
    Desk::new().log("s.jsonl", &[call("a", "claude-opus-4-6", usage)]).is_unknown("fast mode");
}

#[test]
fn calls_are_summed_before_they_are_divided() {
    let opus = |ids| duo::checkpoint(ids).to_string().replace("claude-sonnet-5-5", "claude-opus-5");
    let desk = Desk::under("budgets: {credits: 10}").file("a", opus(0..4)).file("b", opus(4..8));
    let run = desk.run("--usage logs/a logs/b --calls 3 --model claude-opus-4.8 --format json");
    assert_eq!(run.exits(0).json()["spend"]["credits"], "10");
}

#[test]
fn either_budget_sees_all_spend() {
    let usage = json!({"output_tokens": 100_000});
    let desk = Desk::under("prices: {usd_per_credit: 0.8}")
        .log("s.jsonl", &[call("a", "claude-sonnet-5", usage)]);
    assert_eq!(
        desk.estimate("--usage logs --calls 16")["spend"],
        json!({"calls": 17, "credits": "6.25", "usd": "5"})
    );
}

#[test]
fn the_suggested_charter_lines_price_an_unknown_model() {
    for args in ["--calls 4 --model Acme/New_Model", "--output-tokens 1000000 --model new-model"] {
        let verdict = Desk::under("budgets: {carbon_g: 100000}").estimate(args);
        assert_eq!(verdict["breaches"][0]["rule"], "spend-unknown");
        let lines = verdict["cost"]["unknown"][0]["charter_lines"].as_str().unwrap();
        let fixed = Desk::under(&lines.replace("<calls>", "2").replace("<usd>", "2"));
        assert_eq!(fixed.estimate(args)["spend"]["usd"], "2");
    }
}

#[test]
fn a_charters_rate_beats_the_list_and_the_fallback_comes_last() {
    let desk = Desk::under(
        "prices:\n  models: {claude-sonnet-5-5: {calls_per_credit: 4}}\n  fallback: {calls_per_credit: 0.5}",
    );
    for (model, credits) in [("claude-sonnet-5.5", "4"), ("claude-sonnet-5", "5"), ("other", "32")]
    {
        assert_eq!(
            desk.estimate(&format!("--calls 16 --model {model}"))["spend"]["credits"],
            credits
        );
    }
}

#[test]
fn a_bad_setting_is_an_error_with_its_line() {
    for (settings, words) in [
        ("prices:\n  usd_per_credit: 0", "above 0"),
        ("prices:\n  fallback: {calls_per_credit: 0}", "above 0"),
        ("prices:\n  fallback: {usd_per_mtok: {input: 1}}", "`output` is missing"),
        ("prices:\n  models: {gpt-5.5: {}, gpt-5-5: {}}", "two entries"),
        ("carbon:\n  ci_grid: us-eats1", "did you mean `us-east1`"),
        ("carbon:\n  wh_per_cal: 3", "wh_per_call"),
    ] {
        let run = Desk::under(settings).run("--calls 1");
        assert!(
            run.exits(2).stderr.contains(words) && run.stderr.contains("try.yml:3"),
            "{}",
            run.stderr
        );
    }
}

#[test]
fn huge_counts_are_over_budget() {
    let most = json!({"input_tokens": u64::MAX, "cache_read_input_tokens": u64::MAX, "output_tokens": u64::MAX});
    let desk = Desk::under(
        "budgets: {credits: 1000000, carbon_g: 1000000}\nprices: {usd_per_credit: 0.0000000001, fallback: {usd_per_mtok: {input: 1000000000000, output: 1000000000000}}}",
    );
    let verdict = desk
        .log("s.jsonl", &[call("a", "x", most.clone()), call("b", "x", most)])
        .estimate("--usage logs");
    assert_eq!(verdict["breaches"][0]["rule"], "budget-credits");
    assert_eq!(verdict["breaches"][1]["rule"], "budget-carbon");
}

#[test]
fn no_source_is_unknown_and_a_declared_none_is_zero() {
    let credits = |usage| {
        let run = Run::new(usage, Vec::new(), Default::default(), &Default::default());
        json!(cost(&run, &Default::default(), &Default::default()))["credits"].take()
    };
    assert_eq!((credits(Usage::default()), credits(Usage::none())), (Value::Null, json!("0")));
}

#[test]
fn a_stored_run_is_priced_from_its_own_tables() {
    let carbon = serde_json::from_value(json!({"model_grid": "FRA"})).unwrap();
    let mut meter = Meter::default();
    meter.add_log(
        &UsageSource::named("a"),
        charter::spend::Standing::Reported,
        charter::spend::read_log("a", duo::checkpoint(0..16).to_string().as_bytes())
            .unwrap()
            .unwrap(),
    );
    meter.add_log(
        &UsageSource::named("b"),
        charter::spend::Standing::Reported,
        charter::spend::read_log("b", lines(&[claude::reply("s", "a", 1)]).as_bytes())
            .unwrap()
            .unwrap(),
    );
    let run = Run::new(meter.finish(), Vec::new(), Default::default(), &carbon);
    let priced =
        |stored: &str| cost(&serde_json::from_str(stored).unwrap(), &Default::default(), &carbon);
    let now = cost(&run, &Default::default(), &carbon);
    assert_eq!(priced(&serde_json::to_string(&run).unwrap()), now);

    let older = with(json!(run), "/tables/models/claude-sonnet-5.5/rate/calls_per_credit", "1.6");
    let then = priced(&with(older, "/tables/grids/FRA/g_per_kwh", 0).to_string());
    assert_eq!(then.credits.unwrap() - now.credits.unwrap(), 5.into());
    assert_eq!(then.carbon.unwrap().terms.model_energy_g, 0.0);
}

fn million_out(model: &str) -> Value {
    call("a", model, json!({"output_tokens": 1_000_000}))
}

#[test]
fn a_newer_version_is_estimated_as_the_dearest_of_its_line() {
    for (model, usd, dearest) in [
        ("claude-opus-9", "25", "claude-opus-5"),
        ("claude-haiku-9-1", "5", "claude-haiku-4.5"),
        ("gemini-9-flash-lite-preview", "2.5", "gemini-3.5-flash-lite"),
    ] {
        let desk = Desk::new().log("s.jsonl", &[million_out(model)]);
        let line = desk.cost()["lines"][0].take();
        assert_eq!(
            [&line["usd"], &line["priced_as"], &line["standing"]],
            [usd, dearest, "estimated"]
        );
        assert!(desk.run("--usage logs").stdout.contains(&format!("at the rate of {dearest}")));
    }
    let per_call = Desk::new().estimate("--calls 11 --model claude-opus-9");
    assert_eq!(per_call["spend"]["credits"], "10");
}

#[test]
fn any_other_model_stays_unknown_whatever_its_log_states() {
    for model in ["claude-opus-3", "claude-saga-9", "gpt-9-saga"] {
        let used = json!({model: {"inputTokens": 1, "outputTokens": 1, "costUSD": 3}});
        let result = with(claude::result("s", 1, 1), "/modelUsage", used);
        Desk::new().log("out.json", &[result]).is_unknown("no token price");
    }
}

#[test]
fn a_stated_cost_raises_an_estimate_once_and_changes_no_listed_price() {
    for (model, stated, usd, rate) in [
        ("claude-opus-9", 40, "40", "log"),
        ("claude-opus-9", 20, "25", "predecessor"),
        ("claude-opus-5", 40, "25", "list"),
    ] {
        let used = json!({model: {"inputTokens": 0, "outputTokens": 1_000_000, "costUSD": stated}});
        let desk = Desk::new()
            .log("s.jsonl", &[call("a", model, json!({"output_tokens": 400_000}))])
            .log("out.json", &[with(claude::result("s", 1, 1), "/modelUsage", used)]);
        for paths in ["logs", "logs/s.jsonl logs/out.json"] {
            let cost = desk.estimate(&format!("--usage {paths}"))["cost"].take();
            assert_eq!([&cost["usd"], &cost["lines"][0]["rate"]], [usd, rate]);
        }
    }
}

#[test]
fn a_charters_fallback_comes_before_an_estimate() {
    let desk = Desk::under("prices: {fallback: {usd_per_mtok: {input: 1, output: 7}}}");
    assert_eq!(desk.log("s.jsonl", &[million_out("claude-opus-9")]).cost()["usd"], "7");
}

#[test]
fn a_bedrock_profile_changes_a_list_price_and_not_the_charters() {
    for (profile, usd) in [("global", "25"), ("eu", "27.5"), ("apac", "27.5"), ("us-gov", "30")] {
        let name = format!("bedrock/{profile}.anthropic.claude-opus-5-v1:0");
        let asked = with(million_out("claude-opus-5"), "/requestedModel", name.as_str());
        let used = json!({&name: {"inputTokens": 0, "outputTokens": 1_000_000}});
        let totalled = [
            claude::init("s"),
            with(
                claude::streamed("s", "a"),
                "/message",
                million_out("claude-opus-5")["message"].take(),
            ),
            with(claude::result("s", 1, 1), "/modelUsage", used),
        ];
        for log in [&[million_out(&name)][..], &[asked], &totalled] {
            assert_eq!(Desk::new().log("s.jsonl", log).cost()["usd"], usd, "{name}");
        }
    }
    let own =
        Desk::under("prices: {models: {claude-opus-5: {usd_per_mtok: {input: 1, output: 7}}}}");
    assert_eq!(own.log("s.jsonl", &[million_out("eu.anthropic.claude-opus-5")]).cost()["usd"], "7");
}

#[test]
fn web_searches_cost_their_fee_once() {
    let searched = with(
        claude::reply("s", "a", 1),
        "/message/usage/server_tool_use",
        json!({"web_search_requests": 3}),
    );
    let desk = Desk::new().log("s.jsonl", &[claude::reply("s", "a", 1), searched]);
    assert_eq!(desk.cost()["usd"], "0.03072");
    let total =
        with(claude::result("s", 1, 1), "/modelUsage/claude-sonnet-4-6/webSearchRequests", 5);
    let desk = desk.log("out.json", &[total]);
    assert_eq!(desk.cost()["usd"], "0.05072");
    assert!(desk.run("--usage logs").stdout.contains("5 web searches"));
}
