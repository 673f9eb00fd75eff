//! The facts of what a merged request put on its branch.

use super::{RequestPipeline, add_origin, change_facts, request_pipelines};
use crate::base::Result;
use crate::change::{ChangedFile, Repo, Span};
use crate::delivery::landing::Mainline;
use crate::gitlab::MergeRequest;
use crate::judge::Facts;

#[derive(Debug, Clone)]
pub struct Landed {
    pub span: Span,
    /// The request's own diff. `None` once its head can no longer be fetched.
    pub proposed: Option<Span>,
    pub pipelines: Vec<RequestPipeline>,
    /// The change and its origin.
    pub facts: Facts,
}

impl Landed {
    pub fn read(
        mainline: Mainline,
        request: &MergeRequest,
        span: Span,
        ci_config: Option<&str>,
    ) -> Result<Self> {
        let Mainline { repo, gitlab, branch, .. } = mainline;
        let mut facts = change_facts(repo, &span, ci_config)?;
        // GitLab writes merge and squash commits in the name of whoever merged, so only the
        // request's own commits say who did the work.
        let proposed = mainline
            .head_of(request)
            .map(|head| repo.span(branch, span.target.clone(), head))
            .transpose()?;
        let commits = &mut facts.change.commits;
        match &proposed {
            Some(own) => *commits = repo.commits(Some(&own.target), &own.head)?,
            None => commits.retain(|commit| Some(&commit.id) != request.merge_commit_sha.as_ref()),
        }
        let pipelines = request_pipelines(gitlab, request)?;
        add_origin(
            gitlab,
            repo,
            request,
            proposed.as_ref().unwrap_or(&span),
            &pipelines,
            &mut facts,
        )?;
        Ok(Self { span, proposed, pipelines, facts })
    }

    /// For when an acceptance has lapsed. The owner accepted the request's own diff, which can read
    /// differently once it is merged with other changes to the same files. Says whether the facts
    /// changed.
    pub fn adopt_proposed_digest(&mut self, repo: &Repo) -> Result<bool> {
        let Some(proposed) = &self.proposed else { return Ok(false) };
        let (own, _) = repo.read_change(proposed, |_, _| ())?;
        let landed = &mut self.facts.change;
        let adopts = own.digest != landed.digest && is_within(&landed.files, &own.files);
        if adopts {
            landed.digest = own.digest;
        }
        Ok(adopts)
    }
}

/// Whether what landed adds no file and no lines to what was proposed. Both are ordered by path.
fn is_within(landed: &[ChangedFile], proposed: &[ChangedFile]) -> bool {
    landed.iter().all(|file| {
        let same = proposed.binary_search_by(|other| other.path.cmp(&file.path)).ok();
        same.and_then(|at| proposed.get(at))
            .is_some_and(|same| file.added <= same.added && file.deleted <= same.deleted)
    })
}
