//! Starts the binary with an environment that holds nothing but what the test gives it.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

pub struct Charter {
    pub command: Command,
}

#[derive(Debug)]
pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub fn charter(dir: impl AsRef<Path>) -> Charter {
    let mut command = Command::new(env!("CARGO_BIN_EXE_charter"));
    command.current_dir(dir).env_clear();
    command.env("PATH", std::env::var_os("PATH").unwrap()).env("GIT_CONFIG_NOSYSTEM", "1");
    Charter { command }
}

/// A folder of the public corpus that `CHARTER_CORPUS` names, for `#[ignore]`d `corpus_` tests.
pub fn corpus(folder: &str) -> PathBuf {
    let root = std::env::var_os("CHARTER_CORPUS").expect("CHARTER_CORPUS names the corpus");
    Path::new(&root).join(folder)
}

impl Charter {
    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn run(mut self, args: &[&str]) -> Run {
        let output = self.command.args(args).output().unwrap();
        Run {
            code: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

impl Run {
    #[track_caller]
    pub fn exits(&self, code: i32) -> &Self {
        assert_eq!(self.code, Some(code), "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }
}
