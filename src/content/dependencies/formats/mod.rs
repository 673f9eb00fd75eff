//! One file per package manager. To add a format, write its parser and list it in [`FORMATS`].

mod bun;
mod bundler;
mod cargo;
mod composer;
mod dart;
mod gemfile;
mod go;
mod gradle;
mod gradle_script;
mod maven;
mod npm;
mod npm_lock;
mod npm_spec;
mod nuget;
mod pip;
mod pnpm;
mod pyproject;
mod python;
mod swift;
mod syntax;
mod table;
mod xml;
mod yarn;

use super::Ecosystem::{self, *};
use super::Listing;
use super::outline::Outline;
use crate::base::text::{self, listed};
use crate::base::{Error, RepoPath, Result};
use crate::change::role::Role;

type Parser = fn(&str) -> Result<Listing>;

/// File names in lower case, in which `*` stands for any text. The first match decides.
const FORMATS: &[(&str, Ecosystem, Parser)] = &[
    ("package-lock.json npm-shrinkwrap.json", Npm, npm_lock::lockfile),
    ("package.json", Npm, npm::manifest),
    ("yarn.lock", Npm, yarn::lockfile),
    ("pnpm-lock.yaml", Npm, pnpm::lockfile),
    ("pnpm-workspace.yaml", Npm, pnpm::workspace),
    ("bun.lock", Npm, bun::lockfile),
    ("cargo.lock", Cargo, cargo::lockfile),
    ("cargo.toml", Cargo, cargo::manifest),
    ("go.mod", Go, go::module),
    ("go.sum go.work.sum", Go, go::sums),
    ("*.txt *.in *.pip requirements*.lock", PyPi, pip::requirements),
    ("pyproject.toml", PyPi, pyproject::pyproject),
    ("pipfile", PyPi, pyproject::pipfile),
    ("pipfile.lock", PyPi, python::pipenv),
    ("poetry.lock uv.lock pdm.lock", PyPi, python::lockfile),
    ("gemfile*.lock *.gemfile.lock gems.locked", RubyGems, bundler::lockfile),
    ("gemfile gems.rb *.gemfile", RubyGems, gemfile::gemfile),
    ("composer.json", Composer, composer::manifest),
    ("composer.lock", Composer, composer::lockfile),
    ("packages*.lock.json", NuGet, nuget::lockfile),
    ("packages*.config", NuGet, nuget::config),
    ("*.csproj *.fsproj *.vbproj *.props *.targets", NuGet, nuget::project),
    ("dotnet-tools.json", NuGet, nuget::tools),
    ("*.gradle *.gradle.kts", Maven, gradle_script::script),
    ("*.lockfile", Maven, gradle::lockfile),
    ("*.versions.toml", Maven, gradle::catalogue),
    ("pom.xml *.pom", Maven, maven::pom),
    ("pubspec.lock", Pub, dart::lockfile),
    ("package.resolved", Swift, swift::lockfile),
];

pub fn is_known(path: &RepoPath) -> bool {
    format_of(path).is_some()
}

/// Whether a file that could have any use reads as pip's requirements do. `-r` and
/// `pyproject.toml` bring those in under any name.
pub fn has_pins(path: &RepoPath, bytes: &[u8]) -> bool {
    listed("txt in pip", &path.extension())
        && Role::of(path) != Role::Fixture
        && pip::has_a_pin(&text::decode(bytes))
}

fn format_of(path: &RepoPath) -> Option<&'static (&'static str, Ecosystem, Parser)> {
    let name = path.file_name().to_lowercase();
    let matches = |pattern: &str| match pattern.split_once('*') {
        Some((start, end)) => name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
        None => name == pattern,
    };
    FORMATS.iter().find(|(patterns, ..)| patterns.split(' ').any(matches))
}

/// An empty file lists nothing.
pub fn parse(path: &RepoPath, bytes: &[u8]) -> Result<(Ecosystem, Listing)> {
    let (_, ecosystem, parser) = format_of(path)
        .ok_or_else(|| Error::new("this kind of dependency file is not read").in_file(path))?;
    let text = text::decode(bytes);
    let listing = match text.trim() {
        "" => Ok(Listing::default().with_outline(Outline::default())),
        _ => parser(&text),
    };
    Ok((*ecosystem, listing.map_err(|error| error.in_file(path))?))
}
