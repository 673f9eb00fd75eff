//! `bun.lock`: JSON with trailing commas, which YAML allows.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::npm_spec::{declared, split_name};
use super::syntax::{malformed, yaml};
use crate::base::Result;
use crate::content::dependencies::{Listing, Source};

#[derive(Deserialize)]
struct Lock {
    #[serde(default)]
    packages: BTreeMap<String, Vec<Field>>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Field {
    Text(String),
    Other(IgnoredAny),
}

pub fn lockfile(text: &str) -> Result<Listing> {
    use Field::Text;
    let entry = |fields: Vec<Field>| {
        let Some(Text(resolution)) = fields.first() else { return Err(malformed()) };
        let (name, version) = split_name(resolution);
        let entry = declared(name, version);
        Ok(match &fields[1..] {
            [Text(registry), _, Text(integrity)] => entry
                .with_source((!registry.is_empty()).then(|| Source::Registry(registry.clone())))
                .with_checksums([integrity.clone()]),
            _ => entry,
        })
    };
    yaml::<Lock>(text)?
        .into_iter()
        .flat_map(|lock| lock.packages.into_values())
        .map(entry)
        .collect()
}
