//! The shipped workflows and the action.

use std::process::{Command, Output};

use charter::base::yaml;
use charter_testkit::Repo;
use regex::Regex;
use serde_json::{Value, json};

use super::{CHECK, GATE, IMAGE, initialised, read};
use crate::support::charter;

const ACTION: &str = include_str!("../../../action.yml");
const TEMPLATES: [(&str, &str); 4] = [
    ("check", include_str!("../../../ci-templates/github/check.yml")),
    ("delivery", include_str!("../../../ci-templates/github/delivery.yml")),
    ("gate", include_str!("../../../ci-templates/github/gate.yml")),
    ("gate-repository", include_str!("../../../ci-templates/github/gate-repository.yml")),
];

const CALLER: &str = "name: CI
on: push
permissions: {}
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: ./
        with: {image: registry.example.com/acme/charter:1}
";

#[test]
fn every_action_is_pinned_and_no_expression_reaches_a_shell() {
    let pinned = Regex::new("^actions/[a-z-]+@[0-9a-f]{40}$").unwrap();
    let mut jobs = vec![yaml::parse::<Value>(ACTION).unwrap()["runs"].take()];
    for (_, text) in TEMPLATES {
        let workflow: Value = yaml::parse(text).unwrap();
        jobs.extend(workflow["jobs"].as_object().unwrap().values().cloned());
    }
    assert_eq!(jobs.len(), 6);
    for step in jobs.iter().flat_map(|job| job["steps"].as_array().unwrap()) {
        match step["uses"].as_str() {
            Some(action) => assert!(pinned.is_match(action) && !action.contains("cache"), "{step}"),
            None => assert!(!step["run"].as_str().unwrap().contains("${{"), "{step}"),
        }
    }
}

/// Runs the template's own command where `actions/checkout` leaves a job: on a temporary merge.
#[test]
fn the_check_judges_the_request_and_asks_for_no_report_or_log() {
    let policy = "version: 1\nagents: [{username: \"claude[bot]\"}]\nbudgets: {usd: 1, files: 1}\n\
                  paths: {allow: [/src/]}\nevidence: {require: [junit]}\n";
    let workflow: Value = yaml::parse(TEMPLATES[0].1).unwrap();
    let command = workflow["jobs"]["charter-check"]["steps"][1]["run"].as_str().unwrap();
    for (path, code) in [("src/a.py", 0), (CHECK, 1)] {
        let repo = Repo::branched(&[("CHARTER.yml", policy)]);
        let head = repo.write(path, "x = 1\n").commit("The change");
        repo.git(&["checkout", "--quiet", "main"]);
        let base = repo.write("ops/later.py", "y = 2\n").commit("The target moves on");
        repo.git(&["update-ref", "refs/remotes/origin/main", &base]);
        repo.git(&["checkout", "--quiet", "--detach"]);
        repo.git(&["branch", "--delete", "main"]);
        repo.git(&["merge", "--no-ff", "--no-commit", &head]);
        let merge = repo.commit("Merge");

        let event = tempfile::NamedTempFile::new().unwrap();
        let request = json!({"number": 7, "base": {"ref": "main", "sha": base},
            "head": {"ref": "main", "sha": head}});
        std::fs::write(&event, json!({"pull_request": request}).to_string()).unwrap();
        let job = charter(repo.path()).env("GITHUB_ACTIONS", "true").env("GITHUB_SHA", merge);
        let job = job.env("GITHUB_REF", "refs/pull/7/merge").env("GITHUB_ACTOR", "claude[bot]");
        let words: Vec<_> = command.split(' ').skip(1).collect();
        let run = job.env("GITHUB_EVENT_PATH", event.path()).run(&words);
        assert_eq!(run.exits(code).stdout.contains("protected-path"), code == 1, "{run:?}");
        assert!(!run.stdout.contains("ops/later.py"), "{run:?}");
    }
}

fn lint(repo: &Repo) -> [Output; 2] {
    let zizmor = ["--offline", "--strict-collection", "."];
    [("actionlint", &[][..]), ("zizmor", &zizmor)].map(|(program, args)| {
        Command::new(program).args(args).current_dir(repo.path()).output().expect(program)
    })
}

#[test]
#[ignore = "needs actionlint and zizmor"]
fn tool_actionlint_and_zizmor_find_nothing() {
    let shipped = Repo::new();
    for (name, text) in TEMPLATES {
        shipped.write(format!(".github/workflows/charter-{name}.yml"), text);
    }
    // The call that the delivery template shows in its comment.
    let call = TEMPLATES[1].1.lines().filter(|line| line.starts_with("#   "));
    let call: String = call.map(|line| format!("{}\n", &line[2..])).collect();
    shipped
        .write("action.yml", ACTION)
        .write(".github/workflows/ci.yml", CALLER.to_owned() + &call);

    let written = [&[][..], &["--image", IMAGE], &["--gate", "--image", IMAGE]].map(initialised);
    for output in written.iter().chain([&shipped]).flat_map(lint) {
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    }

    let [spoilt, ..] = written;
    let title = "echo '${{ github.event.pull_request.title }}' #";
    spoilt.write(CHECK, read(&spoilt, CHECK).replace("charter check", title));
    std::fs::remove_file(spoilt.path().join(GATE)).unwrap();
    assert!(lint(&spoilt).iter().all(|output| !output.status.success()));
}
