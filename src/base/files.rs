//! What a PATH on the command line stands for: a file, a folder or a glob.

use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::{Context, Error, Result};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Found {
    pub path: PathBuf,
    /// With every link resolved. A link to nothing keeps its own path.
    pub real: PathBuf,
    /// Its path below the folder that was searched, or else its name.
    pub below: PathBuf,
    /// The user named this very file, so it must be what they said it is. A file that only turned
    /// up in a folder or under a glob may be something else.
    pub named: bool,
}

/// All but the folders behind `paths`, once each, in a stable order. Links are followed. A missing
/// file is an error in its place; a folder or glob that holds nothing adds nothing.
pub fn expand(paths: &[PathBuf]) -> Vec<Result<Found>> {
    let mut seen = HashSet::new();
    let mut found: Vec<Result<Found>> = paths.iter().flat_map(|path| expand_one(path)).collect();
    // A file that is both named and found by a search counts as named.
    found.sort_by_key(|file| file.as_ref().is_ok_and(|file| !file.named));
    found.retain(|file| file.as_ref().map_or(true, |file| seen.insert(file.real.clone())));
    found
}

impl Found {
    fn at(path: PathBuf, searched: &Path, named: bool) -> Self {
        let below = path.strip_prefix(searched).ok().filter(|rest| !rest.as_os_str().is_empty());
        let below = below.map_or_else(|| path.file_name().unwrap_or_default().into(), Into::into);
        Self { real: real(&path), below, path, named }
    }
}

fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

fn expand_one(path: &Path) -> Vec<Result<Found>> {
    let text = path.to_string_lossy();
    if path.is_dir() {
        walk(path)
    } else if path.exists() {
        vec![Ok(Found::at(path.to_owned(), path, true))]
    } else if text.contains(['*', '?', '[']) {
        match glob::glob(&text).context("not a valid glob") {
            Ok(matches) => matches
                .flat_map(|entry| match entry.context("cannot search") {
                    Ok(path) if path.is_dir() => walk(&path),
                    Ok(path) => vec![Ok(Found::at(path.clone(), &path, false))],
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

/// Each folder is searched once, however many links lead to it.
fn walk(root: &Path) -> Vec<Result<Found>> {
    let (mut found, mut searched) = (Vec::new(), HashSet::new());
    let mut waiting = VecDeque::from([root.to_owned()]);
    while let Some(folder) = waiting.pop_front() {
        let entries = WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(|entry| {
            let is_folder = entry.depth() == 0 || entry.file_type().is_dir();
            (entry.depth() == 0 || entry.file_name() != ".git")
                && (!is_folder || searched.insert(real(entry.path())))
        });
        for entry in entries {
            match entry.context("cannot search") {
                Ok(entry) if entry.depth() == 0 || entry.file_type().is_dir() => {}
                Ok(entry) if entry.path_is_symlink() && entry.path().is_dir() => {
                    waiting.push_back(entry.into_path());
                }
                Ok(entry) => found.push(Ok(Found::at(entry.into_path(), root, false))),
                Err(error) => found.push(Err(error.in_file(root.display()))),
            }
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_counts_once_however_it_is_reached() {
        let dir = tempfile::tempdir().unwrap();
        let file = dir.path().join("a.xml");
        std::fs::write(&file, "").unwrap();
        std::os::unix::fs::symlink(".", dir.path().join("loop")).unwrap();
        let found = expand(&[dir.path().into(), dir.path().join("*.xml"), file.clone()]);
        assert_eq!(found, [Ok(Found::at(file.clone(), &file, true))]);
    }
}
