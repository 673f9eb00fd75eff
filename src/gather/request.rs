//! The facts of a request, for the gate, the receipt and the guard alike.

use super::{add_origin, change_facts};
use crate::base::Result;
use crate::base::threads::both;
use crate::change::{ChangedFile, Repo, Span};
use crate::forge::{
    Checks, Forge, Issue, Request, RequestPipeline, RequestState, Sessions, fetch_head,
};
use crate::judge::Facts;
use crate::policy::Charter;

#[derive(Debug, Clone)]
pub struct RequestFacts {
    pub facts: Facts,
    /// What an open request proposes, or what a merged one put on its branch.
    pub span: Span,
    /// A merged request's own diff. `None` once its head can no longer be fetched.
    proposed: Option<Span>,
    pub pipelines: Vec<RequestPipeline>,
    /// Those that began after the merge, and so have no say in the verdict.
    pub later_pipelines: Vec<RequestPipeline>,
    pub checks: Option<Checks>,
    pub issues: Vec<Issue>,
    pub sessions: Sessions,
    /// The sessions and agents' jobs that may yet spend more, by name.
    pub unfinished: Vec<String>,
}

impl RequestFacts {
    /// The change and who made it. [`Self::add_checks`] and [`Self::add_run`] read the rest.
    pub fn read(
        forge: &dyn Forge,
        repo: &Repo,
        ci_file: &str,
        request: &Request,
        span: Span,
    ) -> Result<Self> {
        let (facts, pipelines) =
            both(|| change_facts(repo, &span, ci_file), || forge.pipelines(request));
        let (later_pipelines, pipelines): (Vec<_>, Vec<_>) =
            pipelines?.into_iter().partition(|run| run.pipeline.began_after(request.merged_at));
        let mut facts = facts?;
        let mut proposed = None;
        if request.state == RequestState::Merged {
            // Merge and squash commits bear the name of whoever merged, so only the request's own
            // commits say who did the work.
            let own = |head| repo.span(&span.target_name, span.target.clone(), head);
            proposed = fetch_head(repo, request, &forge.head_ref(request)).map(own).transpose()?;
            let commits = &mut facts.change.commits;
            match &proposed {
                Some(own) => *commits = repo.commits(Some(&own.target), &own.head)?,
                None => commits.retain(|commit| Some(&commit.id) != request.merge_commit.as_ref()),
            }
        }
        let own = proposed.as_ref().unwrap_or(&span);
        add_origin(forge, repo, request, own, &pipelines, &mut facts)?;
        let (checks, issues, sessions, unfinished) = Default::default();
        Ok(Self {
            facts,
            span,
            proposed,
            pipelines,
            later_pipelines,
            checks,
            issues,
            sessions,
            unfinished,
        })
    }

    pub fn add_checks(
        &mut self,
        forge: &dyn Forge,
        request: &Request,
        charter: &Charter,
    ) -> Result<()> {
        let agents = Vec::from_iter(charter.agents.iter().map(|it| it.username.value.clone()));
        self.checks = forge.checks(request, &self.pipelines, &agents)?;
        Ok(())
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
