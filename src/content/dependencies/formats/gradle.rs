//! Gradle's lockfiles and version catalogues.

use serde::Deserialize;
use toml::{Table, Value};

use super::syntax::{self, LONGEST_SHARED_VALUE, each_line, malformed};
use crate::base::Result;
use crate::content::dependencies::{Dependency, Listing, Version};

/// Lines of `group:artifact:version=configurations`.
pub fn lockfile(text: &str) -> Result<Listing> {
    let mut entries = Vec::new();
    each_line(text, |line| {
        let coordinates = line.split('=').next()?.trim();
        if !coordinates.starts_with('#') && coordinates != "empty" {
            let (name, version) = coordinates.rsplit_once(':')?;
            entries.push(Dependency::exact(name, version));
        }
        Some(())
    })?;
    Ok(Listing::from_iter(entries))
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Catalogue {
    versions: Table,
    libraries: Table,
    plugins: Table,
}

pub fn catalogue(text: &str) -> Result<Listing> {
    let catalogue: Catalogue = syntax::toml(text)?;
    if catalogue.versions.values().any(|value| format!("{value:?}").len() > LONGEST_SHARED_VALUE) {
        return Err(malformed());
    }
    let entries = catalogue.libraries.values().map(|library| catalogue.entry(library));
    let mut listing: Listing = entries.collect::<Option<_>>().ok_or_else(malformed)?;
    // A library without a version gets it from a bill of materials, which a plugin may apply.
    let is_bill = |name: &str| ["bom", "dependencies"].iter().any(|end| name.ends_with(end));
    let bills = listing.dependencies.iter().filter(|entry| is_bill(&entry.name)).cloned();
    let plugins = catalogue.plugins.values().filter_map(|plugin| catalogue.entry(plugin));
    listing.settings = bills.chain(plugins).map(|entry| format!("{entry:?}")).collect();
    Ok(listing)
}

impl Catalogue {
    fn entry(&self, value: &Value) -> Option<Dependency> {
        if let Some(coordinates) = value.as_str() {
            let colon = coordinates.match_indices(':').nth(1);
            let (name, version) =
                colon.map_or((coordinates, ""), |(at, _)| coordinates.split_at(at));
            return Some(Dependency::new(name, Version::declared(version.trim_start_matches(':'))));
        }
        let field = |key: &str| value.get(key)?.as_str();
        let name = match field("module").or(field("id")) {
            Some(name) => name.to_owned(),
            None => format!("{}:{}", field("group")?, field("name")?),
        };
        let mut version = value.get("version");
        if let Some(reference) = version.and_then(|version| version.get("ref")) {
            version = Some(self.versions.get(reference.as_str()?)?);
        }
        Some(Dependency::new(name, version.map_or(Version::Open(String::new()), rich_version)))
    }
}

fn rich_version(value: &Value) -> Version {
    let firm = value.get("strictly").or(value.get("require")).unwrap_or(value);
    let is_alone = value.as_table().is_none_or(|table| table.len() == 1);
    match firm.as_str() {
        Some(version) if is_alone => Version::declared(version.trim_end_matches("!!")),
        _ => Version::Open(format!("{value:?}")),
    }
}
