//! Starts git so that no setting, hook or variable can alter its output or make it run a program.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Mutex;

use bstr::ByteSlice;

use crate::base::threads::locked;
use crate::base::{Context, Error, Oid, Result, limits};

/// Git takes a file that does not exist for an empty one.
const NO_FILE: &str = "/nonexistent/charter";

const ENVIRONMENT: [(&str, &str); 9] = [
    ("GIT_NO_REPLACE_OBJECTS", "1"),
    ("GIT_GRAFT_FILE", NO_FILE),
    // Loading the index costs more than a whole check in a large checkout.
    ("GIT_INDEX_FILE", NO_FILE),
    ("GIT_ATTR_NOSYSTEM", "1"),
    ("GIT_OPTIONAL_LOCKS", "0"),
    ("GIT_NO_LAZY_FETCH", "1"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("GIT_FLUSH", "1"),
    ("LC_ALL", "C"),
];

const SETTINGS: [&str; 9] = [
    "core.hooksPath=/dev/null",
    "core.fsmonitor=",
    "core.useReplaceRefs=false",
    "core.attributesFile=/dev/null",
    // Git streams a file past this size, and maps no more of a pack than these two allow.
    "core.bigFileThreshold=32m",
    "core.packedGitWindowSize=32m",
    "core.packedGitLimit=128m",
    "attr.tree=",
    // A long replay fills this cache in every process, and a larger one makes it no faster.
    "core.deltaBaseCacheLimit=32m",
];

/// Where a repository is on disk.
#[derive(Debug)]
pub struct Git {
    /// The work tree, or the repository itself if it is bare.
    pub root: PathBuf,
    pub git_dir: PathBuf,
    /// Differs from `git_dir` in a linked work tree.
    common_dir: PathBuf,
    /// None until it is asked for, and again after a fetch.
    storage: Mutex<Option<Storage>>,
}

/// How the objects are kept.
#[derive(Debug, Clone, Copy)]
struct Storage {
    is_partial: bool,
    has_loose_objects: bool,
}

impl Git {
    /// Finds the repository that holds `dir`. Git is then told where it is, which works in a
    /// checkout that another user owns, as in a CI job.
    pub fn discover(dir: &Path) -> Result<Self> {
        let remedy = "run charter inside a git repository, or name one with --repo";
        let start = fs::canonicalize(dir)
            .context(format_args!("cannot open {}", dir.display()))
            .map_err(|error| error.remedy(remedy))?;
        for root in start.ancestors() {
            let dot_git = root.join(".git");
            let git_dir = match pointer(&dot_git, "gitdir:") {
                Some(linked) => root.join(linked),
                None if dot_git.join("HEAD").is_file() => dot_git,
                None if is_bare(root) => root.to_owned(),
                None => continue,
            };
            let common = pointer(&git_dir.join("commondir"), "").unwrap_or_default();
            return Ok(Self {
                root: root.to_owned(),
                common_dir: git_dir.join(common),
                git_dir,
                storage: Mutex::default(),
            });
        }
        Err(Error::new(format_args!("{} is not in a git repository", start.display()))
            .remedy(remedy))
    }

    pub fn is_shallow(&self) -> bool {
        self.common_dir.join("shallow").exists()
    }

    /// Whether the clone was made with a filter, and so may lack the content of files.
    pub fn is_partial(&self) -> bool {
        self.storage().is_partial
    }

    fn storage(&self) -> Storage {
        let names = |folder| {
            let entries = fs::read_dir(self.common_dir.join(folder)).into_iter().flatten();
            entries.flatten().map(|entry| entry.file_name())
        };
        *locked(&self.storage).get_or_insert_with(|| Storage {
            is_partial: names("objects/pack")
                .any(|it| it.as_encoded_bytes().ends_with(b".promisor")),
            has_loose_objects: names("objects").any(|folder| folder.len() == 2),
        })
    }

    pub fn note_fetch(&self) {
        *locked(&self.storage) = None;
    }

    /// The object's own file, if it has one that is too large to hold.
    pub fn large_loose_file(&self, id: &Oid) -> Option<PathBuf> {
        let (folder, name) = self.storage().has_loose_objects.then(|| id.as_str().split_at(2))?;
        let path = self.common_dir.join("objects").join(folder).join(name);
        (path.metadata().ok()?.len() > limits::CHANGED_TEXT.max).then_some(path)
    }

    /// Git in this repository, with no work tree, no network and none of the machine's settings.
    pub fn reader(&self) -> Command {
        let mut git = isolated();
        git.current_dir(&self.git_dir).args(["--git-dir=.", "--work-tree=."]);
        git.env("GIT_ALLOW_PROTOCOL", "");
        git
    }

    pub fn run(&self, args: &[&str]) -> Result<Vec<u8>> {
        run(self.reader().args(args))
    }

    /// Runs a command that prints one id a line.
    pub fn ids(&self, args: &[&str]) -> Result<Vec<Oid>> {
        self.run(args)?.lines().map(oid).collect()
    }
}

fn is_bare(dir: &Path) -> bool {
    dir.join("HEAD").is_file() && dir.join("objects").is_dir() && dir.join("refs").is_dir()
}

/// The path in one of the one-line files with which git links folders.
fn pointer(file: &Path, prefix: &str) -> Option<PathBuf> {
    Some(fs::read_to_string(file).ok()?.strip_prefix(prefix)?.trim().into())
}

/// Git with only those of its variables whose names start with one of `kept`.
pub fn command(kept: &[&str]) -> Command {
    let mut git = Command::new("git");
    for (name, _) in std::env::vars_os() {
        let text = name.to_string_lossy();
        let is_kept = text == "GIT_EXEC_PATH" || kept.iter().any(|start| text.starts_with(start));
        if (text.starts_with("GIT_") && !is_kept) || text.starts_with("CHARTER_") {
            git.env_remove(&name);
        }
    }
    git.envs(ENVIRONMENT).args(SETTINGS.into_iter().flat_map(|setting| ["-c", setting]));
    git.stdin(Stdio::null());
    git
}

/// Git without the machine's or the user's configuration.
pub fn isolated() -> Command {
    let mut git = command(&[]);
    git.env("GIT_CONFIG_NOSYSTEM", "1").env("GIT_CONFIG_GLOBAL", "/dev/null");
    git
}

/// What git printed. Exit code 1 with no error message means that it found nothing.
pub fn run(git: &mut Command) -> Result<Vec<u8>> {
    let output = git.output().map_err(cannot_start)?;
    if output.status.success() || (output.status.code() == Some(1) && output.stderr.is_empty()) {
        return Ok(output.stdout);
    }
    Err(Error::new(format_args!("git failed: {}", complaint(&output.stderr)))
        .remedy("check the repository with `git fsck`, or clone it again"))
}

pub fn cannot_start(cause: std::io::Error) -> Error {
    let error = Error::new(format_args!("cannot start git: {cause}"));
    match cause.kind() {
        ErrorKind::NotFound => error.remedy("install git 2.32 or later and put it on the PATH"),
        _ => error,
    }
}

/// The last lines of git's error output, joined into one.
pub fn complaint(stderr: &[u8]) -> String {
    let text = stderr.to_str_lossy();
    let said: Vec<_> = text
        .lines()
        .map(|line| line.trim().trim_start_matches("fatal: "))
        .filter(|line| !line.is_empty() && !line.starts_with("hint:"))
        .collect();
    said[said.len().saturating_sub(6)..].join(" ")
}

pub fn oid(hex: &[u8]) -> Result<Oid> {
    hex.to_str_lossy().parse()
}
