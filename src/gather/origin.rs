//! GitLab's word on who made a change.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::pipelines::RequestPipeline;
use super::pushers::PushSearch;
use crate::base::{RepoPath, Result};
use crate::change::{Commit, Repo, Span};
use crate::gitlab::{GitLab, MergeRequest, User, UserId};
use crate::judge::{Facts, Provenance, Push, Start};

/// Fills in the origin of `facts`, whose change is `span`.
pub fn add_origin(
    gitlab: &GitLab,
    repo: &Repo,
    request: &MergeRequest,
    span: &Span,
    pipelines: &[RequestPipeline],
    facts: &mut Facts,
) -> Result<()> {
    let mut bots = HashMap::new();
    let mut starts = Vec::new();
    // Whoever merges starts the train, which says nothing about who wrote the change.
    for run in pipelines.iter().filter(|run| !run.is_train()) {
        let user = run.pipeline.user.as_ref();
        starts.push(Start {
            by: user.map(|user| user.username.clone()),
            bot: user.map(|user| is_bot(gitlab, user, &mut bots)).transpose()?.flatten(),
            of_head: run.commit.is_some() && run.commit == request.sha,
        });
    }
    let mut origin = Provenance { fork: request.is_fork(), starts, ..Provenance::default() };
    let commits = &facts.change.commits;
    // A fork is never merged. After a squash, the request's own commits may be gone.
    if !origin.fork && commits.iter().any(|commit| Some(&commit.id) == request.sha.as_ref()) {
        let search = PushSearch::new(gitlab, repo, request, span, commits, pipelines);
        let has_events = gitlab.can_read_pushes();
        let found = if has_events { search.by_events()? } else { search.by_pipelines() };
        let pusher = |commit: &Commit| found.of_commit.get(&commit.id);
        for user in commits.iter().rev().filter_map(pusher).chain(&found.replaced) {
            if !origin.starters().contains(&user.username) {
                let (by, bot) = (Some(user.username.clone()), is_bot(gitlab, user, &mut bots)?);
                origin.pushers.push(Start { by, bot, of_head: false });
            }
        }
        let uncovered = || commits.iter().filter(|commit| pusher(commit).is_none());
        if has_events {
            origin.unrecorded = uncovered().next_back().map(|commit| commit.id.clone());
        }
        if origin.starters().len() > 1 || !has_events && uncovered().next().is_some() {
            let mut by_account = BTreeMap::<_, BTreeSet<_>>::new();
            for commit in commits {
                let paths = match pusher(commit) {
                    Some(user) => by_account.entry(user.username.clone()).or_default(),
                    None => &mut origin.unattributed,
                };
                paths.extend(own_paths(repo, commit)?);
            }
            origin.pushes = by_account.into_iter().map(|(by, paths)| Push { by, paths }).collect();
        }
    }
    facts.origin = origin;
    Ok(())
}

/// `None` where GitLab will not say, as to a job token. `known` keeps the answers.
pub fn is_bot(
    gitlab: &GitLab,
    user: &User,
    known: &mut HashMap<UserId, Option<bool>>,
) -> Result<Option<bool>> {
    if let Some(&bot) = known.get(&user.id) {
        return Ok(bot);
    }
    let bot = match gitlab.user(user.id) {
        Err(error) if error.is_denied() => None,
        account => account?.bot,
    };
    known.insert(user.id, bot);
    Ok(bot)
}

/// What the commit changed itself. For a merge, that is what differs from every parent.
fn own_paths(repo: &Repo, commit: &Commit) -> Result<BTreeSet<RepoPath>> {
    let differing = commit.parents.iter().map(|parent| {
        let (change, _) = repo.read_diff(parent, &commit.id, |_, _| ())?;
        Ok(change.files.iter().flat_map(|file| file.paths()).cloned().collect())
    });
    let differing: Vec<BTreeSet<_>> = differing.collect::<Result<_>>()?;
    Ok(differing.into_iter().reduce(|all, one| &all & &one).unwrap_or_default())
}
