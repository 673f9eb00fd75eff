//! A repository: its commits, settings and what it has delivered.

use super::Shared;
use super::change::Change;
use super::request::{Issue, PullRequest};
use super::run::Run;
use crate::fixtures::ci::Ci;
use crate::fixtures::commit::Commit;
use crate::github::world::checks::app_id;
use crate::github::{Activity, Deployment, OWNER, Release, Role, RunRecord, Settings};
use crate::repo::Repo;

#[derive(Clone)]
pub struct Project {
    pub(crate) world: Shared,
    pub id: u64,
}

impl Project {
    pub fn path(&self) -> String {
        self.world.with(|world| world.projects[self.id].path.clone())
    }

    pub fn web_url(&self) -> String {
        self.world.with(|world| world.web_url(self.id))
    }

    pub fn git_url(&self) -> String {
        format!("{}.git", self.web_url())
    }

    /// The variables that Actions gives every job of this repository. No token is among them.
    pub fn workflow_env(&self) -> Vec<(&'static str, String)> {
        let url = self.world.with(|world| world.url.clone());
        vec![
            ("GITHUB_ACTIONS", "true".to_owned()),
            ("GITHUB_REPOSITORY", self.path()),
            ("GITHUB_REPOSITORY_ID", self.id.to_string()),
            ("GITHUB_API_URL", format!("{url}/api/v3")),
            ("GITHUB_GRAPHQL_URL", format!("{url}/api/graphql")),
            ("GITHUB_SERVER_URL", url),
        ]
    }

    pub fn settings(&self, edit: impl FnOnce(&mut Settings)) {
        self.world.change(|world| edit(&mut world.projects[self.id].settings));
    }

    pub fn current_settings(&self) -> Settings {
        self.world.with(|world| world.projects[self.id].settings.clone())
    }

    pub fn set_role(&self, login: &str, role: Role) {
        self.settings(|settings| _ = settings.roles.insert(login.to_owned(), role));
    }

    /// Describes a pull request; [`Change::open`] opens it.
    pub fn change(&self) -> Change {
        Change::new(self.clone())
    }

    pub fn request(&self, number: u64) -> PullRequest {
        let id =
            self.world.with(|world| world.find_topic(self.id, number).expect("the request").id);
        PullRequest::new(self.world.clone(), id)
    }

    /// Oldest first.
    pub fn requests(&self) -> Vec<PullRequest> {
        let ids: Vec<_> =
            self.world.with(|world| world.pulls(self.id).map(|(it, _)| it.id).collect());
        ids.into_iter().map(|id| PullRequest::new(self.world.clone(), id)).collect()
    }

    pub fn issue(&self, title: &str) -> Issue {
        let id = self.world.with(|world| world.add_topic(self.id, title, OWNER));
        Issue::new(self.world.clone(), id)
    }

    /// Pushes straight to a branch, which if new starts from the default one.
    pub fn commit(&self, branch: &str, commit: Commit) -> String {
        self.push_all(branch, &[commit])
    }

    /// Pushes several commits at once, as the account of the last.
    pub fn push_all(&self, branch: &str, commits: &[Commit]) -> String {
        self.world.change(|world| {
            let project = &world.projects[self.id];
            let default = project.git.branch(&project.settings.default_branch);
            let mut tip = project.git.branch(branch).or(default).cloned();
            for commit in commits {
                tip = Some(world.make_commit(self.id, tip, commit));
            }
            let (tip, last) = tip.zip(commits.last()).expect("a commit");
            world.move_branch(self.id, branch, &tip, last.username());
            tip
        })
    }

    /// Replaces the charter on `main` by a direct push.
    pub fn set_charter(&self, text: &str) -> String {
        self.commit("main", Commit::new("chore: change the charter").file("CHARTER.yml", text))
    }

    /// Makes a branch, or moves it, to `from`.
    pub fn branch(&self, name: &str, from: &str) {
        self.branch_by(name, from, OWNER);
    }

    pub fn branch_by(&self, name: &str, from: &str, login: &str) {
        let commit = self.tip(from);
        self.world.change(|world| world.move_branch(self.id, name, &commit, login));
    }

    /// Makes a branch at `from` with one more commit, in one push.
    pub fn branch_off(&self, name: &str, from: &str, commit: Commit) -> String {
        let parent = self.tip(from);
        let id = self.world.with(|world| world.make_commit(self.id, Some(parent), &commit));
        self.branch_by(name, &id, commit.username());
        id
    }

    pub fn delete_branch(&self, name: &str) {
        self.world.with(|world| world.push(self.id, name, None, OWNER));
    }

