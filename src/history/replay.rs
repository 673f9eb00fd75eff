//! Reads each change on a branch's first-parent line as if an agent had proposed it.

use std::collections::HashMap;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use super::Overrun;
use super::intent::Intent;
use super::line::{self, Step};
use super::outcomes::{Edit, Fate, Labelling, Tracker};
use crate::base::{Error, Oid, RepoPath, Result, limits};
use crate::change::{Branch, Change, ChangedFile, Content, RecentBlobs, Repo, Span};
use crate::content::background::{Background, HostCache};
use crate::evidence::Evidence;
use crate::judge::{Examination, Facts, Memory, Provenance, Spend, Start, examine_with};

/// Changes held at once.
const WINDOW: usize = 256;

/// A replay gives up past this many changes that it cannot read, or a tenth of them if more.
const MOST_UNREAD: usize = 3;

#[derive(Debug)]
pub struct Replay<'a> {
    repo: &'a Repo,
    pub branch: Branch,
    /// Part of the name or email of the one author whose changes are replayed.
    pub author: Option<String>,
    /// Oldest first.
    steps: Vec<Step>,
    /// What is CI configuration today.
    pub ci_files: Vec<String>,
    /// Who made the changes. The default is a bot that is not listed: every rule applies, and no agent's
    /// own settings do.
    pub origin: Provenance,
    /// The spend and reports of landed commits, where a ledger has them.
    pub recorded: HashMap<Oid, (Spend, Option<Evidence>)>,
    /// What became of the runs that a budget sent to a person, where a ledger tells.
    pub overruns: Vec<Overrun>,
    pub labelling: Option<Labelling>,
    cache: Cache,
}

/// What earlier changes showed, and later ones need again.
#[derive(Debug, Default)]
struct Cache {
    blobs: RecentBlobs,
    hosts: HostCache,
    examined: Memory,
}

#[derive(Debug)]
pub struct Replayed<T> {
    pub commit: Oid,
    pub committed_at: i64,
    pub title: String,
    /// An error for a change that charter cannot read, and so would never have merged.
    pub kept: Result<T>,
    pub fate: Option<Fate>,
}

/// What one step showed.
struct Read<T> {
    committed_at: i64,
    intent: Intent,
    edits: Result<Vec<Edit>>,
    /// None for a step that is not judged.
    kept: Option<Result<T>>,
}

impl<'a> Replay<'a> {
    /// The last `count` changes.
    pub fn new(repo: &'a Repo, branch: Branch, count: u64) -> Result<Self> {
        let steps = line::last(repo, &branch.tip, count)?;
        if steps.is_empty() {
            let remedy = match repo.is_shallow() {
                true => {
                    "run `git fetch --unshallow`; in CI, set `GIT_DEPTH: 0` on the job (GitLab) or `fetch-depth: 0` on the checkout (GitHub)"
                }
                false => "name a branch with more history with --target",
            };
            let name = &branch.name;
            return Err(Error::new(format_args!("`{name}` has no change after its first commit"))
                .remedy(remedy));
        }
        let (ci_files, recorded, overruns, cache) = Default::default();
        let starts = vec![Start { by: None, bot: Some(true), of_head: true }];
        let origin = Provenance { starts, ..Provenance::default() };
        let (author, labelling) = (None, None);
        Ok(Self {
            repo,
            branch,
            author,
            steps,
            ci_files,
            origin,
            recorded,
            overruns,
            labelling,
            cache,
        })
    }

    /// The last `count` changes in which this author wrote a commit.
    pub fn of_author(repo: &'a Repo, branch: Branch, count: u64, author: &str) -> Result<Self> {
        let replay = Self::new(repo, branch, 1)?;
        let Branch { name, tip, .. } = &replay.branch;
        let steps = line::last_by(repo, tip, count, author)?;
        if steps.is_empty() {
            return Err(Error::new(format_args!("no change of `{name}` is by `{author}`"))
                .remedy("give part of a name or email that `git shortlog -se` lists"));
        }
        Ok(Self { author: Some(author.to_owned()), steps, ..replay })
    }

    /// Oldest first.
    pub fn commits(&self) -> impl Iterator<Item = &Oid> {
        self.steps.iter().filter(|step| step.is_judged).map(|step| &step.head)
    }

    /// The files that the branch has today.
    pub fn files(&self) -> Result<Vec<RepoPath>> {
        self.repo.list_files(&self.branch.tip)
    }

