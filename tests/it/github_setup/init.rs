use charter_testkit::Repo;
use serde_json::{Value, json};

use super::{CHECK, GATE, IMAGE, init, initialised, parsed, read};
use crate::support::charter;

fn steps(written: &Value) -> String {
    written["next_steps"].as_array().unwrap().iter().map(|step| step.as_str().unwrap()).collect()
}

fn uploading(on: &str, condition: &str, path: &str) -> String {
    format!(
        "on: {on}\njobs:\n  test:\n    steps:\n      - uses: actions/upload-artifact@v7\n        \
         if: {condition}\n        with: {{path: {path:?}}}\n"
    )
}

#[test]
fn the_host_is_told_by_the_remote_then_by_the_ci_files() {
    let workflow = ".github/workflows/ci.yml";
    for (origin, files, is_github) in [
        ("git@github.com:acme/shop.git", &[][..], true),
        ("https://ada:gitlab@GitHub.example.com:8443/acme/shop", &[".gitlab-ci.yml"], true),
        ("ssh://git@acme.ghe.com/acme/shop", &[], true),
        ("https://gitlab.example.com/github/shop", &[workflow], false),
        ("https://git.example.com/acme/shop", &[workflow], true),
        ("https://git.example.com/acme/shop", &[workflow, ".gitlab-ci.yml"], false),
        ("/srv/github/shop", &[".github/CODEOWNERS"], false),
    ] {
        let repo = Repo::new();
        repo.git(&["remote", "add", "origin", origin]);
        files.iter().for_each(|file| _ = repo.write(file, "{}\n"));
        init(&repo, &[]);
        assert_eq!(repo.path().join(GATE).exists(), is_github, "{origin} {files:?}");
        assert_eq!(repo.path().join(".gitlab").exists(), !is_github, "{origin} {files:?}");
    }
}

#[test]
fn the_charter_lists_the_apps_that_write_code_and_nothing_of_gitlab() {
    let repo = Repo::new();
    repo.write("package.json", "{}").write("src/a.js", "x\n");
    repo.commit_as("ada@example.com", "noreply@github.com", "first");
    for app in ["1+renovate[bot]", "2+claude[bot]", "3+github-actions[bot]", "198982749+Copilot"] {
        let email = format!("{app}@users.noreply.github.com");
        repo.write("src/a.js", app).commit_as(&email, "noreply@github.com", "more");
    }
    let written = init(&repo, &["--host", "GitHub", "--owner", "ada", "--agent", "Claude[bot]"]);
    assert_eq!(written["created"], json!(["CHARTER.yml", CHECK, GATE]));

    charter(repo.path()).run(&["validate"]).exits(0);
    let charter = parsed(&repo, "CHARTER.yml");
    assert_eq!(charter["humans"], json!(["ada@example.com"]));
    let renovate = json!({"username": "renovate[bot]", "spend": "none",
        "dependencies": {"bump": "minor"}, "paths": ["package.json"]});
    assert_eq!(
        charter["agents"],
        json!([{"username": "claude[bot]"}, {"username": "copilot-swe-agent[bot]"}, renovate])
    );
    assert_eq!((&charter["budgets"]["usd"], &charter["evidence"]), (&json!(25), &Value::Null));
    assert!(steps(&written).contains("uses: actions/upload-artifact@"), "{written}");
    let all = (read(&repo, "CHARTER.yml") + &steps(&written)).to_lowercase();
    for word in ["gitlab", "duo", "credits", "merge request", "pipeline"] {
        assert!(!all.contains(word), "{word} in {all}");
    }
}

#[test]
fn evidence_is_required_only_where_a_request_uploads_it() {
    let when_changed = json!([{"kind": "junit", "when_changed": ["/**/*.py", "/api/**"]}]);
    let cases = [
        ("pull_request", "always()", "out/junit.xml", json!(["junit"]), ""),
        (
            "[push]",
            "${{ !cancelled() }}",
            "a.cdx.json\nlcov.info\n",
            json!(["sbom", "coverage"]),
            "",
        ),
        ("pull_request", "success()", "target/surefire-reports/", json!(["junit"]), "a failed job"),
        ("{pull_request: {paths: [api/**, '**.py']}}", "always()", "a.trx", when_changed, ""),
        ("{pull_request: {paths: ['**', '!docs/**']}}", "always()", "a.trx", json!(["junit"]), ""),
        ("pull_request", "failure()", "junit.xml", Value::Null, "only under a condition"),
        ("pull_request", "always()", "coverage/\ntest-results/\n!junit.xml", Value::Null, ""),
        ("{push: {branches: [main]}}", "always()", "junit.xml", Value::Null, ""),
        ("{push: {tags: [v*]}}", "always()", "junit.xml", Value::Null, ""),
        ("{pull_request: {types: [closed]}}", "always()", "junit.xml", Value::Null, ""),
    ];
    for (on, condition, path, required, advice) in cases {
        let repo = Repo::new();
        repo.write(".github/workflows/ci.yml", uploading(on, condition, path));
        let written = init(&repo, &[]);
        assert_eq!(parsed(&repo, "CHARTER.yml")["evidence"]["require"], required, "{on} {path}");
        assert!(steps(&written).contains(advice), "{written}");
    }
}

