//! Repositories and their files.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use reqwest::Method;
use serde::Deserialize;

use super::GitHub;
use super::ci::WORKFLOWS;
use super::graphql::PAGE;
use crate::base::{Error, Oid, limits};
use crate::forge::{Project, ProjectId, ProjectRef};
use crate::http::{Failure, Result, found, segments};

/// In either API.
#[derive(Debug, Deserialize)]
pub struct Repository {
    #[serde(alias = "databaseId")]
    pub id: ProjectId,
    #[serde(alias = "nameWithOwner")]
    pub full_name: String,
    default_branch: Option<String>,
    #[serde(rename = "defaultBranchRef")]
    default_ref: Option<Named>,
}

/// The fields by which a query names a [`Repository`].
pub const REPOSITORY: &str = "repository { databaseId nameWithOwner }";

#[derive(Debug, Deserialize)]
pub struct Named {
    pub name: String,
}

#[derive(Debug, Deserialize)]
pub struct Object {
    #[serde(alias = "sha")]
    pub oid: Oid,
}

impl GitHub {
    /// Keeps its path for the calls that follow.
    pub(super) fn id_of(&self, repository: &Repository) -> ProjectId {
        self.learn_path(repository.id, &repository.full_name);
        repository.id
    }

    fn to_project(&self, repository: Repository) -> Project {
        Project {
            id: self.id_of(&repository),
            web_url: self.settings.api_url.page(&repository.full_name),
            path: repository.full_name,
            default_branch: repository.default_branch.or(repository.default_ref.map(|it| it.name)),
            ci_file: WORKFLOWS.into(),
            // These are set for each branch, and are read with its rules.
            always_squashes: false,
            has_queue: false,
            requires_checks: false,
        }
    }

    pub(super) fn repository(&self, project: &ProjectRef) -> Result<Project> {
        let path = match project {
            ProjectRef::Id(id) => self.path(*id)?,
            ProjectRef::Path(path) if path.split('/').count() == 2 => path.clone(),
            ProjectRef::Path(path) => {
                let error = Error::new(format_args!("`{path}` is not a repository's name"));
                return Err(error.remedy("write it as `owner/name`").into());
            }
        };
        Ok(self
            .to_project(self.rest(Method::GET, format_args!("repos/{}", segments(&path))).send()?))
    }

    pub(super) fn repositories_of(&self, owner: &ProjectRef) -> Result<Vec<Project>> {
        let selection = format!(
            "repositoryOwner(login: $login) {{
               repositories(first: 100, after: $after, isArchived: false, ownerAffiliations: [OWNER]) {{
                 nodes {{ databaseId nameWithOwner defaultBranchRef {{ name }} }} {PAGE} }} }}"
        );
        let query = self.query(&format!("the repositories of {owner}"), selection);
        let query =
            query.with("login", "String!", owner.to_string()).at("repositoryOwner/repositories");
        Ok(query.list()?.into_iter().map(|it| self.to_project(it)).collect())
    }

    pub(super) fn tip(&self, project: ProjectId, branch: &str) -> Result<Oid> {
        #[derive(Deserialize)]
        struct Ref {
            object: Object,
        }
        let call = self.get(project, format_args!("git/ref/heads/{}", segments(branch)))?;
        Ok(call.send::<Ref>()?.object.oid)
    }

    pub(super) fn small_file(
        &self,
        project: ProjectId,
        branch: &str,
        path: &str,
    ) -> Result<Option<Vec<u8>>> {
        // By its commit, since a tag of the same name would hide the branch.
        self.file_at(project, &self.tip(project, branch)?, path)
    }

    pub(super) fn file_at(
        &self,
        project: ProjectId,
        commit: &Oid,
        path: &str,
    ) -> Result<Option<Vec<u8>>> {
        #[derive(Deserialize)]
        struct Content {
            size: u64,
            content: String,
        }
        let call = self.get(project, format_args!("contents/{}", segments(path)))?;
        let call = call.query("ref", commit);
        let Some(Content { size, content }) = found(call.send())? else { return Ok(None) };
        let unusable = |why: &dyn std::fmt::Display| call.error(Failure::Unusable, why);
        limits::YAML_FILE.check(size).map_err(|why| unusable(&why))?;
        match STANDARD.decode(content.replace('\n', "")) {
            Ok(bytes) if bytes.len() as u64 == size => Ok(Some(bytes)),
            _ => Err(unusable(&"it does not hold the whole file")),
        }
    }
}
