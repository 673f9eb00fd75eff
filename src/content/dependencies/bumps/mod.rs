//! Sorts a change to a manifest or lockfile into bumps and everything else.
//!
//! A parser accounts for the whole file in an [`Outline`], and each part of the outline has its
//! comparison here. Which bumps are allowed is for the judge to say.

mod agreement;
mod displaced;
mod found;
mod links;
mod locked;
mod model;
mod packages;
mod requests;
mod sums;
mod versions;

use std::sync::Arc;

use self::agreement::Claims;
pub use self::agreement::Compared;
use self::found::{Found, shown};
use self::locked::LockedVersions;
pub use self::model::{Bump, DependencyFile, Edit, PackageEdit};
use super::outline::{Outline, Rest};
use super::{Ecosystem, formats};
use crate::base::{Error, RepoPath};
use crate::change::{ChangedFile, Content, FileKind, Status};
use crate::policy::is_dependency_file;

/// One version of a file, if it has been parsed.
#[derive(Debug, Default)]
pub struct Memory(Option<Parsed>);

#[derive(Debug)]
struct Parsed {
    ecosystem: Ecosystem,
    outline: Outline,
    locked: Arc<LockedVersions>,
}

/// `None` for a file that is no manifest or lockfile. `memory` brings the old version if it is
/// known, and takes the new one.
pub fn compare(file: &ChangedFile, content: Content<'_>, memory: &mut Memory) -> Option<Compared> {
    let known = memory.0.take();
    let has_pins = |text| formats::has_pins(&file.path, text);
    if !file.paths().any(is_dependency_file) && !has_pins(content.old) && !has_pins(content.new) {
        return None;
    }
    let path = file.path.clone();
    let [before, after] = match parse_both(file, content, known) {
        Ok(read) => read,
        Err(edit) => {
            let file = DependencyFile { path, bumps: Vec::new(), edits: vec![edit] };
            return Some(Compared { file, claims: None });
        }
    };
    let (ecosystem, old, new) = (after.ecosystem, &before.outline, &after.outline);
    let mut found = Found::new(ecosystem);
    let asked = requests::compare([&old.requests, &new.requests], &mut found);
    packages::compare(old, new, &mut found);
    links::compare(old, new, &mut found);
    sums::compare(old, new, &mut found);
    compare_rest(&old.rest, &new.rest, &mut found);
    let (bumps, edits) = (Vec::from_iter(found.bumps), Vec::from_iter(found.edits));
    let claims =
        Some(Claims { ecosystem, asked, locked: [before.locked, Arc::clone(&after.locked)] });
    memory.0 = Some(after);
    Some(Compared { file: DependencyFile { path, bumps, edits }, claims })
}

/// In the order of their paths.
pub fn combine(mut files: Vec<Compared>) -> Vec<DependencyFile> {
    files.sort_by(|a, b| a.file.path.cmp(&b.file.path));
    for (index, edit) in agreement::disagreements(&files) {
        files[index].file.edits.push(edit);
    }
    let finish = |Compared { mut file, .. }| {
        file.edits.sort();
        file.edits.dedup();
        file
    };
    files.into_iter().map(finish).collect()
}

fn parse_both(
    file: &ChangedFile,
    content: Content<'_>,
    old: Option<Parsed>,
) -> Result<[Parsed; 2], Edit> {
    if file.status != Status::Modified || file.mode_changed || !file.lands_at.is_empty() {
        return Err(Edit::NotInPlace);
    }
    if !formats::is_known(&file.path) {
        return Err(Edit::UnknownFormat);
    }
    if file.kind != FileKind::Text || file.too_large.is_some() {
        return Err(Edit::Unparsed { line: None });
    }
    let new = parse(&file.path, content.new)?;
    let old = old.map_or_else(|| parse(&file.path, content.old), Ok);
    // A line number is of use only in the new file.
    Ok([old.map_err(|_| Edit::Unparsed { line: None })?, new])
}

fn parse(path: &RepoPath, bytes: &[u8]) -> Result<Parsed, Edit> {
    let unparsed = |error: Error| Edit::Unparsed {
        line: error.place.and_then(|place| u32::try_from(place.line?).ok()),
    };
    let (ecosystem, listing) = formats::parse(path, bytes).map_err(unparsed)?;
    let outline = listing.outline.ok_or(Edit::UnknownFormat)?;
    Ok(Parsed { ecosystem, locked: LockedVersions::of(ecosystem, &outline).into(), outline })
}

fn compare_rest(old: &Rest, new: &Rest, found: &mut Found) {
    let edit = match (old, new) {
        (Rest::Data(old), Rest::Data(new)) => {
            old.difference(new).map(|key| Edit::Setting { key: shown(&key) })
        }
        // The lines of a package that is added or removed differ too, which is no news.
        (Rest::Text(_), Rest::Text(_)) if !found.edits.is_empty() => None,
        (Rest::Text(old), Rest::Text(new)) => {
            first_other_line(old, new).map(|number| Edit::Line { number })
        }
        _ => Some(Edit::Setting { key: String::new() }),
    };
    found.edits.extend(edit);
}

/// The number that it has in the new text. Blank lines do not count.
fn first_other_line(old: &str, new: &str) -> Option<u32> {
    let mut old = old.lines().filter(|line| !line.trim().is_empty());
    let mut filled = (1..).zip(new.lines()).filter(|(_, line)| !line.trim().is_empty());
    let other = filled.find(|(_, line)| old.next() != Some(line)).map(|(number, _)| number);
    other.or_else(|| old.next().map(|_| new.lines().count().max(1) as u32))
}
