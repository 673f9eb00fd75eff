//! The request's edit of a `.gitlab-ci.yml` that is already there.

use charter::base::yaml;
use serde_json::Value;

use super::gitlab::Acme;
use super::{BRANCH, Group, says};

const FILE: &str = ".gitlab-ci.yml";
const JOB: &str = "unit:\n  script: pytest # all of them\n";

#[test]
fn every_line_is_kept_and_the_includes_are_added() {
    let sources = [
        JOB.to_owned(),
        JOB.trim_end().to_owned(),
        JOB.replace('\n', "\r\n"),
        format!("include:\n- local: own.yml\n{JOB}"),
        format!("{JOB}include:\n    # ours\n    - local: own.yml\nworkflow: {{name: x}}\n"),
    ];
    let acme = Acme::empty();
    let add = |(number, source): (usize, &String)| {
        acme.project(&format!("acme/p{number}"), &[(FILE, source), ("own.yml", "{}\n")])
    };
    let projects = Vec::from_iter(sources.iter().enumerate().map(add));
    acme.apply().exits(0);
    for (project, source) in projects.iter().zip(&sources) {
        let edited = project.read(BRANCH, FILE).unwrap();
        let mut lines = edited.lines();
        assert!(source.lines().all(|line| lines.any(|it| it == line)), "{edited}");
        assert_eq!(edited.contains('\r'), source.contains('\r'));
        let includes = yaml::parse::<Value>(&edited).unwrap()["include"].to_string();
        assert!(includes.contains(".gitlab/ci/charter.yml"), "{edited}");
        assert_eq!(includes.contains("own.yml"), source.contains("own.yml"));
    }
}

#[test]
fn an_edit_that_is_not_certain_is_left_to_the_reviewer() {
    for include in ["include: own.yml\n", "include: [own.yml]\n", "include:\n  local: own.yml\n"] {
        let (acme, source) = (Acme::empty(), format!("{include}{JOB}"));
        let shop = acme.project("acme/shop", &[(FILE, &source), ("own.yml", "{}\n")]);
        acme.apply().exits(0);
        assert_eq!(shop.read(BRANCH, FILE).unwrap(), source);
        let description = shop.request(1).topic().description;
        assert!(description.contains("Add to .gitlab-ci.yml, joining"), "{description}");
    }
}

#[test]
fn the_reviewer_is_told_what_the_edit_replaces_or_leaves_out() {
    let (replaces, skips) = ("replace those of any included file", "Let `unit` run in merge");
    let cases = [
        ("include: [{template: Workflows/Branch-Pipelines.gitlab-ci.yml}]", Some(replaces)),
        ("include:\n- {project: acme/ci, file: all.yml}", Some(replaces)),
        ("include:\n- https://example.com/all.yml", Some(replaces)),
        ("include:\n- {project: acme/ci, file: all.yml}\nworkflow: {name: x}", None),
        ("include:\n- template: Jobs/Code-Quality.gitlab-ci.yml", None),
        ("unit: {only: [branches]}", Some(skips)),
        ("unit: {only: {refs: [branches, tags]}}", Some(skips)),
        (".push: {rules: [{if: $CI_COMMIT_BRANCH}]}\nunit: {extends: .push}", Some(skips)),
        ("unit: {rules: [{if: $CI_PIPELINE_SOURCE == 'push'}, {when: never}]}", Some(skips)),
        ("unit: {only: [branches, merge_requests]}", None),
        ("unit: {rules: [{if: $CI_COMMIT_BRANCH}, {if: $CI_MERGE_REQUEST_IID}]}", None),
        ("unit: {rules: [{if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH}]}", None),
    ];
    let acme = Acme::empty();
    let add = |(number, (source, _)): (usize, &(&str, _))| {
        acme.project(&format!("acme/p{number}"), &[(FILE, source)])
    };
    let projects = Vec::from_iter(cases.iter().enumerate().map(add));
    acme.apply().exits(0);
    for (project, (source, expected)) in projects.iter().zip(cases) {
        let description = project.request(1).topic().description;
        let said = [replaces, skips].into_iter().find(|words| description.contains(words));
        assert_eq!(said, expected, "{source}");
    }
}

#[test]
fn a_pipeline_that_a_setting_defines_is_not_passed_over() {
    let cases = [
        ("auto_devops_enabled", Value::from(true), "turns Auto DevOps off"),
        ("ci_config_path", "all.yml@acme/ci".into(), "GitLab reads all.yml@acme/ci, and not"),
        ("ci_config_path", "ci/all.yml".into(), "from .gitlab-ci.yml to ci/all.yml"),
    ];
    for (setting, value, words) in cases {
        let acme = Acme::empty();
        acme.project("acme/shop", &[]).settings(|it| _ = it.extra.insert(setting.into(), value));
        says(acme.run(&["--group=acme"]).exits(0), &[words]);
    }
}
