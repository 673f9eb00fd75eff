//! What was made of the last version of each file. In a replay, the new version of a file in one
//! change is the old version in a later one, and need not be searched or parsed again.

use std::collections::HashMap;
use std::sync::Mutex;

use crate::base::RepoPath;
use crate::base::threads::locked;

/// The cache starts again when it holds this many bytes of files.
const MOST_BYTES: usize = 16 << 20;

#[derive(Debug)]
pub struct LastVersions<T>(Mutex<Versions<T>>);

#[derive(Debug)]
struct Versions<T> {
    by_path: HashMap<RepoPath, (Vec<u8>, T)>,
    bytes: usize,
}

impl<T> Default for LastVersions<T> {
    fn default() -> Self {
        Self(Mutex::new(Versions { by_path: HashMap::new(), bytes: 0 }))
    }
}

impl<T> LastVersions<T> {
    /// What was made of exactly this text under this path, if it is the version that was kept.
    pub fn take(&self, path: &RepoPath, text: &[u8]) -> Option<T> {
        let (kept, made) = locked(&self.0).remove(path)?;
        (kept == text).then_some(made)
    }

    pub fn keep(&self, path: &RepoPath, text: &[u8], made: T) {
        let version = (text.to_vec(), made);
        let mut versions = locked(&self.0);
        versions.remove(path);
        if versions.bytes > MOST_BYTES {
            *versions = Versions { by_path: HashMap::new(), bytes: 0 };
        }
        versions.bytes += text.len();
        versions.by_path.insert(path.clone(), version);
    }
}

impl<T> Versions<T> {
    fn remove(&mut self, path: &RepoPath) -> Option<(Vec<u8>, T)> {
        self.by_path.remove(path).inspect(|(text, _)| self.bytes -= text.len())
    }
}
