use charter_testkit::Repo;
use serde_json::{Value, json};

use super::{Desk, duo};
use crate::support::charter;

fn rules(verdict: &Value) -> Vec<&str> {
    verdict["breaches"].as_array().unwrap().iter().map(|b| b["rule"].as_str().unwrap()).collect()
}

#[test]
fn it_shows_the_room_in_each_budget() {
    let desk = Desk::under("budgets: {credits: 25, carbon_g: 50}\npaths: {allow: [app/]}");
    let args = "--calls 16 --model claude-sonnet-5.5 --files 3 --added 60";
    let verdict = desk.estimate(args);
    assert_eq!(verdict["outcome"], "pass");
    let risk = 40 - verdict["risk"]["score"].as_i64().unwrap();
    assert_eq!(
        verdict["headroom"],
        json!({"credits": "20", "usd": null, "carbon_g": 31.66, "risk": risk, "files": 9, "lines": 340})
    );
    let text = desk.run(args);
    for words in
        ["20 left", "27 more calls fit, limited by carbon_g", "list price", "between 2 and 79"]
    {
        assert!(text.exits(0).stdout.contains(words), "{}", text.stdout);
    }
}

#[test]
fn people_read_short_figures_and_json_keeps_exact_ones() {
    let (desk, args) =
        (Desk::under("budgets: {credits: 40, usd: 10}"), "--calls 200 --model claude-opus-4.6");
    let text = desk.run(&format!("{args} --verbose --runs-per-month 7")).stdout;
    assert!(text.contains("the run cost $181.82, over the limit of $10"), "{text}");
    assert!(!regex::Regex::new(r"\d\.\d{3}").unwrap().is_match(&text), "{text}");
    let verdict = desk.estimate(args);
    assert_eq!(
        [&verdict["spend"]["credits"], &verdict["breaches"][0]["value"]],
        ["181.818181818182"; 2]
    );
}

#[test]
fn the_method_needs_verbose_and_the_kind_of_price_does_not() {
    let shown = |args| Desk::new().run(args).stdout;
    assert!(shown("--calls 16").contains("5 credits as Duo calls"));
    assert!(
        shown("--input-tokens 1.5M --output-tokens 10k")
            .contains("1,510,000 tokens  $3.10 as API tokens")
    );
    assert!(
        !shown("--calls 16").contains("EcoLogits") && shown("--calls 16 -v").contains("EcoLogits")
    );
}

#[test]
fn a_mistyped_model_gets_suggestions() {
    let warned = |model| Desk::new().run(&format!("--calls 1 --model {model}")).stderr;
    assert!(warned("sonet").contains("did you mean `claude-sonnet-5.5` or"));
    assert!(warned("opus-4.6").contains("did you mean `claude-opus-4.6`?"));
    assert!(warned("zzz-5").contains("check its name"));
    assert_eq!(warned("claude-opus-4.6"), "");
}

#[test]
fn models_are_compared_and_a_month_is_held_against_the_caps() {
    let desk =
        Desk::under("budgets: {credits: 8}\ncaps: [{usd: 900, per: month}, {usd: 1, per: day}]");
    let args = "--calls 16 --compare claude-opus-4.6,claude-sonnet-5.5 --runs-per-month 200";
    let verdict = desk.estimate(args);
    assert_eq!(
        (&verdict["month"]["usd"], &verdict["month"]["over_caps"]),
        (&json!("1000"), &json!(["$900 a month"]))
    );
    let models = verdict["models"].as_array().unwrap();
    assert_eq!(Vec::from_iter(models.iter().map(|it| &it["outcome"])), ["pass", "escalate"]);
    assert_eq!(
        models[1]["credits"],
        desk.estimate("--calls 16 --model claude-opus-4.6")["spend"]["credits"]
    );
    let run = desk.run(args);
    for words in ["over the cap of $900 a month", "$2909.09 a month  budget-credits"] {
        assert!(run.exits(0).stdout.contains(words), "{}", run.stdout);
    }
}

