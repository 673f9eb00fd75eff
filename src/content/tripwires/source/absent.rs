//! What a search did not find in one version of a file, it need seek only in the changed lines of
//! the other.

use std::cell::RefCell;
use std::ops::Range;

/// Searches that found nothing, each by the address of the static that stands for it.
#[derive(Clone, Default)]
pub struct Absent(RefCell<Vec<usize>>);

impl Absent {
    pub fn has<T>(&self, search: &'static T) -> bool {
        self.0.borrow().contains(&std::ptr::from_ref(search).addr())
    }

    pub fn add<T>(&self, search: &'static T) {
        if !self.has(search) {
            self.0.borrow_mut().push(std::ptr::from_ref(search).addr());
        }
    }
}

/// How one version relates to the other.
pub struct Sibling<'a> {
    pub absent_from_shared_lines: &'a Absent,
    /// The bytes of all other lines.
    pub changed: Vec<Range<usize>>,
}
