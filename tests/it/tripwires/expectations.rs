//! Expected values and snapshots that a change rewrites.

use charter_testkit::Repo;
use serde_json::json;

use super::{AGENT_EMAIL, CHARTER, SUITE};
use crate::support::charter;

const SNAPSHOT: &str = "__snapshots__/a.test.js.snap";

fn rewritten() -> Repo {
    let repo = Repo::branched(&[CHARTER, ("a.test.js", SUITE), (SNAPSHOT, "old\n")]);
    repo.write("a.test.js", SUITE.replace("(3)", "(4)")).write(SNAPSHOT, "new\n");
    repo.commit_as(AGENT_EMAIL, AGENT_EMAIL, "test: expect other values");
    repo
}

fn check(repo: &Repo, format: &str) -> String {
    let arguments = ["check", "--target", "main", "--defer", "spend", "--format", format];
    charter(repo.path()).run(&arguments).exits(0).stdout.clone()
}

#[test]
fn they_add_risk_and_are_no_breach() {
    let verdict: serde_json::Value = serde_json::from_str(&check(&rewritten(), "json")).unwrap();
    let parts = verdict["risk"]["parts"].as_array().unwrap();
    let part = parts.iter().find(|part| part["signal"] == "rewritten").unwrap();
    assert_eq!(part["points"], 8);
    let places = json!([{"path": SNAPSHOT, "line": null}, {"path": "a.test.js", "line": 2}]);
    assert_eq!(part["places"], places);
}

#[test]
fn the_terminal_and_the_comment_show_their_places() {
    let repo = rewritten();
    for format in ["text", "markdown"] {
        let shown = check(&repo, format);
        assert!(shown.contains("a.test.js:2") && shown.contains(SNAPSHOT), "{shown}");
    }
}
