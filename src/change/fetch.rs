//! Gets what a clone lacks: commits, deeper history, and the content of files.

use std::collections::BTreeSet;
use std::fmt;
use std::io::{Read, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use sha2::{Digest, Sha256};

use super::Repo;
use super::git::{self, Git};
use super::pipe::locked;
use crate::base::{Context, Error, Oid, Result};

const TIMEOUT: Duration = Duration::from_secs(600);
const STALL_SECONDS: &str = "60";
const FIRST_DEPTH: &str = "--depth=32";
const DEEPER: [&str; 4] = ["--deepen=64", "--deepen=512", "--deepen=4096", "--unshallow"];

/// How git tells of a fault that may pass, and the pauses before it is tried again.
const PASSING: [&str; 9] = [
    "error: 429",
    "error: 50",
    "HTTP 429",
    "HTTP 50",
    "Empty reply",
    "Connection reset",
    "transfer closed",
    "unexpected disconnect",
    "early EOF",
];
const PAUSES: [Duration; 3] =
    [Duration::from_millis(250), Duration::from_secs(1), Duration::from_secs(4)];

/// What a person's own `git fetch` needs in order to reach `origin`.
const TRANSPORT_VARIABLES: &[&str] =
    &["GIT_SSH", "GIT_SSL", "GIT_CONFIG_", "GIT_ASKPASS", "GIT_PROXY_SSL", "GIT_ALLOW_PROTOCOL"];

const FETCH: [&str; 9] = [
    "-c",
    "maintenance.auto=false",
    "fetch",
    "--quiet",
    "--no-tags",
    "--no-prune",
    "--no-write-fetch-head",
    "--no-recurse-submodules",
    "--stdin",
];

/// A repository on a server.
#[derive(Clone)]
pub struct Remote {
    pub url: String,
    pub token: Option<String>,
    /// The certificates to trust, in PEM.
    pub ca_file: Option<PathBuf>,
}

impl fmt::Debug for Remote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Remote").finish_non_exhaustive()
    }
}

#[derive(Debug)]
pub enum Source {
    /// The clone's own remote, reached as its user would. Outside CI, git's refusal to act in
    /// another user's repository stands, because a fetch obeys that repository's settings.
    Origin {
        in_ci: bool,
    },
    Server {
        remote: Remote,
        user: &'static str,
    },
}

impl Source {
    fn git(&self, repo: &Git) -> Command {
        let mut command = match self {
            Self::Origin { .. } => git::command(TRANSPORT_VARIABLES),
            Self::Server { remote, user } => remote.git(user),
        };
        command.current_dir(&repo.root);
        if !matches!(self, Self::Origin { in_ci: false }) {
            command.arg("--git-dir").arg(&repo.git_dir);
        }
        command
            .envs([("GIT_HTTP_LOW_SPEED_LIMIT", "1"), ("GIT_HTTP_LOW_SPEED_TIME", STALL_SECONDS)]);
        command
    }

    fn name(&self) -> &'static str {
        match self {
            Self::Origin { .. } => "origin",
            Self::Server { .. } => "charter",
        }
    }

    /// A server may repeat what it was sent.
    fn redact(&self, text: String) -> String {
        let Self::Server { remote, user } = self else { return text };
        let secrets = [remote.credentials(user), remote.token.clone()].into_iter().flatten();
        secrets
            .filter(|secret| !secret.is_empty())
            .fold(text, |text, secret| text.replace(&secret, "***"))
    }
}

impl Remote {
    fn credentials(&self, user: &str) -> Option<String> {
        self.token.as_ref().map(|token| STANDARD.encode(format!("{user}:{token}")))
    }

    /// The settings travel in the environment, so the token is in no argument and no file.
    fn git(&self, user: &str) -> Command {
        let scoped = |key: &str| format!("http.{}.{key}", self.url);
        let mut settings = vec![
            ("remote.charter.url".to_owned(), self.url.clone()),
            ("http.followRedirects".to_owned(), "false".to_owned()),
            ("credential.helper".to_owned(), String::new()),
            ("core.askPass".to_owned(), String::new()),
        ];
        if let Some(credentials) = self.credentials(user) {
            settings.push((scoped("extraHeader"), format!("Authorization: Basic {credentials}")));
        }
        let mut git = git::isolated();
        git.env("GIT_ALLOW_PROTOCOL", "https:http:file").env_remove("SSH_ASKPASS");
        git.envs(self.ca_file.iter().map(|file| ("GIT_SSL_CAINFO", file)));
        git.env("GIT_CONFIG_COUNT", settings.len().to_string());
        for (n, (key, value)) in settings.into_iter().enumerate() {
            git.env(format!("GIT_CONFIG_KEY_{n}"), key).env(format!("GIT_CONFIG_VALUE_{n}"), value);
        }
        git
    }
}

impl Repo {
    /// An empty repository in a temporary folder, which [`Repo::fetch`] fills from `remote`.
    /// Deeper history and the content of files follow as they are needed. It can serve any
    /// number of changes.
    pub fn scratch(remote: Remote) -> Result<Self> {
        let dir = tempfile::Builder::new().prefix("charter-").tempdir();
        let dir = dir.context("cannot make a temporary folder")?;
        git::run(
            git::isolated().args(["init", "--quiet", "--bare", "--template="]).arg(dir.path()),
        )?;
        let mut repo = Self::open(dir.path())?;
        repo.source = Source::Server { remote, user: "oauth2" }.into();
        repo.scratch = Some(dir);
        Ok(repo)
    }

