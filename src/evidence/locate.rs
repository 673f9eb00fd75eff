//! From a path as a scanner wrote it to the files of the repository that it may mean.

use std::iter::successors;
use std::path::Path;
use std::rc::Rc;

use foldhash::{HashMap, HashMapExt};

use super::report::{Report, WrittenPath};
use crate::base::{RepoPath, Result};

/// Linux's `PATH_MAX`: no scanner opened anything longer.
const LONGEST_PATH: usize = 4096;

/// What lies under these is installed, and is not the repository's file of the same name.
const INSTALLED: [&str; 4] = ["node_modules", "site-packages", "dist-packages", "vendor"];

/// The files that a path may mean. With none, it is unlocated.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Spot<'a> {
    /// The likeliest first.
    pub changed: Vec<&'a RepoPath>,
    pub untouched: Option<RepoPath>,
}

pub struct Locator<'a> {
    /// Whether the head has a file, not a folder, at a path. Asked once for each path, and only
    /// about relative paths with no `.`, `..` or control character.
    exists: &'a dyn Fn(&RepoPath) -> Result<bool>,
    checkout: Option<Normalised>,
    changed: HashMap<&'a str, &'a RepoPath>,
    /// The changed files by every whole-segment ending of their paths, in lower case.
    endings: Option<HashMap<String, Vec<&'a RepoPath>>>,
    untouched: HashMap<String, bool>,
    /// The folders above the report that is being placed, the deepest first, without the root.
    folders: Vec<String>,
    located: HashMap<WrittenPath, Rc<Spot<'a>>>,
}

impl<'a> Locator<'a> {
    /// `checkout` is the folder in which the scanners saw the repository, if it is known.
    pub fn new(
        changed: impl Iterator<Item = &'a RepoPath>,
        checkout: Option<&Path>,
        exists: &'a dyn Fn(&RepoPath) -> Result<bool>,
    ) -> Self {
        Self {
            exists,
            checkout: checkout.map(|folder| Normalised::new(&folder.to_string_lossy())),
            changed: changed.map(|path| (path.as_str(), path)).collect(),
            endings: None,
            untouched: HashMap::new(),
            folders: Vec::new(),
            located: HashMap::new(),
        }
    }

    /// The paths that follow are this report's.
    pub fn turn_to(&mut self, report: &Report) {
        let path = Normalised::new(&report.path).path;
        let above = successors(Some(&*path), |rest| Some(rest.rsplit_once('/')?.0)).skip(1);
        let folders: Vec<String> = above.map(str::to_owned).collect();
        if folders != self.folders {
            self.folders = folders;
            self.located.clear();
        }
    }

