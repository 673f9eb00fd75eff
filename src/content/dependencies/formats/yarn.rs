//! `yarn.lock`: Yarn 1's own syntax, and the YAML of later versions. In both, a heading lists the
//! requests that lead to one package.

use foldhash::{HashMap, HashMapExt};

use super::npm_spec::{self, depend, need_of, pairs, request, split_name, unalias};
use super::syntax::{each_line, label, malformed, required, yaml};
use crate::base::Result;
use crate::content::dependencies::outline::{Fields, Locked, Outline};
use crate::content::dependencies::tree::{Entries, Tree};
use crate::content::dependencies::{Dependency, Listing, Source, Version};

const FIELDS: Fields = Fields {
    descriptive: "",
    of_release: "dependencies optionalDependencies peerDependencies peerDependenciesMeta bin \
        conditions dependenciesMeta",
};

pub fn lockfile(text: &str) -> Result<Listing> {
    let is_berry = text.lines().any(|line| line.trim_start_matches('"').starts_with("__metadata"));
    let mut lock = match is_berry {
        true => <[Tree; 1]>::try_from(yaml(text)?).map(|[it]| it).map_err(|_| malformed())?,
        false => classic_syntax(text)?,
    };
    let rest = lock.take_all("__metadata");
    let entries = lock.into_entries()?;
    let (mut listing, mut outline) = (Listing::default(), Outline::default());
    link(&entries, &mut outline)?;
    for (heading, entry) in entries {
        let (resolved, locked) =
            if is_berry { berry(entry, &mut outline)? } else { classic(&heading, entry)? };
        let package = label(locked.name.clone())?;
        for (name, range) in requests(&heading) {
            let target = target_of(name, range);
            if name != &*package || target != name {
                outline.redirects.insert((name.to_owned(), format!("{target} {package}")));
            }
        }
        listing.dependencies.push(resolved);
        outline.packages.push(locked);
    }
    Ok(listing.with_outline(outline.with_rest(rest)))
}

/// Headings, their fields, and the fields' own pairs, each two spaces deeper.
fn classic_syntax(text: &str) -> Result<Tree> {
    let mut lock = Tree::Map(Vec::new());
    each_line(text, |line| {
        let content = line.trim_start_matches(' ');
        let indent = line.len() - content.len();
        if content.starts_with('#') {
            return Some(());
        }
        let parent =
            (0..indent / 2).try_fold(&mut lock, |tree, _| match tree.entries_mut().last_mut() {
                Some((_, inner @ Tree::Map(_))) if indent % 2 == 0 && indent <= 4 => Some(inner),
                _ => None,
            })?;
        match content.strip_suffix(':') {
            Some(key) if indent == 0 => parent.put(key, Tree::Map(Vec::new())),
            Some(key) => parent.put(key.trim_matches('"'), Tree::Map(Vec::new())),
            None => {
                let (key, value) = content.split_once(' ').filter(|_| indent >= 2)?;
                let value = value.trim().trim_matches('"');
                // Yarn would read an escape, or a second value.
                (!value.contains(['\\', '"'])).then_some(())?;
                parent.put(key.trim_matches(['"', ':']), Tree::Text(value.into()));
            }
        }
        Some(())
    })?;
    without_repeats(lock).ok_or_else(malformed)
}

fn without_repeats(tree: Tree) -> Option<Tree> {
    let Tree::Map(entries) = tree else { return Some(tree) };
    let checked = entries.into_iter().map(|(key, value)| Some((key, without_repeats(value)?)));
    Tree::map_without_repeats(checked.collect::<Option<_>>()?)
}

fn requests(heading: &str) -> impl Iterator<Item = (&str, &str)> {
    heading.split(',').map(|request| split_name(request.trim().trim_matches('"')))
}

/// The package or the address that a request asks for. Yarn itself patches some packages.
fn target_of<'a>(name: &'a str, range: &'a str) -> &'a str {
    let (real, range) = unalias(name, range);
    let is_patched_by_yarn = range.starts_with("patch:") && range.contains("builtin<compat/");
    if npm_spec::address(range).is_some() && !is_patched_by_yarn { range } else { real }
}

