//! The last commit of a branch that reached production.

use crate::base::{Error, Oid, Result, text};
use crate::change::Repo;
use crate::forge::{Deployment, Forge, ProjectId};

/// A branch, as a checkout and its host each know it.
#[derive(Clone, Copy)]
pub struct Mainline<'a> {
    pub repo: &'a Repo,
    pub forge: &'a dyn Forge,
    pub project: ProjectId,
    pub branch: &'a str,
    pub ci_file: &'a str,
}

#[derive(Debug, Clone, Default)]
pub struct Deployed {
    /// The latest deployment in the history of the head.
    pub last: Option<Deployment>,
    /// The latest deployment of all, if a force push has taken its commit off the branch.
    pub dropped: Option<Deployment>,
    pub warning: Option<String>,
}

impl Mainline<'_> {
    /// Looks in `environment`, else in every environment of the production tier.
    pub fn deployed(&self, head: &Oid, environment: Option<&str>) -> Result<Deployed> {
        let deliveries = self.forge.deliveries()?;
        let environments = match deliveries.environments(self.project) {
            // A project can switch them off. With no deployment, more is judged and never less.
            Err(error) if error.status() == Some(403) => {
                let warning = Some(format!("no deployment counts, because {}", error.shown));
                return Ok(Deployed { warning, ..Deployed::default() });
            }
            environments => environments?,
        };
        let counted = environments.iter().filter(|candidate| match environment {
            Some(name) => candidate.name == name,
            None => candidate.tier.as_deref().unwrap_or(&candidate.name) == "production",
        });
        let mut deployed = Deployed::default();
        let mut latest = Vec::new();
        let mut in_history = Vec::new();
        for name in counted.map(|environment| &environment.name) {
            let mut found = Ok(None);
            deliveries.each_deployment(self.project, name, &mut |deployment| {
                if self.counts(&deployment) {
                    latest.push(deployment.clone());
                    found =
                        self.holds(head, &deployment.sha).map(|holds| holds.then_some(deployment));
                }
                !matches!(found, Ok(None))
            })?;
            in_history.extend(found?);
        }
        deployed.last = in_history.into_iter().max_by_key(|deployment| deployment.id);
        if let Some(latest) = latest.into_iter().max_by_key(|deployment| deployment.id)
            && deployed.last.as_ref().is_none_or(|last| last.id != latest.id)
            // Otherwise this is an older pipeline, run again.
            && !self.holds(&self.current_tip()?, &latest.sha)?
        {
            deployed.dropped = Some(latest);
        }
        if let (Some(name), None) = (environment, &deployed.last) {
            let names = environments.iter().map(|environment| environment.name.as_str());
            let near = text::closest(name, names).filter(|near| *near != name);
            deployed.warning = near
                .map(|near| format!("no environment is named `{name}`; did you mean `{near}`?"));
        }
        Ok(deployed)
    }

    /// Only a job of this branch has come after `guard`. Any job token, even a merge request's, can
    /// record a deployment through the API, but such a one has no job.
    fn counts(&self, deployment: &Deployment) -> bool {
        deployment.status.is_success()
            && deployment.git_ref == self.branch
            && deployment.job.is_some()
    }

    /// Whether `commit` is in the history of `tip`, however shallow the clone.
    pub fn holds(&self, tip: &Oid, commit: &Oid) -> Result<bool> {
        if self.repo.resolve(commit.as_str())?.is_none()
            && self.repo.is_shallow()
            && self.repo.fetch([commit.as_str()]).is_err()
        {
            // The server may refuse single commits; the whole history settles it.
            self.repo.file_history(tip, &crate::policy::FILE_NAME.into())?;
        }
        Ok(self.repo.resolve(commit.as_str())?.is_some() && self.repo.is_ancestor(commit, tip)?)
    }

    fn current_tip(&self) -> Result<Oid> {
        let fetched = self.repo.fetch([&format!("refs/heads/{}", self.branch)]);
        fetched.map(|[tip]| tip).or_else(|error: Error| {
            self.repo.branch(self.branch).map(|branch| branch.tip).map_err(|_| error)
        })
    }
}
