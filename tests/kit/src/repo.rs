//! A real git repository in a temporary folder.

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

pub const HUMAN_EMAIL: &str = "ada@example.com";

/// `git` in `dir`, with a fixed identity and none of the machine's configuration.
pub fn git_command(dir: &Path) -> Command {
    let mut git = Command::new("git");
    git.current_dir(dir)
        .env("GIT_CONFIG_GLOBAL", "/dev/null")
        .env("GIT_CONFIG_NOSYSTEM", "1")
        .env_remove("GIT_DIR")
        .env_remove("GIT_INDEX_FILE")
        .envs([("GIT_AUTHOR_NAME", "Ada"), ("GIT_COMMITTER_NAME", "Ada")])
        .envs([("GIT_AUTHOR_EMAIL", HUMAN_EMAIL), ("GIT_COMMITTER_EMAIL", HUMAN_EMAIL)]);
    git
}

pub struct Repo {
    dir: TempDir,
}

impl Default for Repo {
    fn default() -> Self {
        Self::new()
    }
}

impl Repo {
    /// An empty repository on the branch `main`.
    pub fn new() -> Self {
        let repo = Self { dir: TempDir::new().expect("a temporary folder") };
        repo.git(&["init", "--quiet", "--template=", "--initial-branch=main"]);
        repo
    }

    /// `files` committed on `main`, and a new branch `work` checked out.
    pub fn branched(files: &[(&str, &str)]) -> Self {
        let repo = Self::new();
        for (path, content) in files {
            repo.write(path, content);
        }
        repo.commit("chore: start");
        repo.git(&["switch", "--quiet", "--create", "work"]);
        repo
    }

    /// A full clone with `branch` checked out.
    pub(crate) fn cloned(origin: &str, branch: &str) -> Self {
        let repo = Self::new();
        repo.git(&["remote", "add", "origin", origin]);
        repo.git(&["fetch", "--quiet", "--tags", "origin"]);
        repo.git(&["checkout", "--quiet", "-B", branch, &format!("origin/{branch}")]);
        repo
    }

    pub fn path(&self) -> &Path {
        self.dir.path()
    }

    /// Runs git and returns what it printed, trimmed.
    pub fn git(&self, args: &[&str]) -> String {
        run(git_command(self.path()).args(args))
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path().join(path);
        fs::create_dir_all(path.parent().expect("a parent folder")).expect("the folder is made");
        fs::write(path, content).expect("the file is written");
        self
    }

    /// Commits everything as a person, and returns the commit's id.
    pub fn commit(&self, message: &str) -> String {
        self.commit_as(HUMAN_EMAIL, HUMAN_EMAIL, message)
    }

    pub fn commit_as(&self, author_email: &str, committer_email: &str, message: &str) -> String {
        self.git(&["add", "--all", "--force"]);
        run(git_command(self.path())
            .envs([("GIT_AUTHOR_EMAIL", author_email), ("GIT_COMMITTER_EMAIL", committer_email)])
            .args(["commit", "--quiet", "--allow-empty", "--message", message]));
        self.git(&["rev-parse", "HEAD"])
    }
}

pub(crate) fn run(git: &mut Command) -> String {
    let output = git.output().expect("git starts");
    assert!(output.status.success(), "{git:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}
