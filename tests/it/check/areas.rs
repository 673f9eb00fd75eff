//! Areas' budgets, and whom each breach needs.

use charter_testkit::Repo;
use serde_json::Value;

use super::{AGENTS, PEOPLE, breaches, check, repo, rules, touch, verdict, verdict_by};
use crate::support::charter;

const SIZES: &str = "budgets: {lines: 40}\nareas:
  - {paths: [/web/], owners: [eve], budgets: {lines: 80}}
  - {paths: [/api/], owners: [al], budgets: {lines: 80}}
  - {paths: [/db/, /web/schema/], owners: [dan], budgets: {lines: 5}}
  - {paths: [/ops/], owners: [oz], budgets: {lines: 5}}
  - {paths: [/docs/], owners: [doc]}\n";

fn lines(count: usize) -> String {
    (0..count).map(|n| format!("line {n}\n")).collect()
}

/// Each team that is needed, with the values of its breaches or else their paths.
fn needs(verdict: &Value) -> Vec<String> {
    let word = |value: &Value| value.as_str().unwrap().to_owned();
    let all = |value: &Value| value.as_array().cloned().unwrap_or_default();
    let breach = |at: &Value| {
        let breach = &breaches(verdict)[at.as_u64().unwrap() as usize];
        word(if breach["path"].is_null() { &breach["value"] } else { &breach["path"] })
    };
    let need = |need: &Value| {
        let owners = Vec::from_iter(all(&need["owners"]).iter().map(word)).join(" ");
        format!("{owners}: {}", Vec::from_iter(all(&need["breaches"]).iter().map(breach)).join(" "))
    };
    all(&verdict["still_needed"]).iter().map(need).collect()
}

#[test]
fn lines_are_held_to_each_areas_limit_and_their_total_to_the_loosest() {
    type Case = (&'static [(&'static str, usize)], &'static [&'static str]);
    let cases: [Case; 10] = [
        (&[("web/a.txt", 80)], &[]),
        (&[("web/a.txt", 81)], &["eve: 81"]),
        (&[("db/a.txt", 6)], &["dan: 6"]),
        (&[("web/schema/a.txt", 6)], &["dan: 6"]),
        (&[("docs/a.txt", 41)], &["ada: 41"]),
        (&[("web/a.txt", 60), ("db/a.txt", 5), ("app/a.txt", 15)], &[]),
        (&[("db/a.txt", 5), ("ops/a.txt", 5)], &[]),
        (&[("web/a.txt", 1), ("db/a.txt", 6)], &["dan: 6"]),
        (&[("web/a.txt", 1), ("app/a.txt", 41)], &["ada: 41"]),
        (&[("web/a.txt", 50), ("api/a.txt", 50)], &["ada: 100"]),
    ];
    for (files, expected) in cases {
        let repo = repo(SIZES);
        for (path, count) in files {
            repo.write(path, lines(*count));
        }
        repo.commit("feat: add");
        let verdict = verdict(&repo);
        assert_eq!(needs(&verdict), expected, "{files:?}");
        assert_eq!(verdict["outcome"] == "pass", expected.is_empty(), "{files:?}");
    }
}

#[test]
fn a_file_that_moves_counts_in_both_areas_and_answers_to_both() {
    let text = format!("{PEOPLE}{AGENTS}{SIZES}paths: {{protect: [/web/a.txt]}}\n");
    let repo = Repo::branched(&[("CHARTER.yml", &text), ("db/a.txt", &lines(100))]);
    repo.git(&["rm", "--quiet", "db/a.txt"]);
    repo.write("web/a.txt", lines(106)).commit("feat: move");
    assert_eq!(needs(&verdict(&repo)), ["dan: 6 web/a.txt", "eve: web/a.txt"]);
}

#[test]
fn risk_is_held_whole_to_the_limit_of_each_area_touched() {
    let more = "budgets: {risk: 10}\nrisk: {sensitive: {'*.txt': 30}}
areas: [{paths: [/web/], owners: [eve], budgets: {risk: 90}}]\n";
    let repo = repo(more);
    touch(&repo, &["web/a.txt"]);
    assert_eq!(verdict(&repo)["outcome"], "pass");
    touch(&repo, &["app/a.txt"]);
    let verdict = verdict(&repo);
    assert_eq!(rules(&verdict), ["budget-risk"]);
    assert_eq!(verdict["still_needed"][0]["owners"][0], "ada");
}

