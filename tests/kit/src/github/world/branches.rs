//! Commits and pushes, and what they do to pull requests.

use std::path::PathBuf;

use super::World;
use super::records::Activity;
use super::settings::Role;
use crate::fixtures::commit::Commit;
use crate::world::store::Store;

impl World {
    pub fn git_of(&self, topic: u64) -> &Store {
        &self.projects[self.topics[topic].project].git
    }

    pub fn git_dir(&mut self, project: u64) -> PathBuf {
        let project = &mut self.projects[project];
        project.git.on_disk(&project.settings.default_branch).to_owned()
    }

    pub fn tip(&self, project: u64, branch: &str) -> String {
        let tip = self.projects[project].git.branch(branch);
        tip.unwrap_or_else(|| panic!("no branch {branch}")).clone()
    }

    pub fn base_tip(&self, id: u64) -> String {
        let pull = self.pull(id);
        self.git_of(id).branch(&pull.base).unwrap_or(&pull.base_sha).clone()
    }

    pub fn make_commit(&mut self, project: u64, parent: Option<String>, commit: &Commit) -> String {
        let email = self.account(commit.username()).email.clone();
        self.projects[project].git.apply(parent, commit, &email)
    }

    /// Sets or deletes a branch, and records who did. No pull request notices.
    pub fn push(&mut self, project: u64, branch: &str, commit: Option<&str>, user: &str) {
        let (id, at, name) = (self.serial(), self.now(), format!("refs/heads/{branch}"));
        let project = &mut self.projects[project];
        let (before, after) = (project.git.branch(branch).cloned(), commit.map(str::to_owned));
        let kind = match (&before, &after) {
            _ if before == after => return,
            (None, _) => "branch_creation",
            (_, None) => "branch_deletion",
            (Some(old), Some(new)) if project.git.contains(new, old) => "push",
            _ => "force_push",
        };
        match commit {
            Some(commit) => project.git.set_ref(&name, commit),
            None => project.git.delete_ref(&name),
        }
        let (actor, branch) = (Some(user.to_owned()), branch.to_owned());
        project.activity.push(Activity { id, kind, actor, branch, before, after, at });
    }

    /// Moves a branch, and lets the pull requests from it and into it notice.
    pub fn move_branch(&mut self, project: u64, branch: &str, commit: &str, user: &str) {
        self.push(project, branch, Some(commit), user);
        let open = self.pulls(project).filter(|(topic, _)| topic.state == "open");
        for id in open.map(|(topic, _)| topic.id).collect::<Vec<_>>() {
            let (pull, git) = (self.pull(id), self.git_of(id));
            if pull.branch == branch && pull.fork.is_none() {
                self.synchronize(id, commit, user);
            } else if pull.base == branch
                && git.contains(commit, &pull.head)
                && !git.contains(&pull.base_sha, &pull.head)
            {
                self.mark_merged(id, user, "push", vec![commit.to_owned()]);
            }
        }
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

    /// The pull request catches up with a push. Auto-merge outlives a writer's push. GitHub does
    /// not say whether a place in the queue does, so here it does.
    pub fn synchronize(&mut self, id: u64, head: &str, user: &str) {
        let old = self.pull(id).head.clone();
        if old == head {
            return;
        }
        if !self.git_of(id).contains(head, &old) {
            self.add_event(id, "HeadRefForcePushedEvent", user);
        }
        self.set_head(id, head);
        self.touch(id);
        if self.role(self.topics[id].project, user) < Role::Write {
            self.pull_mut(id).auto_merge = None;
        }
        if self.settings_of(id).rules_for(&self.pull(id).base).any(|it| it.dismiss_stale_reviews) {
            let approvals = self.opinions(id).into_iter().filter(|it| it.state == "APPROVED");
            for review in approvals.map(|it| it.id).collect::<Vec<_>>() {
                self.dismiss_review(id, review, user);
            }
        }
    }

    pub fn set_head(&mut self, id: u64, head: &str) {
        let (base, topic) = (self.base_tip(id), &self.topics[id]);
        self.projects[topic.project].git.set_ref(&format!("refs/pull/{}/head", topic.number), head);
        let pull = self.pull_mut(id);
        (pull.head, pull.base_sha) = (head.to_owned(), base);
    }

    pub fn retarget(&mut self, id: u64, branch: &str, kind: &'static str, user: &str) {
        let tip = self.tip(self.topics[id].project, branch);
        let pull = self.pull_mut(id);
        (pull.base, pull.base_sha) = (branch.to_owned(), tip);
        (pull.auto_merge, pull.queued) = (None, None);
        if !self.server.hide_retargets {
            self.add_event(id, kind, user);
        }
    }

    /// The pull request's commits, oldest first.
    pub fn commits_of(&self, id: u64) -> Vec<&str> {
        let pull = self.pull(id);
        self.git_of(id).between(&pull.base_sha, &pull.head).into_iter().rev().collect()
    }
}
