//! Changes to files that the target has moved since.

use charter_testkit::{Commit, GitLab, OWNER, Repo};
use serde_json::Value;

use super::{AGENTS, PEOPLE, breaches, paths_of, rules, verdict};
use crate::gate::gate;

const PROTECTED: &str = "paths: {protect: [/infra/]}\n";

fn text(name: &str) -> String {
    (0..20).map(|n| format!("{name} line {n}\n")).collect()
}

/// `main` runs these git commands, then edits the first line of the files named.
fn scene(more: &str, moves: &[&[&str]], edited: &[&str]) -> Repo {
    let repo = Repo::branched(&[
        ("CHARTER.yml", &format!("{PEOPLE}{AGENTS}{more}")),
        ("app/a.txt", &text("a")),
        ("app/ops/b.txt", &text("b")),
        ("app/ops/deep/c.txt", &text("c")),
    ]);
    repo.git(&["switch", "-q", "main"]);
    repo.write("infra/keep.txt", "keep\n");
    for command in moves {
        repo.git(command);
    }
    for path in edited {
        let content = std::fs::read_to_string(repo.path().join(path)).unwrap();
        repo.write(path, content.replacen("line 0", "first", 1));
    }
    repo.commit("refactor: move");
    repo.git(&["switch", "-q", "work"]);
    repo
}

fn append(repo: &Repo, line: &str) -> Value {
    repo.write("app/a.txt", text("a") + line).commit("feat: edit");
    verdict(repo)
}

#[test]
fn an_edit_is_judged_where_git_merges_it_and_keeps_its_digest_there() {
    for (to, is_edited) in [("infra/a.txt", false), ("infra/a.txt", true), ("infra/z.txt", true)] {
        let repo = scene(PROTECTED, &[&["mv", "app/a.txt", to]], &[to][..usize::from(is_edited)]);
        let before = append(&repo, "more\n");
        assert_eq!(paths_of(&before, "protected-path"), [to]);
        let message = breaches(&before)[0]["message"].as_str().unwrap();
        assert!(message.starts_with("the change to `app/a.txt` lands here"), "{message}");
        repo.git(&["rebase", "-q", "main"]);
        assert_eq!(verdict(&repo)["change"]["digest"], before["change"]["digest"]);
    }
}

#[test]
fn a_deletion_or_a_rename_follows_the_file_too() {
    for command in [&["rm", "-q", "app/a.txt"], &["mv", "app/a.txt", "app/z.txt"]] {
        let repo = scene(PROTECTED, &[&["mv", "app/a.txt", "infra/a.txt"]], &[]);
        repo.git(command);
        repo.commit("refactor: tidy");
        assert_eq!(paths_of(&verdict(&repo), "protected-path"), ["infra/a.txt"]);
    }
}

#[test]
fn a_new_file_follows_its_folder() {
    for edited in [&[][..], &["infra/run/b.txt", "infra/run/deep/c.txt"]] {
        let repo = scene(PROTECTED, &[&["mv", "app/ops", "infra/run"]], edited);
        repo.git(&["mv", "app/a.txt", "app/ops/a.txt"]);
        super::touch(&repo, &["app/ops/deep/n.txt", "app/ops/sub/n.txt", "app/stays.txt"]);
        let landed = ["infra/run/a.txt", "infra/run/deep/n.txt", "infra/run/sub/n.txt"];
        assert_eq!(paths_of(&verdict(&repo), "protected-path"), landed);
        repo.git(&["-c", "merge.directoryRenames=true", "merge", "-q", "--no-edit", "main"]);
        assert_eq!(paths_of(&verdict(&repo), "protected-path"), landed);
    }
}

#[test]
fn an_edit_may_land_on_any_exact_copy() {
    // The target keeps one of two equal files, or two copies of one, or a copy and an edited one.
    let edited = text("a").replacen("line 0", "first", 1);
    for (twin, kept) in [
        (true, &[("infra/a.txt", text("a"))][..]),
        (false, &[("infra/a.txt", text("a")), ("a/a.txt", text("a"))]),
        (true, &[("infra/z.txt", edited), ("a/a.txt", text("a"))]),
    ] {
        let repo = Repo::branched(&[
            ("CHARTER.yml", &format!("{PEOPLE}{AGENTS}{PROTECTED}")),
            ("ant/a.txt", &text(if twin { "a" } else { "other" })),
            ("app/a.txt", &text("a")),
        ]);
        repo.git(&["switch", "-q", "main"]);
        repo.git(&["rm", "-q", "ant/a.txt", "app/a.txt"]);
        for (path, content) in kept {
            repo.write(path, content);
        }
        repo.commit("refactor: move");
        repo.git(&["switch", "-q", "work"]);
        assert_eq!(paths_of(&append(&repo, "more\n"), "protected-path"), [kept[0].0]);
    }
}

