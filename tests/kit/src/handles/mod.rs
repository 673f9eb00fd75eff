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

#[derive(Clone)]
pub struct Shared(Arc<Mutex<World>>);

impl Shared {
    pub fn new(world: World) -> Self {
        Self(Arc::new(Mutex::new(world)))
    }

    /// For what cannot make a merge due.
    pub fn with<T>(&self, look: impl FnOnce(&mut World) -> T) -> T {
        look(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// Makes a change, and lets GitLab react to it.
    pub fn change<T>(&self, change: impl FnOnce(&mut World) -> T) -> T {
        self.with(|world| {
            let result = change(world);
            world.settle();
            result
        })
    }
}
