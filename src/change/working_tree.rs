//! Uncommitted work. It is made into a commit in a temporary folder, so that it is read like any
//! other change and nothing is written to the repository.

use std::fs::{self, File};
use std::io::{Seek, Write};
use std::path::Path;
use std::process::Command;

use bstr::ByteSlice;

use super::git::{self, oid};
use super::lfs::pointer_to;
use super::{Branch, Repo, Span};
use crate::base::{Context, Error, Oid, RepoPath, Result, limits};

/// In place of an address. Uncommitted work has no author, so it is never taken for a person's.
pub const NO_AUTHOR: &str = "uncommitted work";

const CANNOT_COPY: &str = "cannot copy the uncommitted work to a temporary folder";

/// The files that are staged, changed or untracked.
pub struct WorkingTree<'a> {
    repo: &'a Repo,
    /// The settings that name a filter program, such as `filter.lfs.clean`.
    filters: Vec<String>,
    files: Vec<DirtyFile>,
}

#[derive(Default)]
struct DirtyFile {
    name: Vec<u8>,
    is_staged: bool,
    is_unstaged: bool,
    has_staged_mode: bool,
    /// The index's version of an ordinary file.
    staged: Option<Oid>,
    /// What stands for it in a commit, if it is under Git LFS.
    pointer: Option<Vec<u8>>,
}

impl Repo {
    pub fn working_tree(&self) -> Result<WorkingTree<'_>> {
        if self.git.root == self.git.git_dir {
            return Err(Error::new("this repository is bare, so it has no working tree")
                .remedy("run the command in a clone"));
        }
        let mut tree = WorkingTree { repo: self, filters: Vec::new(), files: Vec::new() };
        let filters = git::run(tree.git().args([
            "config",
            "-z",
            "--name-only",
            "--get-regexp",
            "^filter\\.",
        ]))?;
        tree.filters = fields(&filters).map(|key| key.to_str_lossy().into()).collect();
        let status = git::run(tree.git().args(["status", "--porcelain=v2", "-z"]).args([
            "--untracked-files=all",
            "--ignore-submodules=dirty",
            "--no-renames",
        ]))?;
        tree.files = fields(&status).filter_map(DirtyFile::parse).collect();
        tree.files.retain(|file| !is_linked_worktree(self.root(), file));
        tree.apply_lfs()?;
        Ok(tree)
    }

    /// The branch that the work in this checkout is for. Unlike [`Repo::locate`], it looks for no
    /// merge base.
    pub fn target_of_checkout(&self, name: Option<&str>) -> Result<Branch> {
        self.objects.warm(&self.git)?;
        let branch = name.map_or_else(|| self.default_branch(), |name| self.branch(name))?;
        if name == Some("HEAD") || self.resolve("HEAD")?.as_ref() != Some(&branch.tip) {
            return Ok(branch);
        }
        // Commits made on the local copy of the branch are part of the work.
        let pushed = self.resolve(&format!("refs/remotes/origin/{}", branch.name))?;
        Ok(Branch { tip: pushed.unwrap_or(branch.tip), ..branch })
    }

    /// Whether a pattern of `.gitignore` or the like covers the path, tracked or not.
    pub fn is_ignored(&self, path: &RepoPath) -> Result<bool> {
        let tree = WorkingTree { repo: self, filters: Vec::new(), files: Vec::new() };
        let literal = format!("./{}", path.as_str());
        Ok(!git::run(tree.git().args(["check-ignore", "--no-index", "--", &literal]))?.is_empty())
    }
}

