//! `yarn.lock`: Yarn 1's own syntax, and the YAML of later versions.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::npm::{split_name, unalias};
use super::syntax::{each_line, yaml};
use crate::base::Result;
use crate::content::dependencies::{Dependency, Listing, Source, Version};

pub fn lockfile(text: &str) -> Result<Listing> {
    let is_berry = text.lines().any(|line| line.trim_start_matches('"').starts_with("__metadata"));
    if is_berry { berry(text) } else { classic(text) }
}

fn classic(text: &str) -> Result<Listing> {
    let mut entries = Vec::new();
    each_line(text, |line| {
        let content = line.trim_start();
        match line.len() - content.len() {
            _ if content.starts_with('#') => {}
            0 => {
                // All the requests of a heading lead to one package, so the first will do.
                let request = content.strip_suffix(':')?.split(',').next()?.trim_matches('"');
                let (name, range) = split_name(request);
                let local = Some(Source::at(range)).filter(|at| matches!(at, Source::Path(_)));
                entries.push(Dependency::open(unalias(name, range).0, range).with_source(local));
            }
            2 => {
                let (key, value) = content.split_once(' ').unwrap_or((content, ""));
                let (entry, value) = (entries.last_mut()?, value.trim().trim_matches('"'));
                match key.trim_matches(['"', ':']) {
                    "version" => entry.version = Version::Exact(value.into()),
                    "resolved" => entry.source = Some(Source::at(value)),
                    "integrity" => entry.checksums = value.split(' ').map(Into::into).collect(),
                    _ => {}
                }
            }
            _ => {}
        }
        Some(())
    })?;
    Ok(Listing::from_iter(entries))
}

#[derive(Deserialize)]
struct Resolved {
    version: String,
    /// Has the real name. Only `__metadata` lacks it.
    resolution: Option<String>,
    checksum: Option<String>,
}

fn berry(text: &str) -> Result<Listing> {
    let entry = |Resolved { version, resolution, checksum }| {
        let resolution = resolution?;
        let (name, reference) = split_name(&resolution);
        // A patch names the package that it is applied to, with its colons escaped.
        let patched = reference.strip_prefix("patch:").map(|inner| split_name(inner).1);
        let reference = patched.unwrap_or(reference).replace("%3A", ":");
        let source = (!reference.starts_with("npm:")).then(|| Source::at(&reference));
        Some(Dependency::exact(name, version).with_source(source).with_checksums(checksum))
    };
    let documents = yaml::<BTreeMap<String, Resolved>>(text)?.into_iter();
    Ok(documents.flat_map(BTreeMap::into_values).filter_map(entry).collect())
}
