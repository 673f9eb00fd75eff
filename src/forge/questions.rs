//! The questions that the gate asks a host, and the things that it has a host do.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::{Account, Archive, BranchChecks, Checks, Deliveries, FlowStart, Host, Issue, IssueId};
use super::{CiSession, Freeze, SessionId, Started, Stop, Thread, Topic, User};
use super::{Job, MergeOutcome, OwedReport, Pin, Pipeline, PipelineJobs, Project, ProjectId};
use super::{ProjectRef, Request, RequestFilter, RequestId, RequestPipeline, Scope, Sessions};
use crate::base::{Error, Oid, Username};
use crate::change::{Commit, Remote, Repo, Span};
use crate::http::Result;
use crate::spend::Meter;

/// Lists are whole or an error, and every write can be repeated.
pub trait Forge: Sync {
    fn host(&self) -> Host;
    /// The token's own. The host is asked once.
    fn account(&self) -> Result<&Account>;
    /// `None` where the host will not say.
    fn is_bot(&self, user: &User) -> Result<Option<bool>>;
    /// Whether the user is a person who belongs to the group and may review code there. `None`
    /// where there is no such group, or the host will not say.
    fn is_member(&self, _: &User, _group: &Username) -> Result<Option<bool>> {
        Ok(None)
    }
    fn project(&self, project: &ProjectRef) -> Result<Project>;
    /// Asks nothing for a number, so that a token that cannot read projects is enough.
    fn project_id(&self, project: &ProjectRef) -> Result<ProjectId> {
        match project {
            ProjectRef::Id(id) => Ok(*id),
            ProjectRef::Path(_) => Ok(self.project(project)?.id),
        }
    }
    /// `None` for a group that the token may not see.
    fn group_path(&self, group: &ProjectRef) -> Result<Option<String>>;
    /// With those of its subgroups, and without archived ones.
    fn group_projects(&self, group: &ProjectRef) -> Result<Vec<Project>>;
    /// Where git reaches the project with this token.
    fn remote(&self, project: &Project) -> Remote;
    /// `page` is the address of the request or issue that has the comment.
    fn comment_url(&self, page: &str, comment: u64) -> String;
    fn file_url(&self, project: &Project, commit: &Oid, path: &str) -> String;

    fn branch_tip(&self, project: ProjectId, branch: &str) -> Result<Oid>;
    /// A small file, without git. Nothing is judged by it.
    fn file(&self, project: ProjectId, branch: &str, path: &str) -> Result<Option<Vec<u8>>>;
    /// A small file on a project's default branch. The host is asked once, for all who share it.
    fn shared_file(&self, project: &ProjectRef, path: &str) -> Result<Option<Vec<u8>>> {
        let Project { id, default_branch, .. } = self.project(project)?;
        default_branch.map_or(Ok(None), |branch| self.file(id, &branch, path))
    }
    /// Makes the next [`Self::shared_file`] ask again.
    fn forget_shared_file(&self, _: &ProjectRef, _: &str) {}
    fn branch_checks(&self, project: &Project, branch: &str) -> Result<BranchChecks>;
    /// The times at which the project forbids deployments, on a host that has such a setting.
    fn freezes(&self, _: &Project) -> Result<Vec<Freeze>> {
        Ok(Vec::new())
    }
    /// The jobs that kept files of this commit on the request's target.
    fn baseline(&self, request: &Request, commit: &Oid) -> Result<Vec<Job>>;

    /// Oldest first.
    fn requests(&self, scope: Scope, filter: RequestFilter) -> Result<Vec<Request>>;
    fn request(&self, id: RequestId) -> Result<Request>;
    /// A ref that keeps the request's head after its branch is gone.
    fn head_ref(&self, request: &Request) -> String;
    fn thread(&self, on: Topic) -> Result<Thread>;
    /// Those that its merge would close. They may be in other projects.
    fn closed_issues(&self, id: RequestId) -> Result<Vec<Issue>>;
    /// Those that it closes or only mentions, whatever its target.
    fn mentioned_issues(&self, id: RequestId) -> Result<Vec<Issue>>;
    /// Those that close or mention the issue, in any state.
    fn requests_for(&self, issue: IssueId) -> Result<Vec<Request>>;
    /// Whether the token's own approval stands.
    fn has_approved(&self, id: RequestId) -> Result<bool>;
    /// The rules that still wait for an approval, unless something else holds the request.
    fn open_approval_rules(&self, request: &Request) -> Result<Vec<String>>;
    /// By the host's own records, never by what a commit says of itself.
    fn pushers(
        &self,
        repo: &Repo,
        request: &Request,
        span: &Span,
        commits: &[Commit],
        pipelines: &[RequestPipeline],
    ) -> Result<Pushers>;

    /// Oldest first, for every commit that the request has had.
    fn pipelines(&self, request: &Request) -> Result<Vec<RequestPipeline>>;
    /// `None` until the request's last commit has a pipeline. For a merged request, no attempt that
    /// began after the merge has a result. A pass that one of `agents` only reports does not count.
    fn checks(
        &self,
        request: &Request,
        pipelines: &[RequestPipeline],
        agents: &[Username],
    ) -> Result<Option<Checks>>;
    /// Whether the request has no other pipelines now, and its checks the same state and jobs.
    fn checks_stand(
        &self,
        request: &Request,
        pipelines: &[RequestPipeline],
        checks: &Checks,
    ) -> Result<bool>;
    fn jobs_of(&self, pipeline: &Pipeline) -> Result<PipelineJobs>;
    /// What [`Self::jobs_of`] would give, if it was read with these checks. It asks nothing.
    fn jobs_read_with(&self, _: &Checks, _: &Pipeline) -> Option<PipelineJobs> {
        None
    }
    /// The job at this address and its earlier attempts; none unless it is one of the project's
    /// jobs. The address is never requested.
    fn attempts_at(&self, project: &Project, url: &str) -> Result<Vec<Job>>;
    fn archive(&self, job: &Job) -> Result<Archive>;
    fn owed_reports(&self, job: &Job) -> Vec<OwedReport>;

