//! The folders that were read last.

use std::sync::{Arc, Mutex};

use foldhash::HashMap;

use super::objects::Tree;
use crate::base::Oid;
use crate::base::threads::locked;

/// The cache starts again when it holds this many entries.
const MOST_ENTRIES: usize = 200_000;

#[derive(Debug, Default)]
pub struct TreeCache(Mutex<Held>);

#[derive(Debug, Default)]
struct Held {
    trees: HashMap<Oid, Arc<Tree>>,
    entries: usize,
}

impl TreeCache {
    pub fn get(&self, id: &Oid) -> Option<Arc<Tree>> {
        locked(&self.0).trees.get(id).cloned()
    }

    pub fn keep(&self, id: &Oid, tree: &Arc<Tree>) {
        let mut held = locked(&self.0);
        if held.entries > MOST_ENTRIES {
            *held = Held::default();
        }
        held.entries += tree.len();
        held.trees.insert(id.clone(), Arc::clone(tree));
    }
}
