//! The smallest host that the gate can work with: one request, on a local repository.

use std::sync::{Arc, Mutex};

use crate::base::{Oid, Username};
use crate::change::{Commit, Remote, Repo, Span};
use crate::forge::*;
use crate::http::Result;
use charter_testkit as kit;
use chrono::Utc;
use serde_json::json;

pub const CHARTER: &str = "version: 1
humans: ['*@example.com']
owners: [ada]
agents: [{username: builder, spend: none}]
budgets: {credits: 25, usd: 25, carbon_g: 200, risk: 100, files: 12, lines: 400}
paths: {allow: [app/]}
evidence: {require: []}
";

pub struct Memory {
    pub repo: kit::Repo,
    account: Account,
    pub state: Mutex<State>,
}

#[derive(Clone)]
pub struct State {
    pub request: Request,
    pub thread: Thread,
    pub approved: bool,
    /// Who pushed every commit and started every pipeline.
    pub pusher: User,
    pub checks: CheckState,
    pub jobs: Vec<Job>,
    pub target: BranchChecks,
}

pub fn user(id: u64, name: &str) -> User {
    User { id: UserId(id), username: name.into() }
}

pub fn gate() -> User {
    user(1, "gate")
}

pub fn job(name: &str, status: &str) -> Job {
    let pipeline = json!({"id": 1, "project_id": 1});
    let job = json!({"id": 1, "name": name, "status": status, "web_url": "", "pipeline": pipeline});
    serde_json::from_value(job).unwrap()
}

impl State {
    pub fn comment(&mut self, author: User, body: &str) -> u64 {
        let (id, now) = (self.thread.comments.len() as u64 + 1, Utc::now());
        let body = body.to_owned();
        self.thread.comments.push(Comment {
            id,
            body,
            author,
            created_at: now,
            updated_at: now,
            detour: None,
        });
        id
    }
}

impl Memory {
    /// An agent's green request that adds one file.
    pub fn new(charter: &str, path: &str) -> Self {
        let repo = kit::Repo::branched(&[("CHARTER.yml", charter)]);
        let pusher = user(2, "builder");
        let request = Request {
            id: Host::GitHub.request(ProjectId(1), Number(1)),
            title: "feat: more".into(),
            description: None,
            web_url: "https://example.com/acme/shop/pull/1".into(),
            state: RequestState::Opened,
            draft: false,
            is_fork: false,
            author: None,
            labels: Vec::new(),
            source_branch: "work".into(),
            target_branch: "main".into(),
            head: None,
            squash: false,
            armed: false,
            merge_user: None,
            merge_commit: None,
            squash_commit: None,
            hold: None,
            is_being_checked: false,
            created_at: Utc::now(),
            merged_at: None,
            closed_at: None,
            base: None,
            dismissals: Vec::new(),
            merge_error: None,
            head_pipeline: None,
        };
        let target = BranchChecks { are_required: true, ..BranchChecks::default() };
        let (thread, jobs, checks) = (Thread::default(), Vec::new(), CheckState::Green);
        let state = State { request, thread, approved: false, pusher, checks, jobs, target };
        let User { id, username } = gate();
        let account = Account { id, username, bot: None, name: None, commit_email: None };
        let memory = Self { repo, account, state: state.into() };
        memory.push(path);
        memory
    }

    /// The new commit has a pipeline, and nothing is armed for it.
    pub fn push(&self, path: &str) {
        let sha = self.repo.write(path, "x = 1\n").commit("feat: more");
        let request = &mut self.state.lock().unwrap().request;
        let id = request.head_pipeline.as_ref().map_or(1, |last| last.id.0 + 1);
        let run =
            json!({"id": id, "project_id": 1, "sha": sha, "status": "success", "web_url": ""});
        request.head_pipeline = serde_json::from_value(run).unwrap();
        (request.head, request.armed) = (sha.parse().ok(), false);
    }

    fn edit<T>(&self, edit: impl FnOnce(&mut State) -> T) -> Result<T> {
        Ok(edit(&mut self.state.lock().unwrap()))
    }
}

impl Forge for Memory {
    fn host(&self) -> Host {
        Host::GitHub
    }

    fn account(&self) -> Result<&Account> {
        Ok(&self.account)
    }

