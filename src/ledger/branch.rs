//! The ledger's folder as a branch of the gate project. The branch shares no history with the
//! others and has no CI file, so nothing can be run from it.

use std::fs;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use tempfile::TempDir;

use super::journal;
use crate::base::{Context, Error, Result};
use crate::change::{self, Remote};
use crate::forge::{Forge, Project};

const BRANCH: &str = "refs/heads/ledger";

/// The seconds before each new try at a push that failed though the branch had not moved.
const PAUSES: [u64; 2] = [1, 2];

const SETTINGS: [&str; 7] = [
    "core.symlinks=false",
    "maintenance.auto=false",
    "http.followRedirects=false",
    "http.lowSpeedLimit=1",
    "http.lowSpeedTime=60",
    "credential.helper=",
    // It reads the environment, so the token is in no argument and no file.
    r#"credential.helper=!f() { echo username=oauth2; echo "password=$CHARTER_TOKEN"; }; f"#,
];

#[derive(Debug)]
pub struct Committer {
    pub name: String,
    pub email: String,
}

impl Committer {
    /// Push rules can demand the pushing account's own name and email. Every account has a private one.
    pub fn of(forge: &dyn Forge, own: &Project, email: Option<&str>) -> Result<Self> {
        let account = forge.account()?;
        let url = url::Url::parse(&own.web_url).ok();
        let host = url.as_ref().and_then(|url| url.host_str()).unwrap_or_default();
        let private = || format!("{}-{}@users.noreply.{host}", account.id, account.username);
        let given = |text: Option<&str>| Some(text?.trim().to_owned()).filter(|it| !it.is_empty());
        Ok(Self {
            name: given(account.name.as_deref()).unwrap_or_else(|| account.username.to_string()),
            email: given(email).or(given(account.commit_email.as_deref())).unwrap_or_else(private),
        })
    }
}

#[derive(Debug)]
pub struct LedgerBranch {
    folder: TempDir,
    remote: Remote,
    committer: Committer,
    /// The server's commit that the folder builds on, or else an empty first commit.
    base: Mutex<String>,
}

impl LedgerBranch {
    /// Into a temporary folder, which is empty if there is no such branch yet.
    pub fn check_out(remote: Remote, committer: Committer) -> Result<Self> {
        let folder = TempDir::with_prefix("charter-").context("cannot make a temporary folder")?;
        let branch = Self { folder, remote, committer, base: Mutex::default() };
        branch.git(&["init", "--quiet", "--template=", "--initial-branch=ledger"])?;
        // Two versions of one record are never merged line by line. Two journals always are.
        let attributes = format!("* binary\n/{}/** merge=union\n", journal::FOLDER);
        let info = branch.folder().join(".git/info");
        (fs::create_dir_all(&info).and_then(|()| fs::write(info.join("attributes"), attributes)))
            .context("cannot write to a temporary folder")?;
        branch.git(&["commit", "--allow-empty", "--message", "Start the ledger [skip ci]"])?;
        *branch.base() = branch.git(&["rev-parse", "HEAD"])?;
        branch.start_again()?;
        Ok(branch)
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Pushes what `write` does to the folder, and gives its result. Where another job has changed
    /// the same record meanwhile, `write` runs again on that job's version.
    pub fn update<T>(&self, message: &str, mut write: impl FnMut(&Path) -> T) -> Result<T> {
        loop {
            let result = write(self.folder());
            if self.commit_and_push(message)? {
                return Ok(result);
            }
            self.start_again()?;
        }
    }

    /// Pushes the folder as it is now, in the middle of an [`Self::update`].
    pub(super) fn publish(&self, message: &str) -> Result<()> {
        self.commit_and_push(message)?.then_some(()).ok_or_else(|| {
            Error::new("another job has changed the same record").remedy("run this again")
        })
    }

    fn base(&self) -> MutexGuard<'_, String> {
        self.base.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn start_again(&self) -> Result<()> {
        let mut base = self.base();
        *base = self.fetch()?.unwrap_or(base.clone());
        self.git(&["reset", "--quiet", "--hard", &base]).map(drop)
    }

    /// `false` if another job has changed a record that the folder changes too.
    fn commit_and_push(&self, message: &str) -> Result<bool> {
        let (mut base, mut pauses) = (self.base(), PAUSES.into_iter());
        self.git(&["add", "--all", "--force"])?;
        if !self.git(&["status", "--porcelain"])?.is_empty() {
            self.git(&["commit", "--quiet", "--message", &format!("{message} [skip ci]")])?;
        }
        loop {
            let (head, refspec) = (self.git(&["rev-parse", "HEAD"])?, format!("HEAD:{BRANCH}"));
            if head == *base {
                return Ok(true);
            }
            let Err(refusal) = self.git(&["push", "--quiet", &self.remote.url, &refspec]) else {
                *base = head;
                return Ok(true);
            };
            let Some(tip) = self.fetch()?.filter(|tip| *tip != *base) else {
                let remedy = "let the token's account push to the branch `ledger`; \
                              if a push rule refuses its email, set the input `email`";
                let pause = pauses.next().ok_or_else(|| refusal.remedy(remedy))?;
                thread::sleep(Duration::from_secs(pause));
                continue;
            };
            if self.git(&["rebase", "--quiet", "--onto", &tip, &base]).is_err() {
                return self.git(&["rebase", "--abort"]).map(|_| false);
            }
            *base = tip;
        }
    }

    /// The server's tip; `None` if it has no such branch.
    fn fetch(&self) -> Result<Option<String>> {
        if self.git(&["ls-remote", &self.remote.url, BRANCH])?.is_empty() {
            return Ok(None);
        }
        self.git(&["fetch", "--quiet", "--no-tags", "--depth=1", &self.remote.url, BRANCH])?;
        self.git(&["rev-parse", "FETCH_HEAD"]).map(Some)
    }

    /// None of the machine's settings apply: a runner's would put the job token into the address.
    fn git(&self, args: &[&str]) -> Result<String> {
        let Self { remote, committer, .. } = self;
        let token = remote.token.as_deref().unwrap_or("no token");
        let mut git = change::isolated_git();
        git.env_remove("GIT_INDEX_FILE")
            .env("CHARTER_TOKEN", token)
            .envs(["GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME"].map(|it| (it, &committer.name)))
            .envs(["GIT_AUTHOR_EMAIL", "GIT_COMMITTER_EMAIL"].map(|it| (it, &committer.email)))
            .envs(remote.ca_file.iter().map(|file| ("GIT_SSL_CAINFO", file)));
        git.args(SETTINGS.into_iter().flat_map(|setting| ["-c", setting])).args(args);
        let output = git.current_dir(self.folder()).output().context("cannot start git")?;
        if output.status.success() {
            return Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned());
        }
        // A server may repeat what it was sent.
        let said = String::from_utf8_lossy(&output.stderr).replace(token, "***");
        let said = Vec::from_iter(said.split_whitespace()).join(" ");
        Err(Error::new(format_args!("git failed on the branch `ledger`: {said}")))
    }
}
