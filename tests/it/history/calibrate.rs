use charter_testkit::Repo;
use serde_json::Value;

use super::{file, history, lines};
use crate::support::charter;

const CHARTER: &str = "# Ours.\nversion: 1\nbudgets:\n  risk: 40 # a guess\n";

/// Changes of many sizes to two folders, of which `faulty` picks those that get fixed.
fn project(faulty: impl Fn(usize) -> bool) -> Repo {
    let mut commits = Vec::new();
    for n in 0..300 {
        let path = format!("{}/f{n}.js", if n % 4 == 0 { "pay" } else { "view" });
        let content = lines(n, 1 + n * 37 % 101 * (n % 3));
        commits.push(("add", file(&path, &content)));
        if faulty(n) {
            commits.push(("fix it", file(&path, &content.replacen("call", "mend", 1))));
        }
    }
    let repo = history(commits);
    repo.write("CHARTER.yml", CHARTER);
    repo
}

fn calibrate(repo: &Repo, args: &[&str]) -> Value {
    charter(repo.path()).run(&[&["calibrate", "--format", "json"], args].concat()).exits(0).json()
}

fn keys(result: &Value) -> Vec<&str> {
    result["proposals"].as_array().unwrap().iter().map(|p| p["key"].as_str().unwrap()).collect()
}

#[test]
fn the_diff_applies_and_merges_the_share_that_was_asked_for() {
    let repo = project(|n| n % 4 == 0 && n % 5 != 0);
    let result = calibrate(&repo, &["--merge", "50%"]);
    assert_eq!(keys(&result), ["risk.sensitive /pay/", "budgets.risk"]);
    assert!(result["proposed"]["auc"].as_f64() > result["current"]["auc"].as_f64());
    assert_eq!(std::fs::read_to_string(repo.path().join("CHARTER.yml")).unwrap(), CHARTER);

    repo.write("patch", charter(repo.path()).run(&["calibrate", "--format", "diff"]).stdout);
    repo.git(&["apply", "patch"]);
    let edited = std::fs::read_to_string(repo.path().join("CHARTER.yml")).unwrap();
    assert!(edited.starts_with("# Ours.\n") && edited.contains(" # a guess\n"), "{edited}");
    let test = charter(repo.path()).run(&["backtest", "--format", "json"]).json();
    let share = test["merged"]["share"].as_f64().unwrap();
    assert!((0.45..0.65).contains(&share), "{share}");
    assert_eq!(calibrate(&repo, &[])["diff"], "");
}

#[test]
fn a_pattern_that_does_not_hold_on_the_newer_changes_is_dropped() {
    let repo = project(|n| if n < 180 { n % 4 == 0 } else { n % 4 == 1 });
    let result = calibrate(&repo, &[]);
    assert_eq!(keys(&result), ["budgets.risk"]);
    assert!(result["kept"][0].as_str().unwrap().contains("no better"), "{result}");
}

#[test]
fn thin_data_and_a_target_out_of_reach_keep_the_charter() {
    let repo = project(|_| false);
    let thin = calibrate(&repo, &["--last", "50"]);
    assert!(keys(&thin).is_empty() && thin["kept"][0].as_str().unwrap().contains("too thin"));
    let diff = charter(repo.path()).run(&["calibrate", "--last", "50", "--format", "diff"]);
    assert!(diff.stdout.is_empty() && diff.stderr.contains("too thin"), "{diff:?}");

    repo.write("CHARTER.yml", "version: 1\npaths: {allow: [pay/]}\n");
    let text = charter(repo.path()).run(&["calibrate"]).stdout;
    for expected in [
        "outcomes are too thin",
        "out of reach",
        "`outside-allowed`",
        "--merge",
        "Nothing to change",
    ] {
        assert!(text.contains(expected), "{expected}: {text}");
    }
}

#[test]
fn only_the_size_budget_that_stops_changes_is_stretched() {
    let repo = project(|_| false);
    repo.write("CHARTER.yml", "version: 1\nbudgets: {lines: 80}\n");
    let result = calibrate(&repo, &["--merge", "85%"]);
    let keys = keys(&result);
    assert!(keys.contains(&"budgets.lines") && !keys.contains(&"budgets.files"), "{keys:?}");
}

#[test]
fn with_no_charter_the_diff_makes_one() {
    let repo = project(|_| false);
    std::fs::remove_file(repo.path().join("CHARTER.yml")).unwrap();
    repo.write("patch", calibrate(&repo, &[])["diff"].as_str().unwrap());
    repo.git(&["apply", "patch"]);
    charter(repo.path()).run(&["validate", "CHARTER.yml"]).exits(0);
}

#[test]
fn no_target_raises_the_risk_limit_to_where_a_secret_would_pass() {
    let repo = project(|_| false);
    let weighing = |points: u32| {
        let charter = format!("{CHARTER}risk:\n  sensitive: {{view/: {points}}}\n");
        repo.write("CHARTER.yml", charter);
        calibrate(&repo, &["--merge", "100%"])
    };
    assert_eq!(keys(&weighing(22)), ["budgets.risk"]);
    let result = weighing(35);
    assert!(keys(&result).is_empty(), "{result}");
    assert!(result["kept"][1].as_str().unwrap().contains("out of reach"), "{result}");
}

#[test]
fn it_says_what_would_keep_a_proposal_from_working() {
    let repo = project(|_| false);
    let plain = charter(repo.path()).run(&["calibrate"]);
    assert!(plain.stdout.contains("Not replayed: reports") && !plain.stderr.contains("warning"));
    repo.write("CHARTER.yml", format!("\u{feff}{CHARTER}"));
    let marked = charter(repo.path()).run(&["calibrate"]);
    assert!(marked.stderr.contains("byte order mark"), "{}", marked.stderr);
}

#[test]
fn it_can_aim_at_a_share_of_bad_changes_stopped() {
    let repo = project(|n| n % 7 == 0 || (n % 3 == 2 && n % 2 == 0));
    let shares = ["30%", "70%"].map(|share| {
        let result = calibrate(&repo, &["--stop", share]);
        assert_eq!((&result["aim"], keys(&result)), (&"stop".into(), vec!["budgets.risk"]));
        repo.write("proposed.yml", result["source"].as_str().unwrap());
        let args = ["backtest", "--charter", "proposed.yml", "--format", "json"];
        let test = charter(repo.path()).run(&args).json();
        let mut trade = test["outcomes"]["trade"].as_array().unwrap().iter();
        let now = trade.find(|step| step["risk_limit"] == test["risk_limit"]).unwrap();
        now["stopped"]["share"].as_f64().unwrap()
    });
    assert!((0.25..0.55).contains(&shares[0]) && (0.65..0.9).contains(&shares[1]), "{shares:?}");
    charter(repo.path()).run(&["calibrate", "--stop", "50%", "--merge", "50%"]).exits(2);
}

#[test]
fn a_share_to_stop_needs_changes_that_went_wrong_and_loosens_nothing_in_vain() {
    let text = charter(project(|_| false).path()).run(&["calibrate", "--stop", "50%"]).stdout;
    assert!(text.contains("50% of the changes that went wrong are stopped"), "{text}");
    assert!(text.contains("the limits: the outcomes are too thin"), "{text}");

    let repo = project(|n| n % 4 == 0);
    repo.write("CHARTER.yml", "version: 1\npaths: {protect: [pay/]}\n");
    let result = calibrate(&repo, &["--stop", "50%"]);
    assert!(!keys(&result).contains(&"budgets.risk"), "{result}");
}
