//! Accounts, and the token's own.

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use super::{GitLab, Result, UserId};
use crate::base::Username;

/// An account as other objects embed it, which does not say whether it is a bot.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct User {
    pub id: UserId,
    pub username: Username,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Account {
    pub id: UserId,
    pub username: Username,
    pub bot: Option<bool>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct TokenInfo {
    pub scopes: Vec<String>,
    pub expires_at: Option<NaiveDate>,
}

impl GitLab {
    /// Asked of GitLab once.
    pub fn current_user(&self) -> Result<&Account> {
        if let Some(account) = self.own_account.get() {
            return Ok(account);
        }
        let account = self.get("user").needs("an active sign-in").send()?;
        Ok(self.own_account.get_or_init(|| account))
    }

    pub fn current_token(&self) -> Result<TokenInfo> {
        self.get("personal_access_tokens/self").needs("an active sign-in").send()
    }

    pub fn user(&self, id: UserId) -> Result<Account> {
        self.get(format_args!("users/{id}")).needs("the right to see other accounts").send()
    }
}
