mod history;
mod pipeline;

use charter::base::yaml;
use charter_testkit::Repo;
use serde_json::{Value, json};

use super::IMAGE;
use crate::support::charter;

fn init(repo: &Repo, args: &[&str]) -> Value {
    charter(repo.path()).run(&[&["init", "--format", "json"], args].concat()).exits(0).json()
}

fn read(repo: &Repo, path: &str) -> String {
    std::fs::read_to_string(repo.path().join(path)).unwrap()
}

fn written_charter(repo: &Repo) -> Value {
    charter(repo.path()).run(&["validate"]).exits(0);
    yaml::parse(&read(repo, "CHARTER.yml")).unwrap()
}

fn steps(written: &Value) -> String {
    written["next_steps"].as_array().unwrap().iter().map(|step| step.as_str().unwrap()).collect()
}

#[test]
fn the_charter_fits_the_repository() {
    let repo = Repo::new();
    for path in [
        "app/main.py",
        "app/api_pb2.py",
        "app/api_pb.ts",
        "app/__snapshots__/page.txt",
        "docs/guide.md",
        "tests/test_main.py",
        "tool.go",
        "signing.cer",
        "infra/main.py",
        "vendor/lib/x.go",
        "we*ird/x.py",
        ".hidden/x.py",
        ".env",
        ".env.example",
        ".github/FUNDING.yml",
        ".github/ISSUE_TEMPLATE/bug.yml",
        ".github/copilot-instructions.md",
        "package-lock.json",
        "AGENTS.md",
        "LICENSE.txt",
    ] {
        repo.write(path, "x\n");
    }
    repo.write(".gitattributes", "# a comment\napp/schema/** linguist-generated=true\n*.py text\n");
    repo.commit_as("Grace@Example.com", "ada@example.com", "first");
    for (number, bot) in [
        "29139614+renovate[bot]@users.noreply.example.com",
        "service_account_group_7_0a@noreply.example.com",
        "project_3_bot_0a@noreply.example.com",
        "noreply@example.com",
        "*@example.com",
    ]
    .into_iter()
    .enumerate()
    {
        repo.write("docs/guide.md", number.to_string()).commit_as(bot, "ada@example.com", "more");
    }
    init(&repo, &["--owner", "@Ada,bob", "--agent", "ai-builder-acme"]);

    let mut written = written_charter(&repo);
    written.as_object_mut().unwrap().remove("budgets");
    let uncounted = [
        "*_pb.ts",
        "*_pb2.py",
        "/app/__snapshots__/",
        "/docs/**/*.md",
        "/vendor/",
        "app/schema/**",
        "package-lock.json",
    ];
    let expected = json!({
        "version": 1,
        "mode": "observe",
        "humans": ["ada@example.com", "grace@example.com"],
        "owners": ["ada", "bob"],
        "agents": [{"username": "ai-builder-acme"}],
        "dependencies": {"bump": "minor"},
        "paths": {
            "allow": [
                "/*.example*", "/*.go", "/.github/ISSUE_TEMPLATE/bug.yml", "/app/", "/docs/",
                "/tests/", "/package-lock.json",
            ],
            "protect": ["/LICENSE.txt", "/infra/"],
            "uncounted": uncounted,
        },
        "evidence": {"require": ["sast", "secrets"]},
    });
    assert_eq!(written, expected);
}

#[test]
fn only_evidence_that_the_pipeline_produces_is_required() {
    let repo = Repo::new();
    let unit =
        "unit:\n  script: [!reference [.a, script]]\n  artifacts: {reports: {junit: j.xml}}\n";
    let ci = "\u{feff}stages: [.pre, verify]\r\ninclude: ci/unit.yml\r\nworkflow: {name: a}\r\n\
              # coverage_report\r\nsbom: {script: a}\r\n\
              sbom: {artifacts: {when: always, paths: [b], reports: {cyclonedx: b}}}\r\n";
    repo.write("src/lib.rs", "\n").write("ci/unit.yml", unit).write(".gitlab-ci.yml", ci);
    repo.commit("first");
    let written = init(&repo, &["--image", IMAGE]);

    // GitLab's stock SAST has no job for Rust.
    assert_eq!(written_charter(&repo)["evidence"]["require"], json!(["junit", "secrets", "sbom"]));
    assert_eq!(
        (read(&repo, ".gitlab-ci.yml").as_str(), &written["kept"]),
        (ci, &json!([".gitlab-ci.yml"]))
    );
    let steps = steps(&written);
    for words in [IMAGE, "stage: \"verify\"", "junit report of `unit`", "lets merge request"] {
        assert!(steps.contains(words), "{words}: {steps}");
    }
    assert!(!steps.contains("`sbom`") && !steps.contains("workflow:\n"), "{steps}");
}

#[test]
fn an_empty_repository_gets_a_valid_charter_and_a_pipeline() {
    let repo = Repo::new();
    let created =
        ["CHARTER.yml", ".gitlab/ci/charter.yml", ".gitlab/ci/scanners.yml", ".gitlab-ci.yml"];
    assert_eq!(init(&repo, &["--image", IMAGE])["created"], json!(created));
    assert_eq!(written_charter(&repo)["mode"], "observe");
    let ci: Value = yaml::parse(&read(&repo, ".gitlab-ci.yml")).unwrap();
    assert_eq!(ci["include"][1]["inputs"]["image"], IMAGE);
}

