//! The service accounts of a top-level group, and their tokens.

use serde::Deserialize;
use serde_json::json;

use super::GitLab;
use super::settings::TokenInfo;
use crate::base::{Error, Username};
use crate::forge::{User, UserId};
use crate::http::{Result, found, segment};
use crate::setup::plan::create_unless;

const OWNER: &str = "the Owner role in the top-level group";
const ATTEMPTS: usize = 4;

#[derive(Debug, Clone)]
pub struct ServiceAccounts<'a> {
    gitlab: &'a GitLab,
    route: String,
}

impl<'a> ServiceAccounts<'a> {
    /// `path` is that of any project or group below the top-level group.
    pub fn above(gitlab: &'a GitLab, path: &str) -> Self {
        let top = path.split('/').next().unwrap_or_default();
        Self { gitlab, route: format!("groups/{}/service_accounts", segment(top)) }
    }

    pub fn find(&self, name: &Username) -> Result<Option<UserId>> {
        let call = self.gitlab.get(&self.route).needs(OWNER);
        call.find(|user: User| (user.username == *name).then_some(user.id))
    }

    pub fn create(&self, name: &Username) -> Result<()> {
        let call = self.gitlab.post(&self.route).needs(OWNER);
        let call = call.json(json!({"name": "Charter gate", "username": name}));
        create_unless(call, || Ok(self.find(name)?.is_some()))
    }

    pub fn active_tokens(&self, account: UserId) -> Result<Vec<TokenInfo>> {
        let call = self.gitlab.get(self.tokens(account)).needs(OWNER);
        call.query("state", "active").list()
    }

    /// GitLab shows a secret once. One of this name whose secret was lost is revoked first. The new
    /// one lasts as long as the server allows.
    pub fn new_token(&self, account: UserId, name: &str) -> Result<String> {
        #[derive(Deserialize)]
        struct Issued {
            token: String,
        }
        let call = self.gitlab.post(self.tokens(account)).needs(OWNER);
        let call = call.json(json!({"name": name, "scopes": ["api"]}));
        for _ in 0..ATTEMPTS {
            for lost in self.active_tokens(account)?.iter().filter(|token| token.name == name) {
                let route = format!("{}/{}", self.tokens(account), lost.id);
                match found(self.gitlab.delete(route).needs(OWNER).run()) {
                    // It is revoked already, by an attempt whose answer was lost.
                    Err(error) if error.status() == Some(400) => {}
                    revoked => drop(revoked?),
                }
            }
            if let Some(Issued { token }) = call.send_now()? {
                return Ok(token);
            }
        }
        Err(Error::new("GitLab keeps failing to make a token").remedy("run this again").into())
    }

    fn tokens(&self, account: UserId) -> String {
        format!("{}/{account}/personal_access_tokens", self.route)
    }
}
