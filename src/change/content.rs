//! Tells text from binary by name and bytes, never by git's attributes, and splits text into lines.

use std::borrow::Cow;

use bstr::ByteSlice;

use super::objects::Mode;
use super::role::{Language, Role};
use super::{Hunk, lfs_size};
use crate::base::RepoPath;
use crate::base::text::{self, has_utf16_mark};

/// How much of a file git looks at for a NUL.
const SNIFFED: usize = 8000;

/// Bytes that read as ASCII for this long are more than a chance run of UTF-16.
const ASCII_RUN: usize = 16;

/// Source in languages that [`Language`] has no name for.
const UNSCANNED_SOURCE: &str = "clj cmake css cxx graphql hs jsp nix pm proto r scss sql vbs";

/// An LFS pointer is always a binary. A file with a NUL byte is one unless its name, mode or byte
/// order mark says that it is text.
pub fn is_binary(path: &RepoPath, mode: Mode, content: &[u8]) -> bool {
    let start = &content[..content.len().min(SNIFFED)];
    if mode.is_regular() && lfs_size(start).is_some() {
        return true;
    }
    if memchr::memchr(0, start).is_none() {
        return false;
    }
    let is_utf8 = str::from_utf8(start).err().is_none_or(|error| error.error_len().is_none());
    let is_run_or_loaded = mode == Mode::Executable
        || Role::of(path) == Role::Config
        || text::listed(UNSCANNED_SOURCE, &path.extension());
    let is_text = Language::of(path, start) != Language::Other
        || has_utf16_mark(start)
        || (is_run_or_loaded && is_utf8);
    !is_text
}

/// The bytes as a scanner can read them: wide text becomes UTF-8.
pub fn readable(bytes: &[u8]) -> Cow<'_, [u8]> {
    if has_utf16_mark(bytes) {
        let mut decoded = text::decode(bytes).into_owned().into_bytes();
        // The mark may be false, and a shell would run the plain ASCII after it. So that is scanned
        // too.
        let runs = bytes.split(|byte| !matches!(byte, b' '..=b'~' | b'\t' | b'\n'));
        for run in runs.filter(|run| run.len() >= ASCII_RUN) {
            decoded.push(b'\n');
            decoded.extend(run);
        }
        Cow::Owned(decoded)
    } else if memchr::memchr_iter(0, bytes).count() > bytes.len() / 3 {
        Cow::Owned(bytes.replace(b"\0", b""))
    } else {
        Cow::Borrowed(bytes)
    }
}

/// With their endings. A lone CR ends a line too, as it does for Python, JavaScript and Java.
pub fn lines(mut rest: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let end = match memchr::memchr2(b'\n', b'\r', rest) {
            Some(at) if rest[at..].starts_with(b"\r\n") => at + 2,
            Some(at) => at + 1,
            None => rest.len(),
        };
        let line = rest.split_off(..end)?;
        (!line.is_empty()).then_some(line)
    })
}

/// As many as [`lines`] gives.
pub fn count_lines(bytes: &[u8]) -> u32 {
    let is_open = bytes.last().is_some_and(|last| !b"\r\n".contains(last));
    (memchr::memchr_iter(b'\n', bytes).count() + lone_crs(bytes).count() + usize::from(is_open))
        as u32
}

fn lone_crs(bytes: &[u8]) -> impl Iterator<Item = usize> {
    memchr::memchr_iter(b'\r', bytes).filter(|at| bytes.get(at + 1) != Some(&b'\n'))
}

/// The same lines for a reader that splits at LF alone.
pub fn without_lone_cr(mut bytes: Cow<'_, [u8]>) -> Cow<'_, [u8]> {
    for at in Vec::from_iter(lone_crs(&bytes)) {
        bytes.to_mut()[at] = b'\n';
    }
    bytes
}

/// One hunk that replaces every line.
pub fn rewrite(old: &[u8], new: &[u8]) -> Vec<Hunk> {
    let all = |bytes| 0..count_lines(bytes);
    let hunk = Hunk { old: all(old), new: all(new) };
    if old.is_empty() && new.is_empty() { Vec::new() } else { vec![hunk] }
}
