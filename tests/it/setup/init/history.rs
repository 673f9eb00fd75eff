//! What `init` learns from the history: the people, the bots and the risk limit.

use charter_testkit::Repo;
use serde_json::{Value, json};

use super::{charter, init, read, steps, written_charter};
use crate::history::{file, history_by, lines};

/// One commit for each `Name <email>`.
fn written_by(authors: &[String]) -> Repo {
    let files = |n: usize| file("app/a.py", &n.to_string());
    history_by(authors.iter().enumerate().map(|(n, author)| (author.as_str(), "work", files(n))))
}

fn people(count: usize, domain: &str) -> Vec<String> {
    (0..count).map(|n| format!("Dev <dev{n}@{domain}>")).collect()
}

fn humans(authors: &[String], args: &[&str]) -> Vec<String> {
    let repo = written_by(authors);
    init(&repo, args);
    serde_json::from_value(written_charter(&repo)["humans"].clone()).unwrap()
}

#[test]
fn the_teams_domain_stands_for_its_people_and_a_visitor_is_left_out() {
    let regular = vec!["Kim <kim@example.net>".to_owned(); 3];
    let talbot = vec!["Jo Talbot <talbot@Acme.example>".to_owned()];
    let visitors = people(5, "example.org");
    let authors = [people(100, "acme.example"), talbot, regular, visitors].concat();
    assert_eq!(humans(&authors, &[]), ["*@acme.example", "kim@example.net"]);
}

#[test]
fn a_domain_that_strangers_share_is_never_listed_whole() {
    let domains = "gmail.com yahoo.co.jp hotmail.fr proton.me qq.com web.de mit.edu ox.ac.uk \
        users.noreply.github.com no-reply.example.com localhost box.local";
    for domain in domains.split(' ') {
        let expected: Vec<_> = (0..3).map(|n| format!("dev{n}@{domain}")).collect();
        assert_eq!(humans(&people(3, domain), &[]), expected);
    }
}

#[test]
fn a_domain_with_a_machine_is_listed_person_by_person_however_many() {
    for machine in [
        "Deps <renovate@acme.example>",
        "Release Bot <ship@acme.example>",
        "X <mergebot2@acme.example>",
        "X <no-reply@acme.example>",
        "X <hal@acme.example>",
    ] {
        let authors = [vec![machine.to_owned()], people(40, "acme.example")].concat();
        let humans = humans(&authors, &["--agent", "hal"]);
        assert!(humans.len() == 40 && humans.iter().all(|it| it.starts_with("dev")), "{machine}");
    }
}

#[test]
fn an_agent_that_is_known_only_by_its_log_or_from_long_ago_is_no_person() {
    let team = people(4, "acme.example");
    let work = || team.iter().cycle().map(|author| (author.as_str(), "work", Vec::new()));
    let logged = ("Sam <sam@acme.example>", "work\n\nCharter-Usage: job 1", Vec::new());
    let old = ("CI <ci@acme.example>", "work", Vec::new());
    for (first, later, email) in [(logged, 8, "sam@acme.example"), (old, 310, "ci@acme.example")] {
        let repo = history_by([first].into_iter().chain(work().take(later)));
        init(&repo, &[]);
        assert_eq!(written_charter(&repo)["humans"].as_array().unwrap().len(), 4);
        assert!(read(&repo, "CHARTER.yml").contains(&format!("would take in {email}")));
    }
}

fn with_lockfiles(author: &str) -> Repo {
    let paths = ["package.json", "package-lock.json", "app/a.js", "app/package.json", "Makefile"];
    let files = paths.into_iter().flat_map(|path| file(path, "{}")).collect();
    history_by([("Ada <ada@example.com>", "start", files), (author, "more", Vec::new())])
}

