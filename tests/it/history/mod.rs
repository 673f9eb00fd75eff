//! `backtest`, `calibrate` and the risk score that they measure.

mod backtest;
mod calibrate;
mod ledger;
mod outcomes;
mod risk;

use std::io::Write;
use std::process::Stdio;

use charter_testkit::{Repo, git_command};

type Files = Vec<(String, String)>;

/// Commits on `main`, a day apart: each a message and the files that it writes.
fn history<'a>(commits: impl IntoIterator<Item = (&'a str, Files)>) -> Repo {
    history_by(commits.into_iter().map(|(message, files)| ("A <ada@example.com>", message, files)))
}

/// As [`history`], each with its author's `Name <email>` first.
pub fn history_by<'a>(commits: impl IntoIterator<Item = (&'a str, &'a str, Files)>) -> Repo {
    let data = |text: &str| format!("data {}\n{text}\n", text.len());
    let mut stream = String::new();
    for (day, (author, message, files)) in commits.into_iter().enumerate() {
        let time = 1_700_000_000 + day * 86_400;
        stream += &format!("commit refs/heads/main\ncommitter {author} {time} +0000\n");
        stream += &data(message);
        for (path, content) in files {
            stream += &format!("M 100644 inline {path}\n{}", data(&content));
        }
    }
    let repo = Repo::new();
    let mut git = git_command(repo.path());
    let mut git = git.args(["fast-import", "--quiet"]).stdin(Stdio::piped()).spawn().unwrap();
    git.stdin.take().unwrap().write_all(stream.as_bytes()).unwrap();
    assert!(git.wait().unwrap().success());
    repo
}

pub fn file(path: &str, content: &str) -> Files {
    vec![(path.to_owned(), content.to_owned())]
}

pub fn lines(tag: impl std::fmt::Display, count: usize) -> String {
    (0..count).map(|n| format!("call({tag}, {n});\n")).collect()
}
