//! A repository, and the files in its commits.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::{Arc, Mutex};

use bstr::ByteSlice;
use tempfile::TempDir;

use super::Commit;
use super::fetch::FetchFrom;
use super::git::Git;
use super::objects::{self, Entry, Incoming, Mode, missing};
use super::pipe::{Pipe, Pool};
use super::tree_cache::TreeCache;
use crate::base::limits::{self, Limit};
use crate::base::threads::locked;
use crate::base::{Error, Oid, RepoPath, Result};

const DIFF_TREE: &str = "diff-tree --stdin -r -z --raw --no-abbrev --no-commit-id --no-ext-diff \
    --no-textconv --ignore-submodules=none";

/// Reads no file content.
const EXACT_RENAMES: &str = "-M100%";

/// Git's own defaults. Past the limit, only exact renames and moves that keep the name are found;
/// the others count as a deletion and an addition, which is never less.
const SIMILAR_RENAMES: &str = "-M50% -l1000";

/// The cache of commits starts again when it holds this many.
const CACHED_COMMITS: usize = 2048;

/// How much is read of a commit that is too large to hold.
const COMMIT_START: u64 = 1 << 16;

/// Reads a repository through git's plumbing. Threads may share it.
#[derive(Debug)]
pub struct Repo {
    pub(super) git: Git,
    pub(super) objects: Pool,
    pub(super) sizes: Pool,
    pub(super) diffs: Pool,
    pub(super) renames: Pool,
    /// Where to get what the clone lacks. Held for the length of a fetch.
    pub(super) fetch_from: Mutex<FetchFrom>,
    pub(super) too_large_to_fetch: Mutex<HashSet<Oid>>,
    /// Blobs that a partial clone is known to have.
    pub(super) present: Mutex<foldhash::HashSet<Oid>>,
    pub(super) trees: TreeCache,
    commits: Mutex<HashMap<Oid, Arc<RawCommit>>>,
    /// Last, so that the processes end before their folder goes.
    pub(super) scratch: Option<TempDir>,
}

/// Its id, its bytes, and whether they are only the start of a commit that is too large.
type RawCommit = (Oid, Vec<u8>, bool);

impl Repo {
    /// `dir` is a work tree, a folder in one, or a bare repository.
    pub fn open(dir: impl AsRef<Path>) -> Result<Self> {
        Ok(Self {
            git: Git::discover(dir.as_ref())?,
            objects: Pool::new("cat-file", "--batch"),
            sizes: Pool::new("cat-file", "--batch-check"),
            diffs: Pool::new(DIFF_TREE, EXACT_RENAMES),
            renames: Pool::new(DIFF_TREE, SIMILAR_RENAMES),
            fetch_from: Mutex::new(FetchFrom::Origin { in_ci: false }),
            too_large_to_fetch: Mutex::default(),
            present: Mutex::default(),
            trees: TreeCache::default(),
            commits: Mutex::default(),
            scratch: None,
        })
    }

    /// The top of the work tree, or the repository itself if it is bare.
    pub fn root(&self) -> &Path {
        &self.git.root
    }

    pub fn is_shallow(&self) -> bool {
        self.git.is_shallow()
    }

    /// The commit that `rev` names, in any of git's spellings.
    pub fn resolve(&self, rev: &str) -> Result<Option<Oid>> {
        if rev.is_empty() || rev.len() > 2048 || rev.contains(char::is_control) {
            return Ok(None);
        }
        let found = self.find_commit(rev);
        // The long-lived process's errors are discarded, so git is run again to get the message.
        let explain = |error| {
            let again =
                self.git.run(&["rev-parse", "--verify", "--quiet", "--end-of-options", rev]);
            again.err().unwrap_or(error)
        };
        Ok(found.map_err(explain)?.map(|commit| commit.0.clone()))
    }

    pub fn commit(&self, id: &Oid) -> Result<Commit> {
        let (id, bytes, is_too_large) = &*self.raw_commit(id)?;
        Ok(objects::parse_commit(id.clone(), bytes, *is_too_large))
    }