    /// Oldest first. Only what `keep` makes of the facts stays in memory; `tick` counts changes.
    pub fn run<T: Send>(
        &self,
        keep: impl Fn(Facts) -> T + Sync,
        tick: impl Fn() + Sync,
    ) -> Result<Vec<Replayed<T>>> {
        let is_needed = |step: &&Step| step.is_judged || self.labelling.is_some();
        let steps: Vec<_> = self.steps.iter().filter(is_needed).collect();
        let mut tracker = self.labelling.map(Tracker::new);
        let mut changes = Vec::with_capacity(steps.len());
        let unread = AtomicUsize::new(0);
        let read = |step: &&Step| {
            let read = self.read(step, &keep)?;
            if step.is_judged {
                tick();
            }
            // Many unreadable changes mean a damaged clone, and figures from the rest would
            // mislead.
            match &read.edits {
                Err(error) if unread.fetch_add(1, Relaxed) >= MOST_UNREAD.max(steps.len() / 10) => {
                    Err(error.clone())
                }
                _ => Ok(read),
            }
        };
        for window in steps.chunks(WINDOW) {
            // If this fails, each change tries again for itself.
            let _ = self.repo.fetch_diffs(window.iter().map(|step| (&step.base, &step.head)));
            // Threads take the changes in turn, so each file's last version was seen just before.
            let in_turn = window.iter().enumerate().par_bridge();
            let mut all: Vec<_> =
                in_turn.map(|(n, step)| Ok((n, read(step)?))).collect::<Result<_>>()?;
            all.sort_unstable_by_key(|(n, _)| *n);
            for (step, (_, read)) in window.iter().zip(all) {
                let Read { committed_at, intent, edits, kept } = read;
                if let Some(tracker) = &mut tracker {
                    tracker.add(&step.head, committed_at, &intent, edits.ok());
                }
                let (commit, title) = (step.head.clone(), intent.title);
                changes.push(kept.map(|kept| Replayed {
                    commit,
                    committed_at,
                    title,
                    kept,
                    fate: None,
                }));
            }
        }
        let mut fates = tracker.into_iter().flat_map(Tracker::fates);
        let with_fate = |change: Option<Replayed<T>>| {
            let fate = fates.next();
            change.map(|change| Replayed { fate, ..change })
        };
        Ok(changes.into_iter().filter_map(with_fate).collect())
    }

    fn read<T>(&self, step: &Step, keep: impl Fn(Facts) -> T) -> Result<Read<T>> {
        let intent = Intent::of(&self.repo.message(&step.head)?);
        let scan = |file: &ChangedFile, content: Content<'_>| {
            let edit = self.labelling.map(|_| Edit::of(file, content, &intent));
            (step.is_judged.then(|| examine_with(file, content, Some(&self.cache.examined))), edit)
        };
        let (kept, edits) =
            match self.repo.read_landed(&step.base, &step.head, &self.cache.blobs, scan) {
                Ok((change, scanned)) => {
                    let (examined, edits): (Vec<_>, Vec<_>) = scanned.into_iter().unzip();
                    let facts =
                        || self.facts(step, change, examined.into_iter().flatten().collect());
                    let kept = step.is_judged.then(|| facts().map(keep));
                    (kept, Ok(edits.into_iter().flatten().collect()))
                }
                Err(error) => (step.is_judged.then(|| Err(error.clone())), Err(error)),
            };
        Ok(Read { committed_at: self.repo.commit(&step.head)?.committed_at, intent, edits, kept })
    }

    fn facts(&self, step: &Step, change: Change, examination: Examination) -> Result<Facts> {
        let commits = step.commits.iter().take(limits::COMMITS.max as usize + 1);
        let commits = commits.map(|it| self.repo.commit(&it.commit)).collect::<Result<_>>()?;
        let change = Change { commits, ..change };
        let span = Span {
            target_name: self.branch.name.clone(),
            target: step.base.clone(),
            base: step.base.clone(),
            head: step.head.clone(),
        };
        let (spend, evidence) =
            self.recorded.get(&step.head).cloned().unwrap_or((Spend::Deferred, None));
        let background =
            Background::read(self.repo, &span, &change, &examination.scan, &self.cache.hosts)?;
        Ok(Facts {
            background,
            ci_files: self.ci_files.clone(),
            origin: self.origin.clone(),
            spend,
            evidence,
            ..Facts::of(Some(span), change, examination)
        })
    }
}
