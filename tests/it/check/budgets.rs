use charter_testkit::{BUILDER, Checkpoint, SONNET};
use serde_json::json;

use super::{check, repo, rules, touch, verdict};

#[test]
fn a_value_equal_to_its_limit_passes_and_one_more_does_not() {
    let changed = |budgets: &str| {
        let repo = repo(&format!("budgets: {{{budgets}}}\n"));
        touch(&repo, &["app/new.txt", "app/old.txt"]);
        verdict(&repo)
    };
    let risk = changed("")["risk"]["score"].as_u64().unwrap();
    for (key, used, rule) in
        [("files", 2, "budget-files"), ("lines", 3, "budget-lines"), ("risk", risk, "budget-risk")]
    {
        assert_eq!(rules(&changed(&format!("{key}: {used}"))), [""; 0]);
        let over = changed(&format!("{key}: {}", used - 1));
        assert_eq!(rules(&over), [rule]);
        assert_eq!(
            (&over["breaches"][0]["value"], &over["breaches"][0]["set_by"]["line"]),
            (&json!(used.to_string()), &json!(5))
        );
    }
}

#[test]
fn spend_and_carbon_are_held_to_the_exact_figure() {
    let carbon = "carbon: {wh_per_call: 2.8, model_grid: 432, model_embodied_g_per_kwh: 0}\n";
    let repo = repo(&format!("budgets: {{credits: 5, usd: $5, carbon_g: 19.35g}}\n{carbon}"));
    touch(&repo, &["app/a.txt"]);
    for (calls, credits, expected) in
        [(16, "5", vec![]), (17, "5.3125", vec!["budget-credits", "budget-usd", "budget-carbon"])]
    {
        repo.write(
            "session.json",
            Checkpoint::new().calls("builder", calls, SONNET).json().to_string(),
        );
        let verdict =
            check(&repo, &["--format", "json", "--started-by", BUILDER, "--usage", "session.json"])
                .json();
        assert_eq!((&verdict["spend"]["credits"], rules(&verdict)), (&json!(credits), expected));
    }
}

#[test]
fn unknown_spend_is_a_breach_only_under_a_budget_that_is_not_deferred() {
    let (limited, unlimited) = (repo("budgets: {carbon_g: 50}\n"), repo(""));
    touch(&limited, &["app/a.txt"]);
    touch(&unlimited, &["app/a.txt"]);
    assert_eq!(rules(&verdict(&limited)), ["spend-unknown"]);
    assert_eq!(verdict(&unlimited)["spend"], json!({"calls": null, "credits": null, "usd": null}));
    assert!(
        check(&limited, &["--started-by", BUILDER, "--defer", "spend"])
            .exits(0)
            .stdout
            .contains("decided by the gate")
    );
}

#[test]
fn an_uncounted_file_has_no_size_but_is_still_checked() {
    let repo = repo("paths: {allow: [app/], uncounted: ['*.snap']}\n");
    repo.write("app/a.snap", "line\n".repeat(1000));
    touch(&repo, &["lib/b.snap", "app/c.txt"]);
    let verdict = verdict(&repo);
    assert_eq!(rules(&verdict), ["outside-allowed"]);
    assert_eq!(
        [&verdict["change"]["files"], &verdict["change"]["added"], &verdict["change"]["uncounted"]],
        [1, 1, 2]
    );
}
