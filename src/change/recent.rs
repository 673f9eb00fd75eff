//! The blobs that a replay read last. What one change leaves is what a later one starts from.

use std::collections::HashMap;
use std::sync::Mutex;

use crate::base::Oid;
use crate::base::threads::locked;

/// The cache starts again when it holds this many bytes.
const MOST_BYTES: usize = 16 << 20;

#[derive(Debug, Default)]
pub struct RecentBlobs(Mutex<Held>);

#[derive(Debug, Default)]
struct Held {
    blobs: HashMap<Oid, Vec<u8>>,
    bytes: usize,
}

impl RecentBlobs {
    pub(super) fn take(&self, id: &Oid) -> Option<Vec<u8>> {
        let mut held = locked(&self.0);
        held.blobs.remove(id).inspect(|blob| held.bytes -= blob.len())
    }

    pub(super) fn keep(&self, id: &Oid, blob: Vec<u8>) {
        let mut held = locked(&self.0);
        if held.bytes > MOST_BYTES {
            *held = Held::default();
        }
        held.bytes += blob.len();
        held.bytes -= held.blobs.insert(id.clone(), blob).map_or(0, |same| same.len());
    }
}
