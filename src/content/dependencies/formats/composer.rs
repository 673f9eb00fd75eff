//! `composer.lock`.

use serde::Deserialize;

use super::syntax::json;
use crate::base::Result;
use crate::content::dependencies::{Dependency, Listing, Source};

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Lock {
    packages: Vec<Package>,
    packages_dev: Option<Vec<Package>>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    version: String,
    dist: Option<Download>,
    source: Option<Download>,
}

#[derive(Deserialize)]
struct Download {
    #[serde(rename = "type")]
    kind: Option<String>,
    url: Option<String>,
    reference: Option<String>,
    shasum: Option<String>,
}

pub fn lockfile(text: &str) -> Result<Listing> {
    let entry = |Package { name, version, dist, source }| {
        let entry = Dependency::exact(name, version);
        let Some(Download { kind, url: Some(url), reference, shasum }) = dist.or(source) else {
            return entry;
        };
        let source = match kind.as_deref() {
            Some("path") => Source::Path(url),
            Some("git") => Source::Git(format!("{url}#{}", reference.unwrap_or_default())),
            _ => Source::Registry(url),
        };
        entry.with_source(Some(source)).with_checksums(shasum.filter(|sum| !sum.is_empty()))
    };
    let Lock { packages, packages_dev } = json(text)?;
    Ok(packages.into_iter().chain(packages_dev.into_iter().flatten()).map(entry).collect())
}
