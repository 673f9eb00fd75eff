//! The shipped workflows and the action.

use std::process::{Command, Output};

use charter::base::yaml;
use charter_testkit::Repo;
use regex::Regex;
use serde_json::Value;

use super::{CHECK, GATE, IMAGE, initialised, read};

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
