//! A fingerprint of a change that a clean rebase keeps and any other edit alters.

use std::ops::Range;

use memchr::memmem;
use sha2::{Digest, Sha256};

use super::pair::Pair;
use super::{ChangedFile, Hunk, content};
use crate::base::RepoPath;

/// Lines of context to try on each side of a hunk. Git merges cleanly only when the nearest line
/// is untouched, so the first is the one that always survives a rebase.
const CONTEXT: [usize; 5] = [1, 2, 4, 8, 16];

/// Past this many hunks times bytes, searching for context would take too long.
const SEARCH_BUDGET: usize = 1 << 28;

pub type FileDigest = [u8; 32];

/// `rest` stands for the files that were too many to list.
pub fn of_change<'a>(
    files: impl Iterator<Item = (&'a ChangedFile, &'a FileDigest)>,
    rest: Option<&'a FileDigest>,
) -> String {
    let mut files: Vec<_> = files.collect();
    files.sort_by_key(|(file, _)| landed(&file.path, &file.lands_at));
    let digests = files.into_iter().map(|(_, digest)| digest).chain(rest);
    hex::encode(digests.fold(Sha256::new(), Sha256::chain_update).finalize())
}

/// A file counts under the name at which it lands, as it does after a rebase or the merge.
fn landed<'a>(path: &'a RepoPath, lands_at: &'a [RepoPath]) -> &'a [RepoPath] {
    if lands_at.is_empty() { std::slice::from_ref(path) } else { lands_at }
}

/// Hashes object ids, for a file that is binary, decoded or not read.
pub fn of_blobs(pair: &Pair) -> FileDigest {
    let mut fields = Fields::of(pair, "blobs");
    if pair.old.as_ref().map(|old| &old.id) != pair.new.as_ref().map(|new| &new.id) {
        for side in [&pair.old, &pair.new] {
            fields.add(side.as_ref().map_or("", |side| side.id.as_str()));
        }
    }
    fields.0.finalize().into()
}

pub fn of_lines(pair: &Pair, old: &[u8], new: &[u8], hunks: &[Hunk]) -> FileDigest {
    let mut fields = Fields::of(pair, "lines");
    // No line is needed past the context of the last hunk.
    let reach = |lines: &Range<u32>| lines.end as usize + CONTEXT[CONTEXT.len() - 1];
    let ends = hunks.last().map_or([0, 0], |last| [reach(&last.old), last.new.end as usize]);
    let (old, new) = (Lines::of(old, ends[0]), Lines::of(new, ends[1]));
    let searchable = hunks.len().saturating_mul(old.bytes.len()) <= SEARCH_BUDGET;
    for hunk in hunks {
        let removed = hunk.old.start as usize..hunk.old.end as usize;
        fields.add(old.get(removed.clone()));
        fields.add(new.get(hunk.new.start as usize..hunk.new.end as usize));
        match searchable.then(|| old.place_of(&removed)).flatten() {
            Some((above, below)) => fields.add("between").add(above).add(below),
            None => fields.add("at").add(hunk.old.start.to_le_bytes()),
        };
    }
    fields.0.finalize().into()
}

/// Each field is hashed with its length, so that no two lists of fields read the same.
struct Fields(Sha256);

impl Fields {
    fn of(pair: &Pair, form: &str) -> Self {
        let mut fields = Self(Sha256::new());
        let mut paths: Vec<_> = landed(&pair.path, &pair.lands_at).iter().collect();
        if pair.renamed_from.is_some() && !pair.lands_at.is_empty() {
            // The change and the target may each have chosen a new name.
            paths.push(&pair.path);
        }
        // No path has two slashes in a row.
        fields.add(form).add(Vec::from_iter(paths.into_iter().map(RepoPath::as_str)).join("//"));
        fields.add(pair.renamed_from.as_ref().map_or("", |from| from.as_str()));
        let modes =
            [&pair.old, &pair.new].map(|side| side.as_ref().map_or(0, |s| s.mode as u8 + 1));
        fields.add(if modes[0] == modes[1] { [0, 0] } else { modes });
        fields
    }

    fn add(&mut self, field: impl AsRef<[u8]>) -> &mut Self {
        self.0.update((field.as_ref().len() as u64).to_le_bytes());
        self.0.update(field);
        self
    }
}

struct Lines<'a> {
    bytes: &'a [u8],
    /// Where each line starts, then where the last one ends.
    starts: Vec<u32>,
}

impl<'a> Lines<'a> {
    fn of(bytes: &'a [u8], most: usize) -> Self {
        let ends = content::lines(bytes).take(most).scan(0, |end, line| {
            *end += line.len() as u32;
            Some(*end)
        });
        Self { bytes, starts: std::iter::once(0).chain(ends).collect() }
    }

    fn get(&self, lines: Range<usize>) -> &'a [u8] {
        let offset =
            |line: usize| self.starts.get(line).map_or(self.bytes.len(), |at| *at as usize);
        &self.bytes[offset(lines.start)..offset(lines.end)]
    }

    /// The least context above and below `lines` that fits nowhere else in the file.
    fn place_of(&self, lines: &Range<usize>) -> Option<(&'a [u8], &'a [u8])> {
        CONTEXT.into_iter().find_map(|reach| {
            let (first, last) = (lines.start.saturating_sub(reach), lines.end + reach);
            let (above, below) = (self.get(first..lines.start), self.get(lines.end..last));
            let whole = self.get(first..last);
            let at_an_end = above.is_empty() || below.is_empty();
            let is_unique = || {
                let finder = memmem::Finder::new(whole);
                finder
                    .find(self.bytes)
                    .is_some_and(|at| finder.find(&self.bytes[at + 1..]).is_none())
            };
            (at_an_end || is_unique()).then_some((above, below))
        })
    }
}
