//! The whole of one GitLab instance.

mod branches;
pub mod clock;
pub mod merging;
pub mod notes;
mod pipelines;
pub mod records;
pub mod settings;
pub mod store;

use std::ops::{Index, IndexMut};
use std::path::PathBuf;

use chrono::{TimeDelta, Utc};

use crate::fixtures::cast::OWNER;
use crate::fixtures::duo::Session;
use clock::Clock;
use records::*;
use settings::{Role, Server, Settings};
use store::Store;

/// Rows with consecutive ids. Each table starts elsewhere, so an id of the wrong kind finds nothing.
pub struct Table<T> {
    first: u64,
    pub rows: Vec<T>,
}

impl<T> Table<T> {
    pub fn starting_at(first: u64) -> Self {
        Self { first, rows: Vec::new() }
    }

    pub fn next_id(&self) -> u64 {
        self.first + self.rows.len() as u64
    }

    pub fn get(&self, id: u64) -> Option<&T> {
        self.rows.get(id.checked_sub(self.first)? as usize)
    }
}

impl<T> Index<u64> for Table<T> {
    type Output = T;

    fn index(&self, id: u64) -> &T {
        &self.rows[(id - self.first) as usize]
    }
}

impl<T> IndexMut<u64> for Table<T> {
    fn index_mut(&mut self, id: u64) -> &mut T {
        &mut self.rows[(id - self.first) as usize]
    }
}

pub struct ProjectRecord {
    pub id: u64,
    pub path: String,
    pub settings: Settings,
    pub git: Store,
    /// Ids, in the order of their iids.
    pub requests: Vec<u64>,
    /// Ids, in the order of their iids.
    pub issues: Vec<u64>,
    /// Oldest first.
    pub pushes: Vec<PushEvent>,
    pub releases: Vec<Release>,
    pub deployments: Vec<Deployment>,
    /// Each container image's name and tags.
    pub images: Vec<(String, Vec<String>)>,
    /// The consumer id, name and service account of each flow that is enabled.
    pub flows: Vec<(u64, String, String)>,
}

pub struct World {
    /// With any path prefix, and no slash at the end.
    pub url: String,
    pub cdn_url: String,
    pub server: Server,
    pub users: Table<User>,
    pub tokens: Vec<Token>,
    pub group_members: Vec<GroupMember>,
    pub projects: Table<ProjectRecord>,
    pub requests: Table<RequestRecord>,
    pub issues: Table<Topic>,
    pub pipelines: Table<PipelineRecord>,
    pub jobs: Table<JobRecord>,
    pub sessions: Table<SessionRecord>,
    pub merge_attempts: Vec<MergeAttempt>,
    pub quick_actions: Vec<QuickAction>,
    pub clock: Clock,
    last_serial: u64,
    dir: PathBuf,
}

impl World {
    pub fn new(url: String, cdn_url: String, dir: PathBuf) -> Self {
        Self {
            url,
            cdn_url,
            server: Server::default(),
            users: Table::starting_at(11),
            tokens: Vec::new(),
            group_members: Vec::new(),
            projects: Table::starting_at(101),
            requests: Table::starting_at(300_001),
            issues: Table::starting_at(400_001),
            pipelines: Table::starting_at(5_001),
            jobs: Table::starting_at(70_001),
            sessions: Table::starting_at(901),
            merge_attempts: Vec::new(),
            quick_actions: Vec::new(),
            clock: Clock::default(),
            last_serial: 600_000,
            dir,
        }
    }

    /// Never the same millisecond twice, so that the order of events can be read from their times.
    pub fn now(&mut self) -> Time {
        self.clock.tick(3, TimeDelta::milliseconds(1))
    }

    /// An id for something that has no table.
    pub fn serial(&mut self) -> u64 {
        self.last_serial += 1;
        self.last_serial
    }

    pub fn add_user(&mut self, username: &str, role: Role, bot: bool) {
        let id = self.users.next_id();
        let email = match bot {
            true => format!("service_account_group_7_{id:032x}@noreply.gitlab.example.com"),
            false => format!("{username}@example.com"),
        };
        let username = username.to_owned();
        self.users.rows.push(User {
            id,
            username,
            email,
            bot,
            duo_access: !bot,
            role,
            service_of: None,
        });
    }

    pub fn user(&self, username: &str) -> &User {
        let found = self.users.rows.iter().find(|user| user.username == username);
        found.unwrap_or_else(|| panic!("no account {username}: add it with `person` or `bot`"))
    }

    pub fn add_token(&mut self, secret: &str, user: &str, scopes: &[&str], job: Option<u64>) {
        let id = self.tokens.last().map_or(1, |last| last.id + 1);
        self.tokens.push(Token {
            id,
            name: "token".to_owned(),
            secret: secret.to_owned(),
            user: self.user(user).username.clone(),
            scopes: scopes.iter().map(ToString::to_string).collect(),
            expires: Some((Utc::now() + TimeDelta::days(300)).date_naive()),
            job,
        });
    }

    pub fn role(&self, project: u64, username: &str) -> Role {
        let ProjectRecord { settings, path, .. } = &self.projects[project];
        settings.roles.get(username).copied().unwrap_or_else(|| self.role_at(path, username))
    }

