//! What a test holds. Handles are cheap to clone, and hooks can use them in the middle of a run.
//!
//! They act with no check of rights, as the people and agents of the scene.

pub mod change;
pub mod gitlab;
pub mod pipeline;
pub mod project;
pub mod request;

use std::sync::{Arc, Mutex, PoisonError};

use crate::world::World;

/// A host's background work, such as automatic merges.
pub trait Settle {
    fn settle(&mut self);
}

impl Settle for World {
    fn settle(&mut self) {
        World::settle(self);
    }
}

pub struct Shared<W = World>(Arc<Mutex<W>>);

impl<W> Clone for Shared<W> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<W: Settle> Shared<W> {
    pub fn new(world: W) -> Self {
        Self(Arc::new(Mutex::new(world)))
    }

    /// For what cannot make a merge due.
    pub fn with<T>(&self, look: impl FnOnce(&mut W) -> T) -> T {
        look(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// Makes a change, and lets the host react to it.
    pub fn change<T>(&self, change: impl FnOnce(&mut W) -> T) -> T {
        self.with(|world| {
            let result = change(world);
            world.settle();
            result
        })
    }
}
