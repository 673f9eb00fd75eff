//! Input around the limits, under a cap of 1 GB on the address space.
//!
//! The tests named `large_*` are slow, and are ignored by default.
#![cfg(target_os = "linux")]

mod archives;
mod changes;
mod logs;
mod output;
mod reports;
mod yaml;

use std::path::Path;
use std::process::Command;

use charter::base::limits::Limit;
use charter_testkit::Repo;

use crate::support::{Charter, Run, charter};

const DEEP: usize = 100_000;

fn capped(dir: &Path) -> Charter {
    let plain = charter(dir).command;
    let mut command = Command::new("sh");
    command.args(["-c", r#"ulimit -v 1000000 && exec "$0" "$@""#]).arg(plain.get_program());
    let variables = plain.get_envs().filter_map(|(name, value)| Some((name, value?)));
    command.current_dir(dir).env_clear().envs(variables);
    Charter { command }
}

/// A change that passes until it is given a bad report or log.
fn small_change() -> Repo {
    let rules = "version: 1\nbudgets: {credits: 25}\nlicences: {allow: [MIT]}\n";
    let repo = Repo::branched(&[("CHARTER.yml", rules)]);
    repo.write("app/a.txt", "a\n").commit("feat: add");
    repo
}

fn check(repo: &Repo, more: &[&str]) -> Run {
    capped(repo.path()).run(&[&["check"], more].concat())
}

fn nested(open: &str, close: &str) -> String {
    open.repeat(DEEP) + &close.repeat(DEEP)
}

/// Nine to the power of twelve values, the last list of which is `*a12`.
fn aliases() -> String {
    let level = |n| format!("a{n}: &a{n} [{}]\n", vec![format!("*a{}", n - 1); 9].join(", "));
    "a0: &a0 x\n".to_owned() + &(1..=12).map(level).collect::<String>()
}

#[track_caller]
fn assert_names(run: &Run, code: i32, limit: Limit) {
    let said = format!("{}{}", run.exits(code).stdout, run.stderr);
    assert!(said.contains(&limit.exceeded().problem), "{} is not in:\n{said}", limit.what);
}
