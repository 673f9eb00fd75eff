//! Swift's `Package.resolved`.

use serde::Deserialize;

use super::syntax::json;
use crate::base::Result;
use crate::content::dependencies::{Dependency, Listing, Source};

#[derive(Deserialize)]
struct Resolved {
    #[serde(default)]
    pins: Vec<Pin>,
    /// Version 1 has the pins in here.
    object: Option<Box<Resolved>>,
}

#[derive(Deserialize)]
struct Pin {
    identity: Option<String>,
    #[serde(alias = "repositoryURL")]
    location: String,
    state: State,
}

#[derive(Deserialize)]
struct State {
    version: Option<String>,
    revision: Option<String>,
}

pub fn lockfile(text: &str) -> Result<Listing> {
    let entry = |Pin { identity, location, state }| {
        let name = identity.unwrap_or_else(|| location.clone());
        let revision = state.revision.unwrap_or_default();
        let source = (!location.is_empty()).then(|| Source::Git(format!("{location}#{revision}")));
        match state.version {
            Some(version) => Dependency::exact(name, version).with_source(source),
            None => Dependency::open(name, "").with_source(source),
        }
    };
    let Resolved { pins, object } = json(text)?;
    Ok(object.map_or(pins, |inner| inner.pins).into_iter().map(entry).collect())
}