    /// Of the pipelines, jobs and sessions as they were read. It asks nothing.
    fn revision(
        &self,
        pipelines: &[RequestPipeline],
        checks: Option<&Checks>,
        sessions: &Sessions,
    ) -> Revision;
    /// For a sweep over these requests of the project, in this order.
    fn sweep_index(&self, project: &Project, requests: &[RequestId]) -> Box<dyn SweepIndex + '_>;

    /// Merges the pinned commit, or arms the request for it alone. It is sent once.
    fn merge(&self, project: &Project, request: &Request, pin: Pin) -> Result<MergeOutcome>;
    /// Gives the request as it is afterwards: it may have merged meanwhile.
    fn cancel_merge(&self, id: RequestId) -> Result<Request>;
    /// `false` if the head is no longer this commit.
    fn approve(&self, id: RequestId, head: &Oid) -> Result<bool>;
    fn withdraw_approval(&self, id: RequestId) -> Result<()>;
    fn set_label(&self, on: Topic, label: &str, wanted: bool) -> Result<()>;
    /// Leaves exactly one comment of ours whose first line is `marker`, and gives its id.
    fn upsert_comment(&self, on: Topic, marker: &str, text: &str) -> Result<u64>;
    fn rerun(&self, job: &Job) -> Result<()>;

    /// Counts the request's sessions into the meter, on a host that runs any.
    fn sessions(&self, _: &Project, _: &Request, _: &[Issue], _: &mut Meter) -> Result<Sessions> {
        Ok(Sessions::default())
    }
    /// Those that run now, and of those that ended in the last few days the ones that are `wanted`.
    fn ci_sessions(
        &self,
        _: &Project,
        _wanted: &dyn Fn(SessionId) -> bool,
    ) -> Result<Vec<CiSession>> {
        Ok(Vec::new())
    }
    fn stop_session(&self, _: &Project, _: SessionId) -> Result<Stop> {
        Ok(Stop::Refused(Error::new(format_args!("{} runs no sessions", self.host().name()))))
    }
    /// Starts a flow at most once, however many runs ask.
    fn start_flow(&self, _: &Request, _: FlowStart) -> Result<Started> {
        Ok(Started::Refused(
            Error::new(format_args!(
                "flows are GitLab Duo's, and {} runs none",
                self.host().name()
            ))
            .remedy("take `repair` and `chronicle` out of the charter"),
        ))
    }
    fn deliveries(&self) -> Result<&dyn Deliveries> {
        Err(Error::new(format_args!("{} does not say how a commit landed", self.host().name()))
            .into())
    }
}

/// Answers for many requests of one project from the project's own lists, at a few calls each.
/// The lists can go stale, so the answers only decide what a sweep passes over. Ask oldest first.
pub trait SweepIndex {
    /// The request in full and its thread, if the index has them at less cost than the host.
    fn details(&mut self, _listed: &Request) -> Result<Option<(Request, Thread)>> {
        Ok(None)
    }
    /// As [`Forge::has_approved`], if that came with the details.
    fn has_approved(&self, _listed: &Request) -> Option<bool> {
        None
    }
    fn is_at(&mut self, request: &Request, revision: &Revision) -> Result<bool>;
    /// `None` if one of `agents` has started a pipeline of it.
    fn contributors(
        &mut self,
        request: &Request,
        agents: &[&Username],
    ) -> Result<Option<Contributors>>;
}

/// Only the host that made it can read it. It is kept in the gate's note.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Revision(pub serde_json::Value);

#[derive(Debug, Default)]
pub struct Pushers {
    /// A commit that no record covers is not here.
    pub of_commit: HashMap<Oid, User>,
    /// Those whose work on the branch a force push has replaced, and may have copied.
    pub replaced: Vec<User>,
    /// The token could read the host's record of pushes, so every commit should be covered.
    pub is_from_pushes: bool,
}

#[derive(Debug, Default)]
pub struct Contributors {
    pub pushers: Vec<User>,
    /// Of each commit's author and committer.
    pub emails: Vec<String>,
}

/// The request's head, which a squash or a rebase leaves outside the branch. `None` if it can no
/// longer be fetched, by its id or by [`Forge::head_ref`].
pub fn fetch_head(repo: &Repo, request: &Request, head_ref: &str) -> Option<Oid> {
    let head = request.head.as_ref()?;
    let mut fetched = [head.as_str(), head_ref].into_iter().map(|name| repo.fetch([name]));
    fetched.any(|found| found.is_ok_and(|[commit]| commit == *head)).then(|| head.clone())
}

/// The commits whose parents are all outside `commits`. Whatever holds any commit holds one of these.
pub fn roots(commits: &[Commit]) -> Vec<&Oid> {
    let ids: HashSet<_> = commits.iter().map(|commit| &commit.id).collect();
    let is_root = |commit: &&Commit| !commit.parents.iter().any(|parent| ids.contains(parent));
    commits.iter().filter(is_root).map(|commit| &commit.id).collect()
}
