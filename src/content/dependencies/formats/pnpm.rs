//! `pnpm-lock.yaml`, and the catalogues of `pnpm-workspace.yaml`. The keys of `packages` have the
//! real names, whatever the aliases.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use super::npm_spec::{self, SECTIONS, declared, depend, need_of, pairs, request, split_name};
use super::syntax::{label, malformed, required, yaml};
use crate::base::Result;
use crate::content::dependencies::outline::{Fields, Locked, Need, Outline};
use crate::content::dependencies::tree::Tree;
use crate::content::dependencies::{Listing, Source};

const FIELDS: Fields = Fields {
    descriptive: "dev optional deprecated engines libc transitivePeerDependencies",
    of_release: "dependencies peerDependencies peerDependenciesMeta bundledDependencies cpu os",
};

pub fn workspace(text: &str) -> Result<Listing> {
    let [mut rest] = <[Tree; 1]>::try_from(yaml(text)?).map_err(|_| malformed())?;
    let mut catalogues = rest.take("catalogs").into_entries()?;
    catalogues.push(("".into(), rest.take("catalog")));
    let mut outline = Outline::default();
    for (catalogue, ranges) in catalogues {
        let section = label(catalogue)?;
        for (name, range) in ranges.into_entries()? {
            outline.requests.push(request(&section, &name, &required(range)?));
        }
    }
    Ok(Listing::default().with_outline(outline.with_rest(rest)))
}

#[derive(Default)]
struct Reader {
    /// Before version 6, a key is `/name/1.2.3_peer@4.5.6` and not `name@1.2.3(peer@4.5.6)`.
    has_old_keys: bool,
    listing: Listing,
    outline: Outline,
}

pub fn lockfile(text: &str) -> Result<Listing> {
    let (mut reader, mut documents) = (Reader::default(), yaml::<Tree>(text)?);
    for (index, lock) in documents.iter_mut().enumerate() {
        let format = lock.get("lockfileVersion").text().ok_or_else(malformed)?;
        reader.has_old_keys =
            format.split('.').next().and_then(|n| n.parse::<u32>().ok()) < Some(6);
        reader.read_projects(index, lock)?;
        reader.read_packages(lock)?;
    }
    Ok(reader.listing.with_outline(reader.outline.with_rest(Tree::List(documents))))
}

impl Reader {
    fn read_projects(&mut self, document: usize, lock: &mut Tree) -> Result<()> {
        for (name, entries) in lock.take("catalogs").into_entries()? {
            self.read_section(&label(format!("catalog {name}"))?, entries, Need::Always)?;
        }
        let mut projects = lock.take("importers").into_entries()?;
        // Before version 9, a lone project is written at the top.
        projects.push((".".into(), lock.take_all(&(SECTIONS.join(" ") + " specifiers"))));
        for (folder, mut project) in projects {
            let user = |section| label(format!("{document} {folder} {section}"));
            let (section, specifiers) = (user("specifiers")?, project.take("specifiers"));
            let asked = pairs(&specifiers).map(|(name, range)| request(&section, name, range));
            self.outline.requests.extend(asked);
            for section in SECTIONS {
                self.read_section(&user(section)?, project.take(section), need_of(section))?;
            }
            lock.put(&folder, project);
        }
        Ok(())
    }

    fn read_section(&mut self, user: &Arc<str>, entries: Tree, need: Need) -> Result<()> {
        for (name, entry) in entries.into_entries()? {
            let range = entry.get("specifier").text();
            self.outline.requests.extend(range.map(|range| request(user, &name, range)));
            let reference = entry.get("version").text().or(entry.text()).ok_or_else(malformed)?;
            self.depend(user, (&name, range.unwrap_or_default()), reference, need);
        }
        Ok(())
    }

    /// `reference` is a version, or else the key of another package, or an address.
    fn depend(
        &mut self,
        user: &Arc<str>,
        (name, range): (&str, &str),
        reference: &str,
        need: Need,
    ) {
        let own = self.without_peers(reference);
        let is_version = own.starts_with(|c: char| c.is_ascii_digit()) && !own.contains(['@', '/']);
        let (real, version) = if is_version { (name, own) } else { self.split_key(reference) };
        let is_address = version.is_empty() || npm_spec::address(version).is_some();
        if is_address || real != name {
            let target = if is_address { own } else { real };
            self.outline.redirects.insert((name.to_owned(), target.to_owned()));
        }
        let range = npm_spec::unalias(name, range).1;
        let range = if npm_spec::address(range).is_some() { "" } else { range };
        let need = if is_address { Need::Maybe } else { need };
        let pair = (if is_address { name } else { real }, range);
        depend(&mut self.outline, user, pair, Some(version), need);
    }