#[test]
fn a_bot_in_the_history_brings_minor_bumps_and_the_files_for_them() {
    let repo = with_lockfiles("dependabot[bot] <1+x@example.org>");
    assert!(steps(&init(&repo, &[])).contains("1+x@example.org under `agents`"));
    let written = written_charter(&repo);
    assert_eq!(written["dependencies"], json!({"bump": "minor"}));
    assert_eq!(written["paths"]["allow"], json!(["/app/", "/package-lock.json", "/package.json"]));
    assert_eq!(written["agents"], Value::Null);

    let repo = with_lockfiles("Bob <bob@example.com>");
    init(&repo, &[]);
    let written = written_charter(&repo);
    assert_eq!(
        (&written["dependencies"], &written["paths"]["allow"]),
        (&Value::Null, &json!(["/app/", "/package-lock.json", "/package.json"]))
    );
}

#[test]
fn the_manifest_of_dotnet_tools_is_allowed_alone_in_its_folder() {
    let repo = Repo::new();
    repo.write(".config/dotnet-tools.json", "{}").write(".config/a.js", "").write("app/A.cs", "");
    repo.commit("start");
    init(&repo, &[]);
    let allowed = json!(["/app/", "/.config/dotnet-tools.json"]);
    assert_eq!(written_charter(&repo)["paths"]["allow"], allowed);
}

#[test]
fn a_bot_is_known_by_a_name_of_several_words() {
    for (author, is_bot) in [
        ("Scala Steward <me@example.org>", true),
        ("snyk-bot <a@example.org>", true),
        ("Ann Steward <ann@example.org>", false),
    ] {
        let repo = with_lockfiles(author);
        init(&repo, &[]);
        assert_eq!(written_charter(&repo)["dependencies"].is_object(), is_bot, "{author}");
    }
}

#[test]
fn the_carbon_limit_lets_a_run_of_the_teams_model_reach_its_spend_limit() {
    for (file, model) in [("CLAUDE.md", "claude-sonnet-4.5"), ("GEMINI.md", "gemini-2.5-pro")] {
        let repo = Repo::new();
        repo.write(file, "Be brief.\n")
            .write("openapi.yaml", "openapi: 3.0.0\n")
            .commit("docs: add");
        init(&repo, &[]);
        assert_eq!(written_charter(&repo)["paths"]["allow"], json!(["/openapi.yaml"]));
        let estimate = format!(
            "estimate --charter CHARTER.yml --format json --model {model} \
             --input-tokens 4M --output-tokens 800k"
        );
        let verdict = charter(repo.path()).run(&Vec::from_iter(estimate.split(' '))).json();
        assert_eq!(verdict["breaches"], json!([]), "{model}");
    }
}

#[test]
fn a_bot_that_is_named_gets_the_bumps_for_itself_alone() {
    let repo = with_lockfiles("Renovate Bot <bot@example.org>");
    init(&repo, &["--agent", "coder,renovate-bot"]);
    let written = written_charter(&repo);
    let bot = json!({
        "username": "renovate-bot",
        "spend": "none",
        "dependencies": {"bump": "minor"},
        "paths": ["package-lock.json", "package.json"],
    });
    assert_eq!(written["agents"], json!([{"username": "coder"}, bot]));
    assert_eq!(
        (&written["dependencies"], &written["paths"]["allow"]),
        (&Value::Null, &json!(["/app/"]))
    );
}

#[test]
fn the_risk_limit_follows_the_size_of_past_changes() {
    let limit = |changes: usize, size: usize| {
        let files = |n| file(&format!("app/f{n}.js"), &lines(n, if n == 7 { 390 } else { size }));
        let repo = history_by((0..changes).map(|n| ("A <a@example.com>", "add", files(n))));
        init(&repo, &[]);
        written_charter(&repo)["budgets"]["risk"].clone()
    };
    // 4 points for having no test, and 2.5 for each doubling of the lines. One outlier is left out.
    assert_eq!([limit(110, 63), limit(110, 255), limit(110, 1), limit(20, 63)], [19, 24, 16, 40]);
}
