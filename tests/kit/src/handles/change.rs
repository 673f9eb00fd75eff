//! A merge request that is yet to be opened.

use super::project::Project;
use super::request::{Issue, MergeRequest};
use crate::fixtures::cast::{BUILDER, DEVELOPER, OWNER};
use crate::fixtures::ci::Ci;
use crate::fixtures::commit::Commit;
use crate::fixtures::duo::Session;
use crate::world::World;
use crate::world::records::RequestRecord;

/// By default: the Builder adds a small feature with its test and closes a new issue, with
/// [`Ci::green`] and a finished session of 16 calls. As with Duo, the author is a person.
#[must_use = "`open` opens the merge request"]
pub struct Change {
    project: Project,
    title: String,
    description: String,
    author: String,
    commit: Commit,
    branch: Option<String>,
    target: String,
    /// `None` for one new issue.
    closes: Option<Vec<u64>>,
    ci: Option<Ci>,
    session: Option<Session>,
    draft: bool,
    fork: bool,
}

impl Change {
    pub(crate) fn new(project: Project) -> Self {
        Self {
            project,
            title: "feat: add a discount to the cart".to_owned(),
            description: String::new(),
            author: DEVELOPER.to_owned(),
            commit: Commit::new("").by(BUILDER),
            branch: None,
            target: "main".to_owned(),
            closes: None,
            ci: Some(Ci::green()),
            session: Some(Session::finished(16)),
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

    /// The account that commits and starts the pipeline.
    pub fn by(self, username: &str) -> Self {
        Self { commit: self.commit.by(username), ..self }
    }

    /// A person's own work, with no session.
    pub fn human(self) -> Self {
        self.by(DEVELOPER).no_session()
    }

    pub fn author(self, username: &str) -> Self {
        Self { author: username.to_owned(), ..self }
    }

    /// Names the source branch. If it exists, it is opened as it is, with no new commit.
    pub fn branch(self, name: &str) -> Self {
        Self { branch: Some(name.to_owned()), ..self }
    }

    pub fn target(self, branch: &str) -> Self {
        Self { target: branch.to_owned(), ..self }
    }

    /// Closes these issues, of any project, and not a new one.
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

    pub fn session(self, session: Session) -> Self {
        Self { session: Some(session), ..self }
    }

    pub fn no_session(self) -> Self {
        Self { session: None, ..self }
    }

    pub fn draft(self) -> Self {
        Self { draft: true, ..self }
    }

    /// It comes from a fork, where its pipelines run.
    pub fn fork(self) -> Self {
        Self { fork: true, ..self }
    }

    pub fn open(self) -> MergeRequest {
        let id = self.project.world.with(|world| self.add_to(world));
        let request = MergeRequest::new(self.project.world, id);
        if let Some(ci) = self.ci {
            request.run(ci);
        }
        if let Some(session) = self.session {
            request.add_session(session);
        }
        request
    }

    fn add_to(&self, world: &mut World) -> u64 {
        let project = self.project.id;
        let iid = world.projects[project].requests.len() + 1;
        let branch = self.branch.clone().unwrap_or(format!("change-{iid}"));
        let head = world.projects[project].git.branch(&branch).cloned().unwrap_or_else(|| {
            let parent = world.tip(project, &self.target);
            world.make_commit(
                project,
                Some(parent),
                &self.commit.clone().or_feature(&self.title, iid),
            )
        });
        let source_project = if self.fork {
            world.add_project(&format!("{DEVELOPER}/fork-{project}-{iid}"))
        } else {
            world.push(project, &branch, Some(&head), self.commit.username());
            project
        };
        let new_issue = || vec![world.add_issue(project, "Offer a discount in the cart", OWNER)];
        let closes = self.closes.clone().unwrap_or_else(new_issue);

        let mut topic = world.new_topic(project, &self.title, &self.author);
        topic.description = self.description.clone();
        for issue in closes.iter().map(|&id| &world.issues[id]) {
            let place =
                if issue.project == project { "" } else { &world.projects[issue.project].path };
            topic.description += &format!("\n\nCloses {place}#{}", issue.iid);
        }
        topic.description = topic.description.trim().to_owned();
        let record = RequestRecord {
            topic,
            source_project,
            source_branch: branch,
            target_branch: self.target.clone(),
            pusher: self.commit.username().to_owned(),
            draft: self.draft,
            squash: world.projects[project].settings.squash_option == "default_on",
            closes,
            ..RequestRecord::default()
        };
        world.add_request(record, &head)
    }
}
