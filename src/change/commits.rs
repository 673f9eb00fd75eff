//! Gets the commits that a clone lacks: those of named refs, and deeper history.

use std::collections::BTreeSet;

use sha2::{Digest, Sha256};
use tempfile::TempDir;

use super::fetch::{FetchFrom, Remote, refspec};
use super::{Repo, git};
use crate::base::threads::locked;
use crate::base::{Context, Error, Oid, Result};

const FIRST_DEPTH: &str = "--depth=32";
const DEEPER: [&str; 4] = ["--deepen=64", "--deepen=512", "--deepen=4096", "--unshallow"];

impl Repo {
    /// An empty repository in a temporary folder, which [`Repo::fetch`] fills from `remote`.
    /// Deeper history and the content of files follow as they are needed. It can serve any
    /// number of changes.
    pub fn scratch(remote: Remote) -> Result<Self> {
        let dir = TempDir::with_prefix("charter-").context("cannot make a temporary folder")?;
        let init = ["init", "--quiet", "--bare", "--template="];
        git::run(git::isolated().args(init).arg(dir.path()))?;
        let mut repo = Self::open(dir.path())?;
        repo.fetch_from = FetchFrom::Server { remote, user: "oauth2" }.into();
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
        let remedy = match self.scratch {
            Some(_) => "run the command again",
            None => {
                "run `git fetch --unshallow`; in CI, set `GIT_DEPTH: 0` on the job (GitLab) or `fetch-depth: 0` on the checkout (GitHub)"
            }
        };
        let refusal = |why: &str| {
            Error::new(format!("this shallow clone lacks history that is needed{why}"))
                .remedy(remedy)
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
        let mut settings = settings.to_vec();
        if self.scratch.is_some() {
            // Not saved, so that no reader tries to fetch by itself.
            settings.extend(["-c", "remote.charter.promisor=true"]);
            settings.extend(["-c", "remote.charter.partialCloneFilter=blob:none"]);
        }
        let from = locked(&self.fetch_from);
        let fetched = from.fetch(&self.git, &settings, option, &request);
        self.git.note_fetch();
        // They would still take the new objects for missing.
        self.end_readers();
        fetched
    }
}