    /// In a group or a project: its usual one, or a higher one from a group at or above it.
    pub fn role_at(&self, path: &str, username: &str) -> Role {
        let path = format!("{path}/");
        let own = self.group_members.iter().filter(|it| it.username == username);
        let above = own.filter(|it| path.starts_with(&format!("{}/", it.group)));
        above.map(|it| it.role).fold(self.user(username).role, Role::max)
    }

    /// Every group's path, some more than once.
    pub fn groups(&self) -> impl Iterator<Item = &str> {
        let paths = self.projects.rows.iter().map(|project| &project.path);
        let above = paths.flat_map(|path| path.match_indices('/').map(|(end, _)| &path[..end]));
        above.chain(self.group_members.iter().map(|member| member.group.as_str()))
    }

    pub fn add_project(&mut self, path: &str) -> u64 {
        let id = self.projects.next_id();
        self.projects.rows.push(ProjectRecord {
            id,
            path: path.to_owned(),
            settings: Settings::default(),
            git: Store::new(self.dir.join(format!("{id}.git"))),
            requests: Vec::new(),
            issues: Vec::new(),
            pushes: Vec::new(),
            releases: Vec::new(),
            deployments: Vec::new(),
            images: Vec::new(),
            flows: Vec::new(),
        });
        id
    }

    /// By id or by path.
    pub fn find_project(&self, name: &str) -> Option<&ProjectRecord> {
        match name.parse() {
            Ok(id) => self.projects.get(id),
            Err(_) => self.projects.rows.iter().find(|each| each.path.eq_ignore_ascii_case(name)),
        }
    }

    pub fn web_url(&self, project: u64) -> String {
        format!("{}/{}", self.url, self.projects[project].path)
    }

    pub fn new_topic(&mut self, project: u64, title: &str, author: &str) -> Topic {
        let (title, author, now) = (title.to_owned(), author.to_owned(), self.now());
        let state = "opened";
        Topic {
            project,
            title,
            author,
            state,
            created_at: now,
            updated_at: now,
            ..Topic::default()
        }
    }

    pub fn add_issue(&mut self, project: u64, title: &str, author: &str) -> u64 {
        let id = self.issues.next_id();
        let topic = self.new_topic(project, title, author);
        self.projects[project].issues.push(id);
        self.issues.rows.push(Topic {
            id,
            iid: self.projects[project].issues.len() as u64,
            ..topic
        });
        id
    }

    /// An issue or a merge request: their ids do not overlap.
    pub fn topic(&self, id: u64) -> &Topic {
        self.issues.get(id).unwrap_or_else(|| &self.requests[id].topic)
    }

    pub fn topic_mut(&mut self, id: u64) -> &mut Topic {
        if self.issues.get(id).is_some() {
            &mut self.issues[id]
        } else {
            &mut self.requests[id].topic
        }
    }

    pub fn touch(&mut self, topic: u64) {
        self.topic_mut(topic).updated_at = self.now();
    }

    pub fn add_session(
        &mut self,
        project: u64,
        user: &str,
        session: Session,
    ) -> &mut SessionRecord {
        let (id, now) = (self.sessions.next_id(), self.now());
        self.sessions.rows.push(SessionRecord {
            id,
            project,
            user: user.to_owned(),
            goal: String::new(),
            request: None,
            issue: None,
            params: None,
            created_at: now,
            updated_at: now,
            session,
            job: None,
        });
        &mut self.sessions[id]
    }

    /// Leaves a system note on whatever the session was started on.
    pub fn announce_session(&mut self, id: u64, verb: &str) {
        let record = &self.sessions[id];
        if let Some(topic) = record.source_request().or(record.issue) {
            let text = format!("{verb} session [{id}]({})", self.session_url(id));
            self.system_note(topic, &record.user.clone(), &text);
        }
    }

    pub fn session_url(&self, id: u64) -> String {
        format!("{}/-/automate/agent-sessions/{id}", self.web_url(self.sessions[id].project))
    }

    pub fn add_release(
        &mut self,
        project: u64,
        tag: &str,
        sha: &str,
        author: &str,
    ) -> &mut Release {
        let at = self.now();
        let project = &mut self.projects[project];
        project.git.set_ref(&format!("refs/tags/{tag}"), sha);
        project.releases.push(Release {
            tag: tag.to_owned(),
            name: tag.to_owned(),
            description: String::new(),
            sha: sha.to_owned(),
            author: author.to_owned(),
            at,
        });
        project.releases.last_mut().expect("it was just added")
    }

    pub fn add_deployment(
        &mut self,
        project: u64,
        sha: &str,
        environment: &str,
        status: &str,
    ) -> &mut Deployment {
        let (id, at) = (self.serial(), self.now());
        let project = &mut self.projects[project];
        project.deployments.push(Deployment {
            id,
            environment: environment.to_owned(),
            status: status.to_owned(),
            sha: sha.to_owned(),
            git_ref: project.settings.default_branch.clone(),
            user: OWNER.to_owned(),
            job: None,
            at,
        });
        project.deployments.last_mut().expect("it was just added")
    }
}
