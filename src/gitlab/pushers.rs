//! Which account pushed each commit of a request.
//!
//! A commit belongs to the first push that held it, to any ref. A pipeline proves less than a
//! push event: it names one commit, and not those that came with it.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::GitLab;
use super::address::Route;
use super::push_event::PushEvent;
use crate::base::Oid;
use crate::base::threads::locked;
use crate::change::{Commit, Repo, Span};
use crate::forge::{
    CLOCK_SKEW, LOOK_BACK, PipelineSource, ProjectId, PushedWork, Pushers, Request,
    RequestPipeline, Time, User, roots,
};
use crate::http::Result;

pub(super) struct PushSearch<'a> {
    gitlab: &'a GitLab,
    request: &'a Request,
    work: PushedWork<'a>,
    roots: Vec<&'a Oid>,
    pipelines: &'a [RequestPipeline],
}

/// The project's pushes, back to `since` and to the making of the request's branch.
pub fn pushes_around(gitlab: &GitLab, request: &Request, since: Time) -> Result<Arc<[PushEvent]>> {
    let read = |since| gitlab.read_pushes(request.id.project, since - CLOCK_SKEW);
    let pushes = read(since)?;
    match source_pushes(&pushes, request).first() {
        Some(first) if first.moved.from.is_none() => Ok(pushes),
        _ => read(since.min(request.created_at - LOOK_BACK)),
    }
}

/// The pushes to the request's branch. Its name may have served other requests before, or since.
pub fn source_pushes<'a>(pushes: &'a [PushEvent], request: &Request) -> Vec<&'a PushEvent> {
    let end = request.merged_at.or(request.closed_at).filter(|_| request.has_ended());
    let mut own: Vec<_> = (pushes.iter())
        .filter(|push| push.is_on(&request.source_branch) && push.moved.to.is_some())
        .filter(|push| end.is_none_or(|end| push.created_at <= end))
        .collect();
    own.split_off(own.iter().rposition(|push| push.moved.from.is_none()).unwrap_or(0))
}

impl<'a> PushSearch<'a> {
    pub fn new(
        gitlab: &'a GitLab,
        repo: &'a Repo,
        request: &'a Request,
        span: &'a Span,
        commits: &'a [Commit],
        pipelines: &'a [RequestPipeline],
    ) -> Self {
        let work = PushedWork::new(gitlab, repo, request, span, commits);
        Self { gitlab, request, work, roots: roots(commits), pipelines }
    }

    pub fn by_events(&self) -> Result<Pushers> {
        // A commit's own date may be wrong, but it was not pushed before its base was made.
        let since =
            self.work.oldest().min(self.work.base_time()?.max(self.request.created_at - LOOK_BACK));
        let all = pushes_around(self.gitlab, self.request, since)?;
        let own = source_pushes(&all, self.request);
        let recent: Vec<_> = all.iter().filter(|it| it.created_at >= since - CLOCK_SKEW).collect();
        let is_in_time =
            |push: &PushEvent| self.request.merged_at.is_none_or(|at| push.created_at <= at);
        let collapsed: Vec<_> =
            recent.iter().filter(|it| it.is_collapsed() && is_in_time(it)).collect();
        let may_be_anothers =
            |user: &User| collapsed.iter().any(|push| push.author.as_ref() != Some(user));

        let in_order = self.in_order(&own, &recent)?.into_iter();
        let mut pushers = self.work.first_pushers(
            in_order
                .map(|it| (it.moved.from.as_ref(), it.moved.to.as_ref(), self.pusher(it, &own))),
        )?;
        for root in &self.roots {
            if pushers.of_commit.get(*root).is_some_and(may_be_anothers)
                && self.was_on_a_branch_unrecorded(root, &all, &recent)?
            {
                pushers.of_commit.remove(*root);
            }
        }
        // Whoever opens a request starts its pipeline, without having pushed anything.
        for (commit, run, user) in self.tested() {
            if run.listed.source == Some(PipelineSource::Push) || !may_be_anothers(user) {
                pushers.of_commit.entry(commit.id.clone()).or_insert_with(|| user.clone());
            }
        }
        for push in recent.iter().filter(|it| it.is_on(&self.request.target_branch)) {
            if self.request.merged_at.is_none() || own.iter().any(|it| push.id < it.id) {
                self.work.disown(push.moved.to.as_ref(), &mut pushers)?;
            }
        }
        for push in &own {
            let (Some(tip), Some(user)) = (&push.moved.to, self.pusher(push, &own)) else {
                continue;
            };
            if self.work.was_replaced(tip, user, &pushers)?
                && !self.gitlab.merged_branch_between(self.request, push.created_at)?
            {
                pushers.replaced.push(user.clone());
            }
        }
        Ok(pushers)
    }

    /// For a job token. An earlier commit goes with a tested one only if it has the same committer.
    pub fn by_pipelines(&self) -> Pushers {
        let mut pushers = Pushers::default();
        for (tip, _, user) in self.tested() {
            let mut next = Some(tip);
            while let Some(commit) = next.filter(|commit| {
                commit.committer_email == tip.committer_email
                    && !pushers.of_commit.contains_key(&commit.id)
            }) {
                pushers.of_commit.insert(commit.id.clone(), user.clone());
                next = commit.parents.first().and_then(|id| self.work.commits.get(id)).copied();
            }
        }
        pushers
    }

