//! Issues and merge requests.

use std::ops::Deref;

use super::Shared;
use super::pipeline::{DuoSession, Pipeline};
use crate::fixtures::cast::{DEVELOPER, OWNER};
use crate::fixtures::ci::Ci;
use crate::fixtures::commit::Commit;
use crate::fixtures::duo::{Link, Session};
use crate::world::World;
use crate::world::records::{MergeAttempt, Note, RequestRecord, Topic};

/// An issue. A [`MergeRequest`] has all of these methods too.
#[derive(Clone)]
pub struct Issue {
    world: Shared,
    pub id: u64,
    pub iid: u64,
}

impl Issue {
    pub(crate) fn new(world: Shared, id: u64) -> Self {
        Self { iid: world.with(|world| world.topic(id).iid), world, id }
    }

    pub fn topic(&self) -> Topic {
        self.world.with(|world| world.topic(self.id).clone())
    }

    /// `opened`, `closed` or `merged`.
    pub fn state(&self) -> &'static str {
        self.topic().state
    }

    pub fn labels(&self) -> Vec<String> {
        self.topic().labels
    }

    /// The comments, oldest first, without system notes.
    pub fn notes(&self) -> Vec<Note> {
        self.topic().notes.into_iter().filter(|note| !note.system).collect()
    }

    pub fn notes_by(&self, username: &str) -> Vec<Note> {
        self.notes().into_iter().filter(|note| note.author == username).collect()
    }

    /// Posts a note, with its quick actions, and returns its id if any text is left.
    pub fn comment(&self, username: &str, body: &str) -> Option<u64> {
        self.world.change(|world| world.add_note(self.id, username, body))
    }

    pub fn edit_comment(&self, note: u64, username: &str, body: &str) {
        self.world.change(|world| world.edit_note(self.id, note, username, body));
    }

    pub fn delete_comment(&self, note: u64) {
        self.world.with(|world| world.topic_mut(self.id).notes.retain(|each| each.id != note));
    }

    /// Adds notes that no token can see, so that a page comes back short.
    pub fn hidden_notes(&self, count: usize) {
        self.world.with(|world| {
            for _ in 0..count {
                world.system_note(self.id, OWNER, "mentioned in a private issue").hidden = true;
            }
        });
    }

    pub fn label(&self, username: &str, label: &str) {
        self.world.with(|world| world.set_label(self.id, username, label, true));
    }

    pub fn unlabel(&self, username: &str, label: &str) {
        self.world.with(|world| world.set_label(self.id, username, label, false));
    }

    pub fn close(&self) {
        self.world.with(|world| world.set_state(self.id, "closed", OWNER));
    }

    pub fn reopen(&self) {
        self.world.with(|world| world.set_state(self.id, "opened", OWNER));
    }

    /// A session of this issue or merge request.
    pub fn add_session(&self, session: Session) -> DuoSession {
        let id = self.world.with(|world| {
            let (project, link) = (world.topic(self.id).project, session.link);
            let (request, issue) = match world.requests.get(self.id) {
                _ if link == Link::None => (None, None),
                // The flow that opens a merge request was started on its issue.
                Some(request) if link == Link::Created => {
                    (Some(self.id), request.closes.first().copied())
                }
                Some(_) => (Some(self.id), None),
                None => (None, Some(self.id)),
            };
            let record = world.add_session(project, DEVELOPER, session);
            (record.request, record.issue) = (request, issue);
            let id = record.id;
            world.announce_session(id, "started");
            id
        });
        DuoSession { world: self.world.clone(), id }
    }

    /// Oldest first.
    pub fn sessions(&self) -> Vec<DuoSession> {
        self.world.with(|world| {
            let all = world.sessions.rows.iter();
            let own = all.filter(|each| [each.request, each.issue].contains(&Some(self.id)));
            own.map(|each| DuoSession { world: self.world.clone(), id: each.id }).collect()
        })
    }
}

#[derive(Clone)]
pub struct MergeRequest(Issue);

impl Deref for MergeRequest {
    type Target = Issue;

    fn deref(&self) -> &Issue {
        &self.0
    }
}

impl MergeRequest {
    pub(crate) fn new(world: Shared, id: u64) -> Self {
        Self(Issue::new(world, id))
    }

    pub fn record(&self) -> RequestRecord {
        self.world.with(|world| world.requests[self.id].clone())
    }

    /// Changes anything for which there is no method.
    pub fn edit(&self, edit: impl FnOnce(&mut RequestRecord)) {
        self.world.change(|world| {
            edit(&mut world.requests[self.id]);
            world.touch(self.id);
        });
    }

    pub fn sha(&self) -> String {
        self.record().sha().to_owned()
    }

    pub fn source_branch(&self) -> String {
        self.record().source_branch
    }

    /// The first issue that it closes.
    pub fn issue(&self) -> Issue {
        Issue::new(self.world.clone(), self.record().closes[0])
    }

    /// The commit that an automatic merge is pinned to.
    pub fn armed(&self) -> Option<String> {
        self.record().auto_merge.map(|armed| armed.sha)
    }

    pub fn landed(&self) -> Option<String> {
        self.record().landed().map(str::to_owned)
    }

    pub fn approvers(&self) -> Vec<String> {
        self.record().approvals.into_iter().map(|(user, _)| user).collect()
    }