impl WorkingTree<'_> {
    pub fn paths(&self) -> impl Iterator<Item = RepoPath> {
        self.files.iter().map(|file| RepoPath::from_bytes(&file.name))
    }

    /// Does the work of Git LFS's filter. Without that, git takes any of its files for changed
    /// whose time differs from the index's.
    fn apply_lfs(&mut self) -> Result<()> {
        if self.files.is_empty() || !self.filters.iter().any(|key| key.starts_with("filter.lfs.")) {
            return Ok(());
        }
        let names = name_list(self.files.iter());
        let found = run_with(self.git().args(["check-attr", "-z", "--stdin", "filter"]), names)?;
        let filters = found.split_str("\0").skip(2).step_by(3);
        for (file, filter) in self.files.iter_mut().zip(filters) {
            let path = self.repo.root().join(file.name.to_path_lossy());
            let is_file = || path.symlink_metadata().is_ok_and(|it| it.is_file());
            if filter != b"lfs" || !file.is_unstaged || !is_file() {
                continue;
            }
            let pointer = File::open(&path).and_then(pointer_to);
            let pointer = pointer.context(format_args!("cannot read {}", path.display()))?;
            let staged = file.staged.as_ref().filter(|_| file.has_staged_mode);
            let staged = staged.and_then(|id| self.repo.blob(id, limits::YAML_FILE).ok());
            file.is_unstaged = staged.as_ref() != Some(&pointer);
            file.pointer = Some(pointer);
        }
        self.files.retain(|file| file.is_staged || file.is_unstaged);
        Ok(())
    }

    /// Extends `span`, which ends at `HEAD`, by the commit that `git add --all` would lead to.
    /// Gives a temporary repository that has that commit, or `None` if nothing is uncommitted.
    pub fn commit(&self, span: &mut Span) -> Result<Option<Repo>> {
        if self.files.is_empty() {
            return Ok(None);
        }
        let folder = tempfile::Builder::new().prefix("charter-").tempdir().context(CANNOT_COPY)?;
        let head = self.write_commit(folder.path(), &span.head)?;
        // The temporary repository has no remote to fetch from.
        self.repo.fetch_diffs(&[(&span.base, &span.head), (&span.base, &span.target)])?;
        let mut repo = Repo::open(folder.path())?;
        repo.scratch = Some(folder);
        *span = repo.span(&span.target_name, span.target.clone(), head)?;
        Ok(Some(repo))
    }

    fn write_commit(&self, folder: &Path, head: &Oid) -> Result<Oid> {
        let found = git::run(self.git().args(["rev-parse", "--git-common-dir"]))?;
        let common = self.repo.root().join(found.trim_end_with(|c| c == '\n').to_path_lossy());
        let copied = [self.repo.git.git_dir.join("index"), common.join("shallow")];
        make_bare_repository(folder, head, &copied).context(CANNOT_COPY)?;

        // Git touches the file of an object that it is asked to write again. So it writes with the
        // repository's own objects out of its sight.
        let writer = || {
            let mut git = self.git();
            git.env("GIT_INDEX_FILE", folder.join("index"));
            git.env("GIT_OBJECT_DIRECTORY", folder.join("objects"));
            git.args(["-c", "core.splitIndex=false", "-c", "core.safecrlf=false"]);
            git.args(["-c", "core.compression=0", "-c", "core.looseCompression=0"]);
            git
        };
        let unstaged = || self.files.iter().filter(|file| file.is_unstaged);
        let (alternates, objects) =
            (folder.join("objects/info/alternates"), common.join("objects"));
        let lend_objects =
            || fs::write(&alternates, objects.as_os_str().as_encoded_bytes()).context(CANNOT_COPY);

        // Git converts a file's line endings only if its staged version has none with a CR.
        let staged = unstaged().flat_map(|file| &file.staged);
        // It writes every folder anew that it cannot see, with all that are below it.
        let folders = self.repo.folders_around(head, self.paths()).unwrap_or_default();
        let seen: String = staged.chain(&folders).map(|id| format!("{id}\n")).collect();
        if !seen.is_empty() {
            lend_objects()?;
            let pack = folder.join("objects/pack/staged");
            run_with(writer().args(["pack-objects", "--quiet", "--window=0"]).arg(pack), seen)?;
            fs::remove_file(&alternates).context(CANNOT_COPY)?;
        }
        let names = name_list(unstaged().filter(|file| file.pointer.is_none()));
        let add = ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"];
        run_with(writer().args(add), names)
            .map_err(|error| error.remedy("make the file readable, or list it in .gitignore"))?;
        let names = name_list(unstaged().filter(|file| file.pointer.is_some()));
        if !names.is_empty() {
            let pointers = folder.join("pointers");
            let write = |file: &DirtyFile| file.write_pointer(self.repo.root(), &pointers);
            unstaged().try_for_each(write).context(CANNOT_COPY)?;
            run_with(writer().current_dir(&pointers).args(add), names)?;
        }
        let tree = oid(git::run(writer().args(["write-tree", "--missing-ok"]))?.trim())?;

        let merged = self.repo.resolve("MERGE_HEAD")?;
        let parents: String =
            [head].into_iter().chain(&merged).map(|id| format!("parent {id}\n")).collect();
        let at = self.repo.commit(head)?.committed_at.max(0);
        let nobody = format!("nobody <{NO_AUTHOR}>");
        let commit = format!(
            "tree {tree}\n{parents}author {nobody} {at} +0000\ncommitter {nobody} {at} +0000\n\n\
             Uncommitted work\n"
        );
        let id = run_with(writer().args(["hash-object", "-w", "-t", "commit", "--stdin"]), commit)?;
        lend_objects()?;
        oid(id.trim())
    }

    /// Git with the user's own settings, which say what is ignored and how lines end. It runs no
    /// filter.
    fn git(&self) -> Command {
        let mut git = git::command(&["GIT_CONFIG_"]);
        git.current_dir(self.repo.root()).env_remove("GIT_INDEX_FILE");
        git.arg("--git-dir").arg(&self.repo.git.git_dir).arg("--work-tree=.");
        git.env("GIT_ALLOW_PROTOCOL", "").env("CHARTER_NOTHING", "");
        git.args(self.filters.iter().map(|key| format!("--config-env={key}=CHARTER_NOTHING")));
        git
    }
}

