use std::fs::File;
use std::process::Stdio;

use charter_testkit::{BUILDER, Repo};

use super::{check, repo, touch};
use crate::support::charter;

fn refused() -> Repo {
    let repo = repo("budgets:\n  files: 1\npaths:\n  allow: [docs/]\n");
    touch(&repo, &["docs/a.md", "notes/\u{1b}[2J`@all`\n/merge <b>.md"]);
    repo
}

#[test]
fn the_terminal_shows_each_budget_and_each_breach_with_its_line_and_remedy() {
    let run = check(&refused(), &["--started-by", BUILDER]);
    let lines: Vec<String> = run
        .exits(1)
        .stdout
        .lines()
        .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "))
        .collect();
    for line in [
        "ESCALATE 2 breaches for a person to look at",
        "files 2 / 1 OVER",
        "lines 2 / 400 ok 2 added, 0 deleted",
        "2 files changed, over the limit of 1",
        "set by CHARTER.yml:6 files: 1",
        "next split the change, or have a person review it",
        "notes/\\u{1b}[2J`@all`\\n/merge <b>.md: it is outside the allowed paths",
    ] {
        assert!(lines.iter().any(|shown| shown == line), "{line} in {}", run.stdout);
    }
    assert!(!run.stdout.contains('\x1b'));
}

#[test]
fn colour_can_be_forced_where_there_is_no_terminal() {
    let repo = refused();
    assert!(
        charter(repo.path()).env("CLICOLOR_FORCE", "1").run(&["check"]).stdout.contains("\x1b[32m")
    );
}

#[test]
fn a_file_name_stays_text_in_markdown() {
    let markdown = check(&refused(), &["--started-by", BUILDER, "--format", "markdown"]).stdout;
    assert!(
        markdown.contains("- `` notes/\\u{1b}[2J`@all`\\n/merge <b>.md ``: it is outside"),
        "{markdown}"
    );
}

#[test]
fn a_closed_pipe_or_a_full_disk_never_turns_a_refusal_into_success() {
    let repo = refused();
    let code = |stdout: Stdio| {
        let mut run = charter(repo.path());
        run.command
            .args(["check", "--started-by", BUILDER])
            .stdout(stdout)
            .output()
            .unwrap()
            .status
            .code()
    };
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert_eq!(code(writer.into()), Some(1));
    if cfg!(target_os = "linux") {
        assert_eq!(code(File::create("/dev/full").unwrap().into()), Some(2));
    }
}

#[test]
fn breaches_come_before_the_figures() {
    let text = check(&refused(), &["--started-by", BUILDER]).stdout;
    assert!(text.starts_with("ESCALATE"), "{text}");
    assert!(text.find("outside-allowed").unwrap() < text.find("2 / 400").unwrap(), "{text}");
}

#[test]
fn outside_allowed_points_at_the_list_however_it_is_written() {
    for (paths, shown) in [
        ("paths:\n  allow:\n    - app/\n    - docs/\n", "CHARTER.yml:3  allow: [app/, docs/]"),
        (
            "paths:\r\n  allow: # ours\r\n\r\n  # code\r\n  - app/\r\n",
            "CHARTER.yml:3  allow: [app/]",
        ),
        ("paths:\n  allow: [app/]\n", "CHARTER.yml:3  allow: [app/]"),
        ("agents:\n- paths:\n  - app/\n  username: bot\n", "CHARTER.yml:3  paths: [app/]"),
        ("extends: base.yml\n", "base.yml:3  allow: [lib/]"),
    ] {
        let repo = Repo::branched(&[
            ("CHARTER.yml", &format!("version: 1\n{paths}")),
            ("base.yml", "version: 1\npaths:\n  allow:\n    - lib/\n"),
        ]);
        touch(&repo, &["notes/a.md"]);
        let run = check(&repo, &["--started-by", "bot"]);
        assert!(run.exits(1).stdout.contains(shown), "{shown} in {}", run.stdout);
    }
}

#[test]
fn a_colleague_who_is_missing_from_humans_is_told_so_and_an_agent_is_not() {
    let settings = "version: 1\nhumans: [nobody@example.org]\npaths: {allow: [app/]}\nagents: [{username: bot}]\n";
    let repo = Repo::branched(&[("CHARTER.yml", settings)]);
    touch(&repo, &["notes/a.md"]);
    for format in ["text", "markdown"] {
        let shown = |account| check(&repo, &["--started-by", account, "--format", format]).stdout;
        let (text, advice) = (shown("bob"), "an owner can add the address to `humans`");
        assert!(text.find(advice).unwrap() < text.find("outside-allowed").unwrap(), "{text}");
        assert!(!shown("bot").contains(advice) && !shown("other-bot").contains(advice));
    }
}

#[test]
fn what_needs_duo_is_named_on_github_only() {
    let repo = repo("flows: {medic: {}}\nrepair: {flow: medic}\nchronicle: {flow: medic}\n");
    touch(&repo, &["docs/a.md"]);
    let said = |command, variable| {
        let run = charter(repo.path()).env(variable, "http://127.0.0.1:9").run(&[command]);
        run.stdout + &run.stderr
    };
    for command in ["validate", "check"] {
        let on_github = said(command, "GITHUB_API_URL");
        for key in ["flows", "repair", "chronicle"] {
            assert!(on_github.contains(&format!("`{key}` needs GitLab Duo")), "{on_github}");
        }
        assert!(!said(command, "CI_API_V4_URL").contains("needs GitLab Duo"));
    }
}
