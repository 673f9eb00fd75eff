//! GitLab's word on who made a change, and on who accepted it.

use std::collections::HashMap;

use super::pipelines::RequestPipeline;
use crate::base::{Oid, Result};
use crate::change::{Commit, Repo, Span};
use crate::gitlab::{GitLab, MergeRequest, Note, User, UserId};
use crate::judge::{Acceptance, Facts, Origin, Push, Start};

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
    facts.origin = Origin { fork: request.is_fork(), starts, pushes: Vec::new() };
    if facts.origin.starters().len() > 1 {
        facts.origin.pushes = pushes(repo, span, &facts.change.commits, pipelines)?;
    }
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

/// Whoever started a commit's first pipeline pushed what it adds to the commit before. After a
/// force push, that makes the one who rewrote the commits answer for them all.
fn pushes(
    repo: &Repo,
    span: &Span,
    commits: &[Commit],
    pipelines: &[RequestPipeline],
) -> Result<Vec<Push>> {
    let mut pushes = Vec::new();
    let mut tested: Vec<&Oid> = Vec::new();
    for run in pipelines {
        let (Some(commit), Some(user)) = (&run.commit, &run.pipeline.user) else { continue };
        if tested.contains(&commit) || !commits.iter().any(|own| own.id == *commit) {
            continue;
        }
        let before = match tested.last() {
            Some(&previous) if repo.is_ancestor(previous, commit)? => previous.clone(),
            _ => repo.span(&span.target_name, span.target.clone(), commit.clone())?.base,
        };
        let (change, _) = repo.read_diff(&before, commit, |_, _| ())?;
        pushes.push(Push {
            by: user.username.clone(),
            paths: change.files.iter().flat_map(|file| file.paths()).cloned().collect(),
        });
        tested.push(commit);
    }
    Ok(pushes)
}

/// `gate` is the gate's own account, where it is known: nothing that it writes accepts anything.
pub fn acceptances(notes: &[Note], gate: Option<UserId>) -> Vec<Acceptance> {
    lines(notes.iter().filter(|note| !note.is_edited() && Some(note.author.id) != gate))
}

/// The lines that count for nothing, because their notes have changed since they were posted.
pub fn voided_acceptances(notes: &[Note]) -> Vec<Acceptance> {
    lines(notes.iter().filter(|note| note.is_edited()))
}

fn lines<'a>(notes: impl Iterator<Item = &'a Note>) -> Vec<Acceptance> {
    (notes.filter(|note| !note.system))
        .filter_map(|note| Acceptance::parse(&note.body, note.author.username.clone(), note.id))
        .collect()
}
