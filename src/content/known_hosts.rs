//! Searches a commit's files for the hosts that they name.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;

use foldhash::HashMap;

use super::tripwires;
use crate::base::threads::side_by_side;
use crate::base::{Oid, RepoPath, Result, limits};
use crate::change::role::Role;
use crate::change::{Repo, Version};

/// It remembers, so that a replay lists one commit and reads no file twice.
#[derive(Debug, Default)]
pub struct HostSearch {
    /// The commit that was searched last.
    last: Option<(Oid, Files)>,
    hosts: HashMap<Oid, Vec<String>>,
}

/// The project's own work comes first, since it names most hosts.
type Files = BTreeMap<(bool, RepoPath), Version>;

impl HostSearch {
    /// Takes the hosts that the commit names out of `missing`. False if files were left unread.
    pub fn strike_known(
        &mut self,
        repo: &Repo,
        at: &Oid,
        missing: &mut BTreeSet<&str>,
    ) -> Result<bool> {
        let files = files_at(repo, at, self.last.take())?;
        let (_, files) = &*self.last.insert((at.clone(), files));
        let mut strike = |hosts: &[String]| {
            hosts.iter().for_each(|host| _ = missing.remove(host.as_str()));
            if missing.is_empty() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let mut unread = Vec::new();
        for file in files.values().take(limits::HOST_SEARCH.max as usize) {
            match self.hosts.get(&file.blob).map(|hosts| strike(hosts)) {
                Some(ControlFlow::Break(())) => return Ok(true),
                Some(ControlFlow::Continue(())) => {}
                None => unread.push(file),
            }
        }
        // A file that cannot be read matters only if the others do not settle the question.
        let mut outcome = Ok(());
        for round in repo.rounds_of(&unread) {
            for (found, read) in side_by_side(&round?, |files| hosts_of(repo, files)) {
                outcome = outcome.and(read);
                let known = found.iter().try_for_each(|(_, hosts)| strike(hosts));
                self.hosts.extend(found);
                if known.is_break() {
                    return Ok(true);
                }
            }
        }
        outcome?;
        Ok(limits::HOST_SEARCH.check(files.len() as u64).is_ok())
    }
}

fn hosts_of(repo: &Repo, files: &[&Version]) -> (Vec<(Oid, Vec<String>)>, Result<()>) {
    let mut found = Vec::new();
    let read = repo.read_versions(files, |index, content| {
        let hosts = Vec::from_iter(BTreeSet::from_iter(tripwires::hosts_in(content)));
        found.push((files[index].blob.clone(), hosts));
    });
    (found, read)
}

fn files_at(repo: &Repo, at: &Oid, last: Option<(Oid, Files)>) -> Result<Files> {
    let (mut files, changed) = match last {
        Some((last, files)) => (files, repo.versions_between(&last, at)?),
        None => {
            let all = repo.versions_at(at)?.into_iter();
            (Files::new(), all.map(|it| (it.path, Some(it.blob))).collect())
        }
    };
    for (path, blob) in changed {
        let role = Role::of(&path);
        let key = (!role.is_own_work(), path.clone());
        match blob.filter(|_| role != Role::Asset) {
            Some(blob) => files.insert(key, Version { path, blob }),
            None => files.remove(&key),
        };
    }
    Ok(files)
}
