//! Gradle's lockfiles and version catalogues.

use std::collections::{HashMap, HashSet};

use super::syntax::{self, LONGEST_SHARED_VALUE, each_line, malformed};
use crate::base::Result;
use crate::content::dependencies::outline::{Locked, Outline, Request};
use crate::content::dependencies::tree::Tree;
use crate::content::dependencies::{Dependency, Listing, Version};

/// Lines of `group:artifact:version=configurations`.
pub fn lockfile(text: &str) -> Result<Listing> {
    let (mut listing, mut outline, mut rest) =
        (Listing::default(), Outline::default(), Tree::Nothing);
    each_line(text, |line| {
        let (coordinates, users) = line.trim().split_once('=').unwrap_or((line.trim(), ""));
        if coordinates == "empty" {
            rest.put(coordinates, Tree::Text(users.into()));
        } else if !coordinates.starts_with('#') {
            let (name, version) = coordinates.trim().rsplit_once(':')?;
            (name.len() <= LONGEST_SHARED_VALUE).then_some(())?;
            users.split(',').for_each(|user| outline.link(&user.into(), name, "", Some(version)));
            listing.dependencies.push(Dependency::exact(name, version));
            let (name, version) = (name.to_owned(), version.to_owned());
            outline.packages.push(Locked { name, version, ..Locked::default() });
        }
        Some(())
    })?;
    Ok(listing.with_outline(outline.with_rest(rest)))
}

/// `group:artifact`, and the version if there is one.
pub fn split_coordinates(text: &str) -> (&str, &str) {
    let colon = text.match_indices(':').nth(1);
    colon.map_or((text, ""), |(at, _)| (&text[..at], &text[at + 1..]))
}

pub fn catalogue(text: &str) -> Result<Listing> {
    let mut rest: Tree = syntax::toml(text)?;
    let versions = rest.take("versions").into_entries()?;
    if versions.iter().any(|(_, value)| format!("{value:?}").len() > LONGEST_SHARED_VALUE) {
        return Err(malformed());
    }
    let by_name: HashMap<_, _> =
        versions.iter().map(|(name, value)| (name.as_str(), value)).collect();
    let (mut listing, mut outline, mut used) =
        (Listing::default(), Outline::default(), HashSet::new());
    for section in ["libraries", "plugins"] {
        for (alias, mut options) in rest.take(section).into_entries()? {
            let (name, mut version) =
                take_coordinates(&mut options, section).ok_or_else(malformed)?;
            if let Some(reference) = version.take("ref").into_text()? {
                options.put("version", version);
                version = (*by_name.get(reference.as_str()).ok_or_else(malformed)?).clone();
                used.insert(reference);
            }
            let entry = Dependency::new(&name, rich_version(&version));
            // A library without a version gets it from a bill of materials, which a plugin may apply.
            if section == "plugins" || ["bom", "dependencies"].iter().any(|end| name.ends_with(end))
            {
                listing.settings.insert(format!("{entry:?}"));
            }
            if section == "libraries" {
                listing.dependencies.push(entry);
            }
            let range = take_range(version, &mut options);
            let request = Request::new(&format!("{section} {alias}").into(), name, range);
            outline.requests.push(Request { options, ..request });
        }
    }
    // Only a build script can say what any other version is for.
    let unused = versions.iter().filter(|(name, _)| !used.contains(name.as_str())).cloned();
    rest.put("versions", Tree::Map(unused.collect()));
    Ok(listing.with_outline(outline.with_rest(rest)))
}

/// The name, and the version as it is written.
fn take_coordinates(entry: &mut Tree, section: &str) -> Option<(String, Tree)> {
    if let Tree::Text(_) = entry {
        let entry = std::mem::take(entry);
        let (name, version) = match section {
            "plugins" => entry.text()?.split_once(':').unwrap_or((entry.text()?, "")),
            _ => split_coordinates(entry.text()?),
        };
        return Some((name.to_owned(), Tree::Text(version.into())));
    }
    let field = |key: &str| entry.get(key).text();
    let name = match field("module").or(field("id")) {
        Some(name) => name.to_owned(),
        None => format!("{}:{}", field("group")?, field("name")?),
    };
    Some((name, entry.take("version")))
}

/// A rich version has one range that may be bumped. Its other keys go to `options`.
fn take_range(mut version: Tree, options: &mut Tree) -> String {
    let key = ["strictly", "require", "prefer"].into_iter().find(|key| version.has(key));
    let range = match key {
        Some(key) => version.take(key),
        None if version.text().is_some() => std::mem::take(&mut version),
        None => Tree::Nothing,
    };
    options.put(key.unwrap_or("version"), version);
    range.text().unwrap_or_default().to_owned()
}

fn rich_version(value: &Tree) -> Version {
    let firm = value.get("strictly").text().or(value.get("require").text()).or(value.text());
    match firm {
        Some(version) if value.entries().len() <= 1 => {
            Version::declared(version.trim_end_matches("!!"))
        }
        _ if *value == Tree::Nothing => Version::Open(String::new()),
        _ => Version::Open(format!("{value:?}")),
    }
}
