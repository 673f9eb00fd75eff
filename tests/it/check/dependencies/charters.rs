//! Who may bump what, and how it is shown.

use serde_json::json;

use super::javascript::{LOCK, MANIFEST};
use super::{MINOR, bumped, messages};
use crate::check::{check, paths_of, rules, verdict, verdict_by};

const UNPROTECTED: &str =
    "agents: [{username: ai-builder-acme, unprotect: [package.json, mix.exs]}]\n";

fn manifest(from: &str, to: &str) -> String {
    format!("{{\"dependencies\": {{\"pad\": \"«{from}¦{to}»\"}}}}\n")
}

fn rules_under(charter: &str, from: &str, to: &str) -> String {
    rules(&verdict(&bumped(charter, &[("package.json", &manifest(from, to))]))).join(" ")
}

#[test]
fn the_charter_sets_the_largest_step() {
    let steps = [("1.2.3", "1.2.4"), ("1.2.3", "1.3.0"), ("0.2.3", "0.3.0"), ("1.2.3", "2.0.0")];
    for (charter, allowed) in [
        ("dependencies: {bump: patch, zero_minor: compatible}", 1),
        (MINOR, 2),
        (UNPROTECTED, 2),
        ("dependencies: {bump: minor, zero_minor: compatible}", 3),
        ("dependencies: {bump: major}", 4),
    ] {
        for (index, (from, to)) in steps.into_iter().enumerate() {
            let expected = if index < allowed { "" } else { "dependency-change" };
            assert_eq!(rules_under(charter, from, to), expected, "{charter}: {from} to {to}");
        }
    }
    assert_eq!(rules_under("", "1.2.3", "1.2.4"), "protected-path");
}

#[test]
fn one_agents_allowance_is_its_own() {
    let charter = "dependencies: {bump: patch}
agents: [{username: ai-builder-acme}, {username: renovate-bot, dependencies: {bump: minor}}]";
    let repo = bumped(charter, &[MANIFEST]);
    assert_eq!(verdict_by(&repo, "renovate-bot")["outcome"], "pass");
    for other in ["ai-builder-acme", "stranger-bot"] {
        assert_eq!(rules(&verdict_by(&repo, other)), ["dependency-change"]);
    }
    assert_eq!(verdict_by(&repo, "ada")["outcome"], "pass");
}

#[test]
fn an_exemption_opens_only_a_file_that_is_unprotected() {
    let exempt = "exempt: [{rule: dependency-change, paths: [package.json], reason: a demo}]\n";
    assert_eq!(rules_under(&format!("{UNPROTECTED}{exempt}"), "1.0.0", "2.0.0"), "");
    assert_eq!(rules_under(&format!("{MINOR}{exempt}"), "1.0.0", "2.0.0"), "protected-path");
    assert_eq!(rules_under(&format!("{MINOR}{exempt}"), "1.0.0", "1.0.1"), "");
}

#[test]
fn a_bump_lifts_no_other_limit_on_its_path() {
    let text = manifest("1.0.0", "1.0.1");
    let paths = [".claude/package.json", "infra/package.json", "web/package.json"];
    let charter = format!("{MINOR}paths: {{protect: [/infra/], allow: ['**', '!/web/']}}");
    let verdict = verdict(&bumped(&charter, &paths.map(|path| (path, text.as_str()))));
    assert_eq!(paths_of(&verdict, "protected-path"), paths[..2]);
    assert_eq!(paths_of(&verdict, "outside-allowed"), paths[2..]);
}

#[test]
fn what_is_not_understood_is_refused() {
    let repo = bumped(UNPROTECTED, &[("mix.exs", "[{:pad, \"~> 1.«0¦1»\"}]\n")]);
    assert_eq!(messages(&verdict(&repo)), "charter cannot tell a bump in this kind of file");

    let repo = bumped(MINOR, &[("composer.lock", r#"{"content-hash": "«a¦b»", "packages": []}"#)]);
    assert_eq!(messages(&verdict(&repo)), "the file changes, and no package is bumped");
    repo.git(&["rm", "--quiet", "composer.lock"]);
    repo.commit("chore: unlock");
    assert!(messages(&verdict(&repo)).contains("deleted"));
}

#[test]
fn no_address_reaches_the_verdict() {
    let text = manifest("1.0.0", "https://ada:hunter2@example.com/pad.tgz");
    let verdict = verdict(&bumped(MINOR, &[("package.json", &text)]));
    assert_eq!(messages(&verdict), "`pad` comes from another registry, archive or package");
    assert!(!verdict.to_string().contains("hunter2"));
}

#[test]
fn bumps_are_listed_and_only_the_code_beside_them_counts() {
    let repo = bumped(MINOR, &[MANIFEST, LOCK, ("app/a.txt", "«old¦new»\n")]);
    let verdict = verdict(&repo);
    assert_eq!((&verdict["change"]["files"], &verdict["change"]["added"]), (&json!(1), &json!(1)));
    assert_eq!(
        verdict["dependencies"],
        json!([{"package": "pad", "from": "1.2.3", "to": "1.3.0", "step": "minor", "allowed": true,
                "paths": ["package-lock.json", "package.json"]}])
    );
    let shown =
        |format| check(&repo, &["--started-by", "ai-builder-acme", "--format", format]).stdout;
    assert!(shown("markdown").contains("| ✅ | `pad` | `1.2.3` | `1.3.0` | minor |"));
    assert!(shown("text").contains("pad  1.2.3 to 1.3.0  minor  ok"));
}
