//! Reads one file of a change: what it is, which lines differ, and its part of the digest.

use std::borrow::Cow;

use super::blobs::{self, Blob, Blobs};
use super::digest::{self, FileDigest};
use super::objects::{Entry, Mode};
use super::pair::Pair;
use super::role::{Language, Role};
use super::{ChangedFile, Content, Excess, FileKind, Hunk, Repo, Status, TooLarge, align, content};
use crate::base::{RepoPath, Result, limits};

/// One side of a file. Empty where the file is absent.
#[derive(Default)]
struct Side {
    /// Empty for text that is past a limit.
    bytes: Vec<u8>,
    size: u64,
    is_binary: bool,
    excess: Option<Excess>,
}

/// A file, its part of the digest, and what was made of its content.
pub type Scanned<T> = (ChangedFile, FileDigest, T);

/// What a file's digest is made of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DigestOf {
    /// The changed lines, so that it survives a rebase.
    Lines,
    /// The ids of its versions, which is quicker.
    Blobs,
}

pub fn read<T>(
    repo: &Repo,
    blobs: &mut Blobs,
    pair: &Pair,
    digest_of: DigestOf,
    scan: impl FnOnce(&ChangedFile, Content) -> T,
) -> Result<Scanned<T>> {
    // Both are read before either may fail, so that `blobs` goes on with the next file.
    let old = Side::read(blobs, pair.old_path(), &pair.old);
    let new = Side::read(blobs, &pair.path, &pair.new);
    let (old, new) = (old?, new?);
    let only_shrinks = old.excess.is_some()
        && !new.is_binary
        && (1..old.size).contains(&new.size)
        && pair.keeps_its_kind()
        && repo.only_drops_lines(pair);
    let too_large = new.excess.or(old.excess).map(|excess| TooLarge {
        excess,
        hides_new_content: new.excess.is_some() && pair.brings_new_content() && !only_shrinks,
    });
    let describe = |kind, hunks: &[Hunk]| ChangedFile { too_large, ..describe(pair, kind, hunks) };

    if new.excess.is_some() {
        let mut file = describe(FileKind::Text, &[]);
        if too_large.is_some_and(|too_large| too_large.hides_new_content) {
            // Any line may be new, so a scanner's finding on any line counts.
            file.added_lines.push(1..u32::MAX);
        }
        let scanned = scan(&file, Content::NONE);
        return Ok((file, digest::of_blobs(pair), scanned));
    }
    if new.is_binary || (old.is_binary && pair.new.is_none()) {
        // A binary that takes the place of text deletes every line.
        let before =
            if old.is_binary { Cow::from(&old.bytes) } else { content::readable(&old.bytes) };
        let hunks = if old.is_binary { Vec::new() } else { content::rewrite(&before, &[]) };
        let file = describe(FileKind::Binary, &hunks);
        let scanned = scan(&file, Content { old: &before, new: &new.bytes, hunks: &[] });
        return Ok((file, digest::of_blobs(pair), scanned));
    }

    // Text that takes the place of a binary is all new, even under a new name alone.
    let before = content::readable(match (old.is_binary, only_shrinks) {
        (true, _) => &[],
        (_, true) => &new.bytes,
        _ => &old.bytes,
    });
    let after = content::readable(&new.bytes);
    let is_recoded = [&before, &after].map(|side| matches!(side, Cow::Owned(_)));
    let hunks = if is_recoded[0] == is_recoded[1] {
        align::hunks(&before, &after)
    } else {
        content::rewrite(&before, &after)
    };
    let is_not_as_stored = old.is_binary || too_large.is_some() || is_recoded.contains(&true);
    let digest = if is_not_as_stored || digest_of == DigestOf::Blobs {
        digest::of_blobs(pair)
    } else {
        digest::of_lines(pair, &before, &after, &hunks)
    };

    let file = describe(FileKind::Text, &hunks);
    let has_lines =
        pair.new.as_ref().or(pair.old.as_ref()).is_some_and(|side| side.mode.is_regular());
    let (before, after) = (content::without_lone_cr(before), content::without_lone_cr(after));
    let scanned = scan(
        &file,
        Content { old: &before, new: &after, hunks: if has_lines { &hunks } else { &[] } },
    );
    Ok((file, digest, scanned))
}

impl Side {
    fn read(blobs: &mut Blobs, path: &RepoPath, entry: &Option<Entry>) -> Result<Self> {
        let Some(Entry { mode, id }) = entry else { return Ok(Self::default()) };
        if *mode == Mode::Submodule {
            let bytes = format!("Subproject commit {id}\n").into();
            return Ok(Self { bytes, ..Self::default() });
        }
        let Blob { size, mut bytes } = blobs.read(id).map_err(|error| error.in_file(path))?;
        let is_binary = content::is_binary(path, *mode, &bytes);
        let excess = if is_binary { None } else { excess(path, size, &bytes) };
        if is_binary || excess.is_some() {
            bytes.truncate(if is_binary { blobs::START as usize } else { 0 });
            bytes.shrink_to_fit();
        }
        Ok(Self { bytes, size, is_binary, excess })
    }
}

fn excess(path: &RepoPath, size: u64, text: &[u8]) -> Option<Excess> {
    let most_lines = limits::CHANGED_LINES.max;
    if size > limits::CHANGED_CODE.max && is_lexed(path, text) {
        Some(Excess::Code)
    } else if size > limits::CHANGED_TEXT.max {
        Some(Excess::Text)
    } else if size > most_lines && content::lines(text).nth(most_lines as usize).is_some() {
        Some(Excess::Lines)
    } else {
        None
    }
}

/// Tokens take up to twelve times the room of their text.
fn is_lexed(path: &RepoPath, start: &[u8]) -> bool {
    Language::of(path, start).is_program() || Role::of(path).is_own_work()
}

pub fn describe(pair: &Pair, content: FileKind, hunks: &[Hunk]) -> ChangedFile {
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
        lands_at: pair.lands_at.clone(),
        too_large: None,
    }
}
