use charter_testkit::Repo;
use serde_json::{Value, json};

use super::{file, history};
use crate::support::charter;

fn backtest(repo: &Repo, settle_days: &str) -> Value {
    charter(repo.path())
        .run(&["backtest", "--settle-days", settle_days, "--format", "json"])
        .exits(0)
        .json()
}

/// Oldest first.
fn mishaps(result: &Value) -> Value {
    let changes = result["changes"].as_array().unwrap().iter().rev();
    changes
        .filter(|c| !c["went_wrong"].is_null())
        .map(|c| json!([c["title"], c["went_wrong"]["how"]]))
        .collect()
}

#[test]
fn a_fix_marks_the_change_that_wrote_the_lines_it_rewrites() {
    let repo = history([
        ("start", file("a.js", "old()\n")),
        ("faulty", file("a.js", "old()\nfaulty()\n")),
        ("above", file("a.js", "above()\n// note\nold()\nfaulty()\n")),
        ("tested", file("a.test.js", "expect(1)\n")),
        ("Fix a typo", file("a.js", "abovE()\n// note\nold()\nfaulty()\n")),
        (
            "fix: the fault",
            [file("a.js", "  abovE()\n// why\nold()\nright()\n"), file("a.test.js", "expect(2)\n")]
                .concat(),
        ),
        ("rework", file("a.js", "all()\n")),
    ]);
    let result = backtest(&repo, "2");
    assert_eq!(mishaps(&result), json!([["faulty", "fixed"]]));
    assert_eq!(result["outcomes"]["too_recent"], 2);
    assert_eq!(result["outcomes"]["went_wrong"], json!({"count": 1, "of": 4, "share": 0.25}));
    let last = result["outcomes"]["trade"].as_array().unwrap().last().unwrap();
    assert_eq!(
        [&last["risk_limit"], &last["merged"]["count"], &last["stopped"]["count"]],
        [40, 4, 0]
    );

    let plain = charter(repo.path()).run(&["backtest", "--no-outcomes", "--format", "json"]).json();
    assert_eq!((&plain["outcomes"], mishaps(&plain)), (&Value::Null, json!([])));
}

#[test]
fn reverts_and_renamed_files_are_followed() {
    let repo = Repo::new();
    repo.write("kept.js", "kept()\n").commit("start");
    repo.git(&["rm", "-q", "kept.js"]);
    let removal = repo.commit("removal");
    repo.write("a.js", "a()\nb()\nc()\nd()\n").commit("faulty");
    repo.git(&["mv", "a.js", "b.js"]);
    repo.commit("move");
    repo.git(&["revert", "--no-edit", &removal]);
    repo.git(&["switch", "-qc", "fix-b"]);
    repo.write("b.js", "a()\nB()\nc()\nd()\n").commit("call B");
    repo.git(&["switch", "-q", "main"]);
    repo.git(&["merge", "-q", "--no-ff", "--no-edit", "fix-b"]);
    assert_eq!(
        mishaps(&backtest(&repo, "0")),
        json!([["removal", "reverted"], ["faulty", "fixed"]])
    );
}
