//! `Cargo.lock`. What is under `[[patch.unused]]` is not in the build.

use serde::Deserialize;

use super::syntax::toml_packages;
use crate::base::Result;
use crate::content::dependencies::{Dependency, Listing, Source};

#[derive(Deserialize)]
struct Package {
    name: String,
    version: String,
    /// A crate in a local folder has none.
    source: Option<String>,
    checksum: Option<String>,
}

pub fn lockfile(text: &str) -> Result<Listing> {
    let entry = |Package { name, version, source, checksum }| {
        let source = source.as_deref().map_or(Source::Path(String::new()), Source::at);
        Dependency::exact(name, version).with_source(Some(source)).with_checksums(checksum)
    };
    toml_packages(text).map(|package| package.map(entry)).collect()
}
