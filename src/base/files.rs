//! What a PATH on the command line stands for: a file, a folder or a glob.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::{Context, Error, Result};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Found {
    pub path: PathBuf,
    /// The user named this very file, so it must be what they said it is. A file that only turned
    /// up in a folder or under a glob may be something else.
    pub named: bool,
}

/// Every file behind `paths`, once each, in a stable order. A missing file is an error in its
/// place; a folder or glob that holds nothing adds nothing.
pub fn expand(paths: &[PathBuf]) -> Vec<Result<Found>> {
    let mut seen = HashSet::new();
    let mut found: Vec<Result<Found>> = paths.iter().flat_map(|path| expand_one(path)).collect();
    // A file that is both named and found by a search counts as named.
    found.sort_by_key(|file| file.as_ref().is_ok_and(|file| !file.named));
    found.retain(|file| match file {
        Ok(file) => seen.insert(file.path.canonicalize().unwrap_or_else(|_| file.path.clone())),
        Err(_) => true,
    });
    found
}

fn expand_one(path: &Path) -> Vec<Result<Found>> {
    let text = path.to_string_lossy();
    if path.is_dir() {
        walk(path).collect()
    } else if path.exists() {
        vec![Ok(Found { path: path.to_owned(), named: true })]
    } else if text.contains(['*', '?', '[']) {
        match glob::glob(&text).context("not a valid glob") {
            Ok(matches) => matches
                .flat_map(|entry| match entry.context("cannot search") {
                    Ok(path) => walk(&path).collect(),
                    Err(error) => vec![Err(error.in_file(&text))],
                })
                .collect(),
            Err(error) => {
                vec![Err(error.in_file(text).remedy("write it as in `reports/**/*.xml`"))]
            }
        }
    } else {
        vec![Err(Error::new("no such file or folder")
            .in_file(text)
            .remedy("check the path, and that the job which writes it ran"))]
    }
}

fn walk(root: &Path) -> impl Iterator<Item = Result<Found>> {
    WalkDir::new(root)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|entry| entry.depth() == 0 || entry.file_name() != ".git")
        .filter(|entry| entry.as_ref().map_or(true, |entry| entry.path().is_file()))
        .map(move |entry| match entry.context("cannot search") {
            Ok(entry) => Ok(Found { path: entry.into_path(), named: false }),
            Err(error) => Err(error.in_file(root.display())),
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_counts_once_however_it_is_reached() {
        let dir = tempfile::tempdir().unwrap();
        let file = dir.path().join("a.xml");
        std::fs::write(&file, "").unwrap();
        let found = expand(&[dir.path().into(), dir.path().join("*.xml"), file.clone()]);
        assert_eq!(found, [Ok(Found { path: file, named: true })]);
    }
}
