//! Reads the files that a charter extends: from a commit, or from another project's default branch.

use std::cell::Cell;

use crate::base::{Error, Oid, RepoPath, Result, limits, text};
use crate::change::{Repo, Span, Status};
use crate::forge::{Forge, Project, ProjectRef};
use crate::judge::Facts;
use crate::policy::{Charter, FILE_NAME, ParentFile};

/// The other projects of the host. Nothing is asked unless a charter names one.
pub trait OtherProjects: Sync {
    fn file(&self, project: &ProjectRef, path: &RepoPath) -> Result<Option<Vec<u8>>>;
}

impl OtherProjects for &dyn Forge {
    fn file(&self, project: &ProjectRef, path: &RepoPath) -> Result<Option<Vec<u8>>> {
        Ok(self.shared_file(project, path.as_str())?)
    }
}

/// `local` reads a file of the charter's own repository.
pub fn read_parent(
    file: &ParentFile,
    others: &dyn OtherProjects,
    local: impl FnOnce(&RepoPath) -> Result<Option<Vec<u8>>>,
) -> Result<Option<Vec<u8>>> {
    match &file.project {
        Some(project) => others.file(&project.parse()?, &file.path),
        None => local(&file.path),
    }
}

/// The charter in `bytes`, with its parents as `commit` has them.
pub fn load_at(
    repo: &Repo,
    commit: &Oid,
    others: &dyn OtherProjects,
    name: &str,
    bytes: &[u8],
) -> Result<Charter> {
    let local = |path: &RepoPath| repo.read_file(commit, path, limits::YAML_FILE);
    Charter::load_with(name, bytes, &|file| read_parent(file, others, local))
}

/// The default branch's charter, from the host's API. Nothing is fetched.
pub fn default_charter(forge: &dyn Forge, project: &Project) -> Result<Option<Charter>> {
    let Some(branch) = &project.default_branch else { return Ok(None) };
    let local = |path: &RepoPath| Ok(forge.file(project.id, branch, path.as_str())?);
    let read = |file: &ParentFile| read_parent(file, &forge, local);
    local(&FILE_NAME.into())?.map(|bytes| Charter::load_with(FILE_NAME, &bytes, &read)).transpose()
}

/// Asks the host again, whatever it said earlier in this run.
pub fn has_changed_parent(forge: &dyn Forge, charter: &Charter) -> Result<bool> {
    for parent in charter.layers().flat_map(|layer| &layer.parents) {
        let Some(project) = &parent.file.project else { continue };
        let (project, path) = (project.parse()?, parent.file.path.as_str());
        forge.forget_shared_file(&project, path);
        let now = forge.shared_file(&project, path)?;
        if now.is_none_or(|bytes| text::decode(&bytes) != parent.text) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Finds what is wrong with the charter and its parents as the change leaves them. It reads nothing
/// unless the change touches one of them.
pub fn add_parent_problems(
    repo: &Repo,
    others: &dyn OtherProjects,
    in_force: &Charter,
    facts: &mut Facts,
) -> Result<()> {
    if facts.paths().any(|path| path.as_str() == FILE_NAME || in_force.has_parent_at(path)) {
        let changed = ChangedCharter::read(repo, others, facts)?;
        facts.examination.parent_problems = changed.problems;
    }
    Ok(())
}

/// The charter as the target would have it after the change.
#[derive(Default)]
pub struct ChangedCharter {
    /// Whether the change touches the charter or a parent that it then has.
    pub is_touched: bool,
    /// None for a charter without `extends`, which the look at the file's content covers.
    pub problems: Vec<Error>,
}

impl ChangedCharter {
    pub fn read(repo: &Repo, others: &dyn OtherProjects, facts: &Facts) -> Result<Self> {
        let Some(Span { head, target, .. }) = &facts.span else { return Ok(Self::default()) };
        let is_touched = Cell::new(false);
        let local = |path: &RepoPath| {
            let touching = || facts.change.files.iter().filter(|it| it.paths().any(|p| p == path));
            if touching().next().is_none() {
                return repo.read_file(target, path, limits::YAML_FILE);
            }
            is_touched.set(true);
            let mut remaining = touching().filter(|it| it.status != Status::Deleted);
            match remaining.find(|it| it.path == *path || it.lands_at.contains(path)) {
                Some(file) => repo.read_file(head, &file.path, limits::YAML_FILE),
                None => Ok(None),
            }
        };
        let own = match local(&FILE_NAME.into()) {
            // A link or an oversized file is a breach already.
            Err(_) if !facts.examination.charter_problems.is_empty() => None,
            own => own?.filter(|bytes| Charter::has_parent(bytes)),
        };
        let read = |file: &ParentFile| read_parent(file, others, local);
        let problems = own.and_then(|bytes| Charter::parse_with(FILE_NAME, &bytes, &read).err());
        Ok(Self { is_touched: is_touched.get(), problems: problems.unwrap_or_default() })
    }
}
