mod accounts;
mod rules;
mod workflows;

use charter_testkit::github::*;

use super::{CHECK, GATE as GATE_FILE, IMAGE, initialised, read};
use crate::support::{Run, charter};

/// A repository that is set up as `docs/github-setup.md` says.
struct Scene {
    github: GitHub,
    shop: Project,
    gate_workflow: String,
}

/// The status and check, and some words of the message.
type Problem = (&'static str, &'static str);

fn policy() -> String {
    format!("{CHARTER}gate_account: \"{GATE}\"\n")
}

fn restricted(branch: &'static str, bypass: &[&'static str]) -> Rules {
    Rules { branches: vec![branch], restricted: true, bypass: bypass.to_vec(), ..Rules::default() }
}

fn sound_environment() -> Option<Environment> {
    Some(Environment {
        refs: Some(vec![("branch", "main")]),
        secrets: vec!["CHARTER_APP_KEY"],
        variables: vec!["CHARTER_APP_CLIENT_ID"],
        ..Environment::default()
    })
}

fn sound(settings: &mut Settings) {
    *settings = Settings::default();
    settings.ruleset.required_checks = vec![("test", Some(ACTIONS_APP_ID))];
    let merging = Rules { bypass_only_to_merge: true, ..restricted("main", &[GATE, OWNER]) };
    settings.more_rulesets = vec![merging, restricted("ledger", &[GATE])];
    settings.gate_environment = sound_environment();
}

impl Scene {
    fn new() -> Self {
        let written = initialised(&["--image", IMAGE]);
        let (check, gate_workflow) = (read(&written, CHECK), read(&written, GATE_FILE));
        let github = GitHub::start();
        let files = [("CHARTER.yml", &*policy()), (CHECK, &check), (GATE_FILE, &gate_workflow)];
        let shop = github.project_with("acme/shop", &files);
        shop.settings(sound);
        Self { github, shop, gate_workflow }
    }

    fn put(&self, path: &str, text: &str) {
        self.shop.commit("main", Commit::new("chore: edit").file(path, text));
    }

    fn run_as(&self, login: &str, args: &[&str]) -> Run {
        let doctor = charter(std::env::temp_dir()).env("GITHUB_API_URL", self.github.api_url());
        let doctor = doctor.env("CHARTER_TOKEN", self.github.token(login));
        doctor.run(&[&["doctor", "--project", "acme/shop", "--format", "json"], args].concat())
    }

    #[track_caller]
    fn finds(&self, expected: &[Problem]) {
        assert_finds(&self.run_as(OWNER, &[]), expected);
    }
}

/// Each finding that is not `ok`, as `status check: message`. No test has asked for a green request
/// unless it looks at `reports`.
fn problems(run: &Run) -> Vec<String> {
    let json = run.json();
    let all = json["checks"].as_array().unwrap().iter().filter(|it| it["status"] != "ok");
    all.inspect(|it| assert!(it["fix"].is_string(), "{it}"))
        .map(|it| format!("{} {}: {}", it["status"], it["check"], it["message"]).replace('"', ""))
        .filter(|it| !it.starts_with("note reports: not checked"))
        .collect()
}

#[track_caller]
fn assert_finds(run: &Run, expected: &[Problem]) {
    let found = problems(run);
    assert_eq!(found.len(), expected.len(), "{expected:?} in {found:#?}");
    for (problem, (start, words)) in found.iter().zip(expected) {
        assert!(problem.starts_with(start) && problem.contains(words), "{words} in {found:#?}");
    }
    let has = |status: &str| found.iter().any(|it| it.starts_with(status));
    run.exits(if has("bypass") || has("stall") { 1 } else { 2 * i32::from(has("unknown")) });
}

#[test]
fn the_set_up_of_the_guide_passes_and_the_gate_merges_under_it() {
    let scene = Scene::new();
    let request = scene.shop.change().open();
    scene.github.server(|it| it.page_limit = Some(1));
    let run = scene.run_as(OWNER, &[]);
    let json = run.exits(0).json();
    assert!(json["checks"].as_array().unwrap().iter().all(|it| it["status"] == "ok"), "{json:#}");
    assert!(scene.github.writes().iter().all(|write| write.ends_with("/graphql")));

    scene.github.server(|it| it.page_limit = None);
    let mut gate = charter(std::env::temp_dir());
    gate.command.envs(scene.github.env());
    let run = gate.run(&["gate", "--project", "acme/shop", "--pr", &request.number.to_string()]);
    assert_eq!(request.state(), "merged", "{run:?}");
}

#[test]
fn what_cannot_be_read_is_unknown() {
    let scene = Scene::new();
    let run = scene.run_as(GATE, &[]);
    let closed = [
        "branch-protection",
        "ledger",
        "required-checks",
        "reviews",
        "environment",
        "token-exposure",
    ];
    let found = problems(run.exits(2));
    let checks: Vec<_> =
        found.iter().filter_map(|it| it.strip_prefix("unknown ")?.split(':').next()).collect();
    assert_eq!((&checks[..], found.len()), (&closed[..], closed.len()), "{found:#?}");
    assert!(run.stdout.contains("needs admin rights"), "{run:?}");
}

#[test]
fn a_report_that_no_run_uploads_is_a_stall() {
    let scene = Scene::new();
    scene.shop.change().ci(Ci::of([Job::new("test")])).open();
    scene.finds(&[("stall reports", "junit report"), ("stall reports", "sast report")]);
}

#[test]
fn a_gate_repository_is_held_to_the_same() {
    let (scene, written) = (Scene::new(), initialised(&["--gate", "--image", IMAGE]));
    let files = [(GATE_FILE, &*read(&written, GATE_FILE)), ("projects.txt", "Acme/*\n")];
    let home = scene.github.project_with("acme/gate", &files);
    home.settings(sound);
    scene.shop.settings(|it| (it.gate_environment, _) = (None, it.more_rulesets.pop()));
    let run = || scene.run_as(OWNER, &["--gate-project", "acme/gate"]);
    assert_finds(&run(), &[]);

    home.commit("main", Commit::new("Serve another").file("projects.txt", "acme/site\n"));
    home.settings(|it| it.more_rulesets[0].restricted = false);
    home.settings(|it| it.secrets.push(("actions/secrets", "CHARTER_APP_KEY")));
    let expected = [
        ("bypass branch-protection", "`main` of acme/gate"),
        ("bypass token-exposure", "any branch of acme/gate"),
        ("stall waking", "does not list acme/shop"),
    ];
    assert_finds(&run(), &expected);
}
