//! Commits and pushes, and what they do to merge requests.

use std::path::PathBuf;

use super::World;
use super::records::{DiffVersion, PushEvent, RequestRecord};
use super::settings::{MergeMethod, ProtectedBranch, Role};
use super::store::Store;
use crate::fixtures::commit::Commit;
use crate::net::message::wildcard;

impl World {
    /// The repository that holds a merge request's commits.
    pub fn git_of(&self, request: u64) -> &Store {
        &self.projects[self.requests[request].topic.project].git
    }

    pub fn git_dir(&mut self, project: u64) -> PathBuf {
        let project = &mut self.projects[project];
        project.git.on_disk(&project.settings.default_branch).to_owned()
    }

    pub fn tip(&self, project: u64, branch: &str) -> String {
        let tip = self.projects[project].git.branch(branch);
        tip.unwrap_or_else(|| panic!("no branch {branch}")).clone()
    }

    pub fn target_tip(&self, request: u64) -> String {
        let request = &self.requests[request];
        self.tip(request.topic.project, &request.target_branch)
    }

    /// Makes the commit, and moves no branch.
    pub fn make_commit(&mut self, project: u64, parent: Option<String>, commit: &Commit) -> String {
        let own = self.user(commit.username()).email.clone();
        self.projects[project].git.apply(parent, commit, &own)
    }

    /// Sets or deletes a branch, and records who did. No merge request notices.
    pub fn push(&mut self, project: u64, branch: &str, commit: Option<&str>, user: &str) {
        let (id, at, name) = (self.serial(), self.now(), format!("refs/heads/{branch}"));
        let project = &mut self.projects[project];
        let (from, to) = (project.git.branch(branch).cloned(), commit.map(str::to_owned));
        match commit {
            Some(commit) => project.git.set_ref(&name, commit),
            None => project.git.delete_ref(&name),
        }
        if from != to {
            let (user, branch) = (user.to_owned(), branch.to_owned());
            project.pushes.push(PushEvent { id, user, branch, from, to, collapsed: false, at });
        }
    }

    /// Moves a branch, and lets the merge requests from it and into it notice.
    pub fn move_branch(&mut self, project: u64, branch: &str, commit: &str, user: &str) {
        self.push(project, branch, Some(commit), user);
        let settings = &self.projects[project].settings;
        let needs_rebase =
            settings.merge_method == MergeMethod::FastForward && !settings.automatic_rebase;
        for id in self.projects[project].requests.clone() {
            let request = &self.requests[id];
            if request.topic.state != "opened" {
                continue;
            }
            if request.source_branch == branch && request.source_project == project {
                self.refresh(id, commit, user);
            } else if request.target_branch == branch {
                let arrived = request.sha() != request.version().base
                    && self.git_of(id).contains(commit, request.sha());
                if arrived {
                    // Only a fast-forward that GitLab makes itself leaves the merge commit empty.
                    self.mark_merged(id, user, Some(commit.to_owned()), None);
                } else if needs_rebase {
                    self.disarm(id, user);
                }
            }
        }
    }

    pub fn merge_by_push(&mut self, id: u64, user: &str) {
        let (target, email) = (self.target_tip(id), self.user(user).email.clone());
        let request = self.requests[id].clone();
        let git = &mut self.projects[request.topic.project].git;
        let files = git.merge(&target, request.sha()).expect("the merge has no conflict");
        let message = format!("Merge branch '{}'", request.source_branch);
        let commit =
            git.commit(files, vec![target, request.sha().to_owned()], &message, (&email, &email));
        self.move_branch(request.topic.project, &request.target_branch, &commit, user);
    }

    /// Takes in what a real `git push` wrote to the repository on disk.
    pub fn absorb_push(&mut self, project: u64, user: &str) {
        for (name, commit) in self.projects[project].git.absorb_push() {
            match name.strip_prefix("refs/heads/") {
                Some(branch) => self.move_branch(project, branch, &commit, user),
                None => self.projects[project].git.set_ref(&name, &commit),
            }
        }
    }

    pub fn add_request(&mut self, mut request: RequestRecord, head: &str) -> u64 {
        let (id, project) = (self.requests.next_id(), request.topic.project);
        self.projects[project].requests.push(id);
        (request.topic.id, request.topic.iid) = (id, self.projects[project].requests.len() as u64);
        self.requests.rows.push(request);
        self.add_version(id, head);
        id
    }

    /// GitLab catches up with a push to the source branch. The head pipeline stays, now stale.
    pub fn refresh(&mut self, id: u64, head: &str, user: &str) {
        if self.requests[id].sha() == head {
            return;
        }
        self.add_version(id, head);
        self.system_note(id, user, "added 1 commit");
        if self.requests[id].auto_merge.as_ref().is_some_and(|armed| armed.sha != head) {
            self.disarm(id, user);
        }
        self.reset_approvals(id);
    }

    pub fn retarget(&mut self, id: u64, branch: &str, user: &str) {
        let old = std::mem::replace(&mut self.requests[id].target_branch, branch.to_owned());
        let head = self.requests[id].sha().to_owned();
        self.add_version(id, &head);
        let said = format!("changed target branch from `{old}` to `{branch}`");
        self.system_note(id, user, &said).hidden = self.server.hide_retargets;
        self.disarm(id, user);
        self.reset_approvals(id);
    }

    pub fn may_push_to(&self, project: u64, branch: &str, user: &str) -> bool {
        self.is_allowed(project, branch, user, |rule| rule.push)
    }

    pub fn may_merge_into(&self, project: u64, branch: &str, user: &str) -> bool {
        self.may_push_to(project, branch, user)
            || self.is_allowed(project, branch, user, |rule| rule.merge)
    }

    /// Of several rules for one branch, the most generous counts.
    fn is_allowed(
        &self,
        project: u64,
        branch: &str,
        user: &str,
        needs: fn(&ProtectedBranch) -> Role,
    ) -> bool {
        let role = self.role(project, user);
        let rules = self.projects[project].settings.protected_branches.iter();
        let mut needed = rules.filter(|rule| wildcard(&rule.name, branch)).map(needs).peekable();
        match needed.peek() {
            None => role >= Role::Developer,
            Some(_) => needed.any(|needed| needed != Role::None && role >= needed),
        }
    }

    fn add_version(&mut self, id: u64, head: &str) {
        let (start, at) = (self.target_tip(id), self.now());
        let request = &mut self.requests[id];
        let git = &mut self.projects[request.topic.project].git;
        git.set_ref(&format!("refs/merge-requests/{}/head", request.topic.iid), head);
        let base = git.merge_base(&start, head);
        request.versions.push(DiffVersion { head: head.to_owned(), base, start, at });
        (request.checked_status, request.merge_error) = (None, None);
        request.topic.updated_at = at;
    }

    fn reset_approvals(&mut self, id: u64) {
        let settings = &self.projects[self.requests[id].topic.project].settings;
        if settings.reset_approvals_on_push && !self.server.free_tier {
            self.requests[id].approvals.clear();
        }
    }
}
