//! A full copy of a server's branch, and a commit that is pushed back without a checkout.

use std::fs::{self, File};
use std::thread;

use bstr::ByteSlice;

use super::fetch::{FetchFrom, PAUSES, Remote, STALL, refspec};
use super::{Repo, git};
use crate::base::threads::locked;
use crate::base::{Context, Error, Oid, RepoPath, Result};

const NEW_REF: &str = "refs/charter/new";
const CANNOT_WRITE: &str = "cannot write to a temporary folder";

pub struct NewCommit<'a> {
    /// `None` for a repository's first.
    pub parent: Option<&'a Oid>,
    pub name: &'a str,
    pub email: &'a str,
    pub message: &'a str,
    /// Each path and its text.
    pub files: &'a [(&'a str, String)],
}

impl Repo {
    /// A scratch repository with all the history of `tip`, which is its `HEAD`.
    pub fn copy_of(remote: Remote, tip: &Oid) -> Result<Self> {
        let repo = Self::scratch(remote)?;
        repo.fetch_whole(tip, None)?;
        fs::write(repo.git.git_dir.join("HEAD"), format!("{tip}\n")).context(CANNOT_WRITE)?;
        Ok(repo)
    }

    /// What a request from `tip` into `HEAD` would change.
    pub fn paths_changed_by(&self, tip: &Oid) -> Result<Vec<RepoPath>> {
        self.fetch_whole(tip, None)?;
        let range = format!("HEAD...{tip}");
        let names = self.git.run(&["diff", "--name-only", "--no-renames", "-z", &range, "--"])?;
        Ok(names.split_str("\0").filter(|it| !it.is_empty()).map(RepoPath::from_bytes).collect())
    }

    /// Never forces, so it fails if the branch has moved on from the parent.
    pub fn push_commit(remote: Remote, branch: &str, commit: &NewCommit<'_>) -> Result<()> {
        let repo = Self::scratch(remote)?;
        if let Some(parent) = commit.parent {
            repo.fetch_whole(parent, Some("--depth=1"))?;
        }
        let script = repo.git.git_dir.join("commit");
        let script = fs::write(&script, commit.script()).and_then(|()| File::open(&script));
        let import = ["fast-import", "--quiet", "--date-format=now"];
        git::run(repo.git.reader().args(import).stdin(script.context(CANNOT_WRITE)?))?;

        // The same commit can be pushed any number of times.
        let mut pushed = repo.push(branch);
        for pause in PAUSES.into_iter().take(2) {
            if pushed.is_err() {
                thread::sleep(pause);
                pushed = repo.push(branch);
            }
        }
        pushed
    }

    fn fetch_whole(&self, commit: &Oid, option: Option<&str>) -> Result<()> {
        let request = refspec(commit.as_str(), &format!("refs/charter/{commit}"))? + "\n";
        let fetched = locked(&self.fetch_from).fetch(&self.git, &[], option, &request);
        self.end_readers();
        fetched
    }

    fn push(&self, branch: &str) -> Result<()> {
        let from = locked(&self.fetch_from);
        let FetchFrom::Server { remote, user } = &*from else {
            return Err(Error::new("only a scratch repository is pushed from"));
        };
        let mut push = remote.git(user);
        push.envs(STALL).current_dir(&self.git.git_dir);
        push.args(["--git-dir=.", "push", "--quiet", "--", "charter"]);
        git::run(push.arg(format!("{NEW_REF}:refs/heads/{branch}"))).map(drop).map_err(|error| {
            Error::new(format_args!("cannot push `{branch}`: {}", from.redact(error.problem)))
                .remedy("check the push rules, and that the token may push code and CI files")
        })
    }
}

impl NewCommit<'_> {
    /// As `git fast-import` reads it.
    fn script(&self) -> String {
        let data = |text: &str| format!("data {}\n{text}\n", text.len());
        let [name, email] = [self.name, self.email].map(|it| it.replace(['<', '>', '\n'], " "));
        let mut script = format!("commit {NEW_REF}\ncommitter {name} <{email}> now\n");
        script += &data(self.message);
        script.extend(self.parent.map(|parent| format!("from {parent}\n")));
        for (path, text) in self.files {
            script += &format!("M 100644 inline {path}\n{}", data(text));
        }
        script
    }
}
