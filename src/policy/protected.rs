//! The files that no agent may change unless the charter lifts their protection: those that steer
//! the pipeline, an agent, a scanner or a build, or that run when somebody opens the project; and
//! code that nobody can read.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::FILE_NAME;
use super::pattern::covers;
use super::protected_list::{BUILD, BUILT_IN, COVERAGE, LINT, LOCKFILE, MANIFEST, TESTS};
use crate::base::RepoPath;

/// The rows of the built-in list that a path matches, a bit for each.
#[derive(Debug, Clone, Copy)]
pub struct Protection(u32);

/// The built-in list, with the plain names apart so that they are found in one step.
struct Index {
    /// The rows that have a name for a file or folder, and those that have it for a folder only.
    names: HashMap<&'static str, (u32, u32)>,
    /// Each with its row, and with the [`pairs`] that a path needs to match it.
    globs: Vec<(u32, u128, gix_glob::Pattern)>,
    dependency_files: u32,
    check_settings: u32,
}

static INDEX: LazyLock<Index> = LazyLock::new(|| {
    let (mut names, mut globs) = (HashMap::<_, (u32, u32)>::with_capacity(512), Vec::new());
    for (row, (_, patterns)) in BUILT_IN.iter().enumerate() {
        for text in patterns.split_ascii_whitespace() {
            match text.strip_suffix('/') {
                _ if text.contains('*') => {
                    let plain = text.split('[').take(1).flat_map(|it| it.split(['*', '?', '/']));
                    let needed = plain.fold(0, |all, piece| all | pairs(piece));
                    let glob = gix_glob::Pattern::from_bytes(text.as_bytes());
                    globs.extend(glob.map(|glob| (1 << row, needed, glob)));
                }
                Some(folder) => names.entry(folder).or_default().1 |= 1 << row,
                None => names.entry(text).or_default().0 |= 1 << row,
            }
        }
    }
    let (dependency_files, check_settings) =
        (rows(&[LOCKFILE, MANIFEST]), rows(&[TESTS, LINT, COVERAGE]));
    Index { names, globs, dependency_files, check_settings }
});

/// A bit for each two neighbouring bytes. A text that holds another has all of its bits.
fn pairs(text: &str) -> u128 {
    let bit = |pair: &[u8]| 1 << (pair[0].wrapping_mul(29).wrapping_add(pair[1]) % 128);
    text.as_bytes().windows(2).fold(0, |all, pair| all | bit(pair))
}

fn rows(kinds: &[&str]) -> u32 {
    (0..).zip(BUILT_IN).filter(|(_, (kind, _))| kinds.contains(kind)).map(|(row, _)| 1 << row).sum()
}

impl Protection {
    pub fn of(path: &RepoPath) -> Self {
        Self::among(u32::MAX, path)
    }

    /// `None` unless the file holds the settings of tests, a linter or coverage.
    pub fn as_check_settings(path: &RepoPath) -> Option<Self> {
        Some(Self::among(INDEX.check_settings, path)).filter(|found| found.0 != 0)
    }

    fn among(wanted: u32, path: &RepoPath) -> Self {
        let path = path.as_str().to_lowercase();
        let by_name = path.rsplit('/').enumerate().filter_map(|(height, name)| {
            let (any, of_folder) = INDEX.names.get(name)?;
            Some(if height == 0 { *any } else { any | of_folder })
        });
        let lacked = !pairs(&path);
        let matching = INDEX.globs.iter().filter(|(row, needed, glob)| {
            row & wanted != 0 && needed & lacked == 0 && covers(glob, &path)
        });
        Self(by_name.chain(matching.map(|(row, ..)| *row)).fold(0, |all, rows| all | rows) & wanted)
    }

    /// What the file is, if it is protected.
    pub fn what(self) -> Option<&'static str> {
        BUILT_IN.get(self.0.trailing_zeros() as usize).map(|(what, _)| *what)
    }

    pub fn is_lint(self) -> bool {
        self.0 & rows(&[LINT]) != 0
    }

    pub fn is_coverage(self) -> bool {
        self.0 & rows(&[COVERAGE]) != 0
    }

    pub fn but_for_dependency_files(self) -> Self {
        Self(self.0 & !INDEX.dependency_files)
    }

    /// `jest.config.js` is also named as the settings of a build are.
    pub fn but_for_check_settings(self) -> Self {
        Self(self.0 & !INDEX.check_settings & !rows(&[BUILD]))
    }
}

/// Whether it is a manifest or a lockfile.
pub fn is_dependency_file(path: &RepoPath) -> bool {
    Protection::among(INDEX.dependency_files, path).0 != 0
}

/// Nothing lifts the protection of a charter.
pub fn is_charter(path: &RepoPath) -> bool {
    path.as_str().split('/').any(|name| {
        [FILE_NAME, "CHARTER.yaml"].iter().any(|charter| name.eq_ignore_ascii_case(charter))
    })
}

/// What the file is, if it is protected by default.
pub fn built_in_protection(path: &RepoPath) -> Option<&'static str> {
    Protection::of(path).what()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_glob_is_passed_over_for_a_path_that_it_matches() {
        for (row, _, glob) in &INDEX.globs {
            let name = glob.text.to_string().replace("[0-9]", "1").replace('*', "x");
            let path = format!("{name}/file");
            assert!(covers(glob, &path), "{path}");
            assert_ne!(Protection::of(&path.as_str().into()).0 & row, 0, "{path}");
        }
    }
}
