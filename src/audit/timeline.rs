//! What has landed on a branch since a commit.

use std::cell::OnceCell;
use std::collections::HashMap;

use super::patch::Patch;
use crate::base::{Oid, Result};
use crate::change::Repo;
use crate::gather::Workspace;
use crate::http::found;

/// A message with one of these may belong to a revert, or to the revert of one.
const REVERT_WORDS: [&str; 7] =
    ["revert", "reappl", "rollback", "roll back", "rolled back", "back out", "undo"];

/// One commit on the branch's first-parent line, with all that it merged.
pub struct Step {
    pub commit: Oid,
    parent: Oid,
    /// Of each of its commits.
    pub messages: Vec<String>,
    pub speaks_of_reverting: bool,
    patch: OnceCell<Patch>,
}

pub struct Timeline {
    /// Oldest first.
    steps: Vec<Step>,
    /// For each commit, how many steps it took to get it onto the branch.
    places: HashMap<Oid, usize>,
}

impl Timeline {
    /// `None` if the host has lost `since`, as it can after a force push.
    pub fn read(workspace: &Workspace<'_>, since: &Oid, tip: &Oid) -> Result<Option<Self>> {
        let repo = &workspace.repo;
        workspace.fetch(tip)?;
        if !is_kept(workspace, since)? {
            return Ok(None);
        }
        let commits = repo.commits(Some(since), tip)?;
        let mut parents: HashMap<_, _> = commits.iter().map(|it| (&it.id, &it.parents)).collect();
        let first_parent = |commit: &&Oid| parents.get(*commit).and_then(|all| all.first());
        let line: Vec<&Oid> = std::iter::successors(Some(tip), first_parent).collect();
        let mut timeline = Self { steps: Vec::new(), places: HashMap::new() };
        if line.last() == Some(&since) {
            timeline.places.insert(since.clone(), 0);
        }
        for (parent, commit) in line.iter().rev().zip(line.iter().rev().skip(1)) {
            let (mut waiting, mut messages) = (vec![*commit], Vec::new());
            let place = timeline.steps.len() + 1;
            while let Some(next) = waiting.pop() {
                if let Some(own) = parents.remove(next) {
                    waiting.extend(own);
                    messages.push(repo.message(next)?);
                } else if next != since {
                    continue;
                }
                timeline.places.entry(next.clone()).or_insert(place);
            }
            let lower = messages.concat().to_lowercase();
            timeline.steps.push(Step {
                commit: (*commit).clone(),
                parent: (*parent).clone(),
                speaks_of_reverting: REVERT_WORDS.iter().any(|word| lower.contains(word)),
                messages,
                patch: OnceCell::new(),
            });
        }
        Ok(Some(timeline))
    }

    /// Oldest first. `None` if the commit is not on the branch.
    pub fn after(&self, commit: &Oid) -> Option<&[Step]> {
        self.steps.get(*self.places.get(commit)?..)
    }
}

impl Step {
    pub fn patch(&self, repo: &Repo) -> Result<&Patch> {
        if let Some(patch) = self.patch.get() {
            return Ok(patch);
        }
        let patch = Patch::read(repo, &self.parent, &self.commit)?;
        Ok(self.patch.get_or_init(|| patch))
    }
}

/// Fetches the commit, unless the host has lost it.
pub fn is_kept(workspace: &Workspace<'_>, commit: &Oid) -> Result<bool> {
    let Err(error) = workspace.fetch(commit) else { return Ok(true) };
    let asked = workspace.forge.deliveries()?.commit(workspace.project.id, commit.as_str());
    found(asked)?.map_or(Ok(false), |_| Err(error))
}
