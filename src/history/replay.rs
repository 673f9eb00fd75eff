//! Reads each change on a branch's first-parent line as if an agent had proposed it.

use std::collections::HashMap;

use rayon::prelude::*;

use super::Overrun;
use super::intent::Intent;
use super::line::{self, Step};
use super::outcomes::{Edit, Fate, Labelling, Tracker};
use crate::base::{Error, Oid, RepoPath, Result};
use crate::change::{Branch, Change, ChangedFile, Commit, Content, Listed, Repo, Span};
use crate::content::background::{Background, HostCache};
use crate::evidence::Evidence;
use crate::judge::{Examination, Examined, Facts, Memory, Provenance, Spend, Start};

/// Changes that are listed at once.
const LISTED_AT_ONCE: usize = 500;

/// Changes whose commits a thread asks git for at once.
const COMMITS_AT_ONCE: usize = 32;

/// Changes are read together until they have this many files.
const FILES_AT_ONCE: usize = 4096;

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
    hosts: HostCache,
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

/// A step, and what its commits say.
struct Landed<'a> {
    step: &'a Step,
    committed_at: i64,
    intent: Intent,
    commits: Result<Vec<Commit>>,
}

/// What one file showed: to the rules if its step is judged, and to the labelling if there is one.
type Seen = (Option<Examined>, Option<Edit>);

/// What one step showed.
struct Read<'a, T> {
    landed: Landed<'a>,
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
        let (ci_files, recorded, overruns, hosts) = Default::default();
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
            hosts,
        })
    }

    /// The last `count` changes in which this author wrote a commit.
    pub fn of_author(repo: &'a Repo, branch: Branch, count: u64, author: &str) -> Result<Self> {
        let replay = Self::new(repo, branch, 1)?;
        let Branch { name, tip, .. } = &replay.branch;
        let steps = line::last_by(repo, tip, count, author)?;
        if steps.is_empty() {
            return Err(Error::new(format_args!("no change of `{name}` is by `{author}`"))
                .remedy("give part of a name or email that `git shortlog -se --no-merges` lists"));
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
        let mut listed = steps.chunks(LISTED_AT_ONCE).flat_map(|steps| self.list(steps)).peekable();
        let mut unread = 0;
        while listed.peek().is_some() {
            let window = take_window(&mut listed)?;
            for Read { landed, edits, kept } in self.read(window, &keep, &tick) {
                let Landed { step, committed_at, intent, .. } = landed;
                unread += usize::from(edits.is_err());
                // Many unreadable changes mean a damaged clone, and figures from the rest would
                // mislead.
                let is_damaged = unread > MOST_UNREAD.max(steps.len() / 10);
                let edits = if is_damaged { Some(edits?) } else { edits.ok() };
                if let Some(tracker) = &mut tracker {
                    tracker.add(&step.head, committed_at, &intent, edits);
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

    fn list<'s>(&self, steps: &[&'s Step]) -> Vec<Result<(Landed<'s>, Listed)>> {
        let diffs = Vec::from_iter(steps.iter().map(|step| (&step.base, &step.head)));
        let listed = self.repo.list_changes(&diffs);
        let landed = steps.par_chunks(COMMITS_AT_ONCE).flat_map_iter(|steps| {
            self.repo.read_commits(steps.iter().flat_map(|step| step.judged_commits()));
            steps.iter().map(|step| self.landed(step))
        });
        let landed: Vec<_> = landed.collect();
        landed.into_iter().zip(listed).map(|(landed, listed)| Ok((landed?, listed))).collect()
    }

    fn landed<'s>(&self, step: &'s Step) -> Result<Landed<'s>> {
        Ok(Landed {
            step,
            committed_at: self.repo.commit(&step.head)?.committed_at,
            intent: Intent::of(&self.repo.message(&step.head)?),
            commits: step.judged_commits().map(|id| self.repo.commit(id)).collect(),
        })
    }

    fn read<'s, T: Send>(
        &self,
        window: Vec<(Landed<'s>, Listed)>,
        keep: impl Fn(Facts) -> T + Sync,
        tick: impl Fn() + Sync,
    ) -> Vec<Read<'s, T>> {
        let (landed, listed): (Vec<_>, Vec<_>) = window.into_iter().unzip();
        let scan = |index: usize, file: &ChangedFile, content: Content<'_>, memory: &mut Memory| {
            let Landed { step, intent, .. } = &landed[index];
            let edit = self.labelling.map(|_| Edit::of(file, content, intent));
            (step.is_judged.then(|| memory.examine(file, content)), edit)
        };
        let changes = self.repo.read_series(listed, scan);
        let finish = |(landed, change): (Landed<'s>, Result<(Change, Vec<Seen>)>)| {
            let (change, edits) = match change {
                Ok((change, seen)) => {
                    let (examined, edits): (Vec<_>, Vec<_>) = seen.into_iter().unzip();
                    (Ok((change, examined)), Ok(edits.into_iter().flatten().collect()))
                }
                Err(error) => (Err(error.clone()), Err(error)),
            };
            let kept = landed.step.is_judged.then(|| {
                tick();
                let (change, examined) = change?;
                let change = Change { commits: landed.commits.clone()?, ..change };
                self.facts(landed.step, change, examined.into_iter().flatten().collect()).map(&keep)
            });
            Read { landed, edits, kept }
        };
        landed.into_par_iter().zip(changes).map(finish).collect()
    }

    fn facts(&self, step: &Step, change: Change, examination: Examination) -> Result<Facts> {
        let span = Span {
            target_name: self.branch.name.clone(),
            target: step.base.clone(),
            base: step.base.clone(),
            head: step.head.clone(),
        };
        let (spend, evidence) =
            self.recorded.get(&step.head).cloned().unwrap_or((Spend::Deferred, None));
        let background =
            Background::read(self.repo, &span, &change, &examination.scan, &self.hosts)?;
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

fn take_window<T>(listed: impl Iterator<Item = Result<(T, Listed)>>) -> Result<Vec<(T, Listed)>> {
    let (mut window, mut files) = (Vec::new(), 0);
    for change in listed {
        let (landed, listed) = change?;
        files += listed.files().max(1);
        window.push((landed, listed));
        if files >= FILES_AT_ONCE {
            break;
        }
    }
    Ok(window)
}
