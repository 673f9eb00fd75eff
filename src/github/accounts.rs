//! Accounts, which the two APIs and the workflow's variables each spell their own way.

use reqwest::Method;
use serde::Deserialize;

use super::GitHub;
use crate::base::Username;
use crate::forge::{Account, User, UserId};
use crate::http::{Result, segment};

/// The fields of an [`Actor`].
pub const ACTOR: &str = "{ __typename login ... on User { databaseId } ... on Bot { databaseId } }";

/// An account in either API.
#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct Actor {
    #[serde(alias = "databaseId")]
    id: Option<UserId>,
    login: String,
    #[serde(rename = "type", alias = "__typename")]
    kind: String,
}

impl Actor {
    /// A deleted account is nobody, and so is the placeholder that an import gives a real name.
    pub fn user(actor: Option<Self>) -> User {
        match actor {
            Some(Self { id: Some(id), login, kind }) => {
                User { id, username: username(&login, kind == "Bot") }
            }
            _ => User { id: UserId(0), username: "ghost".into() },
        }
    }

    pub fn if_any(actor: Option<Self>) -> Option<User> {
        actor.map(|it| Self::user(Some(it)))
    }
}

/// As a charter writes it.
pub fn username(login: &str, is_app: bool) -> Username {
    match Username::from(login) {
        name if name.as_str() == "copilot" => "copilot-swe-agent[bot]".into(),
        name if is_app && !name.is_of_app() => format!("{name}[bot]").into(),
        name => name,
    }
}

impl GitHub {
    pub(super) fn current_account(&self) -> Result<&Account> {
        if let Some(account) = self.own_account.get() {
            return Ok(account);
        }
        let actor = match self.rest(Method::GET, "user").send() {
            Err(error) if error.status() == Some(403) => self.own_app()?,
            actor => actor?,
        };
        let User { id, username } = Actor::user(Some(actor));
        let bot = username.is_of_app().then_some(true);
        let commit_email = Some(format!("{id}+{username}@users.noreply.github.com"));
        Ok(self.own_account.get_or_init(|| Account { id, username, bot, name: None, commit_email }))
    }

    /// REST does not tell an App's token whose it is.
    fn own_app(&self) -> Result<Actor> {
        let query = self.query("the token's account", "viewer { login }".into());
        let name = username(&query.at("viewer/login").send::<String>()?, true);
        self.rest(Method::GET, format_args!("users/{}", segment(name.as_str()))).send()
    }

    /// `group` is `organisation/team`. GitHub answers for a team that the token cannot see as it
    /// does for somebody who is not in it.
    pub(super) fn is_team_member(&self, user: &User, group: &Username) -> Result<Option<bool>> {
        #[derive(Deserialize)]
        struct Membership {
            state: String,
        }
        let Some((owner, team)) = group.as_str().split_once('/') else { return Ok(None) };
        let (owner, team, name) = (segment(owner), segment(team), segment(user.username.as_str()));
        let route = format!("orgs/{owner}/teams/{team}/memberships/{name}");
        match self.rest(Method::GET, route).send::<Membership>() {
            Ok(it) => Ok(Some(it.state == "active" && !user.username.is_of_app())),
            Err(error) if error.status() == Some(404) => Ok(Some(false)),
            Err(error) if error.is_denied() => Ok(None),
            Err(error) => Err(error),
        }
    }
}
