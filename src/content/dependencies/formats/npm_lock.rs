//! `package-lock.json`.

use foldhash::HashMap;

use super::npm_spec::{self, SECTIONS, declared, depend, need_of, pairs, request};
use super::syntax::{json, label};
use crate::base::{Result, folders_above};
use crate::content::dependencies::outline::{Fields, Locked, Outline};
use crate::content::dependencies::tree::{Entries, Tree};
use crate::content::dependencies::{Dependency, Listing, Source};

const MODULES: &str = "node_modules/";

const FIELDS: Fields = Fields {
    descriptive: "dev devOptional optional peer deprecated engines funding libc license",
    of_release: "dependencies optionalDependencies peerDependencies peerDependenciesMeta \
        bundleDependencies acceptDependencies workspaces bin cpu os",
};

/// Entries by the folder that each is installed in.
type Folders = Entries;

pub fn lockfile(text: &str) -> Result<Listing> {
    let mut lock: Tree = json(text)?;
    // The project's own version, which npm copies from `package.json`.
    lock.take("version");
    let has_packages = lock.has("packages");
    let (packages, tree) = (lock.take("packages").into_entries()?, lock.take("dependencies"));
    let mut outline = Outline::default();
    let of_packages = read(packages, "packages", &mut outline, &mut lock)?;
    // Version 2 repeats version 1's tree for old clients, and npm ignores it.
    let of_tree = read(flatten(tree)?, "tree", &mut outline, &mut lock)?;
    let dependencies = if has_packages { of_packages } else { of_tree };
    Ok(Listing::from_iter(dependencies).with_outline(outline.with_rest(lock)))
}

/// Version 1's tree, in the form of later versions.
fn flatten(tree: Tree) -> Result<Folders> {
    let (mut unread, mut folders) = (vec![(String::new(), tree)], Folders::new());
    while let Some((above, tree)) = unread.pop() {
        for (name, mut entry) in tree.into_entries()? {
            let folder = label(format!("{above}{MODULES}{name}"))?;
            unread.push((format!("{folder}/"), entry.take("dependencies")));
            let requires = entry.take("requires");
            entry.put("dependencies", requires);
            let version = entry.take("version").into_text()?.unwrap_or_default();
            let (real, version) = npm_spec::unalias(&name, &version);
            entry.put("version", Tree::Text(version.into()));
            if real != name {
                entry.put("name", Tree::Text(real.into()));
            }
            folders.push(((*folder).into(), entry));
        }
    }
    Ok(folders)
}

fn read(
    folders: Folders,
    part: &str,
    outline: &mut Outline,
    rest: &mut Tree,
) -> Result<Vec<Dependency>> {
    link(&folders, part, outline)?;
    let mut dependencies = Vec::new();
    for (folder, mut entry) in folders {
        let version = entry.take("version").into_text()?;
        let Some((_, installed_as)) = split_folder(&folder) else {
            let name = entry.get("name").text().or(folder.rsplit('/').next());
            if let Some((name, version)) = name.zip(version).filter(|_| !folder.is_empty()) {
                let source = Some(Source::Path(folder.to_string()));
                dependencies.push(Dependency::exact(name, version).with_source(source));
            }
            rest.put(
                if folder.is_empty() { part } else { &folder },
                project(&folder, entry, outline)?,
            );
            continue;
        };
        let name = entry.take("name").into_text()?.unwrap_or_else(|| installed_as.to_owned());
        let integrity = entry.take("integrity").into_text()?;
        let resolved = entry.take("resolved").into_text()?;
        let source = match resolved {
            Some(target) if entry.has("link") => Some(Source::Path(target)),
            // `false` stands for none in some bundled packages.
            _ => (version.as_deref().and_then(npm_spec::address))
                .or(resolved.filter(|it| it != "false").as_deref().map(Source::at)),
        };
        // A link has no version: its target has an entry of its own.
        if let Some(version) = &version {
            let entry = declared(&name, version).with_checksums(integrity.clone());
            dependencies.push(entry.with_source(source.clone()));
        }
        let is_bundled = entry.has("inBundle") || entry.has("bundled");
        // A new command could take the place of one that the scripts call.
        let commands = Tree::from_iter(entry.get("bin").keys());
        let mut locked = Locked {
            variant: [part, installed_as, if is_bundled { "bundled" } else { "" }].join(" "),
            checksums: integrity.iter().flat_map(|it| it.split(' ')).map(Into::into).collect(),
            ..Locked::new(&name, &version.unwrap_or_default(), entry, &FIELDS)
        };
        locked.fixed.put("bin", commands);
        outline.packages.push(locked.downloaded_from(source));
    }
    Ok(dependencies)
}

/// What stands before and after the last `node_modules/`.
fn split_folder(folder: &str) -> Option<(&str, &str)> {
    let mut slashes = memchr::memrchr_iter(b'/', folder.as_bytes());
    slashes.find_map(|at| Some((folder[..=at].strip_suffix(MODULES)?, &folder[at + 1..])))
}

/// The entry of the project, or of one of its workspaces, copies a `package.json`.
fn project(folder: &str, mut entry: Tree, outline: &mut Outline) -> Result<Tree> {
    for section in SECTIONS {
        let label = label(format!("{folder} {section}"))?;
        let asked = entry.take(section);
        outline.requests.extend(pairs(&asked).map(|(name, range)| request(&label, name, range)));
    }
    entry.take_all(FIELDS.descriptive);
    Ok(entry)
}

/// Looks for each dependency as Node does: in the user's own folder, then in those above.
fn link(folders: &Folders, part: &str, outline: &mut Outline) -> Result<()> {
    let has_project =
        !outline.requests.is_empty() || folders.iter().any(|(folder, _)| folder.is_empty());
    // By the user's folder, then by name.
    let versions: HashMap<(&str, &str), &str> = (folders.iter())
        .filter_map(|(folder, entry)| {
            let (above, name) = split_folder(folder)?;
            Some(((above.trim_end_matches('/'), name), entry.get("version").text().unwrap_or("")))
        })
        .collect();
    for (folder, entry) in folders {
        let user = match split_folder(folder) {
            Some((_, name)) => {
                [part, " ", name, "@", entry.get("version").text().unwrap_or("")].concat()
            }
            None => format!("{part} {folder}"),
        };
        let (user, folder) = (label(user)?, label(folder)?);
        for section in SECTIONS {
            for (name, range) in pairs(entry.get(section)) {
                let mut places = [&*folder].into_iter().chain(folders_above(&folder)).chain([""]);
                let version = places.find_map(|place| versions.get(&(place, name)).copied());
                depend(outline, &user, (name, range), version, need_of(section));
            }
        }
    }
    // Without an entry for the project, anything at the top may be its own dependency.
    if !has_project {
        let project = part.into();
        for (folder, entry) in folders {
            if let Some(("", name)) = split_folder(folder) {
                outline.link(&project, name, "", Some(entry.get("version").text().unwrap_or("")));
            }
        }
    }
    Ok(())
}