    pub fn merge_attempts(&self) -> Vec<MergeAttempt> {
        self.world.with(|world| {
            let own = (world.topic(self.id).project, self.iid);
            let all = world.merge_attempts.iter();
            all.filter(|each| (each.project, each.iid) == own).cloned().collect()
        })
    }

    /// Pushes a commit and returns its id. No pipeline starts until [`Self::run`].
    pub fn push(&self, commit: Commit) -> String {
        let head = self.push_unnoticed(commit);
        self.catch_up();
        head
    }

    /// Moves the source branch, while the merge request's `sha` lags until [`Self::catch_up`].
    pub fn push_unnoticed(&self, commit: Commit) -> String {
        self.world.with(|world| {
            let commit = commit.or_by(&world.requests[self.id].pusher);
            let parent = self.source_tip(world);
            let head = world.make_commit(world.topic(self.id).project, Some(parent), &commit);
            self.set_source(world, &head, commit.username());
            head
        })
    }

    pub fn catch_up(&self) {
        self.world.change(|world| {
            let request = &world.requests[self.id];
            if request.topic.state == "opened" {
                world.refresh(self.id, &self.source_tip(world), &request.pusher.clone());
            }
        });
    }

    /// Puts the same change on the target's tip as one commit, and returns its id.
    pub fn rebase(&self) -> String {
        self.rebase_by(&self.record().pusher)
    }

    /// [`Self::rebase`] as a force push by `username`, which is also how GitLab records its button.
    pub fn rebase_by(&self, username: &str) -> String {
        let head = self.world.with(|world| {
            let (old, target) = (self.source_tip(world), world.target_tip(self.id));
            let project = world.topic(self.id).project;
            let git = &mut world.projects[project].git;
            let files = git.merge(&target, &old).expect("the rebase has no conflict");
            let old = git.get(&old).clone();
            let head = git.commit(files, vec![target], &old.message, (&old.author, &old.committer));
            self.set_source(world, &head, username);
            head
        });
        self.catch_up();
        head
    }

    /// Merges the target into the source branch, and pushes that.
    pub fn merge_target(&self, username: &str) {
        self.world.with(|world| {
            let (old, target) = (self.source_tip(world), world.target_tip(self.id));
            let (project, email) =
                (world.topic(self.id).project, world.user(username).email.clone());
            let git = &mut world.projects[project].git;
            let files = git.merge(&old, &target).expect("the merge has no conflict");
            let head = git.commit(files, vec![old, target], "Merge the target", (&email, &email));
            self.set_source(world, &head, username);
        });
        self.catch_up();
    }

    /// A branch that is new starts from the present target.
    pub fn retarget(&self, branch: &str) {
        self.world.change(|world| {
            let (project, tip) = (world.topic(self.id).project, world.target_tip(self.id));
            if world.projects[project].git.branch(branch).is_none() {
                world.move_branch(project, branch, &tip, DEVELOPER);
            }
            world.retarget(self.id, branch, DEVELOPER);
        });
    }

    /// Starts a pipeline for the head, which becomes the head pipeline.
    pub fn run(&self, ci: Ci) -> Pipeline {
        let id = self.world.change(|world| {
            let request = &world.requests[self.id];
            let email = &world.git_of(self.id).get(request.sha()).author;
            let author = world.users.rows.iter().find(|user| user.email == *email);
            let first = request.versions.len() == 1;
            let user = author.filter(|_| !first).map_or(&request.pusher, |user| &user.username);
            world.run_on_request(self.id, &user.clone(), &ci)
        });
        Pipeline { world: self.world.clone(), id }
    }

    /// The head pipeline, which after a push is stale.
    pub fn pipeline(&self) -> Pipeline {
        let id = self.record().head_pipeline.expect("the merge request has a pipeline");
        Pipeline { world: self.world.clone(), id }
    }

    pub fn approve(&self, username: &str) {
        self.world.change(|world| world.set_approval(self.id, username, true));
    }

    /// Arms an automatic merge of the head, as if `username` had.
    pub fn arm(&self, username: &str) {
        let armed = crate::AutoMerge { user: username.to_owned(), sha: self.sha(), train: false };
        self.edit(|request| request.auto_merge = Some(armed));
    }

    /// Merges at once, whatever the checks say, and returns the commit that landed.
    pub fn merge(&self, username: &str) -> String {
        self.world.change(|world| world.merge(self.id, username));
        self.landed().expect("it is merged")
    }

    /// Merges on a laptop and pushes to the target, which GitLab then records as a merge.
    pub fn merge_by_push(&self, username: &str) -> String {
        self.world.change(|world| world.merge_by_push(self.id, username));
        self.landed().expect("it is merged")
    }

    /// A fork's commits are kept with the target's, under a ref that no clone fetches.
    fn source_ref(&self, world: &World) -> String {
        let request = &world.requests[self.id];
        match request.source_project == request.topic.project {
            true => format!("refs/heads/{}", request.source_branch),
            false => format!("refs/keep-around/fork-{}", self.iid),
        }
    }

    fn source_tip(&self, world: &World) -> String {
        let tip = world.git_of(self.id).resolve(&self.source_ref(world));
        tip.unwrap_or_else(|| world.requests[self.id].sha().to_owned())
    }

    fn set_source(&self, world: &mut World, head: &str, user: &str) {
        let (name, project) = (self.source_ref(world), world.topic(self.id).project);
        match name.strip_prefix("refs/heads/") {
            Some(branch) => world.push(project, branch, Some(head), user),
            None => world.projects[project].git.set_ref(&name, head),
        }
    }
}
