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
