use charter_testkit::Repo;
use serde_json::Value;

use crate::support::{Run, charter};

fn validate(content: impl AsRef<[u8]>) -> Run {
    let repo = Repo::branched(&[("app/a.css", ""), ("Cargo.lock", "")]);
    charter(repo.write("CHARTER.yml", content).path()).run(&["validate", "--format", "json"])
}

fn listed(result: &Value, key: &str) -> Vec<String> {
    let line = |problem: &Value| {
        format!(
            "{}: {} ({})",
            problem["place"]["line"],
            problem["problem"].as_str().unwrap(),
            problem["remedy"].as_str().unwrap_or("")
        )
    };
    result[key].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn each_slip_gets_its_line_and_the_accepted_form() {
    for (typed, said) in [
        ("budgets: {line: 3}", "did you mean `lines`?"),
        ("Mode: observe", "did you mean `mode`?"),
        ("version: 1", "the key `version` is repeated"),
        ("budgets: {credits: }", "a value is missing"),
        ("budgets: {lines: '1,000'}", "a whole number such as 400"),
        ("budgets: {risk: 101}", "from 0 to 100"),
        ("budgets: {usd: -1}", "25, 2.50 or $25"),
        ("canary: {error_rate: 5}", "0.01 or 1%"),
        ("owners: ada", "expected a list"),
        ("owners: [@ada]", "put quotes around a value that starts with @"),
        ("owners: [ada@example.com]", "is not a username"),
        ("humans: [example.com]", "\"*@example.com\" for a domain"),
        ("paths: {allow: [*.js]}", "put the value in quotes"),
        ("paths: {allow: }", "expected a list"),
        ("paths: {protect: [./infra]}", "\"/app/\" is the folder at the root"),
        ("paths: {unprotect: [{path: a, reason: ''}]}", "expected a reason"),
        ("paths: {unprotect: [{path: CHARTER.yml, reason: why}]}", "can never be unprotected"),
        ("evidence: {require: [junt]}", "did you mean `junit`?"),
        ("exempt: [{rule: protected-path, paths: [a], reason: why}]", "cannot be exempted"),
        ("repair: {flow: medic}", "there is no flow `medic`"),
    ] {
        let errors = listed(&validate(format!("version: 1\n{typed}\n")).exits(1).json(), "errors");
        assert!(errors[0].starts_with("2: ") && errors[0].contains(said), "{typed}: {errors:?}");
    }
}

#[test]
fn one_run_reports_every_contradiction() {
    let result = validate("version: 2\nowners: [bot]\nagents:\n- username: bot\n").exits(1).json();
    let errors = listed(&result, "errors");
    assert!(
        errors[0].starts_with("1: this charter reads format 1")
            && errors[1].starts_with("4: `bot` is an agent and an owner"),
        "{errors:?}"
    );
}

#[test]
fn a_charter_is_read_as_people_and_editors_save_it() {
    let clean = "version: 1\nowners: ['@Ada']\nbudgets:\n  usd: $25\ncanary: {error_rate: 1%, p95_ms: 500ms}\npaths:\n  # allow: [app/]\n";
    let utf16: Vec<u8> =
        format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [format!("\u{feff}---\n{clean}\n\n").replace('\n', "\r\n").into_bytes(), utf16] {
        validate(saved).exits(0);
    }
}

#[test]
fn patterns_and_exemptions_that_match_nothing_are_reported() {
    let result = validate(
        "version: 1
agents: [{username: bot}]
evidence: {require: []}
paths:
  allow: [app/, src/]
  unprotect: [{path: Cargo.lock, reason: why}, {path: a.css, reason: why}]
exempt: [{rule: dynamic-code, paths: [repl/], reason: why}]
",
    );
    let warnings: Vec<String> = listed(&result.exits(0).json(), "warnings")
        .iter()
        .map(|line| line.split(" (").next().unwrap().into())
        .collect();
    assert_eq!(
        warnings,
        [
            "5: `src/` matches no file",
            "7: `repl/` matches no file",
            "6: `a.css` matches nothing that is protected by default"
        ]
    );
}

#[test]
fn nesting_and_alias_expansion_are_refused() {
    let aliases: String =
        (1..30).map(|n| format!("  - &a{n} [*a{}, *a{}, *a{}]\n", n - 1, n - 1, n - 1)).collect();
    for hostile in
        [format!("owners: {}", "[".repeat(100_000)), format!("owners:\n  - &a0 x\n{aliases}")]
    {
        assert_eq!(validate(format!("version: 1\n{hostile}")).exits(1).json()["valid"], false);
    }
    assert!(validate("#".repeat(2 << 20)).exits(2).stderr.contains("over the limit of 1 MiB"));
}

#[test]
fn a_line_is_quoted_whatever_ends_it() {
    for end in ["\n", "\r\n", "\r"] {
        let text = ["version: 1", "paths:", "  allow:", "    - /gone/", ""].join(end);
        let repo = Repo::branched(&[("CHARTER.yml", &text)]);
        repo.write("a.py", "a = 1\n").commit("feat: add");
        for (command, quoted) in [("validate", "4 |     - /gone/\n"), ("check", "allow:")] {
            let run = charter(repo.path()).run(&[command]);
            assert!(run.stdout.contains(quoted), "{run:?}");
        }
    }
}
