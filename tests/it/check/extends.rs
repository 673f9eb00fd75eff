//! A charter that extends files of its own repository.

use charter_testkit::{BUILDER, Repo};
use serde_json::{Value, json};

use super::{breaches, check, paths_of, rules, touch, verdict, verdict_by};
use crate::support::{Run, charter};

const BASE: &str = "policy/base.yml";
const PARENT: &str = "version: 1
humans: ['*@example.com']
owners: [ada]
agents:
  - username: ai-builder-acme
    budgets: {files: 3}
budgets:
  lines: 2
paths:
  protect: [/infra/]
";

fn child(more: &str) -> String {
    format!("version: 1\nextends: {BASE}\n{more}")
}

fn repo(more: &str) -> Repo {
    Repo::branched(&[("CHARTER.yml", &child(more)), (BASE, PARENT), ("infra/old.txt", "old\n")])
}

fn validate(files: &[(&str, &str)]) -> Run {
    charter(Repo::branched(files).path()).run(&["validate"])
}

fn set_by<'a>(verdict: &'a Value, rule: &str) -> Vec<&'a Value> {
    let of_rule = breaches(verdict).iter().filter(|breach| breach["rule"] == rule);
    of_rule.map(|breach| &breach["set_by"]).collect()
}

#[test]
fn values_are_overridden_lists_add_up_and_each_breach_names_its_file_and_line() {
    let repo = repo(
        "paths:\n  protect: [/db/]\nagents: [{username: AI-Builder-Acme, budgets: {risk: 0}}]\n",
    );
    touch(&repo, &["infra/a.txt", "db/a.txt", "app/a.txt", "app/b.txt"]);
    let verdict = verdict(&repo);
    let own = json!({"line": 4, "text": "protect: [/db/]"});
    let inherited = json!({"file": BASE, "line": 10, "text": "protect: [/infra/]"});
    assert_eq!(set_by(&verdict, "protected-path"), [&own, &inherited]);
    assert_eq!(set_by(&verdict, "budget-files")[0]["line"], 6);
    assert_eq!(set_by(&verdict, "budget-risk")[0]["line"], 5);
    let lines = verdict["budgets"].as_array().unwrap().iter().find(|it| it["name"] == "lines");
    assert_eq!((&lines.unwrap()["file"], &lines.unwrap()["line"]), (&json!(BASE), &json!(8)));
    for (format, words) in
        [("text", "policy/base.yml:8  lines: 2"), ("markdown", "line 8 of `policy/base.yml`")]
    {
        let run = check(&repo, &["--started-by", BUILDER, "--format", format]);
        assert!(run.stdout.contains(words), "{run:#?}");
    }

    let looser = self::repo("budgets: {lines: 3}\npaths:\n");
    touch(&looser, &["app/a.txt", "app/b.txt", "infra/a.txt"]);
    assert_eq!(rules(&super::verdict(&looser)), ["protected-path"]);
}

#[test]
fn the_shipped_example_judges_the_same_as_a_parent_however_it_is_saved() {
    let example = include_str!("../../../CHARTER.example.yml");
    let judged = |files: &[(&str, &str)]| {
        let repo = Repo::branched(files);
        touch(&repo, &["app/a.py", "infra/a.txt", "package.json"]);
        let verdict = verdict(&repo);
        let budgets = verdict["budgets"].as_array().unwrap().iter().map(|it| &it["limit"]);
        let texts = breaches(&verdict).iter().map(|it| [&it["message"], &it["set_by"]["line"]]);
        json!([Vec::from_iter(budgets), Vec::from_iter(texts), verdict["risk"], verdict["mode"]])
    };
    let from_windows = format!("\u{feff}{}", example.replace('\n', "\r\n"));
    for parent in [example, &from_windows] {
        assert_eq!(
            judged(&[("CHARTER.yml", &child("")), (BASE, parent)]),
            judged(&[("CHARTER.yml", example)])
        );
    }
}

