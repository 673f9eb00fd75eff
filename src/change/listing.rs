//! The files of a change, held in bounded memory however many they are.

use sha2::{Digest, Sha256};

use super::digest::{self, FileDigest};
use super::pair::Pair;
use super::{Excess, TooLarge};
use crate::base::limits;

#[derive(Debug, Default)]
pub struct Listing {
    pub to_read: Vec<Pair>,
    /// None unless there are too many files.
    pub surplus: Option<Surplus>,
}

/// The files that are not read.
#[derive(Debug)]
pub struct Surplus {
    /// Those whose paths are still judged.
    pub named: Vec<Pair>,
    /// A hash of the files that are not even named.
    pub digest: FileDigest,
    pub too_large: TooLarge,
}

/// Collects files as git lists them. Those that bring new content are kept apart, so that they are
/// still read beside any number of deletions and moves.
#[derive(Default)]
pub struct Lister {
    with_new_content: Vec<Pair>,
    others: Vec<Pair>,
    dropped: Sha256,
    count: u64,
    has_dropped_new_content: bool,
}

impl Lister {
    pub fn add(&mut self, pair: Pair) {
        self.count += 1;
        let is_new = pair.brings_new_content();
        let list = if is_new { &mut self.with_new_content } else { &mut self.others };
        if (list.len() as u64) < limits::CHANGED_FILES.max {
            list.push(pair);
        } else {
            self.dropped.update(digest::of_blobs(&pair));
            self.has_dropped_new_content |= is_new;
        }
    }

    pub fn finish(self) -> Listing {
        let (mut to_read, mut named) = (self.with_new_content, self.others);
        if self.count <= limits::CHANGED_FILES.max {
            to_read.append(&mut named);
            return Listing { to_read, surplus: None };
        }
        let hides_new_content = self.has_dropped_new_content;
        if hides_new_content {
            named.append(&mut to_read);
        }
        let too_large = TooLarge { excess: Excess::Files, hides_new_content };
        let surplus = Surplus { named, digest: self.dropped.finalize().into(), too_large };
        Listing { to_read, surplus: Some(surplus) }
    }
}
