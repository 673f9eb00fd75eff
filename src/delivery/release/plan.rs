//! What a release holds, and making it.

use serde::Serialize;

use super::Candidate;
use crate::base::{Error, Oid, Result, term};
use crate::delivery::version::{Next, VersionTag, Versions};
use crate::forge::{NewRelease, Request, RequestFilter, RequestState, Scope, Time};

/// How often another pipeline may take the version first.
const ATTEMPTS: usize = 5;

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
    pub request: Option<Request>,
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
        let tags = self.host.tags(self.project)?.into_iter();
        let tags: Vec<_> = tags.filter_map(|tag| Some((tag.name, tag.commit?))).collect();
        let dates = tags.iter().map(|(_, at)| (at.id.clone(), at.committed_date)).collect();
        let tags = tags.into_iter().map(|(name, commit)| (name, commit.id));
        let versions = Versions::new(tags, self.tag_prefix);
        let own = self.host.request_that_landed(self.project, self.commit)?;
        if let Some(tag) = versions.of_commit(self.commit) {
            let changes = own.map(Entry::from).into_iter().collect();
            return Ok(Plan { next: versions.kept(tag), changes });
        }
        let branch = own.as_ref().map(|own| own.target_branch.as_str()).or(self.target_branch);
        let versions = self.versions_of_branch(versions, branch, &dates)?;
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
                vec![self.host.commit(self.project, self.commit.as_str())?.message]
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
            let (action, release) = match self.host.release(self.project, tag_name)? {
                Some(release) => (Action::Existing, release),
                None if dry_run => return done(Action::Planned, None),
                None => {
                    let description = &describe(&changes);
                    let new = NewRelease { tag_name, commit: self.commit, description };
                    (Action::Created, self.host.create_release(self.project, new)?)
                }
            };
            if release.commit.as_ref() == Some(self.commit) {
                return done(action, release.web_url.as_deref());
            }
        }
        Err(Error::new("each next version has a release of another commit").remedy(
            "put the release job in a `resource_group`, and delete any release whose tag is gone",
        ))
    }

    /// Oldest first, up to `own`: a merge whose pipeline failed is released with the next one.
    /// `None` if the release came after `own`, as it has when an old pipeline is run again.
    fn merged_since(&self, latest: &VersionTag, own: Request) -> Result<Option<Vec<Request>>> {
        let (Some(since), Some(until)) = (self.time_of(&latest.commit)?, own.merged_at) else {
            return Ok(Some(vec![own]));
        };
        if until < since {
            return Ok(None);
        }
        let filter = RequestFilter {
            state: Some(RequestState::Merged),
            target_branch: Some(&own.target_branch),
            updated_after: Some(since),
            label: None,
        };
        let mut requests = self.forge.requests(Scope::Project(self.project), filter)?;
        requests.retain(|other| {
            other.id.number != own.id.number
                && other.merged_at.is_some_and(|at| since < at && at <= until)
        });
        requests.sort_by_key(|request| request.merged_at);
        requests.push(own);
        Ok(Some(requests))
    }

    /// When the commit reached its branch, as nearly as the host knows.
    fn time_of(&self, commit: &Oid) -> Result<Option<Time>> {
        match self.host.request_that_landed(self.project, commit)? {
            Some(request) => Ok(request.merged_at),
            None => Ok(self.host.commit(self.project, commit.as_str())?.committed_date),
        }
    }
}

impl Entry {
    /// The description may hold a `BREAKING CHANGE:` footer.
    fn message(&self) -> String {
        let description = self.request.as_ref().and_then(|request| request.description.as_deref());
        format!("{}\n\n{}", self.title, description.unwrap_or_default())
    }
}

impl From<Request> for Entry {
    fn from(request: Request) -> Self {
        Self { title: request.title.clone(), request: Some(request) }
    }
}
