//! The host's word on who made a change.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::Result;
use crate::change::{Commit, Repo, Span};
use crate::forge::{Forge, Request, RequestPipeline, SweepIndex, User};
use crate::judge::{Actor, Facts, Provenance, Push, Start};
use crate::policy::Charter;

/// Fills in the origin of `facts`, whose change is `span`.
pub fn add_origin(
    forge: &dyn Forge,
    repo: &Repo,
    request: &Request,
    span: &Span,
    pipelines: &[RequestPipeline],
    facts: &mut Facts,
) -> Result<()> {
    let mut origin = Provenance { fork: request.is_fork, ..Provenance::default() };
    for run in pipelines.iter().filter(|run| !run.is_of_queue) {
        let of_head = run.commit.is_some() && run.commit == request.head;
        origin.starts.push(start(forge, run.pipeline.user.as_ref(), of_head)?);
    }
    let commits = &facts.change.commits;
    // A fork is never merged. After a squash, the request's own commits may be gone.
    if !origin.fork && commits.iter().any(|commit| Some(&commit.id) == request.head.as_ref()) {
        let found = forge.pushers(repo, request, span, commits, pipelines)?;
        let pusher = |commit: &Commit| found.of_commit.get(&commit.id);
        for user in commits.iter().rev().filter_map(pusher).chain(&found.replaced) {
            if !origin.starters().contains(&user.username) {
                origin.pushers.push(start(forge, Some(user), false)?);
            }
        }
        let uncovered = commits.iter().rfind(|commit| pusher(commit).is_none());
        origin.unrecorded = uncovered.filter(|_| found.is_from_pushes).map(|it| it.id.clone());
        if origin.starters().len() > 1 || !found.is_from_pushes && uncovered.is_some() {
            let accounts = commits.iter().filter_map(pusher).map(|user| &user.username);
            let mut by_account: BTreeMap<_, _> =
                accounts.map(|name| (name, BTreeSet::new())).collect();
            for (path, touching) in repo.paths_touched_by(commits)? {
                for commit in touching {
                    let paths = match found.of_commit.get(&commit) {
                        Some(user) => by_account.entry(&user.username).or_default(),
                        None => &mut origin.unattributed,
                    };
                    paths.insert(path.clone());
                }
            }
            origin.pushes =
                by_account.into_iter().map(|(by, paths)| Push { by: by.clone(), paths }).collect();
        }
    }
    facts.origin = origin;
    Ok(())
}

/// Whether a sweep may pass over the request as a person's. It goes by the same signs as
/// [`add_origin`], and fetches no commit.
pub fn is_by_people(
    forge: &dyn Forge,
    index: &mut dyn SweepIndex,
    request: &Request,
    charter: &Charter,
) -> Result<bool> {
    if request.starter().is_some_and(|user| charter.agent(&user.username).is_some()) {
        return Ok(false);
    }
    let agents: Vec<_> = charter.agents.iter().map(|agent| &agent.username.value).collect();
    let Some(found) = index.contributors(request, &agents)? else { return Ok(false) };
    let users = found.pushers.iter().chain(request.starter());
    let starts = users.map(|user| start(forge, Some(user), false)).collect::<Result<_>>()?;
    let origin = Provenance { starts, ..Provenance::default() };
    Ok(Actor::of(charter, &origin, found.emails.iter().map(String::as_str)).0 == Actor::Human)
}

fn start(forge: &dyn Forge, user: Option<&User>, of_head: bool) -> Result<Start> {
    let bot = user.map(|user| forge.is_bot(user)).transpose()?.flatten();
    Ok(Start { by: user.map(|user| user.username.clone()), bot, of_head })
}