    /// Reads these with few waits for git, ahead of [`Repo::commit`]. If it fails, each is read when
    /// it is asked for.
    pub fn read_commits<'a>(&self, ids: impl IntoIterator<Item = &'a Oid>) {
        let is_unread = |id: &&Oid| !locked(&self.commits).contains_key(*id);
        let mut ids = Vec::from_iter(ids.into_iter().take(CACHED_COMMITS / 4).filter(is_unread));
        ids.dedup();
        let read = |pipe: &mut Pipe, _: &Oid| {
            Incoming::next(pipe)?.map(|commit| self.keep_commit(commit).map(drop)).transpose()
        };
        let _ = self.objects.with(&self.git, |pipe| pipe.ask_each(&ids, "^{commit}", read));
    }

    /// An error if the clone lacks the commit.
    pub(super) fn commit_id(&self, id: &Oid) -> Result<Oid> {
        Ok(self.raw_commit(id)?.0.clone())
    }

    /// Of one that is too large, the start.
    pub fn message(&self, id: &Oid) -> Result<String> {
        let (_, bytes, _) = &*self.raw_commit(id)?;
        Ok(bytes.split_once_str("\n\n").unwrap_or_default().1.to_str_lossy().into())
    }

    /// None if the commit has nothing at `path`.
    pub fn read_file(&self, at: &Oid, path: &RepoPath, limit: Limit) -> Result<Option<Vec<u8>>> {
        let read = |entry: Entry| {
            let kind = match entry.mode {
                Mode::File | Mode::Executable => return self.blob(&entry.id, limit),
                Mode::Symlink => "a symbolic link",
                Mode::Submodule => "a submodule",
                Mode::Folder => "a folder",
            };
            Err(Error::new(format_args!("it is {kind}, not a file"))
                .remedy("commit an ordinary file in its place"))
        };
        self.entry(at, path)?.map(read).transpose().map_err(|error| error.in_file(path))
    }

    /// Whether anything but a folder is at `path`. Folders are read once and remembered.
    pub fn has_file(&self, at: &Oid, path: &RepoPath) -> Result<bool> {
        Ok(self.entry(at, path)?.is_some_and(|entry| entry.mode != Mode::Folder))
    }

    pub fn list_files(&self, at: &Oid) -> Result<Vec<RepoPath>> {
        let list = ["ls-tree", "-r", "-z", "--name-only", "--full-tree", at.as_str()];
        let names = self.with_trees([at], || self.git.run(&list))?;
        let names = names.split_str("\0").filter(|name| !name.is_empty());
        Ok(names.map(RepoPath::from_bytes).collect())
    }

    pub(super) fn blob(&self, id: &Oid, limit: Limit) -> Result<Vec<u8>> {
        self.fetch_contents([id])?;
        let read = |blob: Incoming| limit.check(blob.size).and_then(|()| blob.finish(limit.max));
        self.object(id.as_str(), read)?.ok_or_else(|| missing(id))
    }

    /// One change asks for the same two commits several times, and git's answer costs a round trip.
    fn raw_commit(&self, id: &Oid) -> Result<Arc<RawCommit>> {
        if let Some(commit) = locked(&self.commits).get(id) {
            return Ok(Arc::clone(commit));
        }
        self.find_commit(id.as_str())?.ok_or_else(|| missing(id))
    }

    fn find_commit(&self, rev: &str) -> Result<Option<Arc<RawCommit>>> {
        self.object(&format!("{rev}^{{commit}}"), |commit| self.keep_commit(commit))
    }

    fn keep_commit(&self, commit: Incoming) -> Result<Arc<RawCommit>> {
        let is_too_large = commit.size > limits::CHANGED_TEXT.max;
        let length = if is_too_large { COMMIT_START } else { commit.size };
        let commit = Arc::new((commit.id.clone(), commit.finish(length)?, is_too_large));
        let mut cache = locked(&self.commits);
        if cache.len() >= CACHED_COMMITS || length > COMMIT_START {
            cache.clear();
        }
        cache.insert(commit.0.clone(), Arc::clone(&commit));
        Ok(commit)
    }

    pub(super) fn end_readers(&self) {
        Pool::end(&[&self.objects, &self.sizes, &self.diffs, &self.renames]);
    }

    fn object<T>(&self, name: &str, read: impl FnOnce(Incoming) -> Result<T>) -> Result<Option<T>> {
        self.objects.with(&self.git, |pipe| Incoming::request(pipe, name)?.map(read).transpose())
    }
}

impl Drop for Repo {
    fn drop(&mut self) {
        self.end_readers();
    }
}