    pub fn locate(&mut self, written: &WrittenPath) -> Result<Rc<Spot<'a>>> {
        if let Some(spot) = self.located.get(written) {
            return Ok(Rc::clone(spot));
        }
        let spot = Rc::new(self.search(written)?);
        self.located.insert(written.clone(), Rc::clone(&spot));
        Ok(spot)
    }

    /// Whether some changed file has its name. If none has, there is no need to locate it.
    pub fn may_be_changed(&mut self, written: &WrittenPath) -> bool {
        let name = written.path.rsplit(['/', '\\']).next().unwrap_or_default();
        !self.ending_like(name).is_empty()
    }

    fn search(&mut self, written: &WrittenPath) -> Result<Spot<'a>> {
        let mut spot = Spot::default();
        if written.path.len() > LONGEST_PATH {
            return Ok(spot);
        }
        // Before it is normalised, because git allows a backslash in a name.
        if written.path.contains('\\') && self.changed.contains_key(written.path.as_str()) {
            return self.exactly(&written.path);
        }
        let alone = Normalised::new(&written.path);
        let bases =
            written.bases.iter().filter(|base| base.len() <= LONGEST_PATH && !alone.absolute);
        let mut whole: Vec<Normalised> =
            bases.map(|base| Normalised::new(&format!("{base}/{}", written.path))).collect();
        if whole.is_empty() {
            whole.push(alone.clone());
        }

        // Under the checkout there is no doubt, unless the file system ignores letter case.
        let inside: Vec<&str> =
            whole.iter().filter_map(|path| self.inside_checkout(path)).collect();
        for path in &inside {
            spot.add(self.exactly(path)?);
            if spot.is_unlocated() {
                let same =
                    self.ending_like(path).iter().filter(|it| it.as_str().len() == path.len());
                spot.changed.extend(same);
            }
        }
        if !spot.is_unlocated() || alone.absolute && !inside.is_empty() {
            return Ok(spot);
        }

        // The scanner ran in a subfolder, or saw the repository somewhere else, as in a container.
        let mut endings: Vec<&str> =
            whole.iter().flat_map(|path| own_endings(&path.path)).collect();
        let depth = |path: &str| path.bytes().filter(|byte| *byte == b'/').count();
        endings.sort_by_key(|ending| std::cmp::Reverse(depth(ending)));
        endings.push(&alone.path);
        for alike in endings.chunk_by(|a, b| depth(a) == depth(b)) {
            for ending in alike {
                spot.add(self.beside_report(ending)?);
            }
            if spot.is_unlocated() {
                for ending in alike {
                    spot.add(self.anywhere(ending, !alone.absolute && *ending == alone.path)?);
                }
            }
            if !spot.is_unlocated() {
                break;
            }
        }
        Ok(spot)
    }

    /// Tools write their report inside the folder that they ran in.
    fn beside_report(&mut self, path: &str) -> Result<Spot<'a>> {
        for index in 0..self.folders.len() {
            let spot =
                self.exactly(&Normalised::new(&format!("{}/{path}", self.folders[index])).path)?;
            if !spot.is_unlocated() {
                return Ok(spot);
            }
        }
        Ok(Spot::default())
    }

    /// The file at that path from the root, and every changed file that ends like it. A report at
    /// the root settles nothing, since a scan of any folder can be saved there.
    fn anywhere(&mut self, path: &str, is_as_written: bool) -> Result<Spot<'a>> {
        let mut spot = self.exactly(path)?;
        // A shared name under different folders is not enough to find a file by.
        if is_as_written || path.contains('/') || !spot.is_unlocated() {
            spot.add(Spot { changed: self.ending_like(path).to_vec(), untouched: None });
        }
        Ok(spot)
    }

    fn inside_checkout<'p>(&self, path: &'p Normalised) -> Option<&'p str> {
        let checkout = self.checkout.as_ref().filter(|_| path.absolute)?;
        path.path.strip_prefix(&checkout.path)?.strip_prefix('/')
    }

    fn exactly(&mut self, path: &str) -> Result<Spot<'a>> {
        if let Some(path) = self.changed.get(path) {
            return Ok(Spot { changed: vec![path], untouched: None });
        }
        if matches!(path.split('/').next(), Some("" | "..")) || path.contains(char::is_control) {
            return Ok(Spot::default());
        }
        let exists = match self.untouched.get(path) {
            Some(exists) => *exists,
            None => {
                let exists = (self.exists)(&path.into())?;
                self.untouched.insert(path.to_owned(), exists);
                exists
            }
        };
        Ok(Spot { changed: Vec::new(), untouched: exists.then(|| path.into()) })
    }

    fn ending_like(&mut self, ending: &str) -> &[&'a RepoPath] {
        let endings = self.endings.get_or_insert_with(|| {
            let mut paths = Vec::from_iter(self.changed.values().copied());
            paths.sort_unstable();
            let mut endings: HashMap<_, Vec<_>> = HashMap::new();
            for path in paths {
                let lower = path.as_str().to_lowercase();
                for ending in successors(Some(&*lower), |rest| Some(rest.split_once('/')?.1)) {
                    endings.entry(ending.to_owned()).or_default().push(path);
                }
            }
            endings
        });
        endings.get(&ending.to_lowercase()).map_or(&[], Vec::as_slice)
    }
}

/// The path, then ever shorter whole-segment endings of it that could be the repository's own.
fn own_endings(path: &str) -> impl Iterator<Item = &str> {
    successors(Some(path), |rest| {
        let (folder, shorter) = rest.split_once('/')?;
        (!INSTALLED.contains(&folder)).then_some(shorter)
    })
}

impl Spot<'_> {
    pub fn is_unlocated(&self) -> bool {
        self.changed.is_empty() && self.untouched.is_none()
    }

    /// It can mean only one file.
    pub fn is_settled(&self) -> bool {
        self.files().count() == 1
    }

    pub fn files(&self) -> impl Iterator<Item = &RepoPath> {
        self.changed.iter().copied().chain(&self.untouched)
    }

    fn add(&mut self, other: Self) {
        let known = self.changed.clone();
        self.changed.extend(other.changed.into_iter().filter(|path| !known.contains(path)));
        self.untouched = self.untouched.take().or(other.untouched);
    }
}

/// A path with `/` between its segments, `.` and `..` folded, and no scheme, drive or leading slash.
#[derive(Debug, Clone, PartialEq, Eq)]
struct Normalised {
    path: String,
    absolute: bool,
}

impl Normalised {
    fn new(written: &str) -> Self {
        let written = match written.split_at_checked("file:".len()) {
            Some((scheme, rest)) if scheme.eq_ignore_ascii_case("file:") => {
                // `file://src/a.js` is how some tools write a relative path.
                rest.strip_prefix("//").unwrap_or(rest)
            }
            _ => written,
        };
        let mut absolute = written.starts_with(['/', '\\']);
        let mut segments: Vec<&str> = Vec::new();
        for segment in written.split(['/', '\\']) {
            match segment.as_bytes() {
                b"" | b"." => {}
                b".." if segments.last().is_some_and(|last| *last != "..") => drop(segments.pop()),
                [drive, b':'] if drive.is_ascii_alphabetic() && segments.is_empty() => {
                    absolute = true
                }
                _ => segments.push(segment),
            }
        }
        Self { path: segments.join("/"), absolute }
    }
}