#[test]
fn a_parent_is_read_from_the_target_and_nothing_lifts_its_protection() {
    let repo = repo("paths: {unprotect: [{path: /policy/, reason: ours}]}\n");
    repo.write(BASE, PARENT.replace("lines: 2", "lines: 2000"));
    touch(&repo, &["app/a.txt"]);
    let verdict = verdict(&repo);
    assert_eq!(rules(&verdict), ["budget-lines", "protected-path"]);
    assert_eq!(paths_of(&verdict, "protected-path"), [BASE]);
    assert_eq!(verdict_by(&repo, "ada")["outcome"], "pass");
}

#[test]
fn nobody_may_leave_the_charter_without_a_valid_parent() {
    type Edit = fn(&Repo);
    let edits: [(Edit, &str, u64); 5] = [
        (|repo| drop(repo.git(&["rm", BASE])), "CHARTER.yml", 2),
        (|repo| drop(repo.git(&["mv", BASE, "policy/new.yml"])), "CHARTER.yml", 2),
        (|repo| _ = repo.write(BASE, PARENT.replace("lines", "line")), BASE, 8),
        (|repo| _ = repo.write("CHARTER.yml", child("").replace("base", "b")), "CHARTER.yml", 2),
        (|repo| _ = repo.write("CHARTER.yml", child("owners: [ai-builder-acme]\n")), BASE, 5),
    ];
    for (edit, path, line) in edits {
        let repo = repo("");
        edit(&repo);
        repo.commit("chore: edit the policy");
        let verdict = verdict_by(&repo, "ada");
        assert_eq!(rules(&verdict), ["invalid-charter"]);
        let breach = &breaches(&verdict)[0];
        assert_eq!((&breach["path"], &breach["line"]), (&json!(path), &json!(line)), "{breach}");
    }

    let moved = repo("");
    moved.git(&["mv", BASE, "policy/new.yml"]);
    moved.write("CHARTER.yml", child("").replace("base", "new")).commit("chore: rename");
    assert_eq!(verdict_by(&moved, "ada")["outcome"], "pass");
}

#[test]
fn a_missing_parent_stops_every_command_and_only_its_repair_is_judged() {
    let repo = Repo::branched(&[("CHARTER.yml", &child(""))]);
    touch(&repo, &["app/a.txt"]);
    for command in ["check", "brief", "backtest"] {
        let run = charter(repo.path()).run(&[command]);
        let said = "CHARTER.yml:2: the parent `policy/base.yml` does not exist";
        assert!(run.exits(2).stderr.contains(said), "{run:#?}");
    }
    repo.write("CHARTER.yml", child("budgets: {lines: 9}\n")).commit("chore: loosen");
    check(&repo, &[]).exits(2);
    repo.write(BASE, PARENT).commit("fix: restore the parent");
    assert!(check(&repo, &[]).stderr.contains("so the built-in charter applies"));
}

#[test]
fn without_a_host_another_projects_parent_is_an_error_with_a_remedy() {
    let text = "version: 1\nextends: {project: acme/policy, file: base.yml}\n";
    let repo = Repo::branched(&[("CHARTER.yml", text)]);
    touch(&repo, &["app/a.txt"]);
    let run = check(&repo, &[]);
    for words in ["`acme/policy:base.yml` cannot be read", "CI_API_V4_URL", "`read_api`"] {
        assert!(run.exits(2).stderr.contains(words), "{run:#?}");
    }
}

