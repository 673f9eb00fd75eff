//! GitLab's answers to [`Forge`]. The work is in the file of each resource.

use super::address::Route;
use super::checks::Trees;
use super::client::remembered;
use super::merge_requests::list_requests;
use super::pushers::PushSearch;
use super::{GitLab, artifacts, landing, sweep};
use crate::base::{Oid, Username, limits};
use crate::change::{Commit, Remote, Repo, Span};
use crate::forge::*;
use crate::http::{Result, or_default};
use crate::spend::Meter;

impl Forge for GitLab {
    fn host(&self) -> Host {
        Host::GitLab
    }

    fn account(&self) -> Result<&Account> {
        self.current_user()
    }

    fn is_bot(&self, user: &User) -> Result<Option<bool>> {
        self.is_bot_account(user)
    }

    fn is_member(&self, user: &User, group: &Username) -> Result<Option<bool>> {
        self.is_group_member(user, group)
    }

    fn project(&self, project: &ProjectRef) -> Result<Project> {
        Ok(self.project_settings(project)?.to_project())
    }

    fn project_id(&self, project: &ProjectRef) -> Result<ProjectId> {
        match project {
            ProjectRef::Id(id) => Ok(*id),
            path => remembered(&self.project_ids, path, || Ok(self.project_settings(path)?.id)),
        }
    }

    fn group_path(&self, group: &ProjectRef) -> Result<Option<String>> {
        Ok(self.group(group)?.map(|group| group.full_path))
    }

    fn group_projects(&self, group: &ProjectRef) -> Result<Vec<Project>> {
        Ok(self.projects_below(group)?.iter().map(|project| project.to_project()).collect())
    }

    /// The address is built from the API's, so the token goes to no other host whatever the
    /// project says of itself.
    fn remote(&self, project: &Project) -> Remote {
        Remote {
            url: self.settings.api_url.repository(&project.path),
            token: Some(self.settings.token.secret.reveal()),
            ca_file: self.settings.ca_file.as_ref().and_then(|file| std::path::absolute(file).ok()),
        }
    }

    fn comment_url(&self, page: &str, comment: u64) -> String {
        format!("{page}#note_{comment}")
    }

    fn file_url(&self, project: &Project, commit: &Oid, path: &str) -> String {
        format!("{}/-/blob/{commit}/{path}", project.web_url)
    }

    fn branch_tip(&self, project: ProjectId, branch: &str) -> Result<Oid> {
        self.tip(project, branch)
    }

    fn file(&self, project: ProjectId, branch: &str, path: &str) -> Result<Option<Vec<u8>>> {
        self.raw_file(project, branch, path, limits::YAML_FILE)
    }

    fn shared_file(&self, project: &ProjectRef, path: &str) -> Result<Option<Vec<u8>>> {
        // The lock is held while asking, so that threads side by side make one call.
        let mut known = self.known_files();
        let file = known.entry((project.clone(), path.to_owned()));
        file.or_insert_with(|| self.default_file(project, path)).clone()
    }

    fn forget_shared_file(&self, project: &ProjectRef, path: &str) {
        self.known_files().remove(&(project.clone(), path.to_owned()));
    }

    fn branch_checks(&self, project: &Project, branch: &str) -> Result<BranchChecks> {
        self.checks_of_branch(project, branch)
    }

    fn freezes(&self, project: &Project) -> Result<Vec<Freeze>> {
        or_default(self.get(project.id.route("freeze_periods")).list())
    }

    fn baseline(&self, request: &Request, commit: &Oid) -> Result<Vec<Job>> {
        self.baseline_jobs(request, commit)
    }

    fn requests(&self, scope: Scope, filter: RequestFilter) -> Result<Vec<Request>> {
        self.merge_requests(scope, filter)
    }

    fn request(&self, id: RequestId) -> Result<Request> {
        self.merge_request(id)
    }

    fn head_ref(&self, request: &Request) -> String {
        landing::head_ref(request)
    }

    fn thread(&self, on: Topic) -> Result<Thread> {
        self.read_thread(on)
    }

    fn closed_issues(&self, id: RequestId) -> Result<Vec<Issue>> {
        self.issues_of(id, "closes_issues")
    }

    fn mentioned_issues(&self, id: RequestId) -> Result<Vec<Issue>> {
        self.issues_of(id, "related_issues")
    }

    fn requests_for(&self, issue: IssueId) -> Result<Vec<Request>> {
        list_requests(self.get(Topic::from(issue).route("related_merge_requests")))
    }

    fn has_approved(&self, id: RequestId) -> Result<bool> {
        self.has_own_approval(id)
    }

    fn open_approval_rules(&self, request: &Request) -> Result<Vec<String>> {
        self.unmet_approval_rules(request)
    }

