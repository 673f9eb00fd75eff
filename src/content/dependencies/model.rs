//! A package, its version and its source, as a file resolves them.

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Dependency {
    /// The package's own name, never an alias. Maven's is `group:artifact`.
    pub name: String,
    pub version: Version,
    pub source: Option<Source>,
    pub checksums: Vec<String>,
    /// It only sets the version in case something else needs the package.
    pub is_constraint: bool,
    /// The environment that it is for, such as `python_version<"3"`.
    pub condition: Option<String>,
    /// Packages that it is not to bring in.
    pub exclusions: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Version {
    /// The file resolves to this version.
    Exact(String),
    /// The file does not settle it: a range, a variable, a version that something may override,
    /// or nothing at all.
    Open(String),
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Source {
    /// A registry, or an archive to download.
    Registry(String),
    Git(String),
    Path(String),
}

impl Dependency {
    pub(super) fn new(name: impl Into<String>, version: Version) -> Self {
        let (checksums, exclusions) = (Vec::new(), Vec::new());
        Self {
            name: name.into(),
            version,
            source: None,
            checksums,
            is_constraint: false,
            condition: None,
            exclusions,
        }
    }

    pub(super) fn exact(name: impl Into<String>, version: impl Into<String>) -> Self {
        Self::new(name, Version::Exact(version.into()))
    }

    pub(super) fn open(name: impl Into<String>, version: impl Into<String>) -> Self {
        Self::new(name, Version::Open(version.into()))
    }

    pub(super) fn with_source(self, source: Option<Source>) -> Self {
        Self { source, ..self }
    }

    pub(super) fn with_checksums(self, checksums: impl IntoIterator<Item = String>) -> Self {
        Self { checksums: Vec::from_iter(checksums), ..self }
    }

    pub(super) fn into_constraint(self) -> Self {
        Self { is_constraint: true, ..self }
    }

    /// The name and the kind of source. A registry's mirror serves the same package.
    pub(super) fn identity(&self) -> (&str, &'static str) {
        let kind = match self.source {
            None | Some(Source::Registry(_)) => "registry",
            Some(Source::Git(_)) => "git",
            Some(Source::Path(_)) => "path",
        };
        (&self.name, kind)
    }
}

impl Version {
    /// For a manifest, where a version may be one number or a range.
    pub(super) fn declared(text: &str) -> Self {
        if is_one_version(text) { Self::Exact(text.into()) } else { Self::Open(text.into()) }
    }

    pub(super) fn leave_open(&mut self) {
        if let Self::Exact(text) = self {
            *self = Self::Open(std::mem::take(text));
        }
    }
}

impl Source {
    /// From an address as npm, Yarn, Cargo and pip write it.
    pub(super) fn at(address: &str) -> Self {
        let starts = |starts: &[&str]| starts.iter().any(|start| address.starts_with(start));
        if starts(&["git+", "git:", "git@", "ssh:", "github:", "gitlab:", "bitbucket:"])
            || [
                "#commit=",
                ".git#",
                "//codeload.github.com/",
                "/archive/",
                "/tarball/",
                "/releases/download/",
            ]
            .iter()
            .any(|m| address.contains(m))
        {
            Self::Git(address.into())
        } else if starts(&["file:", "link:", "portal:", "workspace:", "path+", ".", "/"]) {
            Self::Path(address.into())
        } else {
            Self::Registry(address.into())
        }
    }
}

pub(super) fn is_one_version(text: &str) -> bool {
    text.trim_start_matches('v').starts_with(|c: char| c.is_ascii_digit())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || ".-+_".contains(c))
        && !text.ends_with('+')
}
