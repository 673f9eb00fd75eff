//! The lockfiles of Pipenv, Poetry, uv and PDM.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::pip;
use super::syntax::{json, label, required, toml_packages};
use crate::base::Result;
use crate::content::dependencies::outline::{
    Fields, Locked, Need, Outline, Request, is_hash, without_version,
};
use crate::content::dependencies::tree::Tree;
use crate::content::dependencies::{Dependency, Ecosystem, Listing, Source, Version};

const FIELDS: Fields = Fields {
    descriptive: "description summary category groups optional markers marker extras \
        resolution-markers",
    of_release: "dependencies python-versions requires_python files",
};

/// What changes with any edit of the manifest, or with the tool's own version, and how uv has
/// split its work.
const STAMPS: [&str; 5] = [
    "resolution-markers",
    "metadata.content-hash",
    "metadata.content_hash",
    "_meta.hash",
    "revision",
];

/// Where a package comes from, in the keys of all four tools.
fn source(entry: &Tree) -> Option<Source> {
    let place = if entry.has("source") { entry.get("source") } else { entry };
    let any = |keys: &[&str]| {
        keys.iter().find_map(|key| match place.get(key) {
            Tree::Text(text) => Some(text.to_string()),
            _ => None,
        })
    };
    let at_commit = |url: String| match any(&["resolved_reference", "revision", "ref"]) {
        Some(commit) => Source::Git(format!("{url}#{commit}")),
        None => Source::Git(url),
    };
    let url = any(&["url", "registry", "file"]);
    match place.get("type").text() {
        Some("git") => url.map(at_commit),
        Some("directory" | "file") => url.map(Source::Path),
        _ => (any(&["git"]).map(at_commit))
            .or(any(&["path", "directory", "virtual", "editable"]).map(Source::Path))
            .or(url.as_deref().map(Source::at))
            .or(any(&["index"]).map(Source::Registry)),
    }
}

/// Every key but `_meta` is a group of packages.
pub fn pipenv(text: &str) -> Result<Listing> {
    let (mut listing, mut outline) = (Listing::default(), Outline::default());
    let mut lock: Tree = json(text)?;
    let rest = lock.take_all("_meta");
    for (group, packages) in lock.into_entries()? {
        let group = label(group)?;
        for (name, mut entry) in packages.into_entries()? {
            let version = entry.take("version").into_text()?.unwrap_or_default();
            let (version, source) = (version.trim_start_matches('='), source(&entry));
            let hashes = entry.take("hashes").into_items()?.into_iter().map(required);
            let hashes = hashes.collect::<Result<Vec<_>>>()?;
            let resolved = Dependency::new(&*name, Version::declared(version));
            listing
                .dependencies
                .push(resolved.with_source(source.clone()).with_checksums(hashes.clone()));
            outline.link(&group, &name, "", Some(version));
            let checksums = hashes.into_iter().collect();
            outline.packages.push(Locked {
                source,
                checksums,
                ..Locked::new(&name, version, entry, &FIELDS)
            });
        }
    }
    Ok(listing.with_outline(outline.with_rest(without_stamps(rest))))
}

pub fn lockfile(text: &str) -> Result<Listing> {
    let (mut listing, mut outline) = (Listing::default(), Outline::default());
    let mut rest = toml_packages(text, |mut entry| {
        let name = label(required(entry.take("name"))?)?;
        // uv omits a version that is worked out at build time.
        let (version, source) = (entry.take("version").into_text()?, source(&entry));
        let resolved = version.clone().map_or(Version::Open(String::new()), Version::Exact);
        let version = label(version.unwrap_or_default())?;
        let hashes = take_files(&mut entry, &name, &version)?;
        let resolved = Dependency::new(&*name, resolved).with_checksums(hashes.clone());
        listing.dependencies.push(resolved.with_source(source.clone()));
        let lists = [entry.take("metadata.requires-dist"), entry.take("metadata.requires-dev")];
        add_requests(&name, lists, &mut outline)?;
        take_needs(&mut entry, &format!("{name} {version}").into(), &mut outline)?;
        let checksums = hashes.into_iter().collect();
        outline.packages.push(Locked {
            source,
            checksums,
            ..Locked::new(&name, &version, entry, &FIELDS)
        });
        Ok(())
    })?;
    // A workspace's root has no entry if it is no package.
    let lists = [rest.take("manifest.requirements"), rest.take("manifest.dependency-groups")];
    add_requests("", lists, &mut outline)?;
    // A version is written beside a name only where the file has several.
    let versions: HashMap<_, _> =
        outline.packages.iter().map(|it| (it.name.as_str(), it.version.as_str())).collect();
    for link in outline.links.iter_mut().filter(|link| link.version.is_none()) {
        link.version = versions.get(link.name.as_str()).map(|version| (*version).into());
    }
    Ok(listing.with_outline(outline.with_rest(without_stamps(rest))))
}

