//! NuGet's `packages.lock.json` and `packages.config`, and MSBuild's project files.

use super::syntax::{json, label, malformed, required};
use super::xml::{Element, Properties, Versions};
use crate::base::Result;
use crate::content::dependencies::outline::{Fields, Locked, Need, Outline, Request};
use crate::content::dependencies::tree::Tree;
use crate::content::dependencies::{Dependency, Listing, Version};

const FIELDS: Fields = Fields { descriptive: "type", of_release: "dependencies" };

/// Packages by target framework, then by name.
pub fn lockfile(text: &str) -> Result<Listing> {
    let mut lock: Tree = json(text)?;
    let (mut listing, mut outline) = (Listing::default(), Outline::default());
    for (framework, packages) in lock.take("dependencies").into_entries()? {
        let framework = label(framework)?;
        for (name, mut entry) in packages.into_entries()? {
            entry.get("dependencies").keys().for_each(|name| outline.need(name, Need::Maybe));
            // Another project of the solution has no version.
            let Some(version) = entry.take("resolved").into_text()? else {
                let section = label(format!("{framework} {name}"))?;
                for (name, range) in entry.take("dependencies").into_entries()? {
                    outline.requests.push(Request::new(&section, name, required(range)?));
                }
                lock.put(&section, entry);
                continue;
            };
            let range = entry.take("requested").into_text()?;
            outline.link(&framework, &name, range.as_deref().unwrap_or(""), Some(&version));
            outline.requests.extend(range.map(|range| Request::new(&framework, &*name, range)));
            let hash = entry.take("contentHash").into_text()?;
            listing
                .dependencies
                .push(Dependency::exact(&*name, &version).with_checksums(hash.clone()));
            let checksums = hash.into_iter().collect();
            outline
                .packages
                .push(Locked { checksums, ..Locked::new(&name, &version, entry, &FIELDS) });
        }
        lock.put(&framework, Tree::Nothing);
    }
    Ok(listing.with_outline(outline.with_rest(lock)))
}

/// `dotnet-tools.json`.
pub fn tools(text: &str) -> Result<Listing> {
    let (mut manifest, mut outline) = (json::<Tree>(text)?, Outline::default());
    for (name, mut options) in manifest.take("tools").into_entries()? {
        let request = Request::new(&"".into(), name, required(options.take("version"))?);
        outline.requests.push(Request { options, ..request });
    }
    Ok(Listing::default().with_outline(outline.with_rest(manifest)))
}

pub fn config(text: &str) -> Result<Listing> {
    let packages = Element::parse(text, "packages")?;
    let (mut listing, mut versions) =
        (Listing::default(), Versions::new(&Properties::of_msbuild(), []));
    for package in packages.all("package") {
        let (name, version) =
            package.value("id").zip(package.first("version")).ok_or_else(malformed)?;
        listing.dependencies.push(Dependency::exact(name, &version.text));
        versions.ask(name, Some(version));
    }
    Ok(listing.with_outline(versions.outline(text)))
}

pub fn project(text: &str) -> Result<Listing> {
    let project = Element::parse(text, "Project")?;
    let (mut properties, mut items) = (Properties::of_msbuild(), Vec::new());
    collect(&project, false, &mut properties, &mut items);
    let (mut listing, mut overrides) = (Listing::default(), Vec::new());
    let groups = project.all("PropertyGroup");
    let mut versions = Versions::new(&properties, groups.iter().flat_map(|group| &group.children));
    for (item, is_conditional) in items {
        let holder = item.first("VersionOverride").or(item.first("Version"));
        if let Some(name) = item.value("Include").or(item.value("Update")) {
            versions.ask(name, holder);
        }
        let written = properties.expand(holder.map_or("", |it| &it.text))?;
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
    Ok(listing.with_outline(versions.outline(text)))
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
