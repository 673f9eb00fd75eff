//! Issues and pull requests.

use std::ops::Deref;

use super::Shared;
use super::project::Project;
use super::run::Run;
use crate::fixtures::ci::{Ci, Job};
use crate::fixtures::commit::Commit;
use crate::github::world::World;
use crate::github::world::records::*;
use crate::github::{DEVELOPER, OWNER};

/// An issue. A [`PullRequest`] has all of these methods too.
#[derive(Clone)]
pub struct Issue {
    world: Shared,
    pub id: u64,
    pub number: u64,
}

impl Issue {
    pub(crate) fn new(world: Shared, id: u64) -> Self {
        Self { number: world.with(|world| world.topics[id].number), world, id }
    }

    pub fn topic(&self) -> Topic {
        self.world.with(|world| world.topics[self.id].clone())
    }

    pub fn project(&self) -> Project {
        Project { world: self.world.clone(), id: self.topic().project }
    }

    pub fn url(&self) -> String {
        self.world.with(|world| world.topic_url(self.id))
    }

    /// `open`, `closed` or `merged`.
    pub fn state(&self) -> &'static str {
        self.topic().state
    }

    pub fn labels(&self) -> Vec<String> {
        self.topic().labels
    }

    /// The comments, oldest first.
    pub fn notes(&self) -> Vec<Event> {
        self.topic().events(COMMENT).cloned().collect()
    }

    pub fn notes_by(&self, login: &str) -> Vec<Event> {
        self.notes().into_iter().filter(|note| note.author == login).collect()
    }

    /// Returns the comment's id.
    pub fn comment(&self, login: &str, body: &str) -> u64 {
        self.world.with(|world| world.add_comment(self.id, login, body))
    }

    /// A comment that an App posts with a user's token.
    pub fn comment_via(&self, app: &str, login: &str, body: &str) {
        let id = self.comment(login, body);
        self.world.with(|world| world.event_mut(self.id, id).via = Some(app.to_owned()));
    }

    pub fn edit_comment(&self, comment: u64, login: &str, body: &str) {
        self.world.with(|world| world.edit_comment(self.id, comment, login, body));
    }

    pub fn delete_comment(&self, comment: u64) {
        self.world.with(|world| world.delete_comment(self.id, comment));
    }

    pub fn label(&self, login: &str, label: &str) {
        self.world.with(|world| world.set_label(self.id, login, label, true));
    }

    pub fn unlabel(&self, login: &str, label: &str) {
        self.world.with(|world| world.set_label(self.id, login, label, false));
    }

    pub fn retitle(&self, title: &str) {
        self.world.with(|world| {
            world.topics[self.id].title = title.to_owned();
            world.touch(self.id);
        });
    }

    pub fn close(&self) {
        self.world.with(|world| world.set_state(self.id, "closed", OWNER));
    }

    pub fn reopen(&self) {
        self.world.with(|world| {
            world.set_state(self.id, "open", OWNER);
            if world.topics[self.id].pull.is_some() {
                world.synchronize(self.id, &world.source_tip(self.id), OWNER);
            }
        });
    }
}

#[derive(Clone)]
pub struct PullRequest(Issue);

impl Deref for PullRequest {
    type Target = Issue;

    fn deref(&self) -> &Issue {
        &self.0
    }
}

impl PullRequest {
    pub(crate) fn new(world: Shared, id: u64) -> Self {
        Self(Issue::new(world, id))
    }

    pub fn record(&self) -> Pull {
        self.world.with(|world| world.pull(self.id).clone())
    }

    /// Changes anything for which there is no method, such as `stack`.
    pub fn edit(&self, edit: impl FnOnce(&mut Pull)) {
        self.world.change(|world| {
            edit(world.pull_mut(self.id));
            world.touch(self.id);
        });
    }

    pub fn sha(&self) -> String {
        self.record().head
    }

    pub fn source_branch(&self) -> String {
        self.record().branch
    }

