//! A repository whose settings are read, and what an account may do there.

use std::collections::BTreeMap;
use std::fmt::Display;

use reqwest::Method;
use serde::Deserialize;

use crate::base::{Error, Result, Username};
use crate::forge::{Forge, Project, ProjectRef};
use crate::github::GitHub;
use crate::http::{Call, found, segment, segments};

#[derive(Clone)]
pub struct Repository<'a> {
    pub github: &'a GitHub,
    pub project: Project,
    pub default_branch: String,
}

#[derive(Debug)]
pub struct Account {
    pub name: Username,
    pub id: u64,
    pub rights: Rights,
}

#[derive(Debug)]
pub enum Rights {
    /// Those that the App asks for, each `read` or `write`.
    App(BTreeMap<String, String>),
    User(Role),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    None,
    Read,
    Write,
    Maintain,
    Admin,
}

#[derive(Deserialize)]
pub struct Id {
    pub id: u64,
}

impl<'a> Repository<'a> {
    pub fn open(github: &'a GitHub, name: &ProjectRef) -> Result<Self> {
        let project = github.project(name)?;
        let default_branch = project.default_branch.clone().ok_or_else(|| {
            Error::new(format_args!("{} is empty", project.path))
                .remedy("push the files that `charter init` wrote")
        })?;
        Ok(Self { github, project, default_branch })
    }

    /// `route` is below the repository, and starts with a slash.
    pub fn get(&self, route: impl Display) -> Call<'a> {
        self.get_outside(format_args!("repos/{}{route}", segments(&self.project.path)))
    }

    pub fn get_outside(&self, route: impl Display) -> Call<'a> {
        self.github.rest(Method::GET, route).needs("admin rights on the repository")
    }

    pub fn file(&self, path: &str) -> Result<Option<Vec<u8>>> {
        Ok(self.github.file(self.project.id, &self.default_branch, path)?)
    }

    /// `None` if GitHub shows no account of that name.
    pub fn account(&self, name: &Username) -> Result<Option<Account>> {
        #[derive(Deserialize)]
        struct Collaborator {
            permission: Role,
            role_name: String,
            user: Id,
        }
        let account = |id, rights| Account { name: name.clone(), id, rights };
        if name.is_of_app() {
            let app = self.github.app(name)?;
            return Ok(app.map(|app| account(app.id, Rights::App(app.permissions))));
        }
        let route = format!("/collaborators/{}/permission", segment(name.as_str()));
        Ok(found(self.get(route).send::<Collaborator>())?.map(|it| {
            let role = if it.role_name == "maintain" { Role::Maintain } else { it.permission };
            account(it.user.id, Rights::User(role))
        }))
    }
}

impl Account {
    pub fn has_role(&self, least: Role) -> bool {
        matches!(self.rights, Rights::User(role) if role >= least)
    }

    /// Whether it is an App with this permission.
    pub fn may(&self, level: &str, permission: &str) -> bool {
        let Rights::App(granted) = &self.rights else { return false };
        granted.get(permission).is_some_and(|granted| granted != "read" || level == "read")
    }

    pub fn is_app(&self) -> bool {
        matches!(self.rights, Rights::App(_))
    }
}
