//! `Cargo.toml` and `Cargo.lock`. What is under `[[patch.unused]]` is not in the build.

use std::collections::HashMap;

use super::syntax::{label, required, toml, toml_packages};
use super::table;
use crate::base::Result;
use crate::content::dependencies::outline::{Fields, Locked, Need, Outline};
use crate::content::dependencies::tree::Tree;
use crate::content::dependencies::{Dependency, Listing, Source};

const SECTIONS: [&str; 3] = ["dependencies", "dev-dependencies", "build-dependencies"];
const FIELDS: Fields = Fields { descriptive: "", of_release: "dependencies" };

pub fn manifest(text: &str) -> Result<Listing> {
    let (mut manifest, mut outline) = (toml::<Tree>(text)?, Outline::default());
    let mut take_from = |place: &str, tables: &mut Tree| -> Result<()> {
        for section in SECTIONS {
            let requests = table::requests(format!("{place} {section}"), tables.take(section))?;
            outline.requests.extend(requests);
        }
        Ok(())
    };
    take_from("", &mut manifest)?;
    if let Some(workspace) = manifest.at_mut("workspace") {
        take_from("workspace", workspace)?;
    }
    for (target, tables) in manifest.at_mut("target").into_iter().flat_map(Tree::entries_mut) {
        take_from(&format!("target {target}"), tables)?;
    }
    Ok(Listing::default().with_outline(outline.with_rest(manifest)))
}

pub fn lockfile(text: &str) -> Result<Listing> {
    let (mut listing, mut outline) = (Listing::default(), Outline::default());
    // The workspace's own crates, and what each uses: `name`, or `name version`.
    let mut members = Vec::new();
    let rest = toml_packages(text, |mut entry| {
        let (name, version) = (required(entry.take("name"))?, required(entry.take("version"))?);
        let checksum = entry.take("checksum").into_text()?;
        // A crate in a local folder has no source.
        let source = entry.take("source").into_text()?;
        let source = source.as_deref().map_or(Source::Path(String::new()), Source::at);
        let used = entry.take("dependencies").into_items()?.into_iter().map(required);
        let used = used.collect::<Result<Vec<_>>>()?;
        let names = || used.iter().filter_map(|it| it.split(' ').next());
        names().for_each(|name| outline.need(name, Need::Always));
        // Cargo checks another crate's list against that crate, and features make it vary.
        if matches!(source, Source::Path(_)) {
            entry.put("dependencies", names().collect());
            members.push((label(name.clone())?, used));
        }
        let resolved = Dependency::exact(&name, &version).with_source(Some(source.clone()));
        listing.dependencies.push(resolved.with_checksums(checksum.clone()));
        outline.packages.push(Locked {
            source: Some(source),
            checksums: checksum.into_iter().collect(),
            ..Locked::new(&name, &version, entry, &FIELDS)
        });
        Ok(())
    })?;
    let only_version: HashMap<_, _> =
        outline.packages.iter().map(|it| (it.name.clone(), it.version.clone())).collect();
    for (member, used) in &members {
        for mut words in used.iter().map(|it| it.split(' ')) {
            let name = words.next().unwrap_or_default();
            let version = words.next().or(only_version.get(name).map(String::as_str));
            outline.link(member, name, "", version);
        }
    }
    Ok(listing.with_outline(outline.with_rest(rest)))
}