#[test]
fn exactly_as_many_more_calls_fit_as_it_says() {
    for (settings, model) in [
        ("budgets: {credits: 10}", "claude-opus-5"),
        ("budgets: {usd: 7}\nprices: {usd_per_credit: 0.7}", "claude-haiku-4.5"),
        (
            "budgets: {carbon_g: 22.76}\ncarbon: {wh_per_call: 2.8, model_grid: 432, model_embodied_g_per_kwh: 0, ci_grid: 579}",
            "gpt-5",
        ),
        ("budgets: {carbon_g: 90, credits: 90}\ncarbon: {gate_on: high}", "gpt-5"),
    ] {
        let desk = Desk::under(settings);
        let at =
            |calls| desk.estimate(&format!("--calls {calls} --model {model} --ci-seconds 1995"));
        let most = at(0)["more_calls"].as_u64().unwrap();
        assert_eq!(at(1)["more_calls"], most - 1);
        assert_eq!((&at(most)["outcome"], &at(most)["more_calls"]), (&json!("pass"), &json!(0)));
        assert_eq!(
            (&at(most + 1)["outcome"], &at(most + 1)["more_calls"]),
            (&json!("escalate"), &json!(0))
        );
    }
}

#[test]
fn logs_count_as_spent_already() {
    let desk = Desk::under("budgets: {credits: 25}").log("c.json", &[duo::checkpoint(0..16)]);
    assert_eq!(desk.estimate("--usage logs")["more_calls"], 64);
    let verdict = desk.estimate("--usage logs --calls 11 --model claude-opus-5");
    assert_eq!((&verdict["spend"]["credits"], &verdict["more_calls"]), (&json!("15"), &json!(11)));
}

#[test]
fn nothing_is_promised_without_a_budget_or_a_price() {
    assert_eq!(Desk::under("").estimate("--calls 1")["more_calls"], Value::Null);
    assert_eq!(Desk::new().estimate("--calls 1 --model new")["more_calls"], Value::Null);
}

#[test]
fn tokens_are_priced_in_dollars_unless_per_call() {
    let usd = |more| {
        Desk::new().estimate(&format!("--calls 16 --output-tokens 8000 {more}"))["spend"]["usd"]
            .take()
    };
    assert_eq!((usd(""), usd("--per-call")), (json!("0.08"), json!("5")));
}

#[test]
fn named_paths_meet_the_path_rules() {
    let desk = Desk::under(
        "paths: {allow: [app/, logs/], protect: [app/infra/]}\nagents: [{username: bot, paths: [docs/]}]",
    );
    let broken = |args| rules(&desk.estimate(args)).join(" ");
    assert_eq!(broken("--path ./app/a.py app\\b.py app/ logs --files 9"), "");
    assert_eq!(broken("--path lib/a.py --files 9"), "outside-allowed");
    assert_eq!(broken("--path app/infra/"), "protected-path");
    assert_eq!(broken("--path app/a.py --started-by bot"), "outside-allowed");
    assert_eq!(broken("--files 13 --added 300 --deleted 101"), "budget-files budget-lines");
}

#[test]
fn an_estimate_agrees_with_the_check_of_the_real_change() {
    let settings = "version: 1\nbudgets: {credits: 4}\nrisk: {sensitive: {app/auth/: 15}}\n";
    let repo = Repo::branched(&[("CHARTER.yml", settings)]);
    repo.write("app/auth/a.py", "a = 1\n".repeat(40)).write("app/b.py", "b = 1\n".repeat(20));
    repo.commit("Add a and b");
    repo.write("c.json", duo::checkpoint(0..16).to_string());
    let run =
        |args: &str| charter(repo.path()).run(&args.split(' ').collect::<Vec<_>>()).exits(1).json();
    let mut real = run("check --usage c.json --format json");
    // That rule reads the change's content, which a plan does not have.
    real["breaches"].as_array_mut().unwrap().retain(|breach| breach["rule"] != "needs-review");
    let planned =
        run("estimate --usage c.json --added 60 --path app/auth/a.py app/b.py --format json");
    for key in ["outcome", "risk", "spend", "carbon", "budgets", "breaches"] {
        assert_eq!(planned[key], real[key], "{key}");
    }
}

#[test]
fn figures_that_contradict_each_other_are_refused() {
    for (args, words) in [
        ("--files 1 --path a b", "too few"),
        ("--files 0 --added 5", "too few"),
        ("--files 999999999", "over the limit"),
        ("--calls 0 --output-tokens 5", "no call"),
        ("--compare gpt-5", "no work"),
        ("--calls 1.5", "whole number"),
        ("--path ../a", "`..`"),
    ] {
        assert!(Desk::new().run(args).exits(2).stderr.contains(words), "{args}");
    }
}
