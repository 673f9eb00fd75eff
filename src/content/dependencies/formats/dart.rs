//! `pubspec.lock`.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::syntax::yaml;
use crate::base::Result;
use crate::content::dependencies::{Dependency, Listing, Source};

#[derive(Deserialize)]
struct Lock {
    packages: Option<BTreeMap<String, Package>>,
}

#[derive(Deserialize)]
struct Package {
    version: String,
    source: String,
    /// A table, or only a name for a package of the SDK.
    #[serde(default)]
    description: Value,
}

pub fn lockfile(text: &str) -> Result<Listing> {
    let entry = |(name, Package { version, source, description }): (String, _)| {
        let field = |key: &str| description[key].as_str().map(str::to_owned);
        let source = match source.as_str() {
            "git" => (field("url").zip(field("resolved-ref")))
                .map(|(url, commit)| Source::Git(format!("{url}#{commit}"))),
            "path" => field("path").map(Source::Path),
            _ => field("url").map(Source::Registry),
        };
        Dependency::exact(name, version).with_source(source).with_checksums(field("sha256"))
    };
    let packages = yaml::<Lock>(text)?.into_iter().filter_map(|lock| lock.packages);
    Ok(packages.flatten().map(entry).collect())
}