#[test]
fn a_called_workflow_counts_and_a_broken_one_is_named() {
    let repo = Repo::new();
    let caller = "\u{feff}on: pull_request\r\njobs: {a: {uses: ./.github/workflows/unit.yaml}}\r\n";
    repo.write(".github/workflows/ci.yml", caller).write(".github/workflows/bad.yml", "a: [");
    repo.write(".github/workflows/unit.yaml", uploading("workflow_call", "always()", "junit.xml"));
    let written = init(&repo, &[]);
    assert_eq!(parsed(&repo, "CHARTER.yml")["evidence"]["require"], json!(["junit"]));
    assert!(steps(&written).contains("Left out: .github/workflows/bad.yml"), "{written}");
}

#[test]
fn the_gate_follows_each_workflow_and_a_second_run_changes_nothing() {
    let repo = Repo::new();
    let add = |file: &str, top: &str| {
        repo.write(format!(".github/workflows/{file}.yml"), format!("{top}\njobs: {{a: {{}}}}\n"));
    };
    add("c", "name: 'C++ [x]: \"a\"'\non: pull_request");
    add("unnamed", "on: {push: {branches: [main]}}");
    add("nightly", "name: Nightly\non: {schedule: [{cron: '0 0 * * *'}]}");
    init(&repo, &["--image", IMAGE]);
    assert_eq!(
        parsed(&repo, GATE)["on"]["workflow_run"]["workflows"],
        json!([".github/workflows/unnamed.yml", r#"C\+\+ \[x\]: "a""#, "charter-check"])
    );

    repo.commit("Add charter");
    let again = init(&repo, &["--image", IMAGE]);
    assert!(!steps(&again).contains("workflow_run"), "{again}");
    assert_eq!((&again["created"], repo.git(&["status", "--short"]).trim()), (&json!([]), ""));
    add("lint", "name: Lint\non: pull_request");
    assert!(steps(&init(&repo, &[])).contains("`workflow_run.workflows`: \"Lint\""));
}

#[test]
fn only_githubs_registry_is_sent_the_jobs_token() {
    for (image, is_sent) in [(IMAGE, true), ("ghcr.io.example.com/acme/charter:1", false)] {
        let repo = initialised(&["--image", image]);
        for (file, job) in [(CHECK, "charter-check"), (GATE, "charter-gate")] {
            let job = &parsed(&repo, file)["jobs"][job];
            assert_eq!(job["container"]["image"], image);
            assert_eq!(job["container"]["credentials"].is_object(), is_sent);
            assert_eq!(job["permissions"]["packages"] == "read", is_sent);
        }
    }
}

#[test]
fn a_gate_repository_takes_the_place_of_the_gate_workflow() {
    let (gate, served) = (initialised(&["--gate"]), initialised(&["--served"]));
    assert!(read(&gate, GATE).contains("owner: ${{ github.repository_owner }}"));
    assert!(read(&gate, "projects.txt").contains("acme/shop"));
    assert!(served.path().join(CHECK).exists() && !served.path().join(GATE).exists());
}

#[test]
fn a_flag_that_only_github_has_chooses_that_host() {
    for args in [&["--served"][..], &["--agent", "claude[bot]"], &["--gate-account", "gate[bot]"]] {
        let repo = Repo::new();
        charter(repo.path()).run(&[&["init"], args].concat()).exits(0);
        assert!(repo.path().join(CHECK).exists() && !repo.path().join(".gitlab-ci.yml").exists());
    }
    charter(Repo::new().path()).run(&["init", "--served", "--host", "gitlab"]).exits(2);
}

#[test]
fn what_github_cannot_do_is_refused_before_anything_is_written() {
    for (args, why) in [(&["--flows"][..], "only on GitLab"), (&["--image", "$A/b"], "no variable")]
    {
        let repo = Repo::new();
        let run = charter(repo.path()).run(&[&["init", "--host", "github"], args].concat());
        assert!(run.exits(2).stderr.contains(why), "{run:?}");
        assert_eq!(repo.git(&["status", "--short"]).trim(), "");
    }
}
