//! A tour of charter: `cargo run --example tour`, or with `-- github` a short one on GitHub.
//!
//! GitLab, the agent and its test reports are played by the stand-in of `tests/kit`. Every command
//! is the real one, and the tour stops if one of them exits with a code that it does not expect.

mod agent;
mod github;
mod shop;
mod stage;

use std::convert::identity;
use std::process::ExitCode;
use std::time::Duration;

use charter_testkit::{BUILDER, Change, Ci, DEVELOPER, MergeRequest, Session};

use shop::PRICES;
use stage::{Outcome, Stage, heading, say};

const YES: i32 = 0;
const NO: i32 = 1;

const CHARTER: &str = r#"version: 1
humans: ["*@example.com"]
owners: [ada]
agents: [{username: ai-builder-acme}]
budgets: {credits: 15, carbon_g: 25, risk: 40, files: 12, lines: 400}
paths: {allow: ["app/", "tests/"]}
evidence: {require: [junit, sast]}
canary: {error_rate: 1%, p95_ms: 2000}
"#;

fn main() -> ExitCode {
    if agent::is_playing() {
        agent::play();
        return ExitCode::SUCCESS;
    }
    if stage::is_playing_charter() {
        return charter::cli::main();
    }
    // `cargo test` passes its own options and filters, and runs the GitLab tour.
    match std::env::args().nth(1).as_deref() {
        Some("github") => github::play(),
        _ => play(),
    }
    ExitCode::SUCCESS
}

fn play() {
    let stage = Stage::set(&[("CHARTER.yml", CHARTER), (PRICES, "mug,8.50\nbowl,12.00\n")]);

    heading("The charter");
    say("acme/shop lets an agent merge its own work, inside the limits of this CHARTER.yml.");
    stage::quote(CHARTER);
    say("GitLab, the agent and its tests are simulated. Every charter command is the real one.");

    inside_the_limits(&stage);
    outside_the_limits(&stage);
    a_runaway(&stage);
    a_failed_canary(&stage);
    the_books(&stage);
}

fn inside_the_limits(stage: &Stage) {
    heading("1. A change inside the limits merges itself");
    say("The agent plans, adds teapots to the shop and opens !1. Its pipeline checks the change.");
    let prices = "mug,8.50\nbowl,12.00\nteapot,24.00\n";
    let request = stage.propose("feat: sell teapots", &[(PRICES, prices)], 16);
    check(stage, &request).shown().exits(YES);

    say("The gate reads everything again from GitLab, with the agent's 16 model calls, and acts.");
    stage.gate(&request).abridged(2, 1).exits(YES);
    assert_eq!(request.state(), "merged");

    heading("2. It goes to production, and leaves a receipt");
    say("On main: guard, a release, and a canary against a real server that runs the new commit.");
    deliver(stage, Outcome::shown, YES);
    stage.receipt(&request).abridged(2, 0).exits(YES);

    say("The record is signed. Anybody can check it, and judge it again, without GitLab.");
    let record = format!("ledger/{}/{}.json", stage.project.id, request.iid);
    stage.clone_project();
    let verify = format!("verify {record} --allowed-signers allowed_signers --repo shop");
    stage.charter(&verify).shown().exits(YES);
}

fn outside_the_limits(stage: &Stage) {
    heading("3. A change outside them goes to a person");
    say("In !2 the agent goes round in circles for 55 calls, and then edits the CI file.");
    let files = [(".gitlab-ci.yml", "test:\n  script: pytest\n  retry: 2\n")];
    let request = stage.propose("fix: steady the checkout test", &files, 55);
    stage.gate(&request).abridged(2, 4).exits(NO);
    assert_eq!((request.state(), request.labels()), ("opened", vec!["charter::escalated".into()]));
    say("It stays open, labelled charter::escalated, with a note that calls in ada.");
}

fn a_runaway(stage: &Stage) {
    heading("4. An agent that runs away is stopped at its budget");
    say("Better still is not to spend it. An agent's hook gives it these limits before it starts.");
    let checkout = stage.project.checkout("main");
    stage::charter(checkout.path(), &[], "brief").shown().exits(YES);

    say("This one would try for a hundred calls. `charter run` meters each, and ends it.");
    agent::install(checkout.path());
    let home = [("HOME", stage.folder.display().to_string())];
    let run = format!("run --logs charter-usage -- ./{}", agent::NAME);
    let printed = stage::charter(checkout.path(), &home, &run).shown().exits(NO);
    assert!(printed.contains("stopped the agent: the run"), "{printed}");
}

