//! Runs `git fetch`: from where, with which credentials, for how long and how often.

use std::fmt;
use std::io::{Read, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bstr::ByteSlice;

use super::git::{self, Git};
use crate::base::{Context, Error, Result};

const TIMEOUT: Duration = Duration::from_secs(600);
pub const STALL: [(&str, &str); 2] =
    [("GIT_HTTP_LOW_SPEED_LIMIT", "1"), ("GIT_HTTP_LOW_SPEED_TIME", "60")];

/// Asks for objects by their ids, and for no file that is not named.
pub const NO_CONTENT: &str = "--filter=blob:none";

/// Git's words for a temporary fault, and the pauses before the fetch is tried again.
const TEMPORARY: [&str; 9] = [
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
pub const PAUSES: [Duration; 3] =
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

/// Where a repository gets what it lacks.
#[derive(Debug)]
pub enum FetchFrom {
    /// The clone's own remote, with the user's own credentials. A fetch obeys the repository's
    /// settings, so outside CI git may still refuse one that another user owns.
    Origin {
        in_ci: bool,
    },
    Server {
        remote: Remote,
        user: &'static str,
    },
}

impl FetchFrom {
    /// `request` has one refspec or object id on each line.
    pub fn fetch(
        &self,
        repo: &Git,
        settings: &[&str],
        option: Option<&str>,
        request: &str,
    ) -> Result<()> {
        let mut git = match self {
            Self::Origin { .. } => git::command(TRANSPORT_VARIABLES),
            Self::Server { remote, user } => remote.git(user),
        };
        git.envs(STALL);
        if !matches!(self, Self::Origin { in_ci: false }) {
            git.arg("--git-dir").arg(&repo.git_dir);
        }
        git.current_dir(&repo.root).args(settings).args(FETCH).args(option).arg("--");
        git.arg(match self {
            Self::Origin { .. } => own_remote(repo, option == Some(NO_CONTENT))?,
            Self::Server { .. } => "charter".to_owned(),
        });
        let is_temporary = |error: &Error| TEMPORARY.iter().any(|it| error.problem.contains(it));
        let mut fetched = run_in_time(&mut git, request.to_owned());
        for pause in PAUSES {
            if fetched.as_ref().is_err_and(is_temporary) {
                thread::sleep(pause);
                fetched = run_in_time(&mut git, request.to_owned());
            }
        }
        fetched.map_err(|error| Error { problem: self.redact(error.problem), ..error })
    }

    /// Hides the token, which a server may quote in its error.
    pub fn redact(&self, text: String) -> String {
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
    pub(super) fn git(&self, user: &str) -> Command {
        let header_key = format!("http.{}.extraHeader", self.url);
        let mut settings = vec![
            ("remote.charter.url", self.url.clone()),
            ("http.followRedirects", "false".to_owned()),
            ("credential.helper", String::new()),
            ("core.askPass", String::new()),
        ];
        if let Some(credentials) = self.credentials(user) {
            settings.push((&header_key, format!("Authorization: Basic {credentials}")));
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

/// Objects come from the remote that a partial clone was made from. All else comes from `origin`,
/// or from the first remote if none has that name.
fn own_remote(repo: &Git, for_objects: bool) -> Result<String> {
    let keys = repo.run(&["config", "--name-only", "--get-regexp", r"^remote\."])?;
    let keys = keys.to_str_lossy();
    let having =
        |key| keys.lines().filter_map(move |it| it.strip_prefix("remote.")?.strip_suffix(key));
    let choose = |key| having(key).min_by_key(|name| *name != "origin");
    let promisor = choose(".promisor").filter(|_| for_objects);
    Ok(promisor.or_else(|| choose(".url")).unwrap_or("origin").to_owned())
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