    /// Oldest first.
    fn tested(&self) -> impl Iterator<Item = (&'a Commit, &'a RequestPipeline, &'a User)> {
        self.pipelines.iter().filter_map(|run| {
            Some((*self.work.commits.get(run.commit.as_ref()?)?, run, run.pipeline.user.as_ref()?))
        })
    }

    /// A flow's event may name the person who started the flow. The pipeline of the push does not.
    fn pusher<'p>(&'p self, push: &'p PushEvent, own: &[&PushEvent]) -> Option<&'p User> {
        let is_only_one = own.iter().filter(|other| other.moved.to == push.moved.to).count() == 1;
        let run = self.pipelines.iter().find(|run| {
            run.listed.source == Some(PipelineSource::Push)
                && run.commit == push.moved.to
                && run.listed.git_ref == push.moved.name
        });
        let starter = run.filter(|_| is_only_one).and_then(|run| run.pipeline.user.as_ref());
        starter.or(push.author.as_ref())
    }

    /// The request's own pushes, and those to other branches that may have held its commits first.
    fn in_order<'p>(
        &self,
        own: &[&'p PushEvent],
        recent: &[&'p PushEvent],
    ) -> Result<Vec<&'p PushEvent>> {
        let last = own.last().map(|push| push.created_at);
        let mut others: Vec<_> = (recent.iter().copied())
            .filter(|push| push.moved.to.is_some() && last.is_none_or(|at| push.created_at < at))
            .filter(|push| !push.is_on(&self.request.target_branch))
            .filter(|push| !own.iter().any(|it| std::ptr::eq(*it, *push)))
            .collect();
        if !others.is_empty() {
            let latest: HashMap<_, _> = recent.iter().map(|it| (&it.moved.name, it)).collect();
            let mut branches = HashSet::new();
            for root in &self.roots {
                branches.extend(self.gitlab.branches_with(self.request.id.project, root)?);
            }
            let made = self.work.oldest() - CLOCK_SKEW;
            others.retain(|push| {
                let PushEvent { moved, .. } = push;
                // Where the ref has moved since, what it holds today says nothing of this push.
                let is_left_behind = latest.get(&moved.name).is_some_and(|later| {
                    later.moved.to.is_none() || later.id != push.id && push.created_at >= made
                });
                is_left_behind
                    || push.is_of_tag()
                    || moved.name.as_ref().is_some_and(|name| branches.contains(name))
                    || moved.to.as_ref().is_some_and(|tip| self.work.commits.contains_key(tip))
            });
            self.work.repo.prefetch(others.iter().filter_map(|push| push.moved.to.as_ref()));
        }
        others.extend(own);
        others.sort_by_key(|push| push.created_at);
        Ok(others)
    }

    /// Whether some branch has or had the commit by no recorded push, and so by a collapsed one.
    fn was_on_a_branch_unrecorded(
        &self,
        commit: &Oid,
        all: &[PushEvent],
        recent: &[&PushEvent],
    ) -> Result<bool> {
        for branch in self.gitlab.branches_with(self.request.id.project, commit)? {
            let last = all.iter().rfind(|push| push.is_on(&branch));
            if !self.work.held_by(last.and_then(|push| push.moved.to.as_ref()))?.contains(&commit) {
                return Ok(true);
            }
        }
        let recorded: HashSet<_> = all.iter().map(|it| (&it.moved.name, &it.moved.to)).collect();
        for PushEvent { moved, .. } in recent {
            if !recorded.contains(&(&moved.name, &moved.from))
                && moved.name.as_ref() != Some(&self.request.target_branch)
                && self.work.held_by(moved.from.as_ref())?.contains(&commit)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

impl GitLab {
    /// Oldest first, from `since` or earlier. The API filters by neither branch nor commit,
    /// so a later call reads only what is new.
    fn read_pushes(&self, project: ProjectId, since: Time) -> Result<Arc<[PushEvent]>> {
        let known =
            locked(&self.pushes).get(&project).filter(|(back_to, _)| *back_to <= since).cloned();
        let (since, known) = known.unwrap_or((since, Arc::default()));
        let mut fresh = Vec::new();
        let call = self.get(project.route("events")).query("action", "pushed");
        call.query("sort", "desc").find(|event: PushEvent| {
            if event.created_at < since || known.last().is_some_and(|last| event.id <= last.id) {
                return Some(());
            }
            fresh.push(event);
            None
        })?;
        // A push between two pages shows an event on both.
        fresh.sort_by_key(|event| event.id);
        fresh.dedup_by_key(|event| event.id);
        let all =
            if fresh.is_empty() { known } else { known.iter().cloned().chain(fresh).collect() };
        locked(&self.pushes).insert(project, (since, Arc::clone(&all)));
        Ok(all)
    }
}
