//! The whole of a manifest or lockfile, sorted into what a bump may change and what it may not.

use std::collections::BTreeSet;
use std::ops;
use std::sync::Arc;

use compact_str::CompactString;
use foldhash::HashMap;

use super::model::Source;
use super::range::Range;
use super::release::LONGEST;
use super::tree::Tree;

#[derive(Debug, Default)]
pub struct Outline {
    pub requests: Vec<Request>,
    pub packages: Vec<Locked>,
    pub links: Vec<Link>,
    /// The names that the project and its packages depend on.
    pub needs: HashMap<CompactString, Need>,
    /// Names that lead somewhere else than to a registry's package of that name, and where to.
    pub redirects: BTreeSet<(String, String)>,
    /// The hashes in a `go.sum`, by module and version.
    pub sums: HashMap<(String, String), BTreeSet<String>>,
    pub rest: Rest,
}

/// What the project itself asks for: a line of a manifest, or a lockfile's copy of one.
#[derive(Debug, Default)]
pub struct Request {
    pub section: Arc<str>,
    pub name: String,
    /// As it is written, which may also be an address or a tag.
    pub range: String,
    /// Features, markers and whatever else the entry says.
    pub options: Tree,
    pub checksums: BTreeSet<String>,
    /// Only another package needs it, so a bump may drop it.
    pub is_indirect: bool,
}

/// A package that a lockfile installs.
#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub struct Locked {
    pub name: String,
    /// Tells apart packages of one name that are bumped separately: an alias, a patch, a platform.
    pub variant: String,
    pub version: String,
    /// With the version taken out of the address, so that it is equal across a bump.
    pub source: Option<Source>,
    pub checksums: BTreeSet<String>,
    /// Fields that may change only together with the version.
    pub of_release: Tree,
    /// All other fields. Not even a bump may change them.
    pub fixed: Tree,
}

/// The keys of a lockfile's entry that are not fixed, separated by spaces.
pub struct Fields {
    /// They only describe the package, or follow from the rest of the file.
    pub descriptive: &'static str,
    pub of_release: &'static str,
}

/// Which version one user of a package gets, where a lockfile may hold several.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Link {
    pub user: Arc<str>,
    pub name: CompactString,
    /// Empty if the lockfile does not say.
    pub range: CompactString,
    pub version: Option<CompactString>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    /// Optional, or for some environments.
    Maybe,
    Always,
}

/// Everything else in the file.
#[derive(Debug)]
pub enum Rest {
    Data(Tree),
    /// The text with its versions cut out, for XML and for programs.
    Text(String),
}

impl Default for Rest {
    fn default() -> Self {
        Self::Data(Tree::Nothing)
    }
}

impl Rest {
    /// A span that holds anything but a plain range stays in the text.
    pub fn cut(text: &str, mut versions: Vec<ops::Range<usize>>) -> Self {
        versions.sort_by_key(|span| span.start);
        versions.dedup();
        let (mut rest, mut done) = (String::new(), 0);
        for span in versions {
            let is_range = text.get(span.clone()).and_then(Range::parse).is_some();
            if let Some(before) = text.get(done..span.start).filter(|_| is_range) {
                rest.extend([before, VERSION]);
                done = span.end;
            }
        }
        Self::Text(rest + &text[done..])
    }
}

/// Stands for the version in a text or an address.
pub const VERSION: &str = "\0";

impl Outline {
    pub fn need(&mut self, name: &str, need: Need) {
        match self.needs.get_mut(name) {
            Some(known) => *known = need.max(*known),
            None => _ = self.needs.insert(name.into(), need),
        }
    }

    pub fn needs_always(&self, name: &str) -> bool {
        self.needs.get(name) == Some(&Need::Always)
    }

    pub fn link(&mut self, user: &Arc<str>, name: &str, range: &str, version: Option<&str>) {
        self.links.push(Link {
            user: Arc::clone(user),
            name: name.into(),
            range: range.into(),
            version: version.filter(|it| it.len() <= LONGEST).map(Into::into),
        });
    }

    /// No package manager minds the order of the keys at the top.
    pub fn with_rest(self, mut rest: Tree) -> Self {
        rest.sort_keys();
        Self { rest: Rest::Data(rest), ..self }
    }
}

impl Request {
    pub fn new(section: &Arc<str>, name: impl Into<String>, range: impl Into<String>) -> Self {
        let section = Arc::clone(section);
        Self { section, name: name.into(), range: range.into(), ..Self::default() }
    }
}

impl Locked {
    /// `entry` holds the fields that the parser has not taken out.
    pub fn new(name: &str, version: &str, mut entry: Tree, fields: &Fields) -> Self {
        entry.take_all(fields.descriptive);
        Self {
            name: name.to_owned(),
            version: version.to_owned(),
            of_release: entry.take_all(fields.of_release),
            fixed: entry,
            ..Self::default()
        }
    }

    /// For an address that names the version, as that of an archive does.
    pub fn downloaded_from(self, source: Option<Source>) -> Self {
        let source = source.map(|source| match source {
            Source::Registry(address) => Source::Registry(without_version(&address, &self.version)),
            other => other,
        });
        Self { source, ..self }
    }
}

/// The host stays as it is. Some registries put a hash after the version, which goes with it.
pub fn without_version(address: &str, version: &str) -> String {
    let after_scheme = address.find("://").map(|at| at + "://".len());
    let path_start = after_scheme
        .map_or(0, |start| address[start..].find('/').map_or(address.len(), |at| start + at));
    let (host, path) = address.split_at(path_start);
    if version.is_empty() {
        return address.to_owned();
    }
    let path = match path.rsplit_once('/') {
        Some((folder, last)) if folder.ends_with(version) && is_hash(last) => folder,
        _ => path,
    };
    host.to_owned() + &path.replace(version, VERSION)
}

pub fn is_hash(word: &str) -> bool {
    word.len() >= 32 && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}
