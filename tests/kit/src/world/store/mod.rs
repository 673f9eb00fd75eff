//! A bare git repository, built in memory and written out only when git itself must read it.

mod merge;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use flate2::Compression;
use flate2::write::ZlibEncoder;
use ring::digest::{Context, SHA1_FOR_LEGACY_USE_ONLY};

use crate::fixtures::commit::Commit;
use crate::repo::{git_command, run};

/// Each path's mode and blob.
pub type Files = BTreeMap<String, (u32, String)>;

#[derive(Clone)]
pub struct StoredCommit {
    pub files: Arc<Files>,
    pub parents: Vec<String>,
    pub message: String,
    pub author: String,
    pub committer: String,
    /// A parent is always earlier than its child.
    pub seconds: i64,
}

/// Commit times count up from here, so that the same steps give the same ids.
const EPOCH: i64 = 1_790_000_000;

const CONFIG: &str = "[core]\nbare = true\n[gc]\nauto = 0\n[pack]\nthreads = 1\n\
    [receive]\nautogc = false\n[uploadpack]\nallowFilter = true\nallowAnySHA1InWant = true\n";

#[derive(Default)]
pub struct Store {
    dir: PathBuf,
    blobs: HashMap<String, Vec<u8>>,
    commits: HashMap<String, StoredCommit>,
    known: HashSet<String>,
    unwritten: Vec<(String, Vec<u8>)>,
    refs: BTreeMap<String, String>,
    refs_written: bool,
}

impl Store {
    pub fn new(dir: PathBuf) -> Self {
        Self { dir, ..Self::default() }
    }

    pub fn blob(&mut self, content: &[u8]) -> String {
        let id = self.object("blob", content);
        self.blobs.insert(id.clone(), content.to_vec());
        id
    }

    pub fn commit(
        &mut self,
        files: Files,
        parents: Vec<String>,
        message: &str,
        (author, committer): (&str, &str),
    ) -> String {
        let mut text = format!("tree {}\n", self.tree_of(&files));
        text.extend(parents.iter().map(|parent| format!("parent {parent}\n")));
        let latest = parents.iter().map(|parent| self.commits[parent].seconds + 1).max();
        let seconds = latest.unwrap_or(0).max(EPOCH + self.commits.len() as i64);
        for (role, email) in [("author", author), ("committer", committer)] {
            let name = email.split('@').next().unwrap_or_default();
            text += &format!("{role} {name} <{email}> {seconds} +0000\n");
        }
        let message = format!("{}\n", message.trim_end());
        let id = self.object("commit", format!("{text}\n{message}").as_bytes());
        let (files, author, committer) = (Arc::new(files), author.into(), committer.into());
        let commit = StoredCommit { files, parents, message, author, committer, seconds };
        self.commits.insert(id.clone(), commit);
        id
    }

    /// Makes the commit, under `email` unless it names others, and moves no branch.
    pub fn apply(&mut self, parent: Option<String>, commit: &Commit, email: &str) -> String {
        let emails = commit.emails.as_ref().map_or((email, email), |(a, c)| (&**a, &**c));
        let mut files =
            parent.as_ref().map(|id| Files::clone(&self.get(id).files)).unwrap_or_default();
        files.retain(|path, _| !commit.deleted.contains(path));
        for (path, mode, content) in &commit.written {
            files.insert(path.clone(), (*mode, self.blob(content)));
        }
        self.commit(files, Vec::from_iter(parent), &commit.message, emails)
    }

    /// The id of the tree that holds `files`.
    pub fn tree_of(&mut self, files: &Files) -> String {
        self.tree(&files.iter().map(|(path, entry)| (path.as_str(), entry)).collect::<Vec<_>>())
    }

    /// The files of a commit's root tree.
    pub fn files_of_tree(&mut self, tree: &str) -> Option<Arc<Files>> {
        let all: Vec<_> = self.commits.values().map(|commit| commit.files.clone()).collect();
        all.into_iter().find(|files| self.tree_of(files) == tree)
    }

    pub fn get(&self, id: &str) -> &StoredCommit {
        self.commits.get(id).unwrap_or_else(|| panic!("no commit {id}"))
    }