fn a_failed_canary(stage: &Stage) {
    heading("5. A mistake that the tests missed stops at the canary");
    say("!3 is inside every limit and merges, but one of its prices has a comma for a point.");
    let prices = "mug,8.50\nbowl,12.00\nteapot,24.00\nkettle,39,90\n";
    let request = stage.propose("feat: sell kettles", &[(PRICES, prices)], 11);
    stage.gate(&request).abridged(0, 1).exits(YES);
    deliver(stage, Outcome::shown, NO);

    say("Production keeps the previous version, and the receipt says what happened.");
    let receipt = stage.receipt(&request).abridged(2, 0).exits(YES);
    assert!(receipt.contains("Monitor failed"), "{receipt}");

    say("While main is red the gate holds every merge. Bob mends the price, and it turns green.");
    let mended = prices.replace("39,90", "39.90");
    let fix = stage.project.change().human().title("fix: price the kettle").file(PRICES, mended);
    fix.open().merge(DEVELOPER);
    deliver(stage, identity, YES);
}

fn the_books(stage: &Stage) {
    heading("6. The books");
    say("Ten days pass, and ten more changes go through the gate, off stage.");
    let source = |lines: usize| (0..lines).map(|n| format!("RATE_{n} = {n}\n")).collect::<String>();
    let days = [
        ("feat: add gift wrapping", "app/gifts.py", 40, 22),
        ("fix: round the tax per line", "app/tax.py", 6, 9),
        ("feat: ship to Norway", "app/shipping.py", 25, 31),
        ("chore: raise the replica count", "infra/main.tf", 2, 6),
        ("fix: keep the cart between visits", "app/visits.py", 12, 14),
        ("refactor: rewrite the catalogue", "app/catalogue.py", 620, 38),
        ("feat: show what is in stock", "app/stock.py", 30, 18),
        ("perf: cache exchange rates", "app/rates.py", 18, 58),
        ("fix: reject expired coupons", "app/coupons.py", 8, 12),
        ("feat: remember the last address", "app/address.py", 22, 20),
    ];
    for (title, path, lines, calls) in days {
        stage.gitlab.advance(Duration::from_secs(24 * 60 * 60));
        let request = stage.propose(title, &[(path, &source(lines))], calls);
        let is_inside = path.starts_with("app/") && lines <= 400 && calls <= 48;
        let printed = stage.gate(&request).exits(if is_inside { YES } else { NO });
        assert_eq!(request.state() == "merged", is_inside, "{printed}");
        if path.starts_with("infra/") {
            request.merge(DEVELOPER);
        }
        if request.state() == "merged" {
            stage.receipt(&request).exits(YES);
        }
    }
    stage.charter("spend ledger --by model").shown().exits(YES);
    stage.charter("registry ledger --out site").shown().exits(YES);

    heading("Open the site in a browser");
    stage::quote(&stage.folder.join("site").join("index.html").display().to_string());
    say(
        "Next: `cargo install --locked --path .`, then `charter backtest` in a repository of yours.",
    );
}

/// The job `charter-check`, with the reports of the jobs before it.
fn check(stage: &Stage, request: &MergeRequest) -> Outcome {
    let checkout = stage.project.checkout(&request.source_branch());
    for (name, report) in request.pipeline().jobs().iter().flat_map(|ran| &ran.job.archive) {
        checkout.write(format!("reports/{name}"), report);
    }
    let command = format!("check --report reports --started-by {BUILDER} --defer spend");
    stage::charter(checkout.path(), &[], &command)
}

/// The pipeline of `main`. Each job ends as its command did, and that is all the receipt sees.
fn deliver(stage: &Stage, show: fn(Outcome) -> Outcome, canary_exit: i32) {
    let pipeline = stage.main_pipeline();
    show(pipeline.charter("charter-guard", "guard")).exits(YES);
    pipeline.git("package", "archive --output shop.tar HEAD").exits(YES);
    show(pipeline.charter("charter-release", "release")).exits(YES);

    let prices = pipeline.git("fetch-prices", &format!("show HEAD:{PRICES}")).exits(YES);
    let canary = pipeline.charter("charter-canary", &format!("canary {}", shop::open(prices)));
    if canary.is_success() {
        pipeline.deploy();
    }
    show(canary).exits(canary_exit);
}

impl Stage {
    /// What an agent does: a plan on the issue, then a merge request with a green pipeline.
    fn propose(&self, title: &str, files: &[(&str, &str)], calls: usize) -> MergeRequest {
        let issue = self.project.issue(title);
        let planned: String = files.iter().map(|(path, _)| format!("- `{path}`\n")).collect();
        issue.comment(BUILDER, &format!("<!-- charter:plan -->\n## Charter plan\n\n{planned}"));
        let change = self.project.change().title(title).closes(&[&issue]);
        let with_file = |change: Change, (path, text): &(&str, &str)| change.file(path, text);
        let change = files.iter().fold(change, with_file);
        change.ci(Ci::green()).session(Session::finished(calls)).open()
    }
}
