//! Gradle's build scripts. A script is a program, so only plain lines are read, and all its other
//! text must stay as it is.

use std::collections::HashMap;

use super::gradle::split_coordinates;
use super::syntax::{LONGEST_SHARED_VALUE, each_line, quoted, span_of};
use crate::base::Result;
use crate::base::text::listed;
use crate::content::dependencies::Listing;
use crate::content::dependencies::outline::{Outline, Request, Rest};

const CONFIGURATIONS: &str = "implementation api only classpath processor kapt ksp";

pub fn script(text: &str) -> Result<Listing> {
    let (mut declared, mut constants) = (Vec::new(), HashMap::new());
    each_line(text, |line| {
        declared.extend(declaration(line.trim_start()).or_else(|| follows_a_variable(line)));
        constants.extend(constant(line.trim_start()));
        Some(())
    })?;
    // With any other use, a variable may also choose a package, an address or a release.
    let mut other_mentions = HashMap::<_, isize>::new();
    words(text).for_each(|word| *other_mentions.entry(word).or_default() += 1);
    for name in declared.iter().filter_map(|(_, written)| variable(written)) {
        *other_mentions.entry(name).or_default() -= 1;
    }
    constants.retain(|name, _| other_mentions.get(name) == Some(&1));

    let (mut requests, mut spans) = (Vec::new(), Vec::new());
    for (name, written) in declared {
        let version =
            variable(written).and_then(|it| constants.get(it).copied()).unwrap_or(written);
        spans.extend(span_of(version, text));
        requests.push(Request::new(&"".into(), name, version));
    }
    let outline = Outline { requests, rest: Rest::cut(text, spans), ..Outline::default() };
    Ok(Listing::default().with_outline(outline))
}

/// The name and the version in `api("group:artifact:1.2")`, `id("plugin") version "1.2"` or
/// `api group: "group", name: "artifact", version: "1.2"`.
fn declaration(line: &str) -> Option<(String, &str)> {
    let (call, rest) = line.split_at(line.find(|c: char| !c.is_ascii_alphanumeric())?);
    let rest = rest.trim_start_matches([' ', '(']);
    if matches!(call, "id" | "kotlin") {
        let (plugin, rest) = quoted(rest)?;
        let version = rest.trim_start_matches([' ', ')']).strip_prefix("version")?;
        return Some((plugin.to_owned(), quoted(version.trim_start_matches('('))?.0));
    }
    let call = call.to_lowercase();
    CONFIGURATIONS.split(' ').find(|ending| call.ends_with(ending))?;
    if let Some((group, rest)) = argument("group", rest) {
        let (name, rest) = argument("name", rest)?;
        return Some((format!("{group}:{name}"), argument("version", rest)?.0));
    }
    let (coordinates, _) = quoted(rest.strip_prefix("platform(").unwrap_or(rest))?;
    let (name, version) = split_coordinates(coordinates);
    name.contains(':').then(|| (name.to_owned(), version))
}

/// `"group:artifact:$padVersion"` is a package wherever it stands, as in a plugin's settings.
fn follows_a_variable(line: &str) -> Option<(String, &str)> {
    let (name, version) = split_coordinates(line.split('"').nth(1)?);
    let is_package = name.contains(':') && !name.contains(['/', ' ']);
    (is_package && version.starts_with('$')).then(|| (name.to_owned(), version))
}

/// The value of the named argument that comes next, and what follows it.
fn argument<'a>(name: &str, text: &'a str) -> Option<(&'a str, &'a str)> {
    let rest = text.trim_start_matches([' ', ',']).strip_prefix(name)?;
    quoted(rest.trim_start().strip_prefix([':', '='])?)
}

/// The name in `$padVersion` or `${padVersion}`.
fn variable(written: &str) -> Option<&str> {
    Some(written.strip_prefix('$')?.trim_matches(['{', '}']))
}

/// The name and the value in `val padVersion = "1.2"`. `version` is the project's own.
fn constant(line: &str) -> Option<(&str, &str)> {
    let (target, value) = line.split_once('=')?;
    let mut names = words(target).skip_while(|word| listed("val var def ext project", word));
    let name = names.next().filter(|name| *name != "version" && names.next().is_none())?;
    let (value, rest) = quoted(value).filter(|(value, _)| value.len() <= LONGEST_SHARED_VALUE)?;
    let rest = rest.trim_start_matches([' ', ';']);
    (rest.is_empty() || rest.starts_with("//")).then_some((name, value))
}

fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}