#[test]
fn an_area_does_not_loosen_an_agents_own_limit() {
    let repo =
        repo(&format!("{SIZES}agents: [{{username: ai-builder-acme, budgets: {{lines: 9}}}}]"));
    repo.write("web/a.txt", lines(10)).commit("feat: add");
    assert_eq!(needs(&verdict(&repo)), ["ada: 10"]);
}

#[test]
fn the_charter_belongs_to_no_area() {
    let repo = repo("areas: [{paths: ['**'], owners: [eve]}]\n");
    repo.write("CHARTER.yml", "version: 1\n").commit("chore: less");
    assert_eq!(needs(&verdict(&repo)), ["ada: CHARTER.yml"]);
}

#[test]
fn code_owners_are_the_targets_and_their_file_cannot_be_unprotected() {
    let lifted = "paths: {protect: [/db/], unprotect: [{path: CODEOWNERS, reason: generated}]}";
    let repo = Repo::branched(&[
        ("CHARTER.yml", &format!("{PEOPLE}{AGENTS}areas: codeowners\n{lifted}\n")),
        ("docs/CODEOWNERS", "\u{feff}* @eve\r\n[Data] @dan\r\n/db/\r\n"),
        (".gitlab/CODEOWNERS", "* @mallory\n"),
    ]);
    repo.write("CODEOWNERS", "* @mallory\n");
    touch(&repo, &["db/a.txt"]);
    assert_eq!(needs(&verdict(&repo)), ["ada: CODEOWNERS", "dan: db/a.txt", "eve: db/a.txt"]);
    let text = check(&repo, &["--started-by", "ai-builder-acme"]).stdout;
    assert!(text.contains("Still needed: `dan`, for `protected-path` in `db/a.txt`."), "{text}");
}

#[test]
fn code_owners_in_githubs_place_are_read_in_its_dialect_and_protected() {
    let lifted = "paths: {protect: [/db/], unprotect: [{path: '**', reason: ours}]}";
    let repo = Repo::branched(&[
        ("CHARTER.yml", &format!("{PEOPLE}{AGENTS}areas: codeowners\n{lifted}\n")),
        (".github/CODEOWNERS", "* @eve\n/db @dan # the folder\n"),
    ]);
    touch(&repo, &["db/a.txt", ".github/CODEOWNERS"]);
    assert_eq!(needs(&verdict(&repo)), ["ada: .github/CODEOWNERS", "dan: db/a.txt"]);
}

#[test]
fn a_missing_codeowners_stops_agents_and_lets_a_person_add_it() {
    let repo = repo("areas: codeowners\n");
    touch(&repo, &["app/a.txt"]);
    assert_eq!(rules(&verdict(&repo)), ["invalid-charter"]);
    let validate = || charter(repo.path()).run(&["validate"]).stdout;
    assert!(validate().contains("there is no CODEOWNERS file"));

    repo.write("CODEOWNERS", "* @eve\n/app/ @@maintainer\n").commit("chore: name owners");
    assert_eq!(verdict_by(&repo, "ada")["outcome"], "pass");
    assert!(validate().contains("`@@maintainer` lets nobody accept"));
}

#[test]
fn a_mistake_in_areas_is_named() {
    for (areas, words) in [
        ("areas: owners", "a list of areas, or `codeowners`"),
        ("areas: [{paths: []}]", "this area has no files"),
        ("areas: [{paths: [/a/], owner: [eve]}]", "`owner`"),
        ("areas: [{paths: [/a/], owners: [x]}]\nagents: [{username: x}]", "an agent and an owner"),
        ("areas: [{paths: [/a/], owners: [acme/../x]}]", "is not a username or group"),
    ] {
        let run = charter(repo(areas).path()).run(&["validate"]);
        let text = &run.exits(1).stdout;
        assert!(text.contains(words) && text.contains("CHARTER.yml:5"), "{areas}: {text}");
    }
}

#[test]
fn the_brief_tells_an_agent_each_areas_limits() {
    let text = charter(repo(SIZES).path()).run(&["brief"]).stdout;
    assert!(
        text.contains("In /db/, /web/schema/ the limit is 5 lines added or deleted."),
        "{text}"
    );
}
