//! One file per package manager. To add a format, write its parser and list it in [`FORMATS`].

mod bun;
mod bundler;
mod cargo;
mod composer;
mod dart;
mod go;
mod gradle;
mod maven;
mod npm;
mod nuget;
mod pip;
mod pnpm;
mod python;
mod swift;
mod syntax;
mod xml;
mod yarn;

use super::Ecosystem::{self, *};
use super::Listing;
use crate::base::{Error, RepoPath, Result, text};

type Parser = fn(&str) -> Result<Listing>;

/// File names in lower case, in which `*` stands for any text. The first match decides.
const FORMATS: &[(&str, Ecosystem, Parser)] = &[
    ("package-lock.json npm-shrinkwrap.json", Npm, npm::lockfile),
    ("package.json", Npm, npm::manifest),
    ("yarn.lock", Npm, yarn::lockfile),
    ("pnpm-lock.yaml", Npm, pnpm::lockfile),
    ("bun.lock", Npm, bun::lockfile),
    ("cargo.lock", Cargo, cargo::lockfile),
    ("go.mod", Go, go::module),
    ("go.sum go.work.sum", Go, go::sums),
    ("*.txt *.in *.pip requirements*.lock", PyPi, pip::requirements),
    ("pipfile.lock", PyPi, python::pipenv),
    ("poetry.lock uv.lock pdm.lock", PyPi, python::lockfile),
    ("gemfile*.lock *.gemfile.lock gems.locked", RubyGems, bundler::lockfile),
    ("composer.lock", Composer, composer::lockfile),
    ("packages*.lock.json", NuGet, nuget::lockfile),
    ("packages*.config", NuGet, nuget::config),
    ("*.csproj *.fsproj *.vbproj *.props *.targets", NuGet, nuget::project),
    ("*.lockfile", Maven, gradle::lockfile),
    ("*.versions.toml", Maven, gradle::catalogue),
    ("pom.xml *.pom", Maven, maven::pom),
    ("pubspec.lock", Pub, dart::lockfile),
    ("package.resolved", Swift, swift::lockfile),
];

/// An empty file lists nothing.
pub fn parse(path: &RepoPath, bytes: &[u8]) -> Result<(Ecosystem, Listing)> {
    let name = path.file_name().to_lowercase();
    let matches = |pattern: &str| match pattern.split_once('*') {
        Some((start, end)) => name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
        None => name == pattern,
    };
    let format = FORMATS.iter().find(|(patterns, ..)| patterns.split(' ').any(matches));
    let (_, ecosystem, parser) = format
        .ok_or_else(|| Error::new("this kind of dependency file is not read").in_file(path))?;
    let text = text::decode(bytes);
    let listing = if text.trim().is_empty() { Ok(Listing::default()) } else { parser(&text) };
    Ok((*ecosystem, listing.map_err(|error| error.in_file(path))?))
}
