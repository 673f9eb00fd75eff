use charter_testkit::{CHARTER, GitLab, OWNER};
use serde_json::json;

use super::lines;
use crate::support::charter;

#[test]
fn a_ledger_brings_spend_and_the_budgets_that_people_keep_waiving() {
    let gitlab = GitLab::start();
    let tight = CHARTER.replace("lines: 400", "lines: 5");
    let project = gitlab.project_with("acme/shop", &[("CHARTER.yml", &tight)]);
    let folder = tempfile::tempdir().unwrap();
    let ledger = folder.path().to_str().unwrap();
    for n in 0..5 {
        let request = project.change().file(&format!("app/{n}.js"), lines(n, 20 + n)).open();
        let job = |command| {
            let mut job = charter(ledger);
            job.command.envs(gitlab.env());
            job.run(&[
                command,
                "--project",
                "acme/shop",
                "--mr",
                &request.iid.to_string(),
                "--ledger",
                ledger,
            ])
        };
        job("gate").exits(1);
        request.merge(OWNER);
        assert_ne!(job("receipt").code, Some(2));
    }

    let clone = project.checkout("main");
    let run = |args: &[&str]| {
        let shared = ["--target", "HEAD", "--last", "5", "--ledger", ledger, "--format", "json"];
        charter(clone.path()).run(&[args, &shared].concat()).exits(0).json()
    };
    clone.write("frugal.yml", "version: 1\nbudgets: {credits: 0.01}\n");
    let test = run(&["backtest", "--charter", "frugal.yml"]);
    assert_eq!([&test["spend_replayed"]["count"], &test["reports_replayed"]["count"]], [5, 5]);
    assert_eq!(test["changes"][0]["rules"], json!(["budget-credits"]));

    let proposal = &run(&["calibrate", "--charter", "CHARTER.yml"])["proposals"][0];
    assert_eq!([&proposal["key"], &proposal["value"]], ["budgets.lines", "22"]);
}