#[test]
fn the_commented_examples_are_valid_as_they_stand() {
    let repo = Repo::new();
    init(&repo, &["--flows"]);
    let is_example = |line: &&str| line.contains(": [") || line.contains(": {");
    let text = read(&repo, "CHARTER.yml");
    let lines =
        text.lines().map(|l| if is_example(&l) { l.replacen("# ", "", 1) } else { l.into() });
    repo.write("CHARTER.yml", lines.collect::<Vec<_>>().join("\n"));
    let written = written_charter(&repo);
    assert_eq!(
        (&written["repair"]["flow"], &written["paths"]["allow"]),
        (&json!("medic"), &json!(["/src/"]))
    );
}

#[test]
fn no_form_overwrites_a_file() {
    for form in [&[][..], &["--gate"], &["--flows"]] {
        let repo = Repo::new();
        let created = init(&repo, form)["created"].clone();
        let files: Vec<_> =
            created.as_array().unwrap().iter().map(|f| f.as_str().unwrap()).collect();
        files.iter().for_each(|file| _ = repo.write(file, "mine"));
        let again = init(&repo, form);
        assert_eq!((&again["created"], &again["kept"]), (&json!([]), &created));
        assert!(files.iter().all(|file| read(&repo, file) == "mine"));
    }
}

#[test]
fn the_flows_pass_the_lint_under_the_charter_that_comes_with_them() {
    let repo = Repo::new();
    init(&repo, &["--flows"]);
    let linted = charter(repo.path()).run(&["flows", "lint", "--format", "json"]).exits(0).json();
    let granted =
        linted.as_array().unwrap().iter().filter(|f| f["declared"]["privileges"].is_array());
    assert_eq!((granted.count(), linted.as_array().unwrap().len()), (5, 6));
}

#[test]
fn an_existing_charter_is_told_which_grants_to_add() {
    let repo = Repo::new();
    repo.write("CHARTER.yml", "version: 1\n");
    let written = init(&repo, &["--flows"]);
    let (_, section) = written["next_steps"][0].as_str().unwrap().split_once("\n\n").unwrap();
    repo.write("CHARTER.yml", format!("version: 1\n{section}"));
    assert!(charter(repo.path()).run(&["flows", "lint"]).exits(0).stdout.contains("granted"));
    assert!(!steps(&init(&repo, &["--flows"])).contains("Add to CHARTER.yml"));
}

#[test]
fn bad_choices_write_nothing() {
    let repo = Repo::new();
    for (args, words) in [
        (&["--image", "a b: c"][..], "expected an image"),
        (&["--owner", "ada@example.com"], "not a username"),
        (&["--owner", "ada", "--agent", "ada"], "an agent and an owner"),
    ] {
        let run = charter(repo.path()).run(&[&["init"], args].concat());
        assert!(run.exits(2).stderr.contains(words), "{run:?}");
    }
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
}

#[test]
fn the_gate_is_not_written_beside_code() {
    let repo = Repo::new();
    repo.write("CHARTER.yml", "version: 1\n");
    let run = charter(repo.path()).run(&["init", "--gate"]);
    assert!(run.exits(2).stderr.contains("new, empty project"));
}

#[test]
fn docs_and_translations_are_uncounted_and_the_code_beside_them_is_not() {
    let uncounted = "README.md docs/a/guide.md web/README.md po/de.po web/locales/pt-BR/app.json \
        config/locales/devise.en.yml lang/de/auth.php lang/zh_CN/auth.php web/i18n/fr.ts \
        app/res/values-de/strings.xml app/messages_de.properties";
    let counted = "docs/conf.py app/prompts/system.md web/i18n/index.ts web/languages/go.js \
        web/languages/go.json lang/loader.php app/application_db.properties allowed.txt";
    let repo = Repo::new();
    let paths = || uncounted.split(' ').chain(counted.split(' '));
    paths().for_each(|path| _ = repo.write(path, "x\n"));
    repo.commit("first");
    init(&repo, &[]);
    let base = repo.commit("charter");
    for path in paths() {
        repo.git(&["switch", "-q", "--detach", &base]);
        repo.write(path, "x\n".repeat(500)).commit("grow");
        let check = ["check", "--target", "main", "--started-by", "a-bot", "--format", "json"];
        let verdict = charter(repo.path()).run(&check).json();
        let has =
            |rule: &str| verdict["breaches"].as_array().unwrap().iter().any(|b| b["rule"] == rule);
        let is_counted = counted.split(' ').any(|it| it == path);
        assert_eq!(has("budget-lines"), is_counted, "{path}");
        assert!(is_counted || !has("outside-allowed"), "{path}");
    }
}

#[test]
fn a_run_meets_the_spend_limit_before_the_carbon_limit() {
    let repo = Repo::branched(&[("app/a.py", "x\n")]);
    init(&repo, &[]);
    for model in ["claude-sonnet-5.5", "claude-opus-5.5", "gpt-5.5"] {
        let estimate = "estimate --charter CHARTER.yml --format json --calls 40 --ci-seconds 1800 \
            --input-tokens 100000 --cache-read-tokens 2000000 --output-tokens 20000 --model";
        let args: Vec<_> = estimate.split(' ').chain([model]).collect();
        let verdict = charter(repo.path()).run(&args).json();
        let share = |name: &str| {
            let budget = verdict["budgets"].as_array().unwrap().iter().find(|b| b["name"] == name);
            let figure = |key| budget.unwrap()[key].to_string().replace('"', "").parse::<f64>();
            figure("used").unwrap() / figure("limit").unwrap()
        };
        let ratio = share("carbon_g") / share("credits");
        assert!((0.3..=1.0).contains(&ratio), "{model}: {ratio}");
    }
}
