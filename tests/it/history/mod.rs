//! `backtest`, `calibrate` and the risk score that they measure.

mod backtest;
mod calibrate;
mod ledger;
mod outcomes;
mod risk;

use std::io::Write;
use std::process::Stdio;

use charter_testkit::{Repo, git_command};

/// Commits on `main`, a day apart: each a message and the files that it writes.
fn history<'a>(commits: impl IntoIterator<Item = (&'a str, Vec<(String, String)>)>) -> Repo {
    let data = |text: &str| format!("data {}\n{text}\n", text.len());
    let mut stream = String::new();
    for (day, (message, files)) in commits.into_iter().enumerate() {
        let time = 1_700_000_000 + day * 86_400;
        stream += &format!("commit refs/heads/main\ncommitter A <ada@example.com> {time} +0000\n");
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

fn file(path: &str, content: &str) -> Vec<(String, String)> {
    vec![(path.to_owned(), content.to_owned())]
}

fn lines(tag: impl std::fmt::Display, count: usize) -> String {
    (0..count).map(|n| format!("call({tag}, {n});\n")).collect()
}