    pub fn read(&self, commit: &str, path: &str) -> Option<&[u8]> {
        self.blobs.get(&self.get(commit).files.get(path)?.1).map(Vec::as_slice)
    }

    pub fn branch(&self, name: &str) -> Option<&String> {
        self.refs.get(&format!("refs/heads/{name}"))
    }

    pub fn tag(&self, name: &str) -> Option<&String> {
        self.refs.get(&format!("refs/tags/{name}"))
    }

    /// A commit id, tag, branch or full ref. As in git, a tag hides a branch of the same name.
    pub fn resolve(&self, name: &str) -> Option<String> {
        let by_id = self.commits.get_key_value(name).map(|(id, _)| id);
        by_id.or(self.refs.get(name)).or(self.tag(name)).or(self.branch(name)).cloned()
    }

    /// The names after `prefix`, with their commits.
    pub fn refs_under<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.refs.iter().filter_map(move |(name, id)| Some((name.strip_prefix(prefix)?, &**id)))
    }

    pub fn set_ref(&mut self, name: &str, commit: &str) {
        self.refs.insert(name.to_owned(), commit.to_owned());
        self.refs_written = false;
    }

    pub fn delete_ref(&mut self, name: &str) {
        self.refs.remove(name);
        self.refs_written = false;
    }

    /// `tip` and its ancestors, newest first.
    pub fn history<'a>(&'a self, tip: &'a str) -> impl Iterator<Item = &'a str> {
        let mut frontier = BTreeSet::from([(self.get(tip).seconds, tip)]);
        std::iter::from_fn(move || {
            let (_, id) = frontier.pop_last()?;
            frontier.extend(self.get(id).parents.iter().map(|id| (self.get(id).seconds, &**id)));
            Some(id)
        })
    }

    pub fn contains(&self, tip: &str, commit: &str) -> bool {
        let seconds = self.get(commit).seconds;
        self.history(tip).take_while(|id| self.get(id).seconds >= seconds).any(|id| id == commit)
    }

    /// The commits of `tip` that `base` lacks, newest first.
    pub fn between<'a>(&'a self, base: &str, tip: &'a str) -> Vec<&'a str> {
        let old: HashSet<_> = self.history(base).collect();
        self.history(tip).filter(|id| !old.contains(id)).collect()
    }

    pub fn merge_base(&self, target: &str, source: &str) -> String {
        let base = self.history(source).find(|id| self.contains(target, id));
        base.expect("the branches are related").to_owned()
    }

    /// Brings the repository on disk up to date, and returns its folder.
    pub fn on_disk(&mut self, default_branch: &str) -> &Path {
        self.write_objects();
        if !std::mem::replace(&mut self.refs_written, true) {
            let refs = self.refs.iter().map(|(name, id)| format!("{id} {name}\n"));
            let header = "# pack-refs with: peeled fully-peeled sorted \n".to_owned();
            self.replace("packed-refs", &std::iter::once(header).chain(refs).collect::<String>());
            self.replace("HEAD", &format!("ref: refs/heads/{default_branch}\n"));
        }
        &self.dir
    }

    fn write_objects(&mut self) {
        if !self.dir.exists() {
            for folder in ["objects", "refs"] {
                fs::create_dir_all(self.dir.join(folder)).expect("the repository is made");
            }
            fs::write(self.dir.join("config"), CONFIG).expect("the repository is made");
            self.replace("HEAD", "ref: refs/heads/main\n");
        }
        for (id, object) in std::mem::take(&mut self.unwritten) {
            let folder = self.dir.join("objects").join(&id[..2]);
            // What git itself wrote is read-only.
            if folder.join(&id[2..]).exists() {
                continue;
            }
            fs::create_dir_all(&folder).expect("the object's folder is made");
            let mut encoder = ZlibEncoder::new(Vec::new(), Compression::none());
            let packed = encoder.write_all(&object).and_then(|()| encoder.finish());
            packed.and_then(|bytes| fs::write(folder.join(&id[2..]), bytes)).expect("an object");
        }
    }

    /// Learns what a real `git push` left on disk, and returns each moved ref with its commit.
    pub fn absorb_push(&mut self) -> Vec<(String, String)> {
        let format = "--format=%(refname) %(if)%(*objectname)%(then)%(*objectname)\
            %(else)%(objectname)%(end)";
        let listing = self.git(&["for-each-ref", format]);
        self.git(&["pack-refs", "--all"]);
        let refs = listing.lines().filter_map(|line| line.split_once(' '));
        let moved = refs.filter(|(name, id)| self.refs.get(*name).is_none_or(|old| old != id));
        let moved: Vec<_> = moved.map(|(name, id)| (name.to_owned(), id.to_owned())).collect();
        for (_, tip) in &moved {
            for id in self.git(&["rev-list", "--reverse", "--topo-order", tip]).lines() {
                if !self.commits.contains_key(id) {
                    self.load(id);
                }
            }
        }
        moved
    }

    /// The files of a commit or tree on disk.
    fn load_files(&mut self, id: &str) -> Files {
        let mut files = Files::new();
        let format = "--format=%(objectmode) %(objectname) %(path)";
        for line in self.git(&["ls-tree", "-rz", format, id]).split_terminator('\0') {
            let [mode, blob, path] = fields(line, ' ');
            if !self.blobs.contains_key(blob) {
                let output = git_command(&self.dir).args(["cat-file", "blob", blob]).output();
                self.blobs.insert(blob.to_owned(), output.expect("git starts").stdout);
            }
            let mode = u32::from_str_radix(mode, 8).expect("an octal mode");
            files.insert(path.to_owned(), (mode, blob.to_owned()));
        }
        files
    }

    fn load(&mut self, id: &str) {
        let files = self.load_files(id);
        let header = self.git(&["show", "--no-patch", "--format=%ae|%ce|%P|%B", id]);
        let [author, committer, parents, message] = fields(&header, '|');
        let commit = StoredCommit {
            files: Arc::new(files),
            parents: parents.split_whitespace().map(str::to_owned).collect(),
            message: format!("{message}\n"),
            author: author.to_owned(),
            committer: committer.to_owned(),
            seconds: EPOCH + self.commits.len() as i64,
        };
        self.commits.insert(id.to_owned(), commit);
    }

    fn git(&self, args: &[&str]) -> String {
        run(git_command(&self.dir).args(args))
    }

    /// A running `upload-pack` sees the old file or the new, never half of one.
    fn replace(&self, name: &str, text: &str) {
        let draft = self.dir.join("draft");
        let written = fs::write(&draft, text).and_then(|()| fs::rename(draft, self.dir.join(name)));
        written.expect("the repository takes writes");
    }

    /// Full paths in byte order are already in the order that git wants of a tree.
    fn tree(&mut self, entries: &[(&str, &(u32, String))]) -> String {
        let folder = |path: &str| path.find('/').map(|end| path[..end].to_owned());
        let mut bytes = Vec::new();
        for group in entries.chunk_by(|a, b| folder(a.0).is_some() && folder(a.0) == folder(b.0)) {
            let (path, (mode, blob)) = group[0];
            let (mode, name, id) = match folder(path) {
                None => (*mode, path.to_owned(), blob.clone()),
                Some(name) => {
                    let inner = group.iter().map(|&(path, entry)| (&path[name.len() + 1..], entry));
                    let id = self.tree(&inner.collect::<Vec<_>>());
                    (0o40000, name, id)
                }
            };
            bytes.extend(format!("{mode:o} {name}\0").bytes());
            bytes.extend(hex::decode(id).expect("an id in hexadecimal"));
        }
        self.object("tree", &bytes)
    }

    fn object(&mut self, kind: &str, content: &[u8]) -> String {
        let object = [format!("{kind} {}\0", content.len()).as_bytes(), content].concat();
        let id = sha1(&object);
        if self.known.insert(id.clone()) {
            self.unwritten.push((id.clone(), object));
        }
        id
    }
}

pub fn sha1(bytes: &[u8]) -> String {
    let mut hash = Context::new(&SHA1_FOR_LEGACY_USE_ONLY);
    hash.update(bytes);
    hex::encode(hash.finish())
}

fn fields<const N: usize>(line: &str, separator: char) -> [&str; N] {
    let mut parts = line.splitn(N, separator);
    std::array::from_fn(|_| parts.next().unwrap_or_default())
}