    fn is_bot(&self, _: &User) -> Result<Option<bool>> {
        Ok(None)
    }

    fn project(&self, _: &ProjectRef) -> Result<Project> {
        Ok(Project {
            id: ProjectId(1),
            path: "acme/shop".into(),
            web_url: "https://example.com/acme/shop".into(),
            default_branch: Some("main".into()),
            ci_file: "ci.yml".into(),
            always_squashes: false,
            has_queue: false,
            requires_checks: true,
        })
    }

    fn group_path(&self, _: &ProjectRef) -> Result<Option<String>> {
        Ok(None)
    }

    fn group_projects(&self, _: &ProjectRef) -> Result<Vec<Project>> {
        Ok(Vec::new())
    }

    fn remote(&self, _: &Project) -> Remote {
        Remote { url: self.repo.path().display().to_string(), token: None, ca_file: None }
    }

    fn comment_url(&self, page: &str, comment: u64) -> String {
        format!("{page}#comment-{comment}")
    }

    fn file_url(&self, project: &Project, commit: &Oid, path: &str) -> String {
        format!("{}/blob/{commit}/{path}", project.web_url)
    }

    fn branch_tip(&self, _: ProjectId, branch: &str) -> Result<Oid> {
        Ok(self.repo.git(&["rev-parse", branch]).parse()?)
    }

    fn file(&self, _: ProjectId, branch: &str, path: &str) -> Result<Option<Vec<u8>>> {
        Ok(Some(self.repo.git(&["show", &format!("{branch}:{path}")]).into()))
    }

    fn branch_checks(&self, _: &Project, _: &str) -> Result<BranchChecks> {
        self.edit(|it| it.target.clone())
    }

    fn baseline(&self, _: &Request, _: &Oid) -> Result<Vec<Job>> {
        Ok(Vec::new())
    }

    fn requests(&self, _: Scope, filter: RequestFilter) -> Result<Vec<Request>> {
        let fits = |it: &Request| filter.state.is_none_or(|state| state == it.state);
        self.edit(|it| Vec::from_iter(Some(it.request.clone()).filter(fits)))
    }

    fn request(&self, _: RequestId) -> Result<Request> {
        self.edit(|it| it.request.clone())
    }

    fn head_ref(&self, _: &Request) -> String {
        "refs/heads/work".into()
    }

    fn thread(&self, _: Topic) -> Result<Thread> {
        self.edit(|it| it.thread.clone())
    }

    fn closed_issues(&self, _: RequestId) -> Result<Vec<Issue>> {
        Ok(Vec::new())
    }

    fn mentioned_issues(&self, _: RequestId) -> Result<Vec<Issue>> {
        Ok(Vec::new())
    }

    fn requests_for(&self, _: IssueId) -> Result<Vec<Request>> {
        Ok(Vec::new())
    }

    fn has_approved(&self, _: RequestId) -> Result<bool> {
        self.edit(|it| it.approved)
    }

    fn open_approval_rules(&self, _: &Request) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    fn pushers(
        &self,
        _: &Repo,
        _: &Request,
        _: &Span,
        commits: &[Commit],
        _: &[RequestPipeline],
    ) -> Result<Pushers> {
        let of_commit =
            self.edit(|it| commits.iter().map(|c| (c.id.clone(), it.pusher.clone())).collect())?;
        Ok(Pushers { of_commit, replaced: Vec::new(), is_from_pushes: true })
    }

    fn pipelines(&self, _: &Request) -> Result<Vec<RequestPipeline>> {
        let state = self.state.lock().unwrap();
        let run = |listed: Pipeline| RequestPipeline {
            pipeline: Pipeline { user: Some(state.pusher.clone()), ..listed.clone() },
            commit: Some(listed.sha.clone()),
            listed,
            is_of_queue: false,
        };
        Ok(Vec::from_iter(state.request.head_pipeline.clone().map(run)))
    }

    fn checks(
        &self,
        _: &Request,
        pipelines: &[RequestPipeline],
        _: &[Username],
    ) -> Result<Option<Checks>> {
        let Some(run) = pipelines.last() else { return Ok(None) };
        let state = self.state.lock().unwrap().checks.clone();
        let ran = self.jobs_of(&run.pipeline)?;
        Ok(Some(Checks { state, ran, may_be_of_a_merge: false, private: Arc::new(()) }))
    }

