//! NuGet's `packages.lock.json` and `packages.config`, and MSBuild's project files.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::syntax::{json, malformed};
use super::xml::{Element, Properties};
use crate::base::Result;
use crate::content::dependencies::{Dependency, Listing, Version};

#[derive(Deserialize)]
struct Lock {
    /// By target framework, then by name.
    dependencies: BTreeMap<String, BTreeMap<String, Locked>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Locked {
    /// Another project of the solution has none.
    resolved: Option<String>,
    content_hash: Option<String>,
}

pub fn lockfile(text: &str) -> Result<Listing> {
    let entry = |(name, locked): (String, Locked)| {
        Some(Dependency::exact(name, locked.resolved?).with_checksums(locked.content_hash))
    };
    Ok(json::<Lock>(text)?.dependencies.into_values().flatten().filter_map(entry).collect())
}

pub fn config(text: &str) -> Result<Listing> {
    let entry = |package: &Element| {
        let (name, version) = package.value("id").zip(package.value("version"))?;
        Some(Dependency::exact(name, version))
    };
    let packages = Element::parse(text, "packages")?;
    packages
        .all("package")
        .into_iter()
        .map(|package| entry(package).ok_or_else(malformed))
        .collect()
}

pub fn project(text: &str) -> Result<Listing> {
    let project = Element::parse(text, "Project")?;
    let (mut properties, mut items) = (Properties::of_msbuild(), Vec::new());
    collect(&project, false, &mut properties, &mut items);
    let (mut listing, mut overrides) = (Listing::default(), Vec::new());
    for (item, is_conditional) in items {
        let written = item.value("VersionOverride").or(item.value("Version"));
        let written = properties.expand(written.unwrap_or_default())?;
        // `1.2.3` is a minimum, and NuGet takes the lowest version that fits.
        let pinned = written.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
        let mut version = Version::declared(pinned.unwrap_or(&written));
        if is_conditional {
            version.leave_open();
        }
        let (names, list) = match (item.value("Include"), item.value("Update")) {
            (Some(names), _) => (names, &mut listing.dependencies),
            (None, Some(names)) if !written.is_empty() => (names, &mut overrides),
            _ => (item.value("Remove").unwrap_or_default(), &mut overrides),
        };
        let names = names.split(';').map(str::trim).filter(|name| !name.is_empty());
        list.extend(names.map(|name| Dependency::new(name, version.clone())));
    }
    listing.override_with(overrides);
    listing.settings.extend(project.all("Import").into_iter().map(Element::summary));
    Ok(listing)
}

/// Finds the properties and the package items, each with whether a condition is above it.
fn collect<'a>(
    parent: &'a Element,
    is_conditional: bool,
    properties: &mut Properties,
    items: &mut Vec<(&'a Element, bool)>,
) {
    const ITEMS: [&str; 3] = ["PackageReference", "PackageVersion", "GlobalPackageReference"];
    for child in &parent.children {
        let is_conditional =
            is_conditional || child.is("Choose") || child.value("Condition").is_some();
        match (parent.is("PropertyGroup"), is_conditional) {
            (true, true) => properties.may_set(&child.name, &child.text),
            (true, false) => properties.set(&child.name, &child.text),
            _ if ITEMS.iter().any(|item| child.is(item)) => items.push((child, is_conditional)),
            _ => collect(child, is_conditional, properties, items),
        }
    }
}
