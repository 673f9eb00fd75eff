//! `pnpm-lock.yaml`. The keys of `packages` have the real names, whatever the aliases.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::npm::{declared, split_name};
use super::syntax::yaml;
use crate::base::Result;
use crate::content::dependencies::{Dependency, Listing, Source};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Lock {
    lockfile_version: String,
    packages: Option<BTreeMap<String, Package>>,
}

#[derive(Deserialize)]
struct Package {
    /// These two are given where the key is an address.
    name: Option<String>,
    version: Option<String>,
    #[serde(default)]
    resolution: Resolution,
}

#[derive(Default, Deserialize)]
struct Resolution {
    integrity: Option<String>,
    tarball: Option<String>,
    repo: Option<String>,
    commit: Option<String>,
    directory: Option<String>,
}

pub fn lockfile(text: &str) -> Result<Listing> {
    let entries = yaml::<Lock>(text)?.into_iter().flat_map(|lock| {
        let major = lock.lockfile_version.split('.').next().and_then(|n| n.parse::<u32>().ok());
        let split = if major.is_some_and(|major| major < 6) { split_old_key } else { split_key };
        lock.packages.into_iter().flatten().map(move |(key, package)| {
            let (name, version) = split(key.trim_start_matches('/'));
            let name = package.name.as_deref().unwrap_or(name);
            let entry = declared(name, package.version.as_deref().unwrap_or(version));
            package.resolution.describe(entry)
        })
    });
    Ok(entries.collect())
}

/// `name@1.2.3(peer@4.5.6)`
fn split_key(key: &str) -> (&str, &str) {
    split_name(key.split('(').next().unwrap_or(key))
}

/// `name/1.2.3_peer@4.5.6`
fn split_old_key(key: &str) -> (&str, &str) {
    let (name, version) = key.rsplit_once('/').unwrap_or((key, ""));
    (name, version.split('_').next().unwrap_or(version))
}

impl Resolution {
    fn describe(self, entry: Dependency) -> Dependency {
        let commit = self.commit.unwrap_or_default();
        let source = (self.repo.map(|repo| Source::Git(format!("{repo}#{commit}"))))
            .or(self.directory.map(Source::Path))
            .or(self.tarball.as_deref().map(Source::at));
        entry.with_source(source).with_checksums(self.integrity)
    }
}