fn without_stamps(mut rest: Tree) -> Tree {
    for path in STAMPS {
        rest.take(path);
    }
    // With a span, uv works the date out anew each time.
    if rest.get("options").has("exclude-newer-span") {
        rest.take("options.exclude-newer");
    }
    rest
}

/// Gives the hashes, and leaves in the entry where the files come from.
fn take_files(entry: &mut Tree, name: &str, version: &str) -> Result<Vec<String>> {
    let mut files = Vec::from_iter(Some(entry.take("sdist")).filter(|it| *it != Tree::Nothing));
    files.extend(entry.take("wheels").into_items()?);
    files.extend(entry.take("files").into_items()?);
    let (mut hashes, mut addresses, mut origins) = (Vec::new(), BTreeSet::new(), BTreeSet::new());
    for mut file in files {
        let hash = file.take("hash").into_text()?;
        let [url, path, file_name] = ["url", "path", "file"].map(|key| file.get(key).text());
        let address = url.or(path).or(file_name).unwrap_or_default();
        origins.insert(format!("{} {}", origin(address, name, version), hash.is_some()));
        addresses.insert(address.to_owned());
        hashes.extend(hash);
    }
    entry.put("files", addresses.into_iter().collect());
    entry.put("url", origins.into_iter().collect());
    Ok(hashes)
}

/// The same for all files of a package that one registry serves. The address of any other file is
/// kept whole.
fn origin(address: &str, name: &str, version: &str) -> String {
    let (folder, file) = address.rsplit_once('/').unwrap_or(("", address));
    if !is_file_of(&file.replace("%2B", "+"), name, version) {
        return address.to_owned();
    }
    // Registries spread files over folders that are named for a hash: `ab/cd/0123…`.
    let mut folders: Vec<_> = folder.split('/').collect();
    if folders.len() > 3 && folders.pop_if(|it| is_hash(it)).is_some() {
        for _ in 0..2 {
            folders.pop_if(|it| it.len() == 2 && it.bytes().all(|byte| byte.is_ascii_hexdigit()));
        }
    }
    without_version(&folders.join("/"), version)
}

fn is_file_of(file: &str, name: &str, version: &str) -> bool {
    let stem = [".tar.gz", ".zip", ".tar.bz2"].iter().find_map(|ending| file.strip_suffix(ending));
    let named = match file.strip_suffix(".whl") {
        Some(wheel) => wheel.split('-').next().zip(wheel.split('-').nth(1)),
        None => stem.and_then(|stem| stem.rsplit_once('-')),
    };
    file.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-+".contains(&byte))
        && named.is_some_and(|(its_name, its_version)| {
            its_version == version && Ecosystem::PyPi.key(its_name) == Ecosystem::PyPi.key(name)
        })
}

/// uv copies the requirements of the project and of its workspace members.
fn add_requests(project: &str, [main, groups]: [Tree; 2], outline: &mut Outline) -> Result<()> {
    let mut lists = groups.into_entries()?;
    lists.push(("".into(), main));
    for (group, list) in lists {
        let section = label(format!("{project} {group}"))?;
        for mut options in list.into_items()? {
            let name = required(options.take("name"))?;
            let range = options.take("specifier").into_text()?.unwrap_or_default();
            outline.requests.push(Request { options, ..Request::new(&section, name, range) });
        }
    }
    Ok(())
}

/// Leaves the names in the entry. Their markers follow from the rest of the file.
fn take_needs(entry: &mut Tree, user: &Arc<str>, outline: &mut Outline) -> Result<()> {
    let mut lists = vec![entry.take("dependencies")];
    for key in ["optional-dependencies", "dev-dependencies"] {
        lists.extend(entry.take(key).into_entries()?.into_iter().map(|(_, list)| list));
    }
    let mut names = BTreeSet::new();
    for list in &lists {
        // Poetry's table also has what is for other environments, and is not locked.
        for (name, terms) in list.entries() {
            outline.need(name, if terms.text().is_some() { Need::Always } else { Need::Maybe });
            names.insert(name.clone());
        }
        for item in list.items() {
            if let Some(name) = item.get("name").text() {
                outline.need(name, Need::Always);
                outline.link(user, name, "", item.get("version").text());
                names.insert(name.into());
            } else if let Some(request) = item.text().and_then(|it| pip::request(user, it)) {
                outline.need(&request.name, Need::Maybe);
                names.insert(request.name.into());
            }
        }
    }
    entry.put("dependencies", names.into_iter().collect());
    Ok(())
}
