//! Commits, tags and releases.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::GitHub;
use super::graphql::PAGE;
use super::projects::Object;
use crate::base::Oid;
use crate::forge::{Commit, NewRelease, ProjectId, Release, Tag, Time};
use crate::http::{Failure, Result, segment};

const RELEASE: &str = "tagName url isDraft tagCommit { oid }";

#[derive(Deserialize)]
struct Described {
    sha: Oid,
    parents: Vec<Object>,
    commit: Contents,
}

#[derive(Deserialize)]
struct Contents {
    message: String,
    author: Option<Signature>,
    committer: Option<Signature>,
}

#[derive(Deserialize)]
struct Signature {
    email: Option<String>,
    date: Option<Time>,
}

#[derive(Deserialize)]
struct Ref {
    name: String,
    target: Option<Target>,
}

/// A commit, or an annotated tag of one.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Target {
    oid: Option<Oid>,
    committed_date: Option<Time>,
    target: Option<Box<Target>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Published {
    tag_name: String,
    url: String,
    is_draft: bool,
    tag_commit: Option<Object>,
}

impl Published {
    fn into_release(self) -> Option<Release> {
        let Self { tag_name, url, is_draft, tag_commit } = self;
        (!is_draft).then(|| Release {
            tag_name,
            commit: tag_commit.map(|it| it.oid),
            web_url: Some(url),
        })
    }
}

impl GitHub {
    pub(super) fn read_commit(&self, project: ProjectId, name: &str) -> Result<Commit> {
        // The page is one of changed files, which are not wanted.
        let call =
            self.get(project, format_args!("commits/{}", segment(name)))?.query("per_page", 1);
        let Described { sha, parents, commit } =
            call.send().map_err(|error| match error.status() {
                Some(422) => call.error(Failure::Status(404), error.detail),
                _ => error,
            })?;
        Ok(Commit {
            id: sha,
            parent_ids: parents.into_iter().map(|it| it.oid).collect(),
            message: commit.message,
            committed_date: commit.committer.as_ref().and_then(|it| it.date),
            author_email: commit.author.and_then(|it| it.email),
            committer_email: commit.committer.and_then(|it| it.email),
        })
    }

    pub(super) fn read_tags(&self, project: ProjectId) -> Result<Vec<Tag>> {
        let commit = "... on Commit { oid committedDate }";
        let selection = format!(
            r#"refs(refPrefix: "refs/tags/", first: 100, after: $after) {{ {PAGE}
                 nodes {{ name target {{ {commit} ... on Tag {{ target {{ {commit} }} }} }} }} }}"#
        );
        let commit = |target: Target| {
            let Target { oid, committed_date, .. } =
                if let Some(inner) = target.target { *inner } else { target };
            let (parent_ids, message, author_email, committer_email) = Default::default();
            Some(Commit {
                id: oid?,
                committed_date,
                parent_ids,
                message,
                author_email,
                committer_email,
            })
        };
        let refs = self.query_in(project, "the tags", &selection)?.at("refs").list()?;
        Ok(refs
            .into_iter()
            .map(|Ref { name, target }| Tag { name, commit: target.and_then(commit) })
            .collect())
    }

    pub(super) fn read_release(&self, project: ProjectId, tag: &str) -> Result<Option<Release>> {
        let query = self.query_in(
            project,
            "a release",
            &format!("release(tagName: $tag) {{ {RELEASE} }}"),
        )?;
        let release: Option<Published> = query.with("tag", "String!", tag).at("release").send()?;
        Ok(release.and_then(Published::into_release))
    }

    pub(super) fn read_releases(&self, project: ProjectId) -> Result<Vec<Release>> {
        let selection =
            format!("releases(first: 100, after: $after) {{ {PAGE} nodes {{ {RELEASE} }} }}");
        let all = self.query_in(project, "the releases", &selection)?.at("releases").list()?;
        Ok(all.into_iter().filter_map(Published::into_release).collect())
    }

    /// GitHub refuses a second release of a tag, so it is safe to ask again.
    pub(super) fn publish(&self, project: ProjectId, new: NewRelease) -> Result<Release> {
        let NewRelease { tag_name, commit, description } = new;
        let call = self
            .post(project, "releases")?
            .needs("write access to contents, and the right to create the tag");
        let call = call
            .json(json!({"tag_name": tag_name, "target_commitish": commit, "body": description}));
        let created = call.send::<IgnoredAny>();
        match self.read_release(project, tag_name)? {
            Some(release) => Ok(release),
            None => created.and(Err(call.error(Failure::Withheld, "the release is not there"))),
        }
    }
}
