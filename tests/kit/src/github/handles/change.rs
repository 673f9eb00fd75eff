//! A pull request that is yet to be opened.

use super::project::Project;
use super::request::{Issue, PullRequest};
use crate::fixtures::ci::Ci;
use crate::fixtures::commit::Commit;
use crate::github::world::World;
use crate::github::{BUILDER, DEVELOPER, OWNER, Pull, agent_log};

/// By default: the Builder adds a small feature with its test and closes a new issue, with
/// [`Ci::green`] and a log of four calls. The issue takes the number before the pull request's.
#[derive(Clone)]
#[must_use = "`open` opens the pull request"]
pub struct Change {
    project: Project,
    title: String,
    description: String,
    /// `None` for whoever commits.
    author: Option<String>,
    commit: Commit,
    branch: Option<String>,
    target: String,
    /// `None` for one new issue.
    closes: Option<Vec<u64>>,
    ci: Option<Ci>,
    calls: usize,
    draft: bool,
    fork: bool,
}

impl Change {
    pub(crate) fn new(project: Project) -> Self {
        Self {
            project,
            title: "feat: add a discount to the cart".to_owned(),
            description: String::new(),
            author: None,
            commit: Commit::new("").by(BUILDER),
            branch: None,
            target: "main".to_owned(),
            closes: None,
            ci: Some(Ci::green()),
            calls: 4,
            draft: false,
            fork: false,
        }
    }

    pub fn title(self, title: &str) -> Self {
        Self { title: title.to_owned(), ..self }
    }

    pub fn description(self, description: &str) -> Self {
        Self { description: description.to_owned(), ..self }
    }

    /// Writes a file. A change that names files gets none of the default ones.
    pub fn file(self, path: &str, content: impl AsRef<[u8]>) -> Self {
        Self { commit: self.commit.file(path, content), ..self }
    }

    pub fn delete(self, path: &str) -> Self {
        Self { commit: self.commit.delete(path), ..self }
    }

    /// The whole commit, for its message, modes or emails.
    pub fn commit(self, commit: Commit) -> Self {
        Self { commit: commit.or_by(self.commit.username()), ..self }
    }

    /// The account that commits and pushes.
    pub fn by(self, login: &str) -> Self {
        Self { commit: self.commit.by(login), ..self }
    }

    /// A person's own work, with no log.
    pub fn human(self) -> Self {
        self.by(DEVELOPER).no_log()
    }

    /// Who opens it, if not the account that pushed.
    pub fn author(self, login: &str) -> Self {
        Self { author: Some(login.to_owned()), ..self }
    }

    /// Names the head branch. If it exists, it is opened as it is, with no new commit.
    pub fn branch(self, name: &str) -> Self {
        Self { branch: Some(name.to_owned()), ..self }
    }

    pub fn target(self, branch: &str) -> Self {
        Self { target: branch.to_owned(), ..self }
    }

    /// Closes these issues, of any repository, and not a new one.
    pub fn closes(self, issues: &[&Issue]) -> Self {
        Self { closes: Some(issues.iter().map(|issue| issue.id).collect()), ..self }
    }

    pub fn no_issue(self) -> Self {
        self.closes(&[])
    }

    pub fn ci(self, ci: Ci) -> Self {
        Self { ci: Some(ci), ..self }
    }

    pub fn no_ci(self) -> Self {
        Self { ci: None, ..self }
    }

    /// The length of the [`agent_log`] that each run keeps, in the artifact `charter-usage`.
    pub fn log(self, calls: usize) -> Self {
        Self { calls, ..self }
    }

    pub fn no_log(self) -> Self {
        self.log(0)
    }

    pub fn draft(self) -> Self {
        Self { draft: true, ..self }
    }

    /// It comes from a fork, whose branch may share its name with one of this repository.
    pub fn fork(self) -> Self {
        Self { fork: true, ..self }
    }

    pub fn open(self) -> PullRequest {
        let id = self.project.world.with(|world| self.add_to(world));
        let request = PullRequest::new(self.project.world, id);
        if let Some(ci) = self.ci {
            request.run(ci);
        }
        request
    }

    /// Opens that many like it, without driving the clock ahead by a second for each event.
    pub fn open_many(self, count: usize) -> Vec<PullRequest> {
        let world = &self.project.world;
        let was = world.with(|world| std::mem::replace(&mut world.server.same_second, true));
        let requests = (0..count).map(|_| self.clone().open()).collect();
        world.with(|world| world.server.same_second = was);
        requests
    }

    fn add_to(&self, world: &mut World) -> u64 {
        let (project, pusher) = (self.project.id, self.commit.username());
        let new_issue = || vec![world.add_topic(project, "Offer a discount in the cart", OWNER)];
        let closes = self.closes.clone().unwrap_or_else(new_issue);
        let number = world.projects[project].topics.len() + 1;
        let branch = self.branch.clone().unwrap_or(format!("change-{number}"));
        let existing = world.projects[project].git.branch(&branch).filter(|_| !self.fork).cloned();
        let head = existing.unwrap_or_else(|| {
            let parent = world.tip(project, &self.target);
            world.make_commit(
                project,
                Some(parent),
                &self.commit.clone().or_feature(&self.title, number),
            )
        });
        let fork =
            self.fork.then(|| world.add_project(&format!("{DEVELOPER}/fork-{project}-{number}")));
        if fork.is_none() {
            world.push(project, &branch, Some(&head), pusher);
        }

        let mut body = self.description.clone();
        for issue in closes.iter().map(|&id| &world.topics[id]) {
            let place =
                if issue.project == project { "" } else { &world.projects[issue.project].path };
            body += &format!("\n\nCloses {place}#{}", issue.number);
        }
        let id = world.add_topic(project, &self.title, self.author.as_deref().unwrap_or(pusher));
        world.topics[id].body = body.trim().to_owned();
        let pull = Pull {
            branch,
            head,
            base: self.target.clone(),
            fork,
            pusher: pusher.to_owned(),
            draft: self.draft,
            closes,
            log: (self.calls > 0).then(|| agent_log(&format!("session-{id}"), self.calls)),
            ..Pull::default()
        };
        world.open_pull(id, pull);
        id
    }
}
