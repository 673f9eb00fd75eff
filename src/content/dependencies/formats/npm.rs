//! `package-lock.json` and `package.json`.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::syntax::json;
use crate::base::Result;
use crate::content::dependencies::{Dependency, Listing, Source, Version};

#[derive(Deserialize)]
struct Lock<'a> {
    /// From version 2 on, by the folder that each is installed in.
    packages: Option<BTreeMap<String, Installed>>,
    /// Version 1's tree. Version 2 repeats it for old clients, and npm ignores it.
    #[serde(borrow)]
    dependencies: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Installed {
    /// Given where it differs from the folder's name.
    name: Option<String>,
    /// A link has none: its target has an entry of its own.
    version: Option<String>,
    resolved: Option<Value>,
    integrity: Option<String>,
}

#[derive(Deserialize)]
struct Nested {
    #[serde(default)]
    version: String,
    /// `false` for some bundled packages.
    resolved: Option<Value>,
    integrity: Option<String>,
    #[serde(default)]
    dependencies: BTreeMap<String, Nested>,
}

pub fn lockfile(text: &str) -> Result<Listing> {
    match json(text)? {
        Lock { packages: Some(packages), .. } => {
            Ok(packages.into_iter().filter_map(installed).collect())
        }
        Lock { dependencies: Some(tree), .. } => Ok(flatten(json(tree.get())?)),
        Lock { .. } => Ok(Listing::default()),
    }
}

fn installed((folder, package): (String, Installed)) -> Option<Dependency> {
    let (folder_name, source) = match folder.rsplit_once("node_modules/") {
        Some((_, name)) => (name, source(package.resolved)),
        None if folder.is_empty() => return None,
        None => (folder.rsplit('/').next()?, Some(Source::Path(folder.clone()))),
    };
    let entry = Dependency::exact(package.name.as_deref().unwrap_or(folder_name), package.version?);
    Some(entry.with_source(source).with_checksums(package.integrity))
}

fn flatten(tree: BTreeMap<String, Nested>) -> Listing {
    let (mut unread, mut listing) = (Vec::from_iter(tree), Listing::default());
    while let Some((name, package)) = unread.pop() {
        let mut entry = declared(&name, &package.version).with_checksums(package.integrity);
        entry.source = entry.source.or(source(package.resolved));
        listing.dependencies.push(entry);
        unread.extend(package.dependencies);
    }
    listing
}

fn source(resolved: Option<Value>) -> Option<Source> {
    resolved?.as_str().map(Source::at)
}

pub fn manifest(text: &str) -> Result<Listing> {
    let manifest: BTreeMap<String, Value> = json(text)?;
    let section = |name: &str| manifest.get(name).unwrap_or(&Value::Null);
    let entries = |name| {
        let pairs = section(name).as_object().into_iter().flatten();
        pairs.filter_map(|(name, range)| Some(declared(name, range.as_str()?)))
    };
    let installed = ["dependencies", "devDependencies", "optionalDependencies"];
    let mut listing: Listing = installed.into_iter().flat_map(entries).collect();
    // Whoever uses the package chooses its peers.
    listing.dependencies.extend(entries("peerDependencies").map(|mut peer| {
        peer.version.leave_open();
        peer
    }));
    let mut found = Vec::new();
    for tree in [section("overrides"), section("resolutions"), &section("pnpm")["overrides"]] {
        overrides("", tree, &mut found);
    }
    listing.override_with(found);
    Ok(listing)
}

/// A selector ends in the package that it is about: `pad`, `pad@1`, `**/@acme/pad` or `a>pad`.
fn overrides(selector: &str, value: &Value, found: &mut Vec<Dependency>) {
    if let Some(range) = value.as_str() {
        let is_name = |part: &&str| part.starts_with(|c: char| c.is_alphabetic() || c == '@');
        let last = selector.rsplit('>').find(is_name).unwrap_or(selector);
        let slash = last
            .rmatch_indices('/')
            .map(|(at, _)| at)
            .find(|&at| !last[..at].rsplit('/').next().is_some_and(|scope| scope.starts_with('@')));
        let name = split_name(slash.map_or(last, |at| &last[at + 1..])).0;
        let entry = declared(name, range).into_constraint();
        // A fork takes the place of the package that is named.
        if entry.name != name {
            found.push(Dependency::open(name, range).into_constraint());
        }
        found.push(entry);
    }
    for (key, inner) in value.as_object().into_iter().flatten() {
        overrides(if key == "." { selector } else { key }, inner, found);
    }
}

/// What `"name": "range"` asks for. The range may be an address, or an alias: `npm:other@1.2.3`.
pub fn declared(name: &str, range: &str) -> Dependency {
    let (name, range) = unalias(name, range);
    let version = range.trim_start_matches(['=', 'v']);
    match semver::Version::parse(version) {
        Ok(_) => Dependency::exact(name, version),
        Err(_) => Dependency::new(name, Version::Open(range.to_owned()))
            .with_source(range.contains([':', '/']).then(|| Source::at(range))),
    }
}

pub fn unalias<'a>(name: &'a str, range: &'a str) -> (&'a str, &'a str) {
    range.strip_prefix("npm:").map_or((name, range), |target| match split_name(target) {
        // Yarn also writes `npm:` before a plain range.
        (only, "") if only.starts_with(|c: char| !c.is_alphabetic() && c != '@') => (name, only),
        real => real,
    })
}

/// `@acme/pad@^1` as `@acme/pad` and `^1`.
pub fn split_name(text: &str) -> (&str, &str) {
    let at = text.match_indices('@').map(|(at, _)| at).find(|&at| at > 0);
    at.map_or((text, ""), |at| (&text[..at], &text[at + 1..]))
}
