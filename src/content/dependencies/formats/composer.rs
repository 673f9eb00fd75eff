//! `composer.json` and `composer.lock`.

use super::syntax::{json, malformed, required};
use crate::base::Result;
use crate::content::dependencies::outline::{
    Fields, Locked, Need, Outline, Request, VERSION, is_hash, without_version,
};
use crate::content::dependencies::tree::Tree;
use crate::content::dependencies::{Dependency, Listing, Source};

const FIELDS: Fields = Fields {
    descriptive: "description keywords homepage authors support funding license time abandoned \
        suggest",
    of_release: "require require-dev conflict provide replace autoload autoload-dev extra scripts \
        archive",
};

/// `php` and `ext-json` are the platform, and no packages.
fn is_package(name: &str) -> bool {
    name.contains('/')
}

pub fn manifest(text: &str) -> Result<Listing> {
    let (mut manifest, mut outline) = (json::<Tree>(text)?, Outline::default());
    for section in ["require", "require-dev"] {
        let (label, mut platform) = (section.into(), Tree::Nothing);
        for (name, range) in manifest.take(section).into_entries()? {
            match is_package(&name) {
                true => outline.requests.push(Request::new(&label, name, required(range)?)),
                false => platform.put(&name, range),
            }
        }
        manifest.put(section, platform);
    }
    Ok(Listing::default().with_outline(outline.with_rest(manifest)))
}

pub fn lockfile(text: &str) -> Result<Listing> {
    let mut lock: Tree = json(text)?;
    if !lock.has("packages") {
        return Err(malformed());
    }
    lock.take_all("_readme content-hash plugin-api-version");
    let (mut listing, mut outline) = (Listing::default(), Outline::default());
    for section in ["packages", "packages-dev"] {
        for mut entry in lock.take(section).into_items()? {
            let (name, version) = (required(entry.take("name"))?, required(entry.take("version"))?);
            listing.dependencies.push(resolved(&name, &version, &entry));
            for needed in entry.get("require").keys().filter(|name| is_package(name)) {
                outline.need(needed, Need::Always);
            }
            outline.packages.push(locked(&name, &version, entry)?);
        }
    }
    // Composer writes an empty map as `[]` or as `{}`, depending on its version.
    for (_, value) in lock.entries_mut().iter_mut().filter(|(_, it)| *it == Tree::List(Vec::new()))
    {
        *value = Tree::Map(Vec::new());
    }
    Ok(listing.with_outline(outline.with_rest(lock)))
}

fn resolved(name: &str, version: &str, entry: &Tree) -> Dependency {
    let download = entry.get(if entry.has("dist") { "dist" } else { "source" });
    let field = |key| download.get(key).text().unwrap_or_default().to_owned();
    let source = download.has("url").then(|| match field("type").as_str() {
        "path" => Source::Path(field("url")),
        "git" => Source::Git(format!("{}#{}", field("url"), field("reference"))),
        _ => Source::Registry(field("url")),
    });
    let checksum = Some(field("shasum")).filter(|sum| !sum.is_empty());
    Dependency::exact(name, version).with_source(source).with_checksums(checksum)
}

/// A release is a commit of the package's repository, so the commit stands for its hash.
fn locked(name: &str, version: &str, mut entry: Tree) -> Result<Locked> {
    let is_folder = entry.get("dist").get("type").text() == Some("path");
    let (mut addresses, mut references, mut checksums) = (Vec::new(), Vec::new(), Vec::new());
    for key in ["source", "dist"] {
        let Some(download) = entry.at_mut(key) else { continue };
        let mut take = |key| Ok(download.take(key).into_text()?.unwrap_or_default());
        let [url, reference, shasum]: [Result<String>; 3] =
            ["url", "reference", "shasum"].map(&mut take);
        let (url, reference) = (url?, reference?);
        let url = if is_hash(&reference) { url.replace(&reference, VERSION) } else { url };
        addresses.push(without_version(&url, version.trim_start_matches('v')));
        checksums.extend([reference.clone(), shasum?].into_iter().filter(|it| !it.is_empty()));
        references.push(reference);
    }
    let is_one_commit = references.iter().all(|it| Some(it) == references.first());
    entry.put("reference", is_one_commit.into());
    let address = addresses.join(" ");
    Ok(Locked {
        source: Some(if is_folder { Source::Path(address) } else { Source::Registry(address) }),
        checksums: checksums.into_iter().collect(),
        ..Locked::new(name, version, entry, &FIELDS)
    })
}