    fn read_packages(&mut self, lock: &mut Tree) -> Result<()> {
        let mut packages = lock.take("packages").into_entries()?;
        // From version 9 on, what a package uses is in a snapshot for each set of peers.
        let mut snapshots = lock.take("snapshots").into_entries()?;
        let mut used = HashMap::<String, BTreeSet<String>>::new();
        let mut patches = BTreeSet::new();
        for (key, entry) in packages.iter_mut().chain(&mut snapshots) {
            let (name, version) = self.split_key(key);
            let user = label(format!("{name}@{version}"))?;
            let patch = key.split(['(', ')']).nth(1).filter(|it| it.starts_with("patch_hash="));
            patches.extend(patch.map(|patch| format!("{name} {patch}")));
            let names = used.entry(user.to_string()).or_default();
            for section in ["dependencies", "optionalDependencies"] {
                for (name, reference) in entry.take(section).into_entries()? {
                    self.depend(&user, (&name, ""), &required(reference)?, need_of(section));
                    names.insert(name.into());
                }
            }
        }
        lock.put("patchedDependencies", patches.into_iter().collect());
        let mut listed = HashSet::new();
        for (key, mut entry) in packages {
            let (name, version) = self.split_key(&key);
            let id = format!("{name}@{version}");
            // Which peers a package gets follows from the rest of the file.
            let peers: HashSet<_> = (["peerDependencies", "peerDependenciesMeta"].iter())
                .flat_map(|section| entry.get(section).keys())
                .collect();
            // Before version 9 a package has an entry for each set of peers. The first has the names.
            let names = used.remove(&id).into_iter().flatten();
            let names: Tree = names.filter(|name| !peers.contains(name.as_str())).collect();
            entry.put("dependencies", names);
            self.add_package(name, version, entry)?;
            listed.insert(id);
        }
        for (key, mut snapshot) in snapshots {
            let (name, version) = self.split_key(&key);
            snapshot.take_all(FIELDS.descriptive);
            if !snapshot.entries().is_empty() || !listed.contains(&format!("{name}@{version}")) {
                lock.put(&key, snapshot);
            }
        }
        Ok(())
    }

    fn add_package(&mut self, name: &str, version: &str, mut entry: Tree) -> Result<()> {
        let mut take = |key| entry.take(&format!("resolution.{key}")).into_text();
        let (integrity, commit) = (take("integrity")?, take("commit")?.unwrap_or_default());
        let [repo, directory, tarball] = ["repo", "directory", "tarball"].map(take);
        let source = (repo?.map(|repo| Source::Git(format!("{repo}#{commit}"))))
            .or(directory?.map(Source::Path))
            .or(tarball?.as_deref().map(Source::at));
        // These two are given where the key is an address.
        let stated = |key, or| entry.get(key).text().unwrap_or(or);
        let resolved = declared(stated("name", name), stated("version", version));
        let resolved = resolved.with_source(source.clone()).with_checksums(integrity.clone());
        self.listing.dependencies.push(resolved);
        let checksums = integrity.into_iter().collect();
        let locked = Locked { checksums, ..Locked::new(name, version, entry, &FIELDS) };
        self.outline.packages.push(locked.downloaded_from(source));
        Ok(())
    }

    fn without_peers<'a>(&self, text: &'a str) -> &'a str {
        let is_version = text.starts_with(|c: char| c.is_ascii_digit());
        let mark = if self.has_old_keys && is_version { '_' } else { '(' };
        text.split(mark).next().unwrap_or(text)
    }

    fn split_key<'a>(&self, key: &'a str) -> (&'a str, &'a str) {
        let key = key.trim_start_matches('/');
        match key.rsplit_once('/').filter(|_| self.has_old_keys) {
            Some((name, version)) => (name, self.without_peers(version)),
            None => split_name(key.split('(').next().unwrap_or(key)),
        }
    }
}
