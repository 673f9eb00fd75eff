//! The whole of one GitHub.

mod branches;
pub mod checks;
pub mod merging;
pub mod records;
pub mod settings;
mod topics;

use std::collections::HashMap;
use std::path::PathBuf;

use chrono::{TimeDelta, Utc};

use super::cast::ACTIONS;
use crate::world::Table;
use crate::world::clock::Clock;
use crate::world::records::Time;
use crate::world::store::Store;
use records::*;
use settings::{Role, Server, Settings};

#[derive(Default)]
pub struct ProjectRecord {
    pub id: u64,
    pub path: String,
    pub settings: Settings,
    /// It also holds the commits of its forks.
    pub git: Store,
    /// Ids, in the order of their numbers.
    pub topics: Vec<u64>,
    /// Oldest first.
    pub activity: Vec<Activity>,
    /// By commit.
    pub reports: HashMap<String, Reports>,
    pub releases: Vec<Release>,
    pub deployments: Vec<Deployment>,
}

impl ProjectRecord {
    pub fn owner(&self) -> &str {
        self.path.split('/').next().unwrap_or_default()
    }

    pub fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }
}

/// What ran on one commit, each oldest first.
#[derive(Default)]
pub struct Reports {
    pub runs: Vec<u64>,
    /// Those of Apps other than Actions.
    pub check_runs: Vec<Check>,
    pub statuses: Vec<Check>,
}

pub struct World {
    /// With no slash at the end.
    pub url: String,
    /// Where artifacts are stored.
    pub storage_url: String,
    pub server: Server,
    pub accounts: Table<Account>,
    pub tokens: Vec<Token>,
    pub teams: Vec<TeamMember>,
    /// Beyond those that own a repository.
    pub organisations: Vec<String>,
    pub projects: Table<ProjectRecord>,
    pub topics: Table<Topic>,
    pub runs: Table<RunRecord>,
    pub jobs: Table<JobRecord>,
    pub merge_attempts: Vec<MergeAttempt>,
    pub clock: Clock,
    last_serial: u64,
    dir: PathBuf,
}

impl World {
    /// Most ids do not fit in 32 bits, as on GitHub.
    pub fn new(url: String, storage_url: String, dir: PathBuf) -> Self {
        Self {
            url,
            storage_url,
            server: Server::default(),
            accounts: Table::starting_at(11),
            tokens: Vec::new(),
            teams: Vec::new(),
            organisations: Vec::new(),
            projects: Table::starting_at(101),
            topics: Table::starting_at(5_000_000_001),
            runs: Table::starting_at(20_000_000_001),
            jobs: Table::starting_at(60_000_000_001),
            merge_attempts: Vec::new(),
            clock: Clock::default(),
            last_serial: 6_000_000_000,
            dir,
        }
    }

    /// In whole seconds.
    pub fn now(&mut self) -> Time {
        self.clock.tick(0, TimeDelta::seconds((!self.server.same_second).into()))
    }

    /// An id for something that has no table.
    pub fn serial(&mut self) -> u64 {
        self.last_serial += 1;
        self.last_serial
    }

    pub fn add_account(&mut self, login: &str, role: Role) {
        let id = self.accounts.next_id();
        let email = match login.ends_with("[bot]") {
            true => format!("{id}+{login}@users.noreply.github.com"),
            false => format!("{login}@example.com"),
        };
        self.accounts.rows.push(Account { id, login: login.to_owned(), email, role });
    }

    pub fn find_account(&self, login: &str) -> Option<&Account> {
        self.accounts.rows.iter().find(|account| account.login.eq_ignore_ascii_case(login))
    }

    pub fn account(&self, login: &str) -> &Account {
        self.find_account(login)
            .unwrap_or_else(|| panic!("no account {login}: add it with `account`"))
    }

    pub fn add_token(&mut self, secret: &str, login: &str) {
        let limit = if login == ACTIONS { 1000 } else { 5000 };
        let allowance = Allowance { limit, used: 0, reset: Utc::now() + TimeDelta::hours(1) };
        self.tokens.push(Token {
            secret: secret.to_owned(),
            user: self.account(login).login.clone(),
            read_only: login == ACTIONS,
            lacks: Vec::new(),
            rest: allowance,
            graphql: allowance,
            writes: Vec::new(),
        });
    }

    pub fn role(&self, project: u64, login: &str) -> Role {
        let settings = &self.projects[project].settings;
        let own = settings.roles.get(login).copied().unwrap_or_else(|| self.account(login).role);
        if own == Role::None && settings.public { Role::Read } else { own }
    }

    pub fn add_project(&mut self, path: &str) -> u64 {
        let id = self.projects.next_id();
        let git = Store::new(self.dir.join(format!("{id}.git")));
        self.projects.rows.push(ProjectRecord {
            id,
            path: path.to_owned(),
            git,
            ..Default::default()
        });
        id
    }

    pub fn find_owner(&self, login: &str) -> Option<&str> {
        let owners = self.projects.rows.iter().map(ProjectRecord::owner);
        let mut all = owners.chain(self.organisations.iter().map(String::as_str));
        all.find(|owner| owner.eq_ignore_ascii_case(login))
    }

    pub fn find_project(&self, path: &str) -> Option<&ProjectRecord> {
        self.projects.rows.iter().find(|each| each.path.eq_ignore_ascii_case(path))
    }

    /// By its name or its former name.
    pub fn follow_project(&self, path: &str) -> Option<&ProjectRecord> {
        let was_called = |each: &&ProjectRecord| each.settings.former_path.as_deref() == Some(path);
        self.find_project(path).or_else(|| self.projects.rows.iter().find(was_called))
    }

    pub fn web_url(&self, project: u64) -> String {
        format!("{}/{}", self.url, self.projects[project].path)
    }

    /// A draft has no tag yet.
    pub fn add_release(
        &mut self,
        project: u64,
        tag: &str,
        sha: &str,
        author: &str,
        draft: bool,
    ) -> &mut Release {
        let (id, at) = (self.serial(), self.now());
        let project = &mut self.projects[project];
        if !draft {
            project.git.set_ref(&format!("refs/tags/{tag}"), sha);
        }
        let (tag, sha, author) = (tag.to_owned(), sha.to_owned(), author.to_owned());
        let (name, body) = (tag.clone(), String::new());
        project.releases.push(Release { id, tag, name, body, sha, draft, author, at });
        project.releases.last_mut().expect("it was just added")
    }

    /// A success makes the environment's earlier successes inactive.
    pub fn add_deployment(
        &mut self,
        project: u64,
        sha: &str,
        environment: &str,
        state: &str,
    ) -> &mut Deployment {
        let (id, at) = (self.serial(), self.now());
        let project = &mut self.projects[project];
        for earlier in project.deployments.iter_mut().filter(|it| it.environment == environment) {
            if state == "success" && earlier.state == "success" {
                earlier.state = "inactive".to_owned();
            }
        }
        let (environment, state, sha) = (environment.to_owned(), state.to_owned(), sha.to_owned());
        if !project.settings.environments.contains(&environment) {
            project.settings.environments.push(environment.clone());
        }
        let branch = project.settings.default_branch.clone();
        project.deployments.push(Deployment { id, environment, state, sha, branch, job: None, at });
        project.deployments.last_mut().expect("it was just added")
    }
}