    /// Edits the record of pushes, oldest first: to lose one, or its actor.
    pub fn activity(&self, edit: impl FnOnce(&mut Vec<Activity>)) {
        self.world.with(|world| edit(&mut world.projects[self.id].activity));
    }

    pub fn tag(&self, name: &str, at: &str) {
        let (name, commit) = (format!("refs/tags/{name}"), self.tip(at));
        self.world.with(|world| world.projects[self.id].git.set_ref(&name, &commit));
    }

    /// The commit of a branch, tag or ref.
    pub fn tip(&self, name: &str) -> String {
        let commit = self.world.with(|world| world.projects[self.id].git.resolve(name));
        commit.unwrap_or_else(|| panic!("no ref {name}"))
    }

    pub fn tags(&self) -> Vec<String> {
        self.world.with(|world| {
            let tags = world.projects[self.id].git.refs_under("refs/tags/");
            tags.map(|(name, _)| name.to_owned()).collect()
        })
    }

    pub fn read(&self, at: &str, path: &str) -> Option<String> {
        let commit = self.tip(at);
        self.world.with(|world| {
            let bytes = world.projects[self.id].git.read(&commit, path)?;
            Some(String::from_utf8_lossy(bytes).into_owned())
        })
    }

    /// A full clone with `branch` checked out. Its `origin` is a folder, and needs no token.
    pub fn checkout(&self, branch: &str) -> Repo {
        Repo::cloned(&self.git_dir(), branch)
    }

    /// Pushes the `HEAD` of a real repository to `branch`, whatever protects it.
    pub fn push_from(&self, repo: &Repo, branch: &str, login: &str) -> String {
        repo.git(&["push", "--quiet", &self.git_dir(), &format!("+HEAD:refs/heads/{branch}")]);
        self.world.change(|world| world.absorb_push(self.id, login));
        self.tip(branch)
    }

    /// The bare repository, as it is at this moment.
    pub fn git_dir(&self) -> String {
        self.world.with(|world| world.git_dir(self.id)).display().to_string()
    }

    /// Runs the workflow `ci` for a push of the tip of a branch or tag.
    pub fn run(&self, git_ref: &str, ci: Ci) -> Run {
        let run = RunRecord {
            project: self.id,
            workflow: "ci".to_owned(),
            event: "push".to_owned(),
            sha: self.tip(git_ref),
            branch: git_ref.to_owned(),
            actor: OWNER.to_owned(),
            ..RunRecord::default()
        };
        Run { world: self.world.clone(), id: self.world.change(|world| world.start_run(run, &ci)) }
    }

    /// Posts a commit status: `success`, `failure`, `error` or `pending`.
    pub fn status(&self, at: &str, login: &str, context: &str, state: &str) {
        let sha = self.tip(at);
        self.world.change(|world| {
            let status = world.new_check(&sha, login, context, state);
            world.reports_mut(self.id, &sha).statuses.push(status);
        });
    }

    /// Reports a check run of an App such as `circleci`, and returns the App's id.
    /// `state` is a conclusion, or `queued` or `in_progress`.
    pub fn check_run(&self, at: &str, app: &str, name: &str, state: &str) -> u64 {
        let sha = self.tip(at);
        self.world.change(|world| {
            let check = world.new_check(&sha, app, name, state);
            world.reports_mut(self.id, &sha).check_runs.push(check);
        });
        app_id(app)
    }

    /// Moves its server's clock on.
    pub fn advance(&self, time: std::time::Duration) {
        self.world.with(|world| world.clock.advance(time));
    }

    /// Makes the tag too.
    pub fn release(&self, tag: &str, at: &str) {
        let commit = self.tip(at);
        self.world.with(|world| _ = world.add_release(self.id, tag, &commit, OWNER, false));
    }

    pub fn draft_release(&self, tag: &str, at: &str) {
        let commit = self.tip(at);
        self.world.with(|world| _ = world.add_release(self.id, tag, &commit, OWNER, true));
    }

    pub fn releases(&self) -> Vec<Release> {
        self.world.with(|world| world.projects[self.id].releases.clone())
    }

    /// A deployment that no job made; see also [`Run::deploy`].
    pub fn deploy(&self, at: &str, environment: &str, state: &str) {
        let commit = self.tip(at);
        self.world.with(|world| _ = world.add_deployment(self.id, &commit, environment, state));
    }

    pub fn deployments(&self) -> Vec<Deployment> {
        self.world.with(|world| world.projects[self.id].deployments.clone())
    }
}
