//! What the repository shows beyond the change's own diff.

use std::collections::{BTreeSet, HashSet};
use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use super::known_hosts::HostSearch;
use super::tripwires::{self, Scan, Sighting};
use crate::base::threads::locked;
use crate::base::{Result, Rule, limits};
use crate::change::{Change, ChangedFile, Content, Repo, Span, Version};

/// The default knows no host, so a change that nobody looked up fails `new-host`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Background {
    /// Those of the change's hosts that the target names already.
    pub known_hosts: Vec<String>,
    /// The search for hosts did not reach every file of the target.
    pub search_failed: bool,
    /// Secrets that one commit of the change adds and a later one takes out.
    pub past_secrets: Vec<Sighting>,
}

/// Threads may share it.
#[derive(Debug, Default)]
pub struct HostCache(Mutex<HostSearch>);

impl Background {
    /// Asks git nothing for a change of one commit that gains no host.
    pub fn read(
        repo: &Repo,
        span: &Span,
        change: &Change,
        scan: &Scan,
        cache: &HostCache,
    ) -> Result<Self> {
        let wanted: BTreeSet<_> = scan.hosts.iter().map(|outbound| &*outbound.host).collect();
        let mut missing = wanted.clone();
        // A failure is left for the rule to report, because it binds agents only.
        let is_complete = wanted.is_empty()
            || locked(&cache.0).strike_known(repo, &span.target, &mut missing).is_ok_and(|all| all);
        Ok(Self {
            known_hosts: wanted.difference(&missing).map(|host| (*host).to_owned()).collect(),
            search_failed: !is_complete && !missing.is_empty(),
            past_secrets: past_secrets(repo, span, change)?,
        })
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

fn past_secrets(repo: &Repo, span: &Span, change: &Change) -> Result<Vec<Sighting>> {
    if change.commits.len() < 2 {
        return Ok(Vec::new());
    }
    let overwritten = repo.overwritten(&change.commits, &span.head)?;
    let versions: Vec<&Version> = overwritten.iter().map(|(_, version)| version).collect();
    let mut suspects = Vec::new();
    repo.read_versions(&versions, |index, content| {
        let secrets = tripwires::secrets_in(&versions[index].path, content);
        suspects.extend((!secrets.is_empty()).then_some((index, secrets)));
    })?;
    if suspects.is_empty() {
        return Ok(Vec::new());
    }
    // What either end of the change has was there before, or is reported where it stands.
    let at_the_ends = |file: &ChangedFile, content: Content<'_>| {
        [(file.old_path(), content.old), (&file.path, content.new)]
            .map(|(path, content)| tripwires::secrets_in(path, content))
    };
    let (_, ends) = repo.read_diff(&span.base, &span.head, at_the_ends)?;
    let mut seen: HashSet<_> = ends.iter().flatten().flatten().map(|(id, _)| *id).collect();
    let mut sightings = Vec::new();
    for (index, secrets) in suspects.into_iter().rev() {
        let (commit, Version { path, .. }) = &overwritten[index];
        if let Ok(Some(content)) = repo.read_file(&span.base, path, limits::CHANGED_TEXT) {
            seen.extend(tripwires::secrets_in(path, &content).iter().map(|(id, _)| *id));
        }
        for (_, what) in secrets.into_iter().filter(|(id, _)| seen.insert(*id)) {
            let what =
                format!("{what} in commit {}, which stays in the history", commit.id.short());
            sightings.push(Sighting { rule: Rule::Secret, path: path.clone(), line: None, what });
        }
    }
    sightings.dedup();
    Ok(sightings)
}