    fn pushers(
        &self,
        repo: &Repo,
        request: &Request,
        span: &Span,
        commits: &[Commit],
        pipelines: &[RequestPipeline],
    ) -> Result<Pushers> {
        let search = PushSearch::new(self, repo, request, span, commits, pipelines);
        if self.has_job_token() { Ok(search.by_pipelines()) } else { search.by_events() }
    }

    fn pipelines(&self, request: &Request) -> Result<Vec<RequestPipeline>> {
        self.request_pipelines(request)
    }

    fn checks(
        &self,
        request: &Request,
        runs: &[RequestPipeline],
        _: &[Username],
    ) -> Result<Option<Checks>> {
        self.read_checks(request, runs)
    }

    fn checks_stand(&self, of: &Request, runs: &[RequestPipeline], then: &Checks) -> Result<bool> {
        self.recheck(of, runs, then)
    }

    fn jobs_of(&self, pipeline: &Pipeline) -> Result<PipelineJobs> {
        Ok(self.pipeline_tree(pipeline)?.into_jobs(pipeline))
    }

    fn jobs_read_with(&self, checks: &Checks, pipeline: &Pipeline) -> Option<PipelineJobs> {
        Some(Trees::of(checks)?.of_other(pipeline)?.clone().into_jobs(pipeline))
    }

    fn attempts_at(&self, project: &Project, url: &str) -> Result<Vec<Job>> {
        let Some(job) = self.job_by_url(project, url)? else { return Ok(Vec::new()) };
        let mut attempts = self.jobs(project.id, job.pipeline.id)?;
        attempts.retain(|it| it.name == job.name && it.id < job.id && it.duration.is_some());
        attempts.push(job);
        Ok(attempts)
    }

    fn archive(&self, job: &Job) -> Result<Archive> {
        self.artifacts(job)
    }

    fn owed_reports(&self, job: &Job) -> Vec<OwedReport> {
        artifacts::owed_reports(job)
    }

    fn revision(
        &self,
        runs: &[RequestPipeline],
        checks: Option<&Checks>,
        found: &Sessions,
    ) -> Revision {
        sweep::revision(runs, checks, found)
    }

    fn sweep_index(&self, project: &Project, requests: &[RequestId]) -> Box<dyn SweepIndex + '_> {
        Box::new(sweep::Lists::new(self, project.clone(), requests.len()))
    }

    fn merge(&self, project: &Project, request: &Request, pin: Pin) -> Result<MergeOutcome> {
        match project.has_queue {
            true => self.join_train(request, pin),
            false => self.merge_or_arm(request.id, pin),
        }
    }

    fn cancel_merge(&self, id: RequestId) -> Result<Request> {
        self.disarm(id)
    }

    fn approve(&self, id: RequestId, head: &Oid) -> Result<bool> {
        self.add_approval(id, head)
    }

    fn withdraw_approval(&self, id: RequestId) -> Result<()> {
        self.unapprove(id)
    }

    fn set_label(&self, on: Topic, label: &str, wanted: bool) -> Result<()> {
        self.change_label(on, label, wanted)
    }

    fn upsert_comment(&self, on: Topic, marker: &str, text: &str) -> Result<u64> {
        Ok(self.upsert_note(on, marker, text)?.id)
    }

    fn rerun(&self, job: &Job) -> Result<()> {
        self.retry_job(job).map(drop)
    }

    fn sessions(
        &self,
        project: &Project,
        request: &Request,
        issues: &[Issue],
        meter: &mut Meter,
    ) -> Result<Sessions> {
        let mut sessions = self.meter_sessions(project, request, issues, meter)?;
        if sessions.running().next().is_some() {
            let linked = or_default(self.linked_sessions(project, request))?;
            let running = sessions.running().map(|session| session.id);
            sessions.unlinked = running.filter(|id| !linked.contains(id)).collect();
        }
        if sessions.count > 0 || sessions.denied.is_some() {
            return Ok(sessions);
        }
        Ok(Sessions { denied: self.hidden_sessions(request, issues, meter)?, ..sessions })
    }

    fn ci_sessions(
        &self,
        project: &Project,
        wanted: &dyn Fn(SessionId) -> bool,
    ) -> Result<Vec<CiSession>> {
        self.sessions_in_ci(project, wanted)
    }

    fn stop_session(&self, project: &Project, id: SessionId) -> Result<Stop> {
        self.stop_or_cancel(project, id)
    }

    fn start_flow(&self, request: &Request, start: FlowStart) -> Result<Started> {
        self.start_once(request, start)
    }

    fn deliveries(&self) -> Result<&dyn Deliveries> {
        Ok(self)
    }
}
