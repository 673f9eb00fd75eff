//! The running instance.

use std::ops::Deref;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tempfile::TempDir;

use super::Shared;
use super::project::Project;
use crate::api;
use crate::contract::Contract;
use crate::fixtures::cast::*;
use crate::fixtures::commit::Commit;
use crate::net::faults::Wire;
use crate::net::listener::Listener;
use crate::net::message::{Exchange, Request};
use crate::net::tls;
use crate::world::World;
use crate::world::records::{GroupMember, MergeAttempt, QuickAction, Token, User};
use crate::world::settings::{Role, Server};

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Such as `/gitlab`.
    pub prefix: &'static str,
    /// Serves HTTPS, under the authority in [`GitLab::ca_file`].
    pub tls: bool,
}

/// A GitLab on loopback, which stops when this is dropped. The test then fails if a request or an
/// answer went against GitLab's description of its API.
pub struct GitLab {
    world: Shared,
    wire: Arc<Wire>,
    cdn: Arc<Wire>,
    contract: Arc<Contract>,
    _listeners: [Listener; 2],
    dir: TempDir,
}

impl Drop for GitLab {
    fn drop(&mut self) {
        self.contract.enforce();
    }
}

impl Deref for GitLab {
    type Target = Wire;

    fn deref(&self) -> &Wire {
        &self.wire
    }
}

impl GitLab {
    pub fn start() -> Self {
        Self::start_with(Options::default())
    }

    pub fn start_with(options: Options) -> Self {
        let dir = TempDir::new().expect("a temporary folder");
        let tls = options.tls.then(|| tls::serve_under(&dir.path().join("ca.pem")));
        let scheme = if options.tls { "https" } else { "http" };
        let (main, second) = (Listener::bind(), Listener::bind());
        let url = format!("{scheme}://{}{}", main.address(), options.prefix);
        let cdn_url = format!("{scheme}://{}", second.address());

        let mut world = World::new(url, cdn_url, dir.path().to_owned());
        world.add_user(OWNER, Role::Owner, false);
        world.add_user(DEVELOPER, Role::Developer, false);
        world.add_user(BUILDER, Role::Developer, true);
        world.add_user(MEDIC, Role::Developer, true);
        world.add_user(GATE, Role::Maintainer, true);
        world.add_token(GATE_TOKEN, GATE, &["api"], None);
        world.add_token(DUO_TOKEN, DEVELOPER, &["api"], None);
        let world = Shared::new(world);

        let (wire, cdn) = (Arc::<Wire>::default(), Arc::<Wire>::default());
        let contract = Arc::new(Contract::new(options.prefix));
        let (state, line, checker) = (world.clone(), wire.clone(), contract.clone());
        let serve = move |request| {
            checker.check_request(&request);
            line.carry(request, |request| {
                let response = api::answer(&state, options.prefix, request);
                checker.check_answer(request, &response);
                response
            })
        };
        main.serve(tls.clone(), Arc::new(serve));
        let (state, line) = (world.clone(), cdn.clone());
        let answer = move |request: &Request| state.with(|world| api::from_cdn(world, request));
        second.serve(tls, Arc::new(move |request| line.carry(request, &answer)));
        Self { world, wire, cdn, contract, _listeners: [main, second], dir }
    }

    pub fn url(&self) -> String {
        self.world.with(|world| world.url.clone())
    }

    pub fn api_url(&self) -> String {
        format!("{}/api/v4", self.url())
    }

    /// The second host, on another port of loopback.
    pub fn cdn_url(&self) -> String {
        self.world.with(|world| world.cdn_url.clone())
    }

    pub fn ca_file(&self) -> PathBuf {
        self.dir.path().join("ca.pem")
    }

    /// The variables of the gate's job: the API's address, both tokens and any authority.
    pub fn env(&self) -> Vec<(&'static str, String)> {
        let mut env = vec![
            ("CI_API_V4_URL", self.api_url()),
            ("CHARTER_TOKEN", GATE_TOKEN.to_owned()),
            ("CHARTER_DUO_TOKEN", DUO_TOKEN.to_owned()),
        ];
        if self.ca_file().exists() {
            env.push(("CI_SERVER_TLS_CA_FILE", self.ca_file().display().to_string()));
        }
        env
    }

