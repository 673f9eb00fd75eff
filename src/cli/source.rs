//! Where a command finds its repository and its charter.

use std::path::{Path, PathBuf};

use super::connect::Connect;
use super::output;
use crate::base::{Context, Error, RepoPath, Result, limits, text};
use crate::change::Repo;
use crate::forge::{Forge, Host, ProjectRef};
use crate::gather::{self, OtherProjects, TargetCharter};
use crate::policy::{Charter, FILE_NAME, ParentFile};

#[derive(Debug, clap::Args)]
pub struct RepoArg {
    /// The repository
    #[arg(long = "repo", value_name = "DIR", default_value = ".")]
    pub dir: PathBuf,
}

impl RepoArg {
    pub fn open(&self) -> Result<Repo> {
        Repo::open(&self.dir)
    }

    /// `None` in a folder that is no repository. A `--repo` that was given must be one.
    pub fn open_if_any(&self) -> Result<Option<Repo>> {
        if self.dir == Path::new(".") { Ok(self.open().ok()) } else { self.open().map(Some) }
    }

    /// For a command that judges no particular change: the given file, else the default branch's
    /// charter, else the work tree's, else the built-in one.
    pub fn current_charter(&self, given: Option<&Path>) -> Result<Charter> {
        if let Some(path) = given {
            return charter_file(path);
        }
        let repo = self.open_if_any()?;
        if let Some(repo) = &repo
            && let Ok(branch) = repo.default_branch()
            && let Some(charter) =
                TargetCharter::read(repo, &branch.tip, &JobHost)?.into_option()?
        {
            return Ok(charter);
        }
        let uncommitted = repo.as_ref().map_or(self.dir.as_path(), Repo::root).join(FILE_NAME);
        if uncommitted.exists() {
            output::note(&format!(
                "no {FILE_NAME} is on the default branch yet, so the one in this folder applies"
            ));
            return charter_file(&uncommitted);
        }
        output::note(&format!("there is no {FILE_NAME}, so the built-in charter applies"));
        Charter::built_in()
    }
}

/// The host, for a command that needs it only if a charter extends another project's file.
pub struct JobHost;

impl OtherProjects for JobHost {
    fn file(&self, project: &ProjectRef, path: &RepoPath) -> Result<Option<Vec<u8>>> {
        let forge = Connect::default().forge_as_job().map_err(|error| {
            error.remedy(
                "outside a CI job, set CI_API_V4_URL (such as https://gitlab.example.com/api/v4) \
                 or GITHUB_API_URL, and CHARTER_TOKEN to a token that may read that project \
                 (on GitLab, the `read_api` scope)",
            )
        })?;
        Ok(forge.shared_file(project, path.as_str())?)
    }
}

/// Reads the parents of a charter on disk: from the work tree that it is in, else from its folder.
pub fn parents_beside(
    charter: &Path,
    others: &dyn OtherProjects,
) -> impl Fn(&ParentFile) -> Result<Option<Vec<u8>>> {
    move |file| {
        gather::read_parent(file, others, |parent| {
            let charter = std::path::absolute(charter).context("the current folder")?;
            let folders = || charter.ancestors().skip(1);
            let root = folders().find(|it| it.join(".git").exists()).or(folders().next());
            let path = root.map(|root| root.join(parent.as_str())).filter(|it| it.exists());
            path.map(|path| text::read_file(&path, limits::YAML_FILE)).transpose()
        })
    }
}

/// What the charter asks for that the host cannot do.
pub fn unusable_on(host: Option<Host>, charter: &Charter) -> Vec<Error> {
    let without_duo = host.filter(|host| *host != Host::GitLab);
    without_duo.map(|host| charter.sections_needing_duo(host.name())).unwrap_or_default()
}

pub fn charter_file(path: &Path) -> Result<Charter> {
    load_file(path, &JobHost)
}

fn load_file(path: &Path, others: &dyn OtherProjects) -> Result<Charter> {
    let (name, bytes) = (path.display().to_string(), text::read_file(path, limits::YAML_FILE)?);
    Charter::load_with(&name, &bytes, &parents_beside(path, others))
}

#[derive(Debug, clap::Args)]
pub struct FloorArg {
    /// A second charter that every change must also pass, on the keys that it states
    #[arg(long, value_name = "FILE")]
    floor: Option<PathBuf>,
}

impl FloorArg {
    pub fn load(&self, forge: &dyn Forge) -> Result<Option<Charter>> {
        let Some(path) = &self.floor else { return Ok(None) };
        let floor = load_file(path, &forge)?.into_floor()?;
        floor.idle_floor_keys().iter().for_each(|warning| output::warn(&warning.to_string()));
        Ok(Some(floor))
    }
}