impl DirtyFile {
    /// One entry of `git status --porcelain=v2`.
    fn parse(entry: &[u8]) -> Option<Self> {
        let count = match entry.first()? {
            b'?' => 2,
            b'1' => 9,
            b'u' => 11,
            _ => return None,
        };
        let words: Vec<&[u8]> = entry.splitn_str(count, " ").collect();
        // A repository inside this one is listed as a folder.
        let name = words.last()?.trim_end_with(|c| c == '/').to_vec();
        let mut file = Self { name, is_unstaged: true, ..Self::default() };
        if let [b"1", state, _, _, mode, mode_on_disk, _, id, _] = words[..] {
            (file.is_staged, file.is_unstaged) = (!state.starts_with(b"."), !state.ends_with(b"."));
            file.has_staged_mode = mode == mode_on_disk;
            file.staged = oid(id).ok().filter(|_| mode.starts_with(b"100"));
        }
        Some(file)
    }

    /// Below `folder`, with the name and the permissions that the file has below `root`.
    fn write_pointer(&self, root: &Path, folder: &Path) -> std::io::Result<()> {
        let Some(pointer) = &self.pointer else { return Ok(()) };
        let name = self.name.to_path_lossy();
        let copy = folder.join(&name);
        fs::create_dir_all(copy.parent().unwrap_or(folder))?;
        fs::write(&copy, pointer)?;
        fs::set_permissions(copy, root.join(name).metadata()?.permissions())
    }
}

fn name_list<'a>(files: impl Iterator<Item = &'a DirtyFile>) -> Vec<u8> {
    files.flat_map(|file| file.name.bytes().chain([0])).collect()
}

/// Claude Code keeps such checkouts inside the main one. Their work is not this tree's.
fn is_linked_worktree(root: &Path, file: &DirtyFile) -> bool {
    let link = root.join(file.name.to_path_lossy()).join(".git");
    fs::read_to_string(link).is_ok_and(|link| link.contains("/worktrees/"))
}

fn fields(list: &[u8]) -> impl Iterator<Item = &[u8]> {
    list.split_str("\0").filter(|field| !field.is_empty())
}

fn make_bare_repository(
    folder: &Path,
    head: &Oid,
    copied: &[std::path::PathBuf],
) -> std::io::Result<()> {
    for name in ["objects/info", "objects/pack", "refs"] {
        fs::create_dir_all(folder.join(name))?;
    }
    let hash = if head.as_str().len() == 40 { "sha1" } else { "sha256" };
    let config =
        format!("[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = {hash}\n");
    fs::write(folder.join("config"), config)?;
    fs::write(folder.join("HEAD"), head.as_str())?;
    for file in copied.iter().filter(|file| file.exists()) {
        let copy = folder.join(file.file_name().unwrap_or_default());
        fs::copy(file, &copy)?;
        // By the index's age, git knows which files it cannot trust to be unchanged.
        File::open(copy)?.set_modified(file.metadata()?.modified()?)?;
    }
    Ok(())
}

fn run_with(git: &mut Command, input: impl AsRef<[u8]>) -> Result<Vec<u8>> {
    let mut file = tempfile::tempfile().context(CANNOT_COPY)?;
    file.write_all(input.as_ref()).and_then(|()| file.rewind()).context(CANNOT_COPY)?;
    git::run(git.stdin(file))
}
