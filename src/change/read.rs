//! Reads a change file by file, so that memory does not grow with its content.

use std::borrow::Cow;

use rayon::prelude::*;

use super::blobs::{self, Blob, Blobs};
use super::digest::{self, FileDigest};
use super::objects::{Entry, Mode};
use super::pairs::Pair;
use super::role::{Language, Role};
use super::{Change, ChangedFile, Content, FileKind, Hunk, Repo, Span, Status, align, content};
use crate::base::{Error, Oid, RepoPath, Result, limits};

/// Files that one thread reads in a row.
const BATCH: usize = 24;

/// Up to this many files, one thread is done before a second could start.
const SMALL_CHANGE: usize = 4 * BATCH;

/// One side of a file. Empty where the file is absent.
#[derive(Default)]
struct Side {
    bytes: Vec<u8>,
    is_binary: bool,
}

impl Repo {
    /// The change, and what `scan` made of each of its files, in the same order.
    pub fn read_change<T: Send>(
        &self,
        span: &Span,
        scan: impl Fn(&ChangedFile, Content) -> T + Sync,
    ) -> Result<(Change, Vec<T>)> {
        let mut bases = vec![span.base.clone()];
        let mut commits = self.commits_above(&bases, &span.head)?;
        // Only a merge can give the head a second base.
        if commits.iter().any(|commit| commit.parents.len() > 1) {
            let all = self.merge_bases(&span.target, &span.head)?;
            if all.len() > 1 && all.contains(&span.base) {
                bases = all;
            }
            commits = self.commits_above(&bases, &span.head)?;
        }
        let pairs = self.pairs_across(&span.target, &bases, &span.head)?;
        let (change, scanned) = self.read_pairs(pairs, &scan)?;
        Ok((Change { commits, ..change }, scanned))
    }

    /// Like [`Repo::read_change`], from any one commit to another, and with no list of commits.
    pub fn read_diff<T: Send>(
        &self,
        base: &Oid,
        head: &Oid,
        scan: impl Fn(&ChangedFile, Content) -> T + Sync,
    ) -> Result<(Change, Vec<T>)> {
        self.read_pairs(self.pairs(base, head)?, &scan)
    }

    /// One file from one commit to another; none if it is the same in both.
    pub(super) fn read_path(
        &self,
        base: &Oid,
        head: &Oid,
        path: &RepoPath,
    ) -> Result<Option<ChangedFile>> {
        let side = |at| Ok(self.entry(at, path)?.filter(|entry| entry.mode != Mode::Folder));
        let [old, new]: [Result<_>; 2] = [base, head].map(side);
        let pair = Pair { path: path.clone(), renamed_from: None, old: old?, new: new? };
        if pair.old == pair.new {
            return Ok(None);
        }
        self.fetch_contents(pair.blobs())?;
        Ok(self.read_pairs(vec![pair], &|_, _| ())?.0.files.pop())
    }

    fn read_pairs<T: Send>(
        &self,
        mut pairs: Vec<Pair>,
        scan: &(impl Fn(&ChangedFile, Content) -> T + Sync),
    ) -> Result<(Change, Vec<T>)> {
        pairs.sort_by(|a, b| a.path.cmp(&b.path));
        let read_batch = |batch: &[Pair]| {
            let mut blobs = Blobs::new(self, batch.iter().flat_map(Pair::blobs));
            batch.iter().map(|pair| read_pair(&mut blobs, pair, scan)).collect()
        };
        let batches: Vec<Vec<_>> = if pairs.len() <= SMALL_CHANGE {
            pairs.chunks(BATCH).map(read_batch).collect::<Result<_>>()?
        } else {
            pairs.par_chunks(BATCH).map(read_batch).collect::<Result<_>>()?
        };
        let (files, digests, scanned): (_, Vec<_>, _) = batches.into_iter().flatten().collect();
        let digest = digest::of_change(digests.into_iter());
        Ok((Change { files, commits: Vec::new(), digest }, scanned))
    }
}

