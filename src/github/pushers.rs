//! Which account pushed each commit of a request, and the pipeline of each push.

use std::ops::RangeInclusive;

use chrono::TimeDelta;

use super::GitHub;
use super::activity::Push;
use crate::base::Oid;
use crate::forge::{
    CLOCK_SKEW, LOOK_BACK, Pipeline, PipelineId, PipelineSource, PushedWork, Pushers,
};
use crate::forge::{Request, RequestPipeline, Status, Time, User, committed_at};
use crate::http::Result;

/// How long before the date that a commit gives itself its first push is looked for.
const DOUBT: TimeDelta = TimeDelta::days(7);

impl GitHub {
    /// A fork's pushes are recorded in the fork. Its author is named only so that an agent's fork
    /// is not taken for a person's; no fork is merged.
    pub(super) fn request_pipelines(&self, request: &Request) -> Result<Vec<RequestPipeline>> {
        let mut pipelines = Vec::new();
        if !request.is_fork {
            for push in self.own_pushes(request)? {
                pipelines.extend(
                    push.to().map(|to| pipeline(request, push.id, to, Some(push.at), push.by())),
                );
            }
        }
        if let Some(head) = &request.head
            && !pipelines.iter().any(|it| it.commit == request.head)
        {
            let author = request.author.clone().filter(|_| request.is_fork);
            pipelines.push(pipeline(request, 0, head, None, author));
        }
        Ok(pipelines)
    }

    /// Without those that an earlier request from the same branch has merged.
    fn own_pushes(&self, request: &Request) -> Result<Vec<Push>> {
        let mut pushes = self.source_pushes(request)?;
        if pushes.iter().filter(|push| push.at <= request.created_at).count() > 1 {
            let others = self.others_from_branch(request)?;
            let merged =
                others.iter().filter(|it| it.merged_at.is_some_and(|at| at <= request.created_at));
            let was_merged = |push: &Push| merged.clone().any(|it| it.head.as_ref() == push.to());
            let last = pushes
                .iter()
                .rposition(|push| was_merged(push) && push.to() != request.head.as_ref());
            pushes.drain(..last.map_or(0, |at| at + 1));
        }
        Ok(pushes)
    }

    /// A commit belongs to the first push that held it, to any branch.
    pub(super) fn pushers_of(&self, request: &Request, work: &PushedWork<'_>) -> Result<Pushers> {
        let own = self.own_pushes(request)?;
        let since = work.base_time()?.clamp(work.oldest() - DOUBT, work.oldest()) - CLOCK_SKEW;
        let since = since.max(request.created_at - LOOK_BACK);
        let mut recent = self.pushes(request.id.project, None, |push| push.at < since)?;
        recent.retain(|push| request.merged_at.is_none_or(|at| push.at < at));
        let (of_target, mut others): (Vec<_>, Vec<_>) =
            recent.into_iter().partition(|push| push.is_on(&request.target_branch));
        // A busy repository has too many pushes to fetch them all.
        let unpushed = times_unpushed(work, &own)?;
        others.retain(|push| {
            let ends_in_the_work = push.to().is_some_and(|to| work.commits.contains_key(to));
            !own.iter().any(|it| it.id == push.id)
                && (ends_in_the_work || unpushed.iter().any(|time| time.contains(&push.at)))
        });
        work.repo.prefetch(others.iter().flat_map(|push| push.to().into_iter().chain(push.from())));
        let mut all = Vec::from_iter(others.iter().chain(&own).map(|push| (push, push.by())));
        all.sort_by_key(|(push, _)| (push.at, push.id));
        let mut pushers =
            work.first_pushers(all.iter().map(|(it, by)| (it.from(), it.to(), by.as_ref())))?;
        for push in of_target.iter().filter(|push| !push.is_merge()) {
            work.disown(push.to(), &mut pushers)?;
        }
        for push in &own {
            if let (Some(tip), Some(user)) = (push.to(), push.by())
                && work.was_replaced(tip, &user, &pushers)?
            {
                pushers.replaced.push(user);
            }
        }
        Ok(pushers)
    }
}

/// For each commit, the time in which it existed and was not yet on the request's branch.
fn times_unpushed(work: &PushedWork<'_>, own: &[Push]) -> Result<Vec<RangeInclusive<Time>>> {
    let (mut unseen, mut times) = (work.commits.clone(), Vec::new());
    for push in own {
        for commit in work.held_by(push.to())?.into_iter().filter_map(|id| unseen.remove(id)) {
            let made = Some(committed_at(commit) - CLOCK_SKEW).filter(|made| *made <= push.at);
            times.push(made.unwrap_or(Time::MIN_UTC)..=push.at);
        }
    }
    Ok(times)
}

/// Its status is known only once its jobs are read.
fn pipeline(
    request: &Request,
    id: u64,
    commit: &Oid,
    at: Option<Time>,
    user: Option<User>,
) -> RequestPipeline {
    let pipeline = Pipeline {
        id: PipelineId(id),
        project_id: request.id.project,
        sha: commit.clone(),
        git_ref: Some(request.source_branch.clone()),
        status: Status::Unknown,
        source: Some(PipelineSource::MergeRequestEvent),
        web_url: format!("{}/checks?sha={commit}", request.web_url),
        created_at: at,
        updated_at: None,
        user,
    };
    RequestPipeline {
        listed: pipeline.clone(),
        pipeline,
        commit: Some(commit.clone()),
        is_of_queue: false,
    }
}
