//! GitHub's answers to [`Forge`]. The work is in the file of each resource.

use super::comments::within_limit;
use super::sweep::Batches;
use super::{GitHub, pulls};
use crate::base::{Oid, Username};
use crate::change::{Commit, Remote, Repo, Span};
use crate::forge::*;
use crate::http::Result;

impl Forge for GitHub {
    fn host(&self) -> Host {
        Host::GitHub
    }

    fn account(&self) -> Result<&Account> {
        self.current_account()
    }

    /// A bot may also have an ordinary account, which GitHub does not tell from a person's.
    fn is_bot(&self, user: &User) -> Result<Option<bool>> {
        Ok(user.username.is_of_app().then_some(true))
    }

    fn is_member(&self, user: &User, group: &Username) -> Result<Option<bool>> {
        self.is_team_member(user, group)
    }

    fn project(&self, project: &ProjectRef) -> Result<Project> {
        self.repository(project)
    }

    /// An owner is known by its name alone, which may be all digits.
    fn group_path(&self, group: &ProjectRef) -> Result<Option<String>> {
        Ok(Some(group.to_string()))
    }

    fn group_projects(&self, group: &ProjectRef) -> Result<Vec<Project>> {
        self.repositories_of(group)
    }

    fn remote(&self, project: &Project) -> Remote {
        let url = self.settings.api_url.page(&format!("{}.git", project.path));
        Remote {
            url,
            token: Some(self.settings.token.secret.reveal()),
            ca_file: super::ci::ca_file(),
        }
    }

    fn comment_url(&self, page: &str, comment: u64) -> String {
        format!("{page}#issuecomment-{comment}")
    }

    fn file_url(&self, project: &Project, commit: &Oid, path: &str) -> String {
        format!("{}/blob/{commit}/{path}", project.web_url)
    }

    fn branch_tip(&self, project: ProjectId, branch: &str) -> Result<Oid> {
        self.tip(project, branch)
    }

    fn file(&self, project: ProjectId, branch: &str, path: &str) -> Result<Option<Vec<u8>>> {
        self.small_file(project, branch, path)
    }

    fn branch_checks(&self, project: &Project, branch: &str) -> Result<BranchChecks> {
        self.checks_of_branch(project.id, branch)
    }

    fn baseline(&self, request: &Request, commit: &Oid) -> Result<Vec<Job>> {
        self.baseline_uploads(request.id.project, &request.target_branch, commit)
    }

    fn requests(&self, scope: Scope, filter: RequestFilter) -> Result<Vec<Request>> {
        let projects = match scope {
            Scope::Project(id) => vec![id],
            Scope::Group(owner) => self.repositories_of(owner)?.iter().map(|it| it.id).collect(),
        };
        let lists = projects.into_iter().map(|id| self.pulls(id, filter, None));
        let mut all = lists.collect::<Result<Vec<_>>>()?.concat();
        all.sort_by_key(|it| it.created_at);
        Ok(all)
    }

    fn request(&self, id: RequestId) -> Result<Request> {
        self.pull_request(id)
    }

    fn head_ref(&self, request: &Request) -> String {
        pulls::head_ref(request)
    }

    fn thread(&self, on: Topic) -> Result<Thread> {
        self.read_thread(on)
    }

    fn closed_issues(&self, id: RequestId) -> Result<Vec<Issue>> {
        self.issues_closed_by(id)
    }

    /// GitHub keeps no list of what a request only mentions. The gate labels none of those.
    fn mentioned_issues(&self, id: RequestId) -> Result<Vec<Issue>> {
        self.issues_named_by(id)
    }

    fn requests_for(&self, issue: IssueId) -> Result<Vec<Request>> {
        self.pulls_closing(issue)
    }

    fn has_approved(&self, id: RequestId) -> Result<bool> {
        Ok(self.pull(id)?.reviews.approval_by(self.current_account()?.id).is_some())
    }

    /// Its rules have no names. The request's hold says that a review is missing.
    fn open_approval_rules(&self, _: &Request) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    fn pushers(
        &self,
        repo: &Repo,
        request: &Request,
        span: &Span,
        commits: &[Commit],
        _: &[RequestPipeline],
    ) -> Result<Pushers> {
        self.pushers_of(request, &PushedWork::new(self, repo, request, span, commits))
    }

    fn pipelines(&self, request: &Request) -> Result<Vec<RequestPipeline>> {
        self.request_pipelines(request)
    }

    fn checks(
        &self,
        request: &Request,
        pipelines: &[RequestPipeline],
        agents: &[Username],
    ) -> Result<Option<Checks>> {
        self.read_checks(request, pipelines, agents)
    }

    fn checks_stand(
        &self,
        request: &Request,
        pipelines: &[RequestPipeline],
        then: &Checks,
    ) -> Result<bool> {
        self.recheck(request, pipelines.len(), then)
    }

    fn jobs_of(&self, pipeline: &Pipeline) -> Result<PipelineJobs> {
        self.pipeline_jobs(pipeline)
    }

    fn attempts_at(&self, project: &Project, url: &str) -> Result<Vec<Job>> {
        Ok(Vec::from_iter(self.run_at(project, url)?))
    }

    fn archive(&self, job: &Job) -> Result<Archive> {
        self.archives(job)
    }

    /// A job declares no reports.
    fn owed_reports(&self, _: &Job) -> Vec<OwedReport> {
        Vec::new()
    }

    /// The number of the request's head pipeline stands for all of its checks.
    fn revision(&self, _: &[RequestPipeline], _: Option<&Checks>, _: &Sessions) -> Revision {
        Revision(serde_json::Value::Null)
    }

    fn sweep_index(&self, project: &Project, requests: &[RequestId]) -> Box<dyn SweepIndex + '_> {
        Box::new(Batches::new(self, project.id, requests))
    }

    fn merge(&self, _: &Project, request: &Request, pin: Pin) -> Result<MergeOutcome> {
        self.merge_pinned(request, pin)
    }

    fn cancel_merge(&self, id: RequestId) -> Result<Request> {
        self.disarm(id)
    }

    fn approve(&self, id: RequestId, head: &Oid) -> Result<bool> {
        self.add_approval(id, head)
    }

    fn withdraw_approval(&self, id: RequestId) -> Result<()> {
        self.dismiss_approval(id)
    }

    fn set_label(&self, on: Topic, label: &str, wanted: bool) -> Result<()> {
        self.change_label(on, label, wanted)
    }

    fn upsert_comment(&self, on: Topic, marker: &str, text: &str) -> Result<u64> {
        Ok(self.upsert(on, marker, &within_limit(marked_body(marker, text)))?.id)
    }

    fn rerun(&self, job: &Job) -> Result<()> {
        self.rerun_job(job)
    }

    fn deliveries(&self) -> Result<&dyn Deliveries> {
        Ok(self)
    }
}
