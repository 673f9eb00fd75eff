//! Reads each change on a branch's first-parent line as if an agent had proposed it.

use std::collections::HashMap;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use super::Overrun;
use super::intent::Intent;
use super::outcomes::{Edit, Fate, Labelling, Tracker};
use crate::base::{Error, Oid, Result};
use crate::change::{Branch, ChangedFile, Content, Repo, Span};
use crate::evidence::Evidence;
use crate::judge::{Facts, Provenance, Spend, examine};

/// Changes held at once.
const WINDOW: usize = 256;

/// A replay gives up past this many changes that it cannot read, or a tenth of them if more.
const MOST_UNREAD: usize = 3;

#[derive(Debug)]
pub struct Replay<'a> {
    repo: &'a Repo,
    pub branch: Branch,
    /// Oldest first. Each but the first is a change, from the one before it.
    line: Vec<Oid>,
    /// What is CI configuration today.
    pub ci_files: Vec<String>,
    /// Who made the changes. The default is an unknown actor: every rule applies, and no agent's
    /// own settings do.
    pub origin: Provenance,
    /// The spend and reports of landed commits, where a ledger has them.
    pub recorded: HashMap<Oid, (Spend, Option<Evidence>)>,
    /// What became of the runs that a budget sent to a person, where a ledger tells.
    pub overruns: Vec<Overrun>,
    pub labelling: Option<Labelling>,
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

impl<'a> Replay<'a> {
    /// The last `count` changes. The first commit of all is no change, having nothing to go onto.
    pub fn new(repo: &'a Repo, branch: Branch, count: u64) -> Result<Self> {
        let mut line = repo.first_parents(&branch.tip, count.saturating_add(1))?;
        line.reverse();
        if line.len() < 2 {
            let remedy = match repo.is_shallow() {
                true => "run `git fetch --unshallow`; in GitLab CI, set `GIT_DEPTH: 0` on the job",
                false => "name a branch with more history with --target",
            };
            let name = &branch.name;
            return Err(Error::new(format_args!("`{name}` has no change after its first commit"))
                .remedy(remedy));
        }
        let (ci_files, origin, recorded, overruns) = Default::default();
        Ok(Self { repo, branch, line, ci_files, origin, recorded, overruns, labelling: None })
    }

    /// Oldest first.
    pub fn commits(&self) -> &[Oid] {
        &self.line[1..]
    }

    /// Oldest first. Only what `keep` makes of the facts stays in memory; `tick` counts changes.
    pub fn run<T: Send>(
        &self,
        keep: impl Fn(Facts) -> T + Sync,
        tick: impl Fn() + Sync,
    ) -> Result<Vec<Replayed<T>>> {
        let steps: Vec<_> = self.line.iter().zip(self.commits()).collect();
        let mut tracker = self.labelling.map(Tracker::new);
        let mut changes = Vec::with_capacity(steps.len());
        let unread = AtomicUsize::new(0);
        let read = |(base, head): &(&Oid, &Oid)| {
            let read = self.read(base, head, &keep)?;
            tick();
            // Many unreadable changes mean a damaged clone, and figures from the rest would
            // mislead.
            match &read.0.kept {
                Err(error) if unread.fetch_add(1, Relaxed) >= MOST_UNREAD.max(steps.len() / 10) => {
                    Err(error.clone())
                }
                _ => Ok(read),
            }
        };
        for window in steps.chunks(WINDOW) {
            // If this fails, each change tries again for itself.
            let _ = self.repo.fetch_diffs(window.iter().copied());
            let read = window.par_iter().map(read);
            for (change, intent, edits) in read.collect::<Result<Vec<_>>>()? {
                if let Some(tracker) = &mut tracker {
                    let edits = change.kept.is_ok().then_some(edits);
                    tracker.add(&change.commit, change.committed_at, &intent, edits);
                }
                changes.push(change);
            }
        }
        for (change, fate) in changes.iter_mut().zip(tracker.into_iter().flat_map(Tracker::fates)) {
            change.fate = Some(fate);
        }
        Ok(changes)
    }

    fn read<T>(
        &self,
        base: &Oid,
        head: &Oid,
        keep: impl Fn(Facts) -> T,
    ) -> Result<(Replayed<T>, Intent, Vec<Edit>)> {
        let intent = Intent::of(&self.repo.message(head)?);
        let scan = |file: &ChangedFile, content: Content<'_>| {
            (examine(file, content), self.labelling.map(|_| Edit::of(file, content, &intent)))
        };
        let mut edits = Vec::new();
        let kept = self.repo.read_diff(base, head, scan).map(|(change, scanned)| {
            let examined = scanned.into_iter().map(|(examined, edit)| {
                edits.extend(edit);
                examined
            });
            let span = Span {
                target_name: self.branch.name.clone(),
                target: base.clone(),
                base: base.clone(),
                head: head.clone(),
            };
            let (spend, evidence) =
                self.recorded.get(head).cloned().unwrap_or((Spend::Deferred, None));
            keep(Facts {
                ci_files: self.ci_files.clone(),
                origin: self.origin.clone(),
                spend,
                evidence,
                ..Facts::of(Some(span), change, examined.collect())
            })
        });
        let committed_at = self.repo.commit(head)?.committed_at;
        let title = intent.title.clone();
        Ok((
            Replayed { commit: head.clone(), committed_at, title, kept, fate: None },
            intent,
            edits,
        ))
    }
}
