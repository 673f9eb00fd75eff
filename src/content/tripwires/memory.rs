//! The shapes of files that were scanned lately. In a replay, the new version of a file in one
//! change is the old version in a later one, and need not be searched again.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::sighting::Identity;
use crate::base::RepoPath;

/// The memory starts again when it holds this many bytes of files.
const MOST_BYTES: usize = 32 << 20;

#[derive(Debug, Default)]
pub struct Memory(Mutex<Versions>);

#[derive(Debug, Default)]
struct Versions {
    by_path: HashMap<RepoPath, (Vec<u8>, Vec<Identity>)>,
    bytes: usize,
}

impl Memory {
    /// The shapes of exactly this text under this path, if it is the version that was kept.
    pub(super) fn take(&self, path: &RepoPath, text: &[u8]) -> Option<Vec<Identity>> {
        let (kept, shapes) = self.versions().remove(path)?;
        (kept == text).then_some(shapes)
    }

    pub(super) fn keep(&self, path: &RepoPath, text: &[u8], shapes: Vec<Identity>) {
        let version = (text.to_vec(), shapes);
        let mut versions = self.versions();
        versions.remove(path);
        if versions.bytes > MOST_BYTES {
            *versions = Versions::default();
        }
        versions.bytes += text.len();
        versions.by_path.insert(path.clone(), version);
    }

    fn versions(&self) -> MutexGuard<'_, Versions> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Versions {
    fn remove(&mut self, path: &RepoPath) -> Option<(Vec<u8>, Vec<Identity>)> {
        self.by_path.remove(path).inspect(|(text, _)| self.bytes -= text.len())
    }
}
