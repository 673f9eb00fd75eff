//! The `"name": "range"` pairs that npm, pnpm, Yarn and Bun share.

use std::sync::Arc;

use crate::content::dependencies::outline::{Need, Outline, Request};
use crate::content::dependencies::tree::Tree;
use crate::content::dependencies::{Dependency, Source, Version};

pub const SECTIONS: [&str; 4] =
    ["dependencies", "devDependencies", "optionalDependencies", "peerDependencies"];

/// What the pair resolves to. The range may be an address, or an alias: `npm:other@1.2.3`.
pub fn declared(name: &str, range: &str) -> Dependency {
    let (name, range) = unalias(name, range);
    let version = range.trim_start_matches(['=', 'v']);
    match semver::Version::parse(version) {
        Ok(_) => Dependency::exact(name, version),
        Err(_) => {
            Dependency::new(name, Version::Open(range.to_owned())).with_source(address(range))
        }
    }
}

pub fn address(range: &str) -> Option<Source> {
    range.contains([':', '/']).then(|| Source::at(range))
}

pub fn request(section: &Arc<str>, name: &str, range: &str) -> Request {
    let (real, range) = unalias(name, range);
    let mut request = Request::new(section, name, range);
    if real != name {
        request.options.put("alias", Tree::Text(real.into()));
    }
    request
}

/// Notes that `user` depends on the pair, and gets `version` for it.
pub fn depend(
    outline: &mut Outline,
    user: &Arc<str>,
    (name, range): (&str, &str),
    version: Option<&str>,
    need: Need,
) {
    let (real, range) = unalias(name, range);
    let is_address = address(range).is_some();
    if is_address || real != name {
        let target = if is_address { range } else { real };
        outline.redirects.insert((name.to_owned(), target.to_owned()));
    }
    outline.need(real, need);
    outline.link(user, name, range, version);
}

/// The pairs of one section of a lockfile's entry.
pub fn pairs(section: &Tree) -> impl Iterator<Item = (&str, &str)> {
    section.entries().iter().map(|(name, range)| (name.as_str(), range.text().unwrap_or_default()))
}

/// A peer may be left to the user of the package.
pub fn need_of(section: &str) -> Need {
    if matches!(section, "peerDependencies" | "optionalDependencies") {
        Need::Maybe
    } else {
        Need::Always
    }
}

pub fn unalias<'a>(name: &'a str, range: &'a str) -> (&'a str, &'a str) {
    range.strip_prefix("npm:").map_or((name, range), |target| match split_name(target) {
        // Yarn also writes `npm:` before a plain range.
        (only, "") if only.starts_with(|c: char| !c.is_alphabetic() && c != '@') => (name, only),
        ("latest", "") => (name, target),
        real => real,
    })
}

/// `@acme/pad@^1` as `@acme/pad` and `^1`.
pub fn split_name(text: &str) -> (&str, &str) {
    let at = text.match_indices('@').map(|(at, _)| at).find(|&at| at > 0);
    at.map_or((text, ""), |at| (&text[..at], &text[at + 1..]))
}
