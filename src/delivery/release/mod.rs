//! Gives a commit its tag and release, once.

mod line;

use serde::Serialize;

use super::version::{Next, VersionTag, Versions};
use crate::base::{Error, Oid, Result, term};
use crate::gitlab::{GitLab, MergeRequest, MrFilter, MrState, NewRelease, ProjectId, Scope, Time};

/// How often another pipeline may take the version first.
const ATTEMPTS: usize = 5;

/// A commit of a project on GitLab, as something to release.
#[derive(Debug, Clone, Copy)]
pub struct Candidate<'a> {
    pub gitlab: &'a GitLab,
    pub project: ProjectId,
    pub commit: &'a Oid,
    /// Takes the place of the titles of what was merged since the last release.
    pub title: Option<&'a str>,
    pub tag_prefix: Option<&'a str>,
    /// Where a commit that is not merged yet is meant to go.
    pub target_branch: Option<&'a str>,
    pub is_on_default_branch: bool,
}

#[derive(Debug, Clone)]
pub struct Plan {
    pub next: Next,
    /// What the release holds, oldest first.
    pub changes: Vec<Entry>,
}

/// One merge request, or a commit that came without one.
#[derive(Debug, Clone)]
pub struct Entry {
    pub title: String,
    pub request: Option<MergeRequest>,
}

term! {
    Action { Created, Existing, Planned, Skipped }
}

#[derive(Debug, Clone, Serialize)]
pub struct Released {
    pub action: Action,
    pub commit: Oid,
    #[serde(flatten)]
    pub next: Next,
    pub url: Option<String>,
}

impl Candidate<'_> {
    /// The same before and after the release, so every job of a pipeline gets the same version.
    pub fn plan(&self) -> Result<Plan> {
        let tags = self.gitlab.tags(self.project)?.into_iter();
        let tags: Vec<_> = tags.filter_map(|tag| Some((tag.name, tag.commit?))).collect();
        let dates = tags.iter().map(|(_, at)| (at.id.clone(), at.committed_date)).collect();
        let tags = tags.into_iter().map(|(name, commit)| (name, commit.id));
        let versions = Versions::new(tags, self.tag_prefix);
        let own = self.request_that_landed(self.commit)?;
        if let Some(tag) = versions.of_commit(self.commit) {
            let changes = own.map(Entry::from).into_iter().collect();
            return Ok(Plan { next: versions.kept(tag), changes });
        }
        let branch = own.as_ref().map(|own| own.target_branch.as_str()).or(self.target_branch);
        let versions = self.own_line(versions, branch, &dates)?;
        let requests = match (own, versions.latest()) {
            (Some(own), Some(latest)) => match self.merged_since(latest, own)? {
                Some(requests) => requests,
                None => {
                    let reason = format!("{} is of a later merge, and includes it", latest.name);
                    return Ok(Plan { next: versions.unchanged(reason), changes: Vec::new() });
                }
            },
            (own, _) => own.into_iter().collect(),
        };
        let mut changes: Vec<Entry> = requests.into_iter().map(Entry::from).collect();
        let messages = match self.title {
            Some(title) => vec![title.to_owned()],
            None if changes.is_empty() => {
                vec![self.gitlab.commit(self.project, self.commit.as_str())?.message]
            }
            None => changes.iter().map(Entry::message).collect(),
        };
        if changes.is_empty() {
            let titles = messages.iter().filter_map(|message| message.trim().lines().next());
            changes.extend(titles.map(|title| Entry { title: title.to_owned(), request: None }));
        }
        Ok(Plan { next: versions.next(&messages)?, changes })
    }

    /// `describe` writes the release's description.
    pub fn release(
        &self,
        dry_run: bool,
        describe: impl Fn(&[Entry]) -> String,
    ) -> Result<Released> {
        for _ in 0..ATTEMPTS {
            let Plan { next, changes } = self.plan()?;
            let done = |action, url: Option<&str>| {
                let (commit, next) = (self.commit.clone(), next.clone());
                Ok(Released { action, commit, next, url: url.map(str::to_owned) })
            };
            let Some(tag_name) = &next.tag else { return done(Action::Skipped, None) };
            let (action, release) = match self.gitlab.release(self.project, tag_name)? {
                Some(release) => (Action::Existing, release),
                None if dry_run => return done(Action::Planned, None),
                None => {
                    let description = &describe(&changes);
                    let new = NewRelease { tag_name, commit: self.commit, description };
                    (Action::Created, self.gitlab.create_release(self.project, new)?)
                }
            };
            if release.is_of(self.commit) {
                return done(action, release.web_url());
            }
        }
        Err(Error::new("each next version has a release of another commit").remedy(
            "put the release job in a `resource_group`, and delete any release whose tag is gone",
        ))
    }

    /// Oldest first, up to `own`: a merge whose pipeline failed is released with the next one.
    /// `None` if the release came after `own`, as it has when an old pipeline is run again.
    fn merged_since(
        &self,
        latest: &VersionTag,
        own: MergeRequest,
    ) -> Result<Option<Vec<MergeRequest>>> {
        let (Some(since), Some(until)) = (self.time_of(&latest.commit)?, own.merged_at) else {
            return Ok(Some(vec![own]));
        };
        if until < since {
            return Ok(None);
        }
        let filter = MrFilter {
            state: Some(MrState::Merged),
            target_branch: Some(&own.target_branch),
            updated_after: Some(since),
        };
        let mut requests = self.gitlab.merge_requests(Scope::Project(self.project), filter)?;
        requests.retain(|other| {
            other.iid != own.iid && other.merged_at.is_some_and(|at| since < at && at <= until)
        });
        requests.sort_by_key(|request| request.merged_at);
        requests.push(own);
        Ok(Some(requests))
    }

    /// When the commit reached its branch, as nearly as GitLab knows.
    fn time_of(&self, commit: &Oid) -> Result<Option<Time>> {
        match self.request_that_landed(commit)? {
            Some(request) => Ok(request.merged_at),
            None => Ok(self.gitlab.commit(self.project, commit.as_str())?.committed_date),
        }
    }

    /// The first one, since later requests may carry the commit on to other branches.
    fn request_that_landed(&self, commit: &Oid) -> Result<Option<MergeRequest>> {
        let requests = self.gitlab.merge_requests_of(self.project, commit)?.into_iter();
        let merged = requests.filter(|request| request.state == MrState::Merged);
        Ok(merged
            .min_by_key(|request| (request.landed_commit() != Some(commit), request.merged_at)))
    }
}

impl Entry {
    /// The description may hold a `BREAKING CHANGE:` footer.
    fn message(&self) -> String {
        let description = self.request.as_ref().and_then(|request| request.description.as_deref());
        format!("{}\n\n{}", self.title, description.unwrap_or_default())
    }
}

impl From<MergeRequest> for Entry {
    fn from(request: MergeRequest) -> Self {
        Self { title: request.title.clone(), request: Some(request) }
    }
}
