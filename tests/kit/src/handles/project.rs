//! A project: its repository, settings and what it has delivered.

use super::Shared;
use super::change::Change;
use super::pipeline::{DuoSession, Pipeline};
use super::request::{Issue, MergeRequest};
use crate::fixtures::cast::{DEVELOPER, OWNER};
use crate::fixtures::ci::{Ci, Job};
use crate::fixtures::commit::Commit;
use crate::fixtures::duo::Session;
use crate::repo::Repo;
use crate::world::records::{Deployment, Release};
use crate::world::settings::{Role, Settings};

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

    pub fn settings(&self, edit: impl FnOnce(&mut Settings)) {
        self.world.change(|world| edit(&mut world.projects[self.id].settings));
    }

    pub fn current_settings(&self) -> Settings {
        self.world.with(|world| world.projects[self.id].settings.clone())
    }

    pub fn set_role(&self, username: &str, role: Role) {
        self.settings(|settings| _ = settings.roles.insert(username.to_owned(), role));
    }

    /// Describes a merge request; [`Change::open`] opens it.
    pub fn change(&self) -> Change {
        Change::new(self.clone())
    }

    pub fn request(&self, iid: u64) -> MergeRequest {
        let id = self.world.with(|world| world.projects[self.id].requests[iid as usize - 1]);
        MergeRequest::new(self.world.clone(), id)
    }

    /// Oldest first.
    pub fn requests(&self) -> Vec<MergeRequest> {
        let ids = self.world.with(|world| world.projects[self.id].requests.clone());
        ids.into_iter().map(|id| MergeRequest::new(self.world.clone(), id)).collect()
    }

    pub fn issue(&self, title: &str) -> Issue {
        let id = self.world.with(|world| world.add_issue(self.id, title, OWNER));
        Issue::new(self.world.clone(), id)
    }

    /// Pushes straight to a branch, which if new starts from the default one.
    pub fn commit(&self, branch: &str, commit: Commit) -> String {
        self.world.change(|world| {
            let project = &world.projects[self.id];
            let default = project.git.branch(&project.settings.default_branch);
            let parent = project.git.branch(branch).or(default).cloned();
            let id = world.make_commit(self.id, parent, &commit);
            world.move_branch(self.id, branch, &id, commit.username());
            id
        })
    }

    /// Replaces the charter on `main` by a direct push.
    pub fn set_charter(&self, text: &str) -> String {
        self.commit("main", Commit::new("chore: change the charter").file("CHARTER.yml", text))
    }

    /// Makes a branch, or moves it, to `from`.
    pub fn branch(&self, name: &str, from: &str) {
        let commit = self.tip(from);
        self.world.change(|world| world.move_branch(self.id, name, &commit, OWNER));
    }

    pub fn delete_branch(&self, name: &str) {
        self.world.with(|world| world.push(self.id, name, None, OWNER));
    }

    /// Makes the latest push one of many refs, of which GitLab records only who pushed.
    pub fn collapse_last_push(&self) {
        self.world.with(|world| {
            world.projects[self.id].pushes.last_mut().expect("a push").collapsed = true;
        });
    }

    /// Turns the latest push, which made a branch, into the push of a tag by that name.
    pub fn tag_last_push(&self) {
        let push = self.world.with(|world| {
            let push = world.projects[self.id].pushes.last_mut().expect("a push");
            let tag = format!("refs/tags/{}", push.branch);
            std::mem::replace(&mut push.branch, tag)
        });
        self.tag(&push, &push);
        self.delete_ref(&format!("refs/heads/{push}"));
    }

    /// Makes a branch at `from` with one more commit, in one push.
    pub fn branch_off(&self, name: &str, from: &str, commit: Commit) -> String {
        let parent = self.tip(from);
        self.world.change(|world| {
            let id = world.make_commit(self.id, Some(parent), &commit);
            world.move_branch(self.id, name, &id, commit.username());
            id
        })
    }

    /// Pushes several commits to an existing branch at once, as the account of the last.
    pub fn push_all(&self, branch: &str, commits: &[Commit]) -> String {
        self.world.change(|world| {
            let tip = commits.iter().fold(world.tip(self.id, branch), |parent, commit| {
                world.make_commit(self.id, Some(parent), commit)
            });
            world.move_branch(self.id, branch, &tip, commits.last().expect("a commit").username());
            tip
        })
    }

    pub fn tag(&self, name: &str, at: &str) {
        let (name, commit) = (format!("refs/tags/{name}"), self.tip(at));
        self.world.with(|world| world.projects[self.id].git.set_ref(&name, &commit));
    }

    /// Takes a full name, such as `refs/merge-requests/1/head`.
    pub fn delete_ref(&self, name: &str) {
        self.world.with(|world| world.projects[self.id].git.delete_ref(name));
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
    pub fn push_from(&self, repo: &Repo, branch: &str) -> String {
        repo.git(&["push", "--quiet", &self.git_dir(), &format!("+HEAD:refs/heads/{branch}")]);
        self.world.change(|world| world.absorb_push(self.id, OWNER));
        self.tip(branch)
    }

    /// The bare repository, as it is at this moment.
    pub fn git_dir(&self) -> String {
        self.world.with(|world| world.git_dir(self.id)).display().to_string()
    }

    /// Runs a pipeline on the tip of a branch, or on a tag.
    pub fn run(&self, git_ref: &str, ci: Ci) -> Pipeline {
        let id = self.world.change(|world| world.run_on_ref(self.id, git_ref, OWNER, &ci));
        Pipeline { world: self.world.clone(), id }
    }

    /// Oldest first, with children and those that a trigger started.
    pub fn pipelines(&self) -> Vec<Pipeline> {
        self.world.with(|world| {
            let own = world.pipelines.rows.iter().filter(|each| each.project == self.id);
            own.map(|each| Pipeline { world: self.world.clone(), id: each.id }).collect()
        })
    }

    /// A `CI_JOB_TOKEN`, of a job in a pipeline that is listed under no branch.
    pub fn job_token(&self) -> String {
        self.run(&self.tip("main"), Ci::of([Job::new("job")]).source("parent_pipeline"))
            .job_token("job")
    }

    /// Makes the tag too.
    pub fn release(&self, tag: &str, at: &str) {
        let commit = self.tip(at);
        self.world.with(|world| _ = world.add_release(self.id, tag, &commit, OWNER));
    }

    pub fn releases(&self) -> Vec<Release> {
        self.world.with(|world| world.projects[self.id].releases.clone())
    }

    /// A deployment that no job made; see also [`Pipeline::deploy`].
    pub fn deploy(&self, at: &str, environment: &str, status: &str) {
        let commit = self.tip(at);
        self.world.with(|world| _ = world.add_deployment(self.id, &commit, environment, status));
    }

    pub fn deployments(&self) -> Vec<Deployment> {
        self.world.with(|world| world.projects[self.id].deployments.clone())
    }

    /// Puts an image in the container registry. The project's own image has the name `""`.
    pub fn image(&self, name: &str, tags: &[&str]) {
        let image = (name.to_owned(), tags.iter().map(ToString::to_string).collect());
        self.world.with(|world| world.projects[self.id].images.push(image));
    }

    /// Enables a catalog flow that acts as `account`, and returns its consumer id.
    pub fn enable_flow(&self, name: &str, account: &str) -> u64 {
        self.world.with(|world| {
            let id = world.serial();
            world.projects[self.id].flows.push((id, name.to_owned(), account.to_owned()));
            id
        })
    }

    /// A session that is tied to no issue or merge request.
    pub fn session(&self, session: Session) -> DuoSession {
        let id = self.world.with(|world| world.add_session(self.id, DEVELOPER, session).id);
        DuoSession { world: self.world.clone(), id }
    }

    /// The sessions that the Flows API started, oldest first.
    pub fn started_flows(&self) -> Vec<DuoSession> {
        self.world.with(|world| {
            let all = world.sessions.rows.iter();
            let started = all.filter(|each| each.project == self.id && each.params.is_some());
            started.map(|each| DuoSession { world: self.world.clone(), id: each.id }).collect()
        })
    }
}