    fn checks_stand(
        &self,
        request: &Request,
        _: &[RequestPipeline],
        then: &Checks,
    ) -> Result<bool> {
        let now = self.checks(request, &self.pipelines(request)?, &[])?;
        Ok(now.is_some_and(|now| {
            now.state == then.state && now.ran.pipeline.id == then.ran.pipeline.id
        }))
    }

    fn jobs_of(&self, pipeline: &Pipeline) -> Result<PipelineJobs> {
        let (pipeline, jobs) = (pipeline.clone(), self.state.lock().unwrap().jobs.clone());
        Ok(PipelineJobs { pipeline, jobs, earlier_attempts: Vec::new(), triggers: Vec::new() })
    }

    fn attempts_at(&self, _: &Project, _: &str) -> Result<Vec<Job>> {
        Ok(Vec::new())
    }

    fn archive(&self, _: &Job) -> Result<Archive> {
        Ok(Archive::None)
    }

    fn owed_reports(&self, _: &Job) -> Vec<OwedReport> {
        Vec::new()
    }

    fn revision(
        &self,
        pipelines: &[RequestPipeline],
        _: Option<&Checks>,
        _: &Sessions,
    ) -> Revision {
        Revision(json!(pipelines.last().map(|run| run.listed.id)))
    }

    fn sweep_index(&self, _: &Project, _: &[RequestId]) -> Box<dyn SweepIndex + '_> {
        Box::new(self)
    }

    fn merge(&self, _: &Project, _: &Request, pin: Pin) -> Result<MergeOutcome> {
        self.edit(|State { request, checks, .. }| {
            if request.head.as_ref() != Some(pin.sha) {
                return MergeOutcome::HeadMoved;
            }
            request.merge_user = Some(gate());
            if *checks == CheckState::Green {
                request.state = RequestState::Merged;
                return MergeOutcome::Merged(request.clone().into());
            }
            request.armed = true;
            MergeOutcome::Armed(request.clone().into())
        })
    }

    fn cancel_merge(&self, id: RequestId) -> Result<Request> {
        self.edit(|it| it.request.armed = false).and_then(|()| self.request(id))
    }

    fn approve(&self, _: RequestId, head: &Oid) -> Result<bool> {
        let is_head = self.state.lock().unwrap().request.head.as_ref() == Some(head);
        self.edit(|it| it.approved |= is_head).map(|()| is_head)
    }

    fn withdraw_approval(&self, _: RequestId) -> Result<()> {
        self.edit(|it| it.approved = false)
    }

    fn set_label(&self, _: Topic, label: &str, wanted: bool) -> Result<()> {
        self.edit(|State { request, .. }| {
            request.labels.retain(|other| other != label);
            request.labels.extend(wanted.then(|| label.to_owned()));
        })
    }

    fn upsert_comment(&self, _: Topic, marker: &str, text: &str) -> Result<u64> {
        let body = format!("{marker}\n\n{text}");
        self.edit(|it| {
            match it.thread.comments.iter_mut().find(|c| c.is_marked(marker, gate().id)) {
                Some(ours) => {
                    ours.body = body;
                    ours.id
                }
                None => it.comment(gate(), &body),
            }
        })
    }

    fn rerun(&self, job: &Job) -> Result<()> {
        self.edit(|it| it.checks = CheckState::Pending(Awaited::Jobs(vec![job.name.clone()])))
    }
}

impl SweepIndex for &Memory {
    fn is_at(&mut self, request: &Request, revision: &Revision) -> Result<bool> {
        Ok(self.revision(&self.pipelines(request)?, None, &Sessions::default()) == *revision)
    }

    fn contributors(
        &mut self,
        _: &Request,
        agents: &[&crate::base::Username],
    ) -> Result<Option<Contributors>> {
        let pusher = self.state.lock().unwrap().pusher.clone();
        let emails = vec![kit::HUMAN_EMAIL.to_owned()];
        Ok((!agents.contains(&&pusher.username))
            .then(|| Contributors { pushers: vec![pusher], emails }))
    }
}
