//! The running server.

use std::ops::Deref;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use chrono::Utc;
use tempfile::TempDir;

use super::Shared;
use super::project::Project;
use crate::fixtures::commit::Commit;
use crate::github::cast::*;
use crate::github::contract::Contract;
use crate::github::world::World;
use crate::github::{Account, MergeAttempt, Role, Server, TeamMember, Token, api};
use crate::net::faults::Wire;
use crate::net::listener::Listener;
use crate::net::message::Request;
use crate::net::tls;

/// A GitHub on loopback, which stops when this is dropped. The test then fails if a request or an
/// answer went against GitHub's descriptions. Its faults and its log are those of [`Wire`].
pub struct GitHub {
    world: Shared,
    wire: Arc<Wire>,
    storage: Arc<Wire>,
    contract: Arc<Contract>,
    _listeners: [Listener; 2],
    dir: TempDir,
}

impl Drop for GitHub {
    fn drop(&mut self) {
        self.contract.enforce();
    }
}

impl Deref for GitHub {
    type Target = Wire;

    fn deref(&self) -> &Wire {
        &self.wire
    }
}

impl GitHub {
    pub fn start() -> Self {
        Self::serve("http")
    }

    /// Serves HTTPS, under the authority in [`Self::ca_file`].
    pub fn start_with_tls() -> Self {
        Self::serve("https")
    }

    fn serve(scheme: &str) -> Self {
        let dir = TempDir::new().expect("a temporary folder");
        let tls = (scheme == "https").then(|| tls::serve_under(&dir.path().join("ca.pem")));
        let (main, second) = (Listener::bind(), Listener::bind());
        let [url, storage_url] = [&main, &second].map(|it| format!("{scheme}://{}", it.address()));

        let mut world = World::new(url, storage_url, dir.path().to_owned());
        world.add_account(OWNER, Role::Admin);
        for writer in [DEVELOPER, BUILDER, MEDIC, GATE, ACTIONS] {
            world.add_account(writer, Role::Write);
        }
        world.add_token(GATE_TOKEN, GATE);
        world.add_token(ACTIONS_TOKEN, ACTIONS);
        let world = Shared::new(world);

        let (wire, storage) = (Arc::<Wire>::default(), Arc::<Wire>::default());
        let contract = Arc::new(Contract::default());
        let (state, line, checker) = (world.clone(), wire.clone(), contract.clone());
        let serve = move |request| {
            checker.check_request(&request);
            line.carry(request, |request| {
                let response = api::answer(&state, request);
                checker.check_answer(request, &response);
                response
            })
        };
        main.serve(tls.clone(), Arc::new(serve));
        let (state, line) = (world.clone(), storage.clone());
        let answer = move |request: &Request| state.with(|world| api::from_storage(world, request));
        second.serve(tls, Arc::new(move |request| line.carry(request, &answer)));
        Self { world, wire, storage, contract, _listeners: [main, second], dir }
    }

    pub fn url(&self) -> String {
        self.world.with(|world| world.url.clone())
    }

    pub fn api_url(&self) -> String {
        format!("{}/api/v3", self.url())
    }

    pub fn graphql_url(&self) -> String {
        format!("{}/api/graphql", self.url())
    }

    pub fn ca_file(&self) -> PathBuf {
        self.dir.path().join("ca.pem")
    }

    /// The least that the gate needs: the API's address and its token.
    pub fn env(&self) -> Vec<(&'static str, String)> {
        vec![("GITHUB_API_URL", self.api_url()), ("CHARTER_TOKEN", GATE_TOKEN.to_owned())]
    }

    /// A repository with [`CHARTER`] and a small app on `main`.
    pub fn project(&self, path: &str) -> Project {
        self.project_with(path, &[("CHARTER.yml", CHARTER)])
    }

    /// A repository with `files` and a small app on `main`.
    pub fn project_with(&self, path: &str, files: &[(&str, &str)]) -> Project {
        let project = self.empty_project(path);
        project.commit("main", Commit::start(files));
        project
    }

    pub fn empty_project(&self, path: &str) -> Project {
        Project { world: self.world.clone(), id: self.world.with(|world| world.add_project(path)) }
    }

    /// An organisation with no repository yet.
    pub fn organisation(&self, login: &str) {
        self.world.with(|world| world.organisations.push(login.to_owned()));
    }

    /// One that a client may have made.
    pub fn find_project(&self, path: &str) -> Option<Project> {
        let id = self.world.with(|world| world.find_project(path).map(|it| it.id))?;
        Some(Project { world: self.world.clone(), id })
    }

    pub fn server(&self, edit: impl FnOnce(&mut Server)) {
        self.world.change(|world| edit(&mut world.server));
    }

    /// Moves the server's clock on.
    pub fn advance(&self, time: Duration) {
        self.world.with(|world| world.clock.advance(time));
    }

    /// Sets the server's clock back, so that what happens next is that old.
    pub fn rewind(&self, time: Duration) {
        self.world.with(|world| world.clock.rewind(time));
    }

    /// Adds an App if `login` ends in `[bot]`, and otherwise a user with `login@example.com`.
    pub fn account(&self, login: &str, role: Role) {
        self.world.with(|world| world.add_account(login, role));
    }

    pub fn user(&self, login: &str) -> Account {
        self.world.with(|world| world.account(login).clone())
    }

    /// `team` is `org/slug`, and `state` is `active` or `pending`.
    pub fn join(&self, team: &str, login: &str, state: &'static str) {
        let member = TeamMember { team: team.to_owned(), login: login.to_owned(), state };
        self.world.with(|world| world.teams.push(member));
    }

    pub fn leave_teams(&self, login: &str) {
        self.world.with(|world| world.teams.retain(|member| member.login != login));
    }

    /// A new token, with allowances of its own.
    pub fn token(&self, login: &str) -> String {
        self.world.with(|world| {
            let secret = format!("standin-token-{}", world.serial());
            world.add_token(&secret, login);
            secret
        })
    }

    pub fn edit_token<T>(&self, secret: &str, edit: impl FnOnce(&mut Token) -> T) -> T {
        self.world.with(|world| {
            edit(world.tokens.iter_mut().find(|it| it.secret == secret).expect("the token"))
        })
    }

    /// The REST calls and GraphQL points that the gate has been charged since this was last asked.
    pub fn take_cost(&self) -> (u64, u64) {
        self.edit_token(GATE_TOKEN, |it| {
            (std::mem::take(&mut it.rest.used), std::mem::take(&mut it.graphql.used))
        })
    }

    /// Leaves the gate this many REST calls and GraphQL points, until `reset` from now.
    pub fn leave_allowance(&self, rest: u64, graphql: u64, reset: Duration) {
        self.edit_token(GATE_TOKEN, |token| {
            for (allowance, left) in [(&mut token.rest, rest), (&mut token.graphql, graphql)] {
                (allowance.used, allowance.reset) = (allowance.limit - left, Utc::now() + reset);
            }
        });
    }

    /// The second origin, from which artifacts are downloaded.
    pub fn storage(&self) -> &Wire {
        &self.storage
    }

    /// Removes every script.
    pub fn heal(&self) {
        self.wire.heal();
        self.storage.heal();
    }

    /// What went against GitHub's descriptions. Once taken, it fails no test.
    pub fn take_violations(&self) -> Vec<String> {
        self.contract.violations.take()
    }

    pub fn merge_attempts(&self) -> Vec<MergeAttempt> {
        self.world.with(|world| world.merge_attempts.clone())
    }
}
