//! What was made of the last versions of each file. In a replay, the new version of a file in one
//! change is the old version in a later one, and need not be searched or parsed again.

use std::collections::HashMap;
use std::sync::Mutex;

use crate::base::RepoPath;
use crate::base::threads::locked;

/// Changes to one file that follow each other are read side by side.
const VERSIONS_OF_A_FILE: usize = 3;

/// It starts again when its files would be more than `MEGABYTES`.
#[derive(Debug)]
pub struct LastVersions<T, const MEGABYTES: usize>(Mutex<Versions<T>>);

#[derive(Debug)]
struct Versions<T> {
    /// Oldest first.
    by_path: HashMap<RepoPath, Vec<(Vec<u8>, T)>>,
    bytes: usize,
}

impl<T, const MEGABYTES: usize> Default for LastVersions<T, MEGABYTES> {
    fn default() -> Self {
        Self(Mutex::new(Versions { by_path: HashMap::new(), bytes: 0 }))
    }
}

impl<T, const MEGABYTES: usize> LastVersions<T, MEGABYTES> {
    /// What was made of exactly this text under this path, if it was kept.
    pub fn take(&self, path: &RepoPath, text: &[u8]) -> Option<T> {
        let Versions { by_path, bytes } = &mut *locked(&self.0);
        let versions = by_path.get_mut(path)?;
        let (_, made) = versions.remove(versions.iter().position(|(kept, _)| kept == text)?);
        *bytes -= text.len();
        Some(made)
    }

    pub fn keep(&self, path: &RepoPath, text: &[u8], made: T) {
        let Some(room) = (MEGABYTES << 20).checked_sub(text.len()) else { return };
        let version = (text.to_vec(), made);
        let Versions { by_path, bytes } = &mut *locked(&self.0);
        if *bytes > room {
            (*by_path, *bytes) = Default::default();
        }
        let versions = by_path.entry(path.clone()).or_default();
        if versions.len() == VERSIONS_OF_A_FILE {
            *bytes -= versions.remove(0).0.len();
        }
        *bytes += text.len();
        versions.push(version);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_is_given_once_and_only_for_its_own_path_and_text() {
        let (last, path) = (LastVersions::<u8, 1>::default(), RepoPath::from("a"));
        (1..=4).for_each(|version| last.keep(&path, &[version], version));
        assert_eq!(last.take(&"b".into(), &[3]), None);
        let taken = [1, 3, 3, 2].map(|version| last.take(&path, &[version]));
        assert_eq!(taken, [None, Some(3), None, Some(2)]);

        let whole = vec![0; 1 << 20];
        last.keep(&path, &whole, 5);
        assert_eq!([last.take(&path, &[4]), last.take(&path, &whole)], [None, Some(5)]);
    }
}
