//! The lockfiles of Pipenv, Poetry, uv and PDM.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::syntax::{json, toml_packages};
use crate::base::Result;
use crate::content::dependencies::{Dependency, Listing, Source, Version};

/// Where a package comes from, in the keys of all four tools.
#[derive(Default, Deserialize)]
struct Location {
    #[serde(rename = "type")]
    kind: Option<String>,
    #[serde(alias = "registry", alias = "file")]
    url: Option<String>,
    /// Pipenv's name for a registry.
    index: Option<String>,
    git: Option<String>,
    #[serde(alias = "directory", alias = "virtual")]
    path: Option<String>,
    /// A folder to uv, and `true` to the others.
    editable: Option<toml::Value>,
    #[serde(alias = "revision")]
    resolved_reference: Option<String>,
}

impl Location {
    fn source(self) -> Option<Source> {
        let at_commit = |url: String| match &self.resolved_reference {
            Some(commit) => Source::Git(format!("{url}#{commit}")),
            None => Source::Git(url),
        };
        let editable = self.editable.and_then(|folder| folder.as_str().map(str::to_owned));
        match self.kind.as_deref() {
            Some("git") => self.url.map(at_commit),
            Some("directory" | "file") => self.url.map(Source::Path),
            _ => (self.git.map(at_commit))
                .or(self.path.or(editable).map(Source::Path))
                .or(self.url.as_deref().map(Source::at))
                .or(self.index.map(Source::Registry)),
        }
    }
}

#[derive(Deserialize)]
struct Pinned {
    version: Option<String>,
    #[serde(default)]
    hashes: Vec<String>,
    #[serde(rename = "ref")]
    commit: Option<String>,
    #[serde(flatten)]
    location: Location,
}

/// Every key but `_meta` is a group of packages.
pub fn pipenv(text: &str) -> Result<Listing> {
    let mut entries = Vec::new();
    let groups: BTreeMap<String, &RawValue> = json(text)?;
    for (_, group) in groups.into_iter().filter(|(name, _)| name != "_meta") {
        for (name, pinned) in json::<BTreeMap<String, Pinned>>(group.get())? {
            let version = pinned.version.unwrap_or_default();
            let entry = Dependency::new(name, Version::declared(version.trim_start_matches('=')));
            let source = Location { resolved_reference: pinned.commit, ..pinned.location }.source();
            entries.push(entry.with_source(source).with_checksums(pinned.hashes));
        }
    }
    Ok(Listing::from_iter(entries))
}

#[derive(Deserialize)]
struct Package {
    name: String,
    /// uv omits a version that is worked out at build time.
    version: Option<String>,
    source: Option<Location>,
    /// PDM has no `source`, and puts its keys here.
    #[serde(flatten)]
    location: Location,
    sdist: Option<File>,
    #[serde(default, alias = "wheels")]
    files: Vec<File>,
}

#[derive(Deserialize)]
struct File {
    hash: Option<String>,
}

pub fn lockfile(text: &str) -> Result<Listing> {
    let entry = |Package { name, version, source, location, sdist, files }| {
        Dependency::new(name, version.map_or(Version::Open(String::new()), Version::Exact))
            .with_source(source.unwrap_or(location).source())
            .with_checksums(sdist.into_iter().chain(files).filter_map(|file| file.hash))
    };
    toml_packages(text).map(|package| package.map(entry)).collect()
}
