//! Tells, of a file that is too large to compare in memory, whether it only lost lines.

use std::hash::{BuildHasher, Hasher, RandomState};
use std::io::BufRead;

use super::Repo;
use super::pair::Pair;
use super::pipe::stopped;
use crate::base::Result;

impl Repo {
    /// Whether the old version has every line of the new one, in the same order. False if git
    /// cannot give them.
    pub(super) fn only_drops_lines(&self, pair: &Pair) -> bool {
        let (Some(old), Some(new)) = (&pair.old, &pair.new) else { return false };
        let keys = RandomState::new();
        let compare = |old: &mut dyn BufRead, new: &mut dyn BufRead| {
            let mut wanted = next_line(new, &keys)?;
            while wanted.is_some() {
                match next_line(old, &keys)? {
                    None => return Ok(false),
                    line if line == wanted => wanted = next_line(new, &keys)?,
                    _ => {}
                }
            }
            Ok(true)
        };
        self.stream(&old.id, |old| self.stream(&new.id, |new| compare(old, new))).unwrap_or(false)
    }
}

/// A hash of the line, which may itself be too large to hold.
fn next_line(text: &mut dyn BufRead, keys: &RandomState) -> Result<Option<u64>> {
    let mut hasher = None;
    while let bytes @ [_, ..] = text.fill_buf().map_err(stopped)? {
        let end = memchr::memchr(b'\n', bytes);
        let length = end.unwrap_or(bytes.len());
        hasher.get_or_insert_with(|| keys.build_hasher()).write(&bytes[..length]);
        text.consume(length + usize::from(end.is_some()));
        if end.is_some() {
            break;
        }
    }
    Ok(hasher.map(|hasher| hasher.finish()))
}