    /// Fetches full ref names (`refs/heads/main`) and commit ids, and gives the commit of each.
    pub fn fetch<const N: usize>(&self, wanted: [&str; N]) -> Result<[Oid; N]> {
        let names = self.fetch_names(wanted)?;
        let mut commits = Vec::new();
        for (name, wanted) in names.iter().zip(wanted) {
            let not_a_commit = || Error::new(format_args!("`{wanted}` is not a commit"));
            commits.push(self.resolve(name)?.ok_or_else(not_a_commit)?);
        }
        commits.try_into().map_err(|_| Error::new("git fetched too few commits"))
    }

    /// Gets many commits in one request, ahead of [`Repo::fetch`]. If it fails, as it does when the
    /// server lacks one of them, each is fetched when it is asked for.
    pub fn prefetch<'a>(&self, commits: impl IntoIterator<Item = &'a Oid>) {
        let _ = self.fetch_names(commits.into_iter().map(Oid::as_str));
    }

    /// Gives the name that each has here.
    fn fetch_names<'a>(&self, wanted: impl IntoIterator<Item = &'a str>) -> Result<Vec<String>> {
        let (mut names, mut refspecs) = (Vec::new(), BTreeSet::new());
        for name in wanted {
            if name.parse::<Oid>().is_ok() && self.resolve(name)?.is_some() {
                names.push(name.to_owned());
            } else {
                let local = format!("refs/charter/{}", hex::encode(Sha256::digest(name)));
                refspecs.insert(refspec(name, &local)?);
                names.push(local);
            }
        }
        self.fetch_refs(refspecs)?;
        Ok(names)
    }

    pub(super) fn fetch_refs(&self, refspecs: impl IntoIterator<Item = String>) -> Result<()> {
        let depth = (self.scratch.is_some() || self.is_shallow()).then_some(FIRST_DEPTH);
        self.run_fetch(&[], depth, refspecs)
    }

    /// Deepens a shallow clone until `cuts` finds no boundary in the way.
    pub(super) fn deepen_while(&self, cuts: impl Fn() -> Result<Vec<Oid>>) -> Result<()> {
        let refusal = |why: &str| {
            let error =
                Error::new(format_args!("this shallow clone lacks history that is needed{why}"));
            match self.scratch {
                Some(_) => error.remedy("run the command again"),
                None => error.remedy(
                    "run `git fetch --unshallow`; in GitLab CI, set `GIT_DEPTH: 0` on the job",
                ),
            }
        };
        let mut steps = DEEPER.into_iter();
        while self.is_shallow() {
            let cuts = cuts()?;
            if cuts.is_empty() {
                break;
            }
            let step = steps.next().ok_or_else(|| refusal(""))?;
            self.run_fetch(&[], Some(step), cuts.iter().map(Oid::to_string))
                .map_err(|error| refusal(&format!(": {}", error.problem)))?;
        }
        Ok(())
    }

    pub(super) fn run_fetch(
        &self,
        settings: &[&str],
        option: Option<&str>,
        wanted: impl IntoIterator<Item = String>,
    ) -> Result<()> {
        let request: String = wanted.into_iter().map(|name| name + "\n").collect();
        if request.is_empty() {
            return Ok(());
        }
        let source = locked(&self.source);
        let mut git = source.git(&self.git);
        git.args(settings);
        if self.scratch.is_some() {
            // Not saved, so that no reader tries to fetch by itself.
            git.args(["-c", "remote.charter.promisor=true"]);
            git.args(["-c", "remote.charter.partialCloneFilter=blob:none"]);
        }
        git.args(FETCH).args(option).arg(source.name());
        let mut fetched = run_in_time(&mut git, request.clone());
        for pause in PAUSES {
            if fetched
                .as_ref()
                .is_err_and(|error| PASSING.iter().any(|words| error.problem.contains(words)))
            {
                thread::sleep(pause);
                fetched = run_in_time(&mut git, request.clone());
            }
        }
        for pool in [&self.objects, &self.sizes, &self.diffs, &self.renames] {
            pool.reset();
        }
        fetched.map_err(|error| Error { problem: source.redact(error.problem), ..error })
    }
}

/// Refuses a name that git would read as more than one ref.
pub fn refspec(remote: &str, local: &str) -> Result<String> {
    if remote.is_empty() || remote.contains(|c: char| c.is_control() || " :*^~?[\\".contains(c)) {
        return Err(Error::new(format_args!("`{remote}` is not the name of a branch or a commit")));
    }
    Ok(format!("+{remote}:{local}"))
}

fn run_in_time(git: &mut Command, request: String) -> Result<()> {
    git.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped());
    let mut child = git.spawn().map_err(git::cannot_start)?;
    let pipes = child.stdin.take().zip(child.stderr.take());
    let (done, finished) = mpsc::channel();
    thread::spawn(move || {
        let mut said = Vec::new();
        if let Some((mut stdin, mut stderr)) = pipes {
            // If either fails, so has git, and its exit status tells.
            let _ = stdin.write_all(request.as_bytes());
            drop(stdin);
            let _ = stderr.read_to_end(&mut said);
        }
        done.send(said)
    });
    let said = finished.recv_timeout(TIMEOUT).unwrap_or_else(|_| {
        let _ = child.kill();
        format!("no end after {} seconds", TIMEOUT.as_secs()).into_bytes()
    });
    if child.wait().context("cannot wait for git")?.success() {
        return Ok(());
    }
    Err(Error::new(format_args!("cannot fetch: {}", git::complaint(&said)))
        .remedy("check that the server can be reached, and that the token may read the repository"))
}
