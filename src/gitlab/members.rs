//! Who belongs to a group that is an owner.

use chrono::{NaiveDate, Utc};
use serde::Deserialize;

use super::GitLab;
use super::settings::AccessLevel;
use crate::base::Username;
use crate::forge::{ProjectRef, User};
use crate::http::{Result, segment};

#[derive(Debug, Deserialize)]
struct GroupMember {
    access_level: AccessLevel,
    /// The account's.
    state: String,
    /// Only the paid editions have it.
    membership_state: Option<String>,
    expires_at: Option<NaiveDate>,
}

impl GitLab {
    /// GitLab also answers for a group's number and for a path that it once had, and an account
    /// may have either as its name.
    pub(super) fn has_group(&self, path: &Username) -> Result<bool> {
        let group = self.group(&ProjectRef::Path(path.to_string()))?;
        Ok(group.is_some_and(|group| Username::from(group.full_path) == *path))
    }

    /// Only direct members count: everybody in `acme` is an inherited member of each of its teams.
    pub(super) fn is_group_member(&self, user: &User, group: &Username) -> Result<Option<bool>> {
        if self.has_job_token() || !self.has_group(group)? {
            return Ok(None);
        }
        let route = format!("groups/{}/members/{}", segment(group.as_str()), user.id);
        match self.get(route).send::<GroupMember>() {
            // Each of a group's access tokens is a member of it.
            Ok(member) if member.may_accept() => Ok(self.is_bot_account(user)?.map(|bot| !bot)),
            Ok(_) => Ok(Some(false)),
            Err(error) if error.status() == Some(404) => Ok(Some(false)),
            Err(error) if error.is_denied() => Ok(None),
            Err(error) => Err(error),
        }
    }
}

impl GroupMember {
    fn may_accept(&self) -> bool {
        self.access_level >= AccessLevel::DEVELOPER
            && self.state == "active"
            && self.membership_state.as_ref().is_none_or(|state| state == "active")
            && self.expires_at.is_none_or(|day| Utc::now().date_naive() < day)
    }
}