fn read_pair<T>(
    blobs: &mut Blobs,
    pair: &Pair,
    scan: impl Fn(&ChangedFile, Content) -> T,
) -> Result<(ChangedFile, FileDigest, T)> {
    let old = read_side(blobs, pair.renamed_from.as_ref().unwrap_or(&pair.path), &pair.old)?;
    let new = read_side(blobs, &pair.path, &pair.new)?;
    if new.is_binary || (old.is_binary && pair.new.is_none()) {
        let file = describe(pair, FileKind::Binary, &[]);
        let scanned = scan(&file, Content { old: &old.bytes, new: &new.bytes, hunks: &[] });
        return Ok((file, digest::of_blobs(pair), scanned));
    }

    // Text that takes the place of a binary is all new, even under a new name alone.
    let before = content::readable(if old.is_binary { &[] } else { &old.bytes });
    let after = content::readable(&new.bytes);
    let is_recoded = [&before, &after].map(|side| matches!(side, Cow::Owned(_)));
    let hunks = if is_recoded[0] == is_recoded[1] {
        align::hunks(&before, &after)
    } else {
        content::rewrite(&before, &after)
    };
    let digest = if old.is_binary || is_recoded.contains(&true) {
        digest::of_blobs(pair)
    } else {
        digest::of_lines(pair, &before, &after, &hunks)
    };

    let file = describe(pair, FileKind::Text, &hunks);
    let has_lines =
        pair.new.as_ref().or(pair.old.as_ref()).is_some_and(|side| side.mode.is_regular());
    let (old, new) = (content::without_lone_cr(before), content::without_lone_cr(after));
    let scanned =
        scan(&file, Content { old: &old, new: &new, hunks: if has_lines { &hunks } else { &[] } });
    Ok((file, digest, scanned))
}

fn read_side(blobs: &mut Blobs, path: &RepoPath, entry: &Option<Entry>) -> Result<Side> {
    let Some(Entry { mode, id }) = entry else { return Ok(Side::default()) };
    if *mode == Mode::Submodule {
        return Ok(Side { bytes: format!("Subproject commit {id}\n").into(), is_binary: false });
    }
    let in_file = |error: Error| error.in_file(path);
    let Blob { size, mut bytes } = blobs.read(id).map_err(in_file)?;
    let is_binary =
        content::is_binary(path, *mode, &bytes[..bytes.len().min(content::SNIFFED as usize)]);
    if is_binary {
        bytes.truncate(blobs::START as usize);
        return Ok(Side { bytes, is_binary });
    }
    if size > limits::CHANGED_CODE.max && is_lexed(path, &bytes) {
        return Err(in_file(limits::CHANGED_CODE.exceeded()));
    }
    limits::CHANGED_TEXT.check(size).map_err(in_file)?;
    let most_lines = limits::CHANGED_LINES.max;
    if size > most_lines && content::lines(&bytes).nth(most_lines as usize).is_some() {
        return Err(in_file(limits::CHANGED_LINES.exceeded()));
    }
    Ok(Side { bytes, is_binary })
}

/// Tokens take up to twelve times the room of their text.
fn is_lexed(path: &RepoPath, start: &[u8]) -> bool {
    let language = Language::of(path, start);
    language.is_code()
        || language == Language::Recipe
        || matches!(Role::of(path), Role::Source | Role::Config | Role::Script)
}

fn describe(pair: &Pair, content: FileKind, hunks: &[Hunk]) -> ChangedFile {
    let modes = [&pair.old, &pair.new].map(|side| side.as_ref().map(|side| side.mode));
    let special = [(Mode::Submodule, FileKind::Submodule), (Mode::Symlink, FileKind::Symlink)];
    let special = special.into_iter().find(|(mode, _)| modes.contains(&Some(*mode)));
    let added = hunks.iter().map(|hunk| &hunk.new).filter(|lines| !lines.is_empty());
    ChangedFile {
        path: pair.path.clone(),
        status: match (&pair.renamed_from, modes) {
            (Some(from), _) => Status::Renamed { from: from.clone() },
            (None, [None, _]) => Status::Added,
            (None, [_, None]) => Status::Deleted,
            (None, _) => Status::Modified,
        },
        kind: special.map_or(content, |(_, kind)| kind),
        mode_changed: modes[1].is_some()
            && (modes[0] == Some(Mode::Executable)) != (modes[1] == Some(Mode::Executable)),
        added: added.clone().map(|lines| lines.len() as u64).sum(),
        deleted: hunks.iter().map(|hunk| hunk.old.len() as u64).sum(),
        added_lines: added.map(|lines| lines.start + 1..lines.end + 1).collect(),
    }
}
