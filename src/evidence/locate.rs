//! From a path as a scanner wrote it to a file of the repository.

use std::collections::HashMap;
use std::iter::{once, successors};

use super::Tree;
use super::report::WrittenPath;
use crate::base::{RepoPath, Result};

/// Linux's `PATH_MAX`: no scanner opened anything longer.
const LONGEST_PATH: usize = 4096;

/// What lies under these is installed, and is not the repository's file of the same name.
const INSTALLED: [&str; 4] = ["node_modules", "site-packages", "dist-packages", "vendor"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Spot<'a> {
    Changed(&'a RepoPath),
    Untouched,
    Unknown,
}

pub(super) struct Locator<'a, T> {
    tree: &'a T,
    checkout: Option<Tidy>,
    changed: HashMap<&'a str, &'a RepoPath>,
    /// Every whole-segment ending of a changed path, in lower case; `None` where several share it.
    endings: Option<HashMap<String, Option<&'a RepoPath>>>,
    untouched: HashMap<String, bool>,
    located: HashMap<WrittenPath, Spot<'a>>,
}

impl<'a, T: Tree> Locator<'a, T> {
    pub fn new(tree: &'a T) -> Self {
        Self {
            tree,
            checkout: tree.checkout().map(|folder| Tidy::new(&folder.to_string_lossy())),
            changed: tree.changed_paths().map(|path| (path.as_str(), path)).collect(),
            endings: None,
            untouched: HashMap::new(),
            located: HashMap::new(),
        }
    }

    pub fn locate(&mut self, written: &WrittenPath) -> Result<Spot<'a>> {
        if let Some(spot) = self.located.get(written) {
            return Ok(*spot);
        }
        let spot = self.search(written)?;
        self.located.insert(written.clone(), spot);
        Ok(spot)
    }

    /// Asks the repository nothing about a file whose name no changed file has.
    pub fn changed_file(&mut self, written: &WrittenPath) -> Result<Option<&'a RepoPath>> {
        let name = written.path.rsplit(['/', '\\']).next().unwrap_or_default().to_lowercase();
        if !self.endings().contains_key(&name) {
            return Ok(None);
        }
        Ok(match self.locate(written)? {
            Spot::Changed(path) => Some(path),
            Spot::Untouched | Spot::Unknown => None,
        })
    }

    fn search(&mut self, written: &WrittenPath) -> Result<Spot<'a>> {
        if written.path.len() > LONGEST_PATH {
            return Ok(Spot::Unknown);
        }
        // Before any tidying, because git allows a backslash in a name.
        if written.bases.is_empty()
            && let Some(path) = self.changed.get(written.path.as_str())
        {
            return Ok(Spot::Changed(path));
        }
        let alone = Tidy::new(&written.path);
        let bases = written.bases.iter().filter(|base| base.len() <= LONGEST_PATH);
        let mut whole: Vec<Tidy> =
            bases.map(|base| Tidy::new(&format!("{base}/{}", written.path))).collect();
        if alone.absolute || whole.is_empty() {
            whole = vec![alone.clone()];
        }

        let mut spot = Spot::Unknown;
        for path in &whole {
            if let Some(inside) = self.inside_checkout(path) {
                spot = spot.or(self.exactly(inside)?);
            }
        }
        if spot != Spot::Unknown {
            return Ok(spot);
        }

        // The scanner saw the repository somewhere else, as it does in a container.
        if !alone.absolute {
            spot = self.exactly(&alone.path)?;
        }
        for path in &whole {
            // Under the checkout there is no doubt: the file is not in the repository.
            if !(path.absolute && self.inside_checkout(path).is_some()) {
                spot = spot.or(self.longest_ending(&path.path)?);
            }
        }
        if spot != Spot::Unknown {
            return Ok(spot);
        }

        Ok(self.resembling(&alone).map_or(Spot::Unknown, Spot::Changed))
    }

    /// The only changed file that ends like this path: the scanner ran in a subfolder, or on a file
    /// system that ignores letter case. A shared name under different folders is not enough.
    fn resembling(&mut self, path: &Tidy) -> Option<&'a RepoPath> {
        let inside = self.inside_checkout(path);
        let certain = path.absolute && inside.is_some();
        let lower = inside.unwrap_or(&path.path).to_lowercase();
        let endings = self.endings();
        let shorter = own_endings(&lower).skip(1).filter(|rest| !certain && rest.contains('/'));
        *once(&*lower).chain(shorter).find_map(|ending| endings.get(ending))?
    }

    fn inside_checkout<'p>(&self, path: &'p Tidy) -> Option<&'p str> {
        if !path.absolute {
            return Some(&path.path);
        }
        path.path.strip_prefix(&self.checkout.as_ref()?.path)?.strip_prefix('/')
    }

    fn longest_ending(&mut self, path: &str) -> Result<Spot<'a>> {
        own_endings(path)
            .map(|ending| self.exactly(ending))
            .find(|spot| !matches!(spot, Ok(Spot::Unknown)))
            .unwrap_or(Ok(Spot::Unknown))
    }

    fn exactly(&mut self, path: &str) -> Result<Spot<'a>> {
        if let Some(path) = self.changed.get(path) {
            return Ok(Spot::Changed(path));
        }
        if matches!(path.split('/').next(), Some("" | "..")) || path.contains(char::is_control) {
            return Ok(Spot::Unknown);
        }
        let exists = match self.untouched.get(path) {
            Some(exists) => *exists,
            None => {
                let exists = self.tree.exists(&path.into())?;
                self.untouched.insert(path.to_owned(), exists);
                exists
            }
        };
        Ok(if exists { Spot::Untouched } else { Spot::Unknown })
    }

    fn endings(&mut self) -> &HashMap<String, Option<&'a RepoPath>> {
        self.endings.get_or_insert_with(|| {
            let mut endings = HashMap::new();
            for &path in self.changed.values() {
                let lower = path.as_str().to_lowercase();
                for ending in successors(Some(&*lower), |rest| Some(rest.split_once('/')?.1)) {
                    let only = endings.entry(ending.to_owned()).and_modify(|only| *only = None);
                    only.or_insert(Some(path));
                }
            }
            endings
        })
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
    /// Of two readings of one path, the one that lets less through.
    fn or(self, other: Self) -> Self {
        match (self, other) {
            (Self::Changed(_), _) | (_, Self::Unknown) => self,
            _ => other,
        }
    }
}

/// A path with `/` between its segments, `.` and `..` folded, and no scheme, drive or leading slash.
#[derive(Debug, Clone, PartialEq, Eq)]
struct Tidy {
    path: String,
    absolute: bool,
}

impl Tidy {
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
