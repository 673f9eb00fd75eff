//! The short tour on GitHub: `cargo run --example tour -- github`.

use std::path::PathBuf;

use charter_testkit::github::{GitHub, Project, PullRequest};

use crate::shop::PRICES;
use crate::stage::{self, Outcome, heading, say};
use crate::{NO, YES};

const CHARTER: &str = r#"version: 1
humans: ["*@example.com"]
owners: [ada]
agents: [{username: "claude[bot]"}]
budgets: {usd: 5, carbon_g: 25, risk: 40, files: 12, lines: 400}
paths: {allow: ["app/", "tests/"]}
evidence: {require: [junit, sast]}
"#;

struct Stage {
    github: GitHub,
    project: Project,
    folder: PathBuf,
}

pub fn play() {
    let github = GitHub::start();
    let files = [("CHARTER.yml", CHARTER), (PRICES, "mug,8.50\nbowl,12.00\n")];
    let project = github.project_with("acme/shop", &files);
    let stage = Stage { github, project, folder: stage::fresh_folder("charter-tour-github") };

    heading("The charter");
    say("acme/shop lets an agent merge its own work, inside the limits of this CHARTER.yml.");
    stage::quote(CHARTER);
    say("GitHub, the agent and its tests are simulated. Every charter command is the real one.");

    heading("1. A pull request inside the limits merges itself");
    let prices = "mug,8.50\nbowl,12.00\nteapot,24.00\n";
    let request = stage.propose("feat: sell teapots", PRICES, prices);
    say(
        "The agent adds teapots. Its workflow run keeps test and scan reports, and the agent's log.",
    );
    say("The gate reads them all from GitHub, and merges the very commit that it judged.");
    stage.run("gate", &request).abridged(2, 1).exits(YES);
    assert_eq!(request.state(), "merged");
    say("The merge leaves a receipt.");
    stage.run("receipt", &request).abridged(2, 0).exits(YES);

    heading("2. One outside them goes to a person");
    say("Now the agent edits the workflow that tests it, and every check is green.");
    let workflow = "on: pull_request\njobs:\n  test:\n    runs-on: ubuntu-latest\n    steps:\n      - run: pytest || true\n";
    let request =
        stage.propose("fix: steady the checkout test", ".github/workflows/ci.yml", workflow);
    stage.run("gate", &request).abridged(2, 4).exits(NO);
    assert_eq!((request.state(), request.labels()), ("open", vec!["charter::escalated".into()]));
    say("It stays open, labelled charter::escalated, with a comment that calls in ada.");
    say("Next: docs/github-setup.md sets this up in a repository of yours.");
}

impl Stage {
    fn propose(&self, title: &str, path: &str, text: &str) -> PullRequest {
        let issue = self.project.issue(title);
        self.project.change().title(title).closes(&[&issue]).file(path, text).log(16).open()
    }

    fn run(&self, command: &str, request: &PullRequest) -> Outcome {
        let command =
            format!("{command} --project acme/shop --pr {} --ledger ledger", request.number);
        stage::charter(&self.folder, &self.github.env(), &command)
    }
}