fn link(entries: &Entries, outline: &mut Outline) -> Result<()> {
    let mut versions = HashMap::new();
    for (heading, entry) in entries {
        let version = entry.get("version").text();
        for (name, range) in requests(heading) {
            if versions.insert((name, range.trim_start_matches("npm:")), version).is_some() {
                return Err(malformed());
            }
            outline.link(&range.into(), name, unalias(name, range).1, version);
        }
    }
    for (heading, entry) in entries {
        let name = requests(heading).next().unwrap_or_default().0;
        let user = label(format!("{name} {}", entry.get("version").text().unwrap_or_default()))?;
        for section in ["dependencies", "optionalDependencies"] {
            for (name, range) in pairs(entry.get(section)) {
                let version = versions.get(&(name, range.trim_start_matches("npm:")));
                depend(outline, &user, (name, range), version.copied().flatten(), need_of(section));
            }
        }
    }
    Ok(())
}

fn classic(heading: &str, mut entry: Tree) -> Result<(Dependency, Locked)> {
    // All the requests of a heading lead to one package, so the first will do.
    let (name, range) = requests(heading).next().unwrap_or_default();
    let local = Some(Source::at(range)).filter(|at| matches!(at, Source::Path(_)));
    let name = unalias(name, range).0;
    let version = entry.take("version").into_text()?;
    let address = entry.take("resolved").into_text()?;
    let integrity = entry.take("integrity").into_text()?;
    let mut checksums: Vec<_> =
        integrity.iter().flat_map(|it| it.split(' ')).map(String::from).collect();
    let mut source = address.as_deref().map(Source::at).or(local);
    let resolved = version.clone().map_or(Version::Open(range.to_owned()), Version::Exact);
    let resolved = Dependency::new(name, resolved)
        .with_source(source.clone())
        .with_checksums(checksums.clone());
    // The address of an archive ends in another hash.
    if let Some(Source::Registry(address)) = &mut source
        && let Some(mark) = address.find('#')
    {
        checksums.push(address.split_off(mark));
    }
    let mut locked = Locked::new(name, &version.unwrap_or_default(), entry, &FIELDS);
    locked.checksums.extend(checksums);
    Ok((resolved, locked.downloaded_from(source)))
}

fn berry(mut entry: Tree, outline: &mut Outline) -> Result<(Dependency, Locked)> {
    let (version, resolution) =
        (required(entry.take("version"))?, required(entry.take("resolution"))?);
    let checksum = entry.take("checksum").into_text()?;
    let (name, reference) = split_name(&resolution);
    // A patch names the package that it is applied to, with its colons escaped.
    let patched = reference.strip_prefix("patch:").map(|inner| split_name(inner).1);
    let original = patched.unwrap_or(reference).replace("%3A", ":");
    let source = (!original.starts_with("npm:")).then(|| Source::at(&original));
    let resolved = Dependency::exact(name, &version).with_source(source.clone());

    // A workspace's entry copies its `package.json`.
    if reference.starts_with("workspace:") {
        for section in ["dependencies", "peerDependencies"] {
            let (label, asked) = (label(format!("{resolution} {section}"))?, entry.take(section));
            outline
                .requests
                .extend(pairs(&asked).map(|(name, range)| request(&label, name, range)));
        }
    }
    // A new command could take the place of one that the scripts call.
    let commands = Tree::from_iter(entry.get("bin").keys());
    let built = entry.get("dependenciesMeta").entries().iter().filter(|(_, it)| it.has("built"));
    let built = Tree::Map(built.cloned().collect());
    let mut locked = Locked::new(name, &version, entry, &FIELDS);
    locked.fixed.put("bin", commands);
    locked.fixed.put("dependenciesMeta", built);
    locked.checksums.extend(checksum.clone());
    locked.variant = reference.split(':').next().unwrap_or_default().to_owned();
    // The hash of a patch depends on the version that it is for.
    let address = match reference.split_once("&hash=") {
        Some((start, hash)) => {
            start.to_owned() + hash.trim_start_matches(|c: char| c.is_ascii_hexdigit())
        }
        None => reference.to_owned(),
    };
    let source = source.unwrap_or(Source::Registry(address));
    Ok((resolved.with_checksums(checksum), locked.downloaded_from(Some(source))))
}
