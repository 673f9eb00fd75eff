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
    let (mut declared, mut variables) = (Vec::new(), HashMap::new());
    each_line(text, |line| {
        declared.extend(declaration(line.trim_start()));
        match assignment(line.trim_start()) {
            // What sets the project's own version is a release, not a bump.
            Some(("version", value)) => variables.extend(words(value).map(|name| (name, None))),
            Some((name, value)) => {
                variables.entry(name).and_modify(|it| *it = None).or_insert(constant(value));
            }
            None => {}
        }
        Some(())
    })?;
    let (mut requests, mut spans) = (Vec::new(), Vec::new());
    for (name, written) in declared {
        let variable = written.strip_prefix('$').map(|it| it.trim_matches(['{', '}']));
        let version = variable.and_then(|it| *variables.get(it)?).unwrap_or(written);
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

/// The value of the named argument that comes next, and what follows it.
fn argument<'a>(name: &str, text: &'a str) -> Option<(&'a str, &'a str)> {
    let rest = text.trim_start_matches([' ', ',']).strip_prefix(name)?;
    quoted(rest.trim_start().strip_prefix([':', '='])?)
}

/// The name and the value in `val padVersion = "1.2"`.
fn assignment(line: &str) -> Option<(&str, &str)> {
    let (target, value) = line.split_once('=')?;
    let mut names = words(target).skip_while(|word| listed("val var def ext project", word));
    names.next().filter(|_| names.next().is_none()).map(|name| (name, value))
}

fn constant(value: &str) -> Option<&str> {
    let (text, rest) = quoted(value)?;
    let rest = rest.trim_start_matches([' ', ';']);
    (text.len() <= LONGEST_SHARED_VALUE && (rest.is_empty() || rest.starts_with("//")))
        .then_some(text)
}

fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}
