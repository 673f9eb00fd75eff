//! `package.json`.

use super::npm_spec::{SECTIONS, declared, request, split_name};
use super::syntax::{json, required};
use crate::base::Result;
use crate::content::dependencies::outline::{Outline, Request};
use crate::content::dependencies::tree::{Tree, malformed};
use crate::content::dependencies::{Dependency, Listing};

pub fn manifest(text: &str) -> Result<Listing> {
    let mut manifest @ Tree::Map(_) = json(text)? else { return Err(malformed()) };
    let (mut listing, mut outline) = (Listing::default(), Outline::default());
    for section in SECTIONS {
        let label = section.into();
        for (name, range) in manifest.take(section).into_entries()? {
            let range = required(range)?;
            let mut entry = declared(&name, &range);
            // Whoever uses the package chooses its peers.
            if section == "peerDependencies" {
                entry.version.leave_open();
            }
            listing.dependencies.push(entry);
            outline.requests.push(request(&label, &name, &range));
        }
    }
    if let Some(manager) = manifest.take("packageManager").into_text()? {
        let (name, version) = split_name(&manager);
        let (version, hash) =
            version.split_once('+').map_or((version, None), |(a, b)| (a, Some(b)));
        let checksums = hash.into_iter().map(str::to_owned).collect();
        outline
            .requests
            .push(Request { checksums, ..request(&"packageManager".into(), name, version) });
    }
    manifest.at_mut("scripts").map(Tree::sort_keys);
    let mut found = Vec::new();
    let of_pnpm = manifest.get("pnpm").get("overrides");
    for tree in [manifest.get("overrides"), manifest.get("resolutions"), of_pnpm] {
        overrides("", tree, &mut found);
    }
    listing.override_with(found);
    Ok(listing.with_outline(outline.with_rest(manifest)))
}

/// A selector ends in the package that it is about: `pad`, `pad@1`, `**/@acme/pad` or `a>pad`.
fn overrides(selector: &str, value: &Tree, found: &mut Vec<Dependency>) {
    if let Some(range) = value.text() {
        let is_name = |part: &&str| part.starts_with(|c: char| c.is_alphabetic() || c == '@');
        let last = selector.rsplit('>').find(is_name).unwrap_or(selector);
        let slash = last
            .rmatch_indices('/')
            .map(|(at, _)| at)
            .find(|&at| !last[..at].rsplit('/').next().is_some_and(|scope| scope.starts_with('@')));
        let name = split_name(slash.map_or(last, |at| &last[at + 1..])).0;
        let entry = declared(name, range).into_constraint();
        // A fork takes the place of the package that is named.
        if entry.name != name {
            found.push(Dependency::open(name, range).into_constraint());
        }
        found.push(entry);
    }
    for (key, inner) in value.entries() {
        overrides(if key == "." { selector } else { key }, inner, found);
    }
}