    /// A project with [`CHARTER`] and a small app on `main`.
    pub fn project(&self, path: &str) -> Project {
        self.project_with(path, &[("CHARTER.yml", CHARTER)])
    }

    /// A project with `files` and a small app on `main`.
    pub fn project_with(&self, path: &str, files: &[(&str, &str)]) -> Project {
        let project = self.empty_project(path);
        project.commit("main", Commit::start(files));
        project
    }

    /// A project with no commit yet.
    pub fn empty_project(&self, path: &str) -> Project {
        Project { world: self.world.clone(), id: self.world.with(|world| world.add_project(path)) }
    }

    /// One that a client may have made.
    pub fn find_project(&self, path: &str) -> Option<Project> {
        let id = self.world.with(|world| world.find_project(path).map(|it| it.id))?;
        Some(Project { world: self.world.clone(), id })
    }

    /// Those of service accounts that are not revoked.
    pub fn service_tokens(&self) -> Vec<Token> {
        self.world.with(|world| {
            let all = world.tokens.iter().filter(|it| world.user(&it.user).service_of.is_some());
            all.cloned().collect()
        })
    }

    pub fn group_id(&self, path: &str) -> u32 {
        api::group_id(path)
    }

    pub fn server(&self, edit: impl FnOnce(&mut Server)) {
        self.world.change(|world| edit(&mut world.server));
    }

    /// Moves the instance's clock on.
    pub fn advance(&self, time: Duration) {
        self.world.with(|world| world.clock.advance(time));
    }

    /// Sets the instance's clock back, so that what happens next is that old.
    pub fn rewind(&self, time: Duration) {
        self.world.with(|world| world.clock.rewind(time));
    }

    /// Adds a person, whose email is `username@example.com`.
    pub fn person(&self, username: &str, role: Role) {
        self.world.with(|world| world.add_user(username, role, false));
    }

    pub fn bot(&self, username: &str, role: Role) {
        self.world.with(|world| world.add_user(username, role, true));
    }

    /// Makes the account a Developer of the group, and then lets `edit` change that.
    pub fn join(&self, group: &str, username: &str, edit: impl FnOnce(&mut GroupMember)) {
        let (group, username, role) = (group.to_owned(), username.to_owned(), Role::Developer);
        let mut member =
            GroupMember { group, username, role, state: "active", membership_state: "active" };
        edit(&mut member);
        self.world.with(|world| world.group_members.push(member));
    }

    pub fn leave_groups(&self, username: &str) {
        self.world.with(|world| world.group_members.retain(|it| it.username != username));
    }

    pub fn user(&self, username: &str) -> User {
        self.world.with(|world| world.user(username).clone())
    }

    pub fn deny_duo(&self, username: &str) {
        self.world.with(|world| {
            let id = world.user(username).id;
            world.users[id].duo_access = false;
        });
    }

    /// A new access token, with scopes such as `api` and `read_api`.
    pub fn token(&self, username: &str, scopes: &[&str]) -> String {
        self.world.with(|world| {
            let secret = format!("standin-token-{}", world.serial());
            world.add_token(&secret, username, scopes, None);
            secret
        })
    }

    pub fn edit_token(&self, secret: &str, edit: impl FnOnce(&mut Token)) {
        self.world.with(|world| {
            edit(world.tokens.iter_mut().find(|token| token.secret == secret).expect("the token"));
        });
    }

    /// Removes every script.
    pub fn heal(&self) {
        self.wire.heal();
        self.cdn.heal();
    }

    /// What went against GitLab's description of its API. Once taken, it fails no test.
    pub fn take_violations(&self) -> Vec<String> {
        self.contract.take_violations()
    }

    /// The exceptions to that description which no request or answer has needed here.
    pub fn unused_exceptions(&self) -> Vec<String> {
        self.contract.unused_exceptions()
    }

    pub fn cdn_requests(&self) -> Vec<Exchange> {
        self.cdn.requests()
    }

    pub fn merge_attempts(&self) -> Vec<MergeAttempt> {
        self.world.with(|world| world.merge_attempts.clone())
    }

    pub fn quick_actions(&self) -> Vec<QuickAction> {
        self.world.with(|world| world.quick_actions.clone())
    }
}
