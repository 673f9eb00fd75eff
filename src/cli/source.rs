//! Where a command finds its repository and its charter.

use std::path::{Path, PathBuf};

use super::output;
use crate::base::{Result, limits, text};
use crate::change::Repo;
use crate::gather::TargetCharter;
use crate::policy::{Charter, FILE_NAME};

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
            && let Some(charter) = TargetCharter::read(repo, &branch.tip)?.into_option()?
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

pub fn charter_file(path: &Path) -> Result<Charter> {
    Charter::load(&path.display().to_string(), &text::read_file(path, limits::YAML_FILE)?)
}