    /// The first issue that it closes.
    pub fn issue(&self) -> Issue {
        Issue::new(self.world.clone(), self.record().closes[0])
    }

    pub fn landed(&self) -> Option<String> {
        self.record().landed().map(str::to_owned)
    }

    pub fn merge_attempts(&self) -> Vec<MergeAttempt> {
        self.world.with(|world| {
            let own = (world.topics[self.id].project, self.number);
            world
                .merge_attempts
                .iter()
                .filter(|it| (it.project, it.number) == own)
                .cloned()
                .collect()
        })
    }

    /// Pushes a commit and returns its id. No workflow starts until [`Self::run`].
    pub fn push(&self, commit: Commit) -> String {
        let commit = commit.or_by(&self.record().pusher);
        self.push_made(commit.username(), |world, project, tip| {
            world.make_commit(project, Some(tip), &commit)
        })
    }

    /// Moves the branch, while the pull request's head lags until [`Self::catch_up`].
    pub fn push_unnoticed(&self, commit: Commit) -> String {
        let (pull, project) = (self.record(), self.topic().project);
        let commit = commit.or_by(&pull.pusher);
        self.world.with(|world| {
            let head = world.make_commit(project, Some(world.source_tip(self.id)), &commit);
            world.push(project, &pull.branch, Some(&head), commit.username());
            head
        })
    }

    pub fn catch_up(&self) {
        self.push_made(&self.record().pusher, |_, _, tip| tip);
    }

    /// Force-pushes the same change as one commit on the base's tip, and returns its id.
    pub fn rebase_by(&self, login: &str) -> String {
        self.push_made(login, |world, project, tip| {
            let base = world.base_tip(self.id);
            let git = &mut world.projects[project].git;
            let files = git.merge(&base, &tip).expect("the rebase has no conflict");
            let old = git.get(&tip).clone();
            git.commit(files, vec![base], &old.message, (&old.author, &old.committer))
        })
    }

    /// Merges the base into the branch, as the button "Update branch" does.
    pub fn merge_target(&self, login: &str) -> String {
        self.push_made(login, |world, project, tip| {
            let (base, email) = (world.base_tip(self.id), world.account(login).email.clone());
            let git = &mut world.projects[project].git;
            let files = git.merge(&tip, &base).expect("the merge has no conflict");
            git.commit(files, vec![tip, base], "Merge the base", (&email, &email))
        })
    }

    /// A branch that is new starts from the present base.
    pub fn retarget(&self, branch: &str) {
        self.world.change(|world| {
            let (project, tip) = (world.topics[self.id].project, world.base_tip(self.id));
            if world.projects[project].git.branch(branch).is_none() {
                world.move_branch(project, branch, &tip, DEVELOPER);
            }
            world.retarget(self.id, branch, "BaseRefChangedEvent", DEVELOPER);
        });
    }

    pub fn set_draft(&self, login: &str, draft: bool) {
        self.world.change(|world| {
            let pull = world.pull_mut(self.id);
            pull.draft = draft;
            pull.auto_merge.take_if(|_| draft);
            world.add_event(
                self.id,
                if draft { "ConvertToDraftEvent" } else { "ReadyForReviewEvent" },
                login,
            );
        });
    }

    /// Links it to an issue by hand, with no keyword.
    pub fn link(&self, issue: &Issue, login: &str) {
        self.world.with(|world| {
            world.pull_mut(self.id).closes.push(issue.id);
            world.add_event(issue.id, "ConnectedEvent", login).source = self.id;
        });
    }

    /// Runs the workflow `ci` for the head, and beside it one for each of its children.
    pub fn run(&self, ci: Ci) -> Run {
        self.run_workflow("ci", ci)
    }

