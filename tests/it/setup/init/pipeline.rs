//! What `init` learns from an existing pipeline: when each report is written, and its scanners.

use charter_testkit::Repo;
use serde_json::{Value, json};

use super::{init, read, steps, written_charter};

const SCANNERS: &str = ".gitlab/ci/scanners.yml";

fn with_pipeline(ci: &str) -> (Repo, Value) {
    let repo = Repo::new();
    repo.write("app/a.py", "a\n").write(".gitlab-ci.yml", ci).commit("first");
    let written = init(&repo, &[]);
    (repo, written)
}

#[test]
fn a_report_is_required_for_the_changes_that_its_jobs_run_for() {
    let shared = ".unit: {artifacts: {reports: {junit: j.xml}}}\n\
                  .web: {rules: [{changes: [web/**/*]}]}\n";
    let web = &["/web/**/*"][..];
    for (job, paths) in [
        ("rules: [{changes: [web/**/*]}]", web),
        ("rules: [{if: $A, changes: {paths: [web/**/*], compare_to: main}}]", web),
        ("only: {changes: [web/**/*]}", web),
        ("rules: !reference [.web, rules]", web),
        ("rules: [{if: $A, when: never}, !reference [.web, rules], {when: manual}]", web),
        ("rules: [{if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH}, {changes: [web/**/*]}]", web),
        ("rules: [{changes: ['*.{js,ts}', go.mod]}]", &["/*.js", "/*.ts", "/go.mod"]),
        ("only: {changes: [api/*]}\nother: {extends: [.unit, .web]}", &["/api/*", "/web/**/*"]),
        ("rules: [{changes: [docs/*], when: never}, {when: on_success}]", &["*", "!/docs/*"]),
        ("variables: {D: web}\n  rules: [{changes: ['${D}/**/*']}]", web),
        ("rules: [{changes: {paths: [$D/**/*]}}]\nvariables: {D: web}", web),
        // Each of these may run for any change, or is not understood.
        ("rules: [{changes: [web/**/*]}, {when: always}]", &[]),
        ("rules: [{changes: [web/**/*]}, {if: $CI_COMMIT_TAG || $CI_MERGE_REQUEST_IID}]", &[]),
        ("rules: [{changes: [web/**/*]}, {if: $CI_COMMIT_TAG == null}]", &[]),
        ("rules: [{if: $A, changes: [docs/*], when: never}, {when: on_success}]", &[]),
        ("rules: [{if: $A}, {changes: [docs/*], when: never}, {when: on_success}]", &[]),
        ("rules: [{changes: [$FOLDER/*]}]", &[]),
        ("variables: {D: {value: a}}\n  rules: [{changes: [$D/*]}]\nvariables: {D: b}", &[]),
        ("parallel: {matrix: [D: [a, b]]}\n  rules: [{changes: [$D/*]}]\nvariables: {D: b}", &[]),
        ("rules: [{changes: [./web/*]}]", &[]),
        ("rules: [{changes: {regexp: web}}]", &[]),
        ("rules: !reference [unit, rules]", &[]),
        ("only: {changes: [api/*]}\nother: {extends: [.unit, other]}", &[]),
    ] {
        let (repo, _) = with_pipeline(&format!("{shared}unit:\n  extends: .unit\n  {job}\n"));
        let expected = match paths {
            [] => json!("junit"),
            paths => json!({"kind": "junit", "when_changed": paths}),
        };
        assert_eq!(written_charter(&repo)["evidence"]["require"][0], expected, "{job}");
    }
}

#[test]
fn a_job_runs_for_the_changes_that_bring_its_file_in() {
    let rules = "rules: [{changes: [web/**/*]}]";
    for ci in [
        format!("include: [{{local: /ci/unit.yml, {rules}}}]"),
        format!("child: {{trigger: {{include: ci/unit.yml}}, {rules}}}"),
    ] {
        let repo = Repo::new();
        repo.write("ci/unit.yml", "unit: {artifacts: {reports: {junit: j.xml}}}\n");
        repo.write(".gitlab-ci.yml", &ci).commit("ci: add a pipeline");
        init(&repo, &[]);
        let expected = json!({"kind": "junit", "when_changed": ["/web/**/*"]});
        assert_eq!(written_charter(&repo)["evidence"]["require"][0], expected, "{ci}");
    }
}

#[test]
fn jobs_of_one_name_in_two_child_pipelines_are_not_taken_for_one() {
    let repo = Repo::new();
    let mut ci = String::new();
    for part in ["api", "web"] {
        repo.write(format!("ci/{part}.yml"), "unit: {artifacts: {reports: {junit: j.xml}}}\n");
        ci += &format!(
            "{part}:\n  trigger: {{include: ci/{part}.yml}}\n  only: {{changes: [{part}/*]}}\n"
        );
    }
    repo.write(".gitlab-ci.yml", &ci).commit("ci: add a pipeline");
    init(&repo, &[]);
    assert_eq!(written_charter(&repo)["evidence"]["require"][0], "junit");
}