#[test]
fn validate_shows_each_value_as_typed_and_where_it_came_from() {
    let parent = "version: 1\nextends: /top.yml\nowners: [no, &a 007]\nbudgets: {usd: 0.10}\n";
    let top = "version: 1\nowners: [ada]\nlicences: {allow: [MIT]}\nbudgets: {usd: 5, files: 2}\n";
    let own = child("owners: [ada]\nlicences:\n  except: [{package: x, reason: 'a: \"b\"'}]\n");
    let run = validate(&[("CHARTER.yml", &own), (BASE, parent), ("top.yml", top)]);
    let shown = run.exits(0).stdout.rsplit("\n\n").next().unwrap().lines();
    let shown = Vec::from_iter(shown.map(|it| Vec::from_iter(it.split_whitespace()).join(" ")));
    assert_eq!(
        shown,
        [
            "CHARTER.yml:1 version: 1",
            "policy/base.yml:3 owners[0]: no",
            "policy/base.yml:3 owners[1]: 007",
            "CHARTER.yml:3 owners[2]: \"ada\"",
            "top.yml:3 licences.allow[0]: \"MIT\"",
            "CHARTER.yml:5 licences.except[0].package: \"x\"",
            "CHARTER.yml:5 licences.except[0].reason: \"a: \\\"b\\\"\"",
            "policy/base.yml:4 budgets.usd: 0.10",
            "top.yml:4 budgets.files: 2",
        ]
    );
}

#[test]
fn each_mistake_is_shown_in_the_file_that_has_it() {
    for (more, parent, said) in [
        (
            "paths: {protect: [/a/]}",
            "version: 1\npaths: {protect: /b/}",
            "base.yml:2: expected a list",
        ),
        ("", "version: 2", "base.yml:1: this charter reads format 1"),
        ("", "version: 1\n\nowners: [a@b.c]", "    3 | owners: [a@b.c]"),
        ("", "version: 1\nowners: [", "policy/base.yml:"),
        ("budgets: {usd: }", "version: 1\nbudgets: {usd: 1}", "CHARTER.yml:3: a value is missing"),
        ("\nbudget: {}", "version: 1", "CHARTER.yml:4: unknown key `budget`"),
        ("", "password: hunter2", "CHARTER.yml:2: the parent `policy/base.yml` is not a charter"),
        ("", "version: 1\nextends: CHARTER.yml", "CHARTER.yml > policy/base.yml > CHARTER.yml"),
        ("", "version: 1\nextends: ../up.yml", "expected a path from the root"),
        ("", "version: 1\nextends: {project: a/b, file: c, ref: d}", "unknown key `ref`"),
    ] {
        let run = validate(&[("CHARTER.yml", &child(more)), (BASE, parent)]);
        assert!(run.exits(1).stdout.contains(said), "{said}: {run:#?}");
    }
}

#[test]
fn a_chain_may_have_five_parents() {
    for (parents, code) in [(5, 0), (6, 1)] {
        let file = |n: usize| {
            let name = if n == 0 { "CHARTER.yml".to_owned() } else { format!("{n}.yml") };
            let extends = if n < parents { format!("extends: {}.yml", n + 1) } else { "".into() };
            (name, format!("version: 1\n{extends}\n"))
        };
        let files = Vec::from_iter((0..=parents).map(file));
        let run = validate(&Vec::from_iter(files.iter().map(|(a, b)| (&a[..], &b[..]))));
        assert_eq!(run.exits(code).stdout.contains("over the limit of 5"), code == 1);
    }
}

#[test]
fn a_charter_in_a_subfolder_gets_a_warning_unless_it_is_a_parent() {
    const SAID: &str = "web/CHARTER.yml: a charter in a subfolder has no effect";
    let nested = ("web/CHARTER.yml", "version: 1\n");
    assert!(validate(&[("CHARTER.yml", "version: 1\n"), nested]).exits(0).stdout.contains(SAID));
    let extending = ("CHARTER.yml", "version: 1\nextends: web/CHARTER.yml\n");
    assert!(!validate(&[extending, nested]).exits(0).stdout.contains(SAID));

    let repo = repo("");
    touch(&repo, &[nested.0]);
    assert!(check(&repo, &["--started-by", "ada"]).exits(0).stderr.contains(SAID));
}