    /// Runs `.github/workflows/NAME.yml` for the head. Only `ci` keeps the agent's log.
    pub fn run_workflow(&self, name: &str, ci: Ci) -> Run {
        let id = self.world.change(|world| {
            let (project, pull) = (world.topics[self.id].project, world.pull(self.id).clone());
            let pushes = world.projects[project].activity.iter().rev();
            let mut pushes = pushes.filter(|it| it.branch == pull.branch && pull.fork.is_none());
            let push = pushes.find(|it| it.after.as_ref() == Some(&pull.head));
            let run = RunRecord {
                project,
                workflow: name.to_owned(),
                event: "pull_request".to_owned(),
                actor: push.and_then(|it| it.actor.clone()).unwrap_or(pull.pusher),
                sha: pull.head,
                branch: pull.branch,
                request: Some(self.id),
                ..RunRecord::default()
            };
            let id = world.start_run(run, &ci);
            if let Some(log) = pull.log.filter(|_| name == "ci" && !ci.jobs.is_empty()) {
                world.upload(id, Job::new("charter-usage").artifact("session.jsonl", log), false);
            }
            id
        });
        Run { world: self.world.clone(), id }
    }

    /// The latest run of `ci`, which after a push is stale.
    pub fn pipeline(&self) -> Run {
        self.runs().into_iter().rfind(|run| run.record().workflow == "ci").expect("it has a run")
    }

    /// Of all its commits, oldest first.
    pub fn runs(&self) -> Vec<Run> {
        self.world.with(|world| {
            let own = world.runs.rows.iter().filter(|run| run.request == Some(self.id));
            own.map(|run| Run { world: self.world.clone(), id: run.id }).collect()
        })
    }

    /// [`Project::status`] on the head.
    pub fn status(&self, login: &str, context: &str, state: &str) {
        self.project().status(&self.sha(), login, context, state);
    }

    /// [`Project::check_run`] on the head.
    pub fn check_run(&self, app: &str, name: &str, state: &str) -> u64 {
        self.project().check_run(&self.sha(), app, name, state)
    }

    /// `state` is `APPROVED`, `CHANGES_REQUESTED` or `COMMENTED`. Returns the review's id.
    pub fn review(&self, login: &str, state: &'static str) -> u64 {
        self.world.change(|world| world.add_review(self.id, login, state).id)
    }

    pub fn review_saying(&self, login: &str, state: &'static str, body: &str) {
        self.world.change(|world| world.add_review(self.id, login, state).body = body.to_owned());
    }

    pub fn approve(&self, login: &str) -> u64 {
        self.review(login, "APPROVED")
    }

    pub fn dismiss(&self, review: u64, login: &str) {
        self.world.change(|world| world.dismiss_review(self.id, review, login));
    }

    pub fn approvers(&self) -> Vec<String> {
        self.world.with(|world| {
            let approvals = world.opinions(self.id).into_iter().filter(|it| it.state == "APPROVED");
            approvals.map(|review| review.author.clone()).collect()
        })
    }

    /// Turns on auto-merge, which merges any head once the required checks and reviews allow.
    pub fn arm(&self, login: &str) {
        self.edit(|pull| pull.auto_merge = Some(login.to_owned()));
    }

    /// Who turned on auto-merge.
    pub fn armed(&self) -> Option<String> {
        self.record().auto_merge
    }

    /// It stays in the queue until [`Self::merge`].
    pub fn enqueue(&self, login: &str) {
        self.edit(|pull| pull.queued = Some(login.to_owned()));
    }

    /// Merges at once by the first allowed method, and returns the commit that landed.
    pub fn merge(&self, login: &str) -> String {
        self.world.change(|world| world.merge(self.id, login, world.methods(self.id)[0]))
    }

    fn push_made(
        &self,
        login: &str,
        make: impl FnOnce(&mut World, u64, String) -> String,
    ) -> String {
        self.world.change(|world| {
            let (project, pull) = (world.topics[self.id].project, world.pull(self.id).clone());
            let head = make(world, project, world.source_tip(self.id));
            match pull.fork {
                Some(_) => world.synchronize(self.id, &head, login),
                None => world.move_branch(project, &pull.branch, &head, login),
            }
            head
        })
    }
}