#[test]
fn no_report_is_required_of_a_job_that_work_does_not_start() {
    for (job, is_required) in [
        ("when: manual", false),
        ("only: [schedules, tags]", false),
        ("rules: [{if: $CI_PIPELINE_SOURCE == 'schedule'}, {when: manual}]", false),
        ("rules: [{if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH && $A}]", false),
        ("only: [main]", false),
        ("rules: [{if: $CI_COMMIT_REF_NAME == 'master'}]", false),
        ("only: [main, branches]", true),
        ("only: [schedules, merge_requests]", true),
        ("rules: [{if: $CI_PIPELINE_SOURCE == 'schedule' || $A}]", true),
        ("rules: [{if: $CI_COMMIT_BRANCH =~ /^feat/}]", true),
    ] {
        let ci = format!("unit:\n  artifacts: {{reports: {{junit: j.xml}}}}\n  {job}\n");
        let required = written_charter(&with_pipeline(&ci).0)["evidence"]["require"].clone();
        assert_eq!(required[0] == "junit", is_required, "{job}");
    }
}

#[test]
fn a_stock_job_is_held_to_the_rules_that_the_pipeline_gives_it() {
    for (template, job, kind) in [
        ("Secret-Detection", "secret_detection", "secrets"),
        ("Container-Scanning", "container_scanning", "container"),
    ] {
        let ci = format!(
            "include: {{template: Jobs/{template}.gitlab-ci.yml}}\n\
             {job}: {{rules: [{{changes: [web/**/*]}}]}}\n"
        );
        let required = written_charter(&with_pipeline(&ci).0)["evidence"]["require"].clone();
        let expected = json!({"kind": kind, "when_changed": ["/web/**/*"]});
        assert!(required.as_array().unwrap().contains(&expected), "{required}");
    }
}

#[test]
fn no_scanner_is_added_twice() {
    let (sast, secrets) = ("Jobs/SAST.gitlab-ci.yml", "Jobs/Secret-Detection.gitlab-ci.yml");
    let both = "sast secret_detection";
    for (ci, templates, jobs) in [
        ("include: {template: Jobs/SAST-IaC.gitlab-ci.yml}", &[sast, secrets][..], both),
        ("include: [{template: Security/SAST.gitlab-ci.yml}]", &[secrets], both),
        ("include: [{template: Jobs/Secret-Detection.latest.gitlab-ci.yml}]", &[sast], both),
        ("include: [{template: Auto-DevOps.gitlab-ci.yml}]", &[], both),
        ("include: [{component: $HOST/components/sast/sast@3}]", &[secrets], "secret_detection"),
        ("leaks: {artifacts: {reports: {secret_detection: a.json}}}", &[sast], "sast"),
    ] {
        let (repo, _) = with_pipeline(ci);
        let text = read(&repo, SCANNERS);
        let included = text.lines().filter_map(|line| line.strip_prefix("  - template: "));
        assert_eq!(included.collect::<Vec<_>>(), templates, "{ci}");
        assert_eq!(text.contains("include:"), !templates.is_empty(), "{text}");
        let is_job = |name: &&str| text.contains(&format!("\n{name}:\n"));
        assert_eq!(both.split(' ').filter(is_job).collect::<Vec<_>>().join(" "), jobs, "{ci}");
        // A job that the pipeline had already stays in its stage.
        assert_eq!(text.matches("inputs.stage").count(), templates.len(), "{text}");
        assert_eq!(written_charter(&repo)["evidence"]["require"], json!(["sast", "secrets"]));
    }
}

#[test]
fn a_pipeline_with_both_scanners_of_its_own_gets_no_file_for_them() {
    let (repo, written) = with_pipeline(
        "include: [{project: acme/ci, file: [/secret-detection.yml]}]\n\
         scan: {only: {changes: [app/*]}, artifacts: {reports: {sast: a.json}}}\n",
    );
    let steps = steps(&written);
    assert!(!repo.path().join(SCANNERS).exists() && !steps.contains(SCANNERS), "{steps}");
    assert!(steps.contains("includes a secrets scanner already"), "{steps}");
    let required = json!([{"kind": "sast", "when_changed": ["/app/*"]}, "secrets"]);
    assert_eq!(written_charter(&repo)["evidence"]["require"], required);
}

#[test]
fn a_job_is_told_only_what_it_lacks_to_keep_its_report() {
    let (add, always) =
        ("Add the junit report of `unit`", "Set `artifacts:when: always` on `unit`");
    for (artifacts, expected) in [
        ("paths: [out/j.xml]", [false, true]),
        ("paths: [dist/], when: always", [true, false]),
        ("when: always", [true, false]),
        ("paths: [./out/], when: always", [false, false]),
        ("paths: ['**/*.xml'], when: always", [false, false]),
    ] {
        let ci = format!("unit: {{artifacts: {{reports: {{junit: out/j.xml}}, {artifacts}}}}}");
        let steps = steps(&with_pipeline(&ci).1);
        assert_eq!([add, always].map(|step| steps.contains(step)), expected, "{artifacts}");
    }
}