#[test]
fn a_folder_that_the_change_moves_takes_the_targets_new_files_along() {
    let repo = scene("paths: {protect: ['/lib/*.tf']}", &[], &[]);
    repo.git(&["mv", "app/ops", "lib"]);
    repo.commit("refactor: move");
    assert_eq!(rules(&verdict(&repo)), [""; 0]);
    repo.git(&["switch", "-q", "main"]);
    repo.write("app/ops/new.tf", text("new"))
        .write("app/stays.tf", text("stays"))
        .commit("feat: add");
    repo.git(&["switch", "-q", "work"]);
    let before = verdict(&repo);
    assert_eq!(paths_of(&before, "protected-path"), ["lib/new.tf"]);
    repo.git(&["-c", "merge.directoryRenames=true", "merge", "-q", "--no-edit", "main"]);
    assert_eq!(verdict(&repo)["change"]["digest"], before["change"]["digest"]);
}

#[test]
fn other_moves_and_deletions_on_the_target_are_no_breach() {
    for command in [
        &["mv", "app/ops/b.txt", "infra/b.txt"],
        &["mv", "app/a.txt", "app/z.txt"],
        &["rm", "-q", "app/a.txt"],
    ] {
        let repo = scene(PROTECTED, &[command], &[]);
        repo.write("app/ops/new.txt", "new\n");
        assert_eq!(rules(&append(&repo, "more\n")), [""; 0]);
    }
}

#[test]
fn every_setting_that_names_paths_sees_the_new_one() {
    for (more, to, rule) in [
        ("", "AGENTS.md", "protected-path"),
        ("paths: {allow: [/app/]}", "infra/a.txt", "outside-allowed"),
        ("risk: {sensitive: {/infra/: 50}}", "infra/a.txt", "budget-risk"),
        ("paths: {uncounted: [/app/]}\nbudgets: {lines: 0}", "infra/a.txt", "budget-lines"),
        (
            "evidence: {require: [{kind: junit, when_changed: [/infra/]}]}",
            "infra/a.txt",
            "evidence-missing",
        ),
    ] {
        assert_eq!(rules(&append(&scene(more, &[], &[]), "more\n")), [""; 0], "{more}");
        let repo = scene(more, &[&["mv", "app/a.txt", to]], &[]);
        assert_eq!(rules(&append(&repo, "more\n")), [rule], "{more}");
    }
}

#[test]
fn tripwires_and_their_exemptions_go_by_the_new_name() {
    for (exempt, expected) in [("/app/", &["dynamic-code"][..]), ("/app/, /infra/", &[])] {
        let more = format!("exempt: [{{rule: dynamic-code, paths: [{exempt}], reason: a test}}]");
        let repo = scene(&more, &[&["mv", "app/a.txt", "infra/a.js"]], &[]);
        assert_eq!(rules(&append(&repo, ";eval(input)\n")), expected);
    }
}

#[test]
fn the_gate_follows_a_move_and_an_owner_can_accept_it() {
    let gitlab = GitLab::start();
    let project = gitlab.project("acme/shop");
    project.commit("main", Commit::new("feat: add").file("app/a.txt", text("a")));
    let request = project.change().file("app/a.txt", text("a") + "more\n").open();
    let edited = text("a").replacen("line 0", "first", 1);
    project.commit(
        "main",
        Commit::new("refactor: move").delete("app/a.txt").file("AGENTS.md", edited),
    );
    let verdict = &gate(&gitlab, &project, &request)["verdict"];
    assert_eq!(paths_of(verdict, "protected-path"), ["AGENTS.md"]);
    let digest = verdict["change"]["digest"].as_str().unwrap();
    request.comment(OWNER, &format!("charter accept {digest} I read it"));
    assert_eq!(gate(&gitlab, &project, &request)["verdict"]["outcome"], "accepted");
}
