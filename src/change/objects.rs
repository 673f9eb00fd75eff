//! Git's objects, as `cat-file --batch` gives them.

use std::io::{self, BufRead, BufReader, Read};
use std::process::ChildStdout;

use bstr::ByteSlice;
use foldhash::HashMap;

use super::Commit;
use super::git::oid;
use super::pipe::{Pipe, stopped};
use crate::base::{Error, Oid, RepoPath, Result};

const USAGE_TRAILER: &str = "Charter-Usage";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    File,
    Executable,
    Symlink,
    Submodule,
    Folder,
}

impl Mode {
    /// None for the zeros that stand for the absent side of a diff.
    pub fn parse(octal: &[u8]) -> Option<Self> {
        let bits = u32::from_str_radix(octal.to_str().ok()?, 8).ok().filter(|bits| *bits != 0)?;
        Some(match bits & 0o170_000 {
            0o040_000 => Self::Folder,
            0o120_000 => Self::Symlink,
            0o100_000 if bits & 0o100 == 0 => Self::File,
            0o100_000 => Self::Executable,
            _ => Self::Submodule,
        })
    }

    pub fn is_regular(self) -> bool {
        matches!(self, Self::File | Self::Executable)
    }
}

/// What a tree holds under one name.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Entry {
    pub mode: Mode,
    pub id: Oid,
}

pub type Tree = HashMap<RepoPath, Entry>;

/// An object whose bytes are next in the pipe.
pub struct Incoming<'a> {
    pipe: &'a mut Pipe,
    pub id: Oid,
    pub size: u64,
}

impl<'a> Incoming<'a> {
    /// The answer to the oldest open request; none if there is no such object.
    pub fn next(pipe: &'a mut Pipe) -> Result<Option<Self>> {
        let header = pipe.until(b'\n')?;
        let mut words = header.split_str(" ");
        let id = words.next();
        let size = words.last().and_then(|size| size.to_str().ok()?.parse().ok());
        let Some((id, size)) = id.zip(size) else { return Ok(None) };
        Ok(Some(Self { pipe, id: oid(id)?, size }))
    }

    pub fn request(pipe: &'a mut Pipe, name: &str) -> Result<Option<Self>> {
        pipe.ask(&format!("{name}\n"))?;
        Self::next(pipe)
    }

    /// The first `length` bytes. The rest is passed over.
    pub fn finish(self, length: u64) -> Result<Vec<u8>> {
        self.lend(|content| {
            let mut bytes = vec![0; length.min(content.limit()) as usize];
            content.read_exact(&mut bytes).map_err(stopped)?;
            Ok(bytes)
        })
    }

    /// Lends the bytes as a stream, and passes over those that are left.
    pub fn lend<T>(self, read: impl FnOnce(&mut ObjectBytes<'_>) -> Result<T>) -> Result<T> {
        let mut content = (&mut self.pipe.answers).take(self.size);
        let answer = read(&mut content)?;
        io::copy(&mut content, &mut io::sink()).map_err(stopped)?;
        self.pipe.until(b'\n')?;
        Ok(answer)
    }
}

type ObjectBytes<'a> = io::Take<&'a mut BufReader<ChildStdout>>;

pub fn missing(id: &Oid) -> Error {
    Error::new(format_args!("the object {id} is not in this repository"))
        .remedy("fetch it, or clone the repository again without --depth and --filter")
}

pub fn parse_tree(id: &Oid, mut bytes: impl BufRead) -> Result<Tree> {
    let mut tree = Tree::default();
    let mut digits = vec![0; id.as_str().len()];
    let (mut heading, mut raw) = (Vec::new(), vec![0; digits.len() / 2]);
    while bytes.read_until(0, &mut heading).map_err(stopped)? > 0 {
        let mut parse = || {
            let (mode, name) = heading.strip_suffix(b"\0")?.split_once_str(" ")?;
            bytes.read_exact(&mut raw).ok()?;
            hex::encode_to_slice(&raw, &mut digits).ok()?;
            let entry = Entry { mode: Mode::parse(mode)?, id: oid(&digits).ok()? };
            Some((RepoPath::from_bytes(name), entry))
        };
        let (name, entry) =
            parse().ok_or_else(|| Error::new(format_args!("the tree {id} is damaged")))?;
        tree.entry(name).or_insert(entry);
        heading.clear();
    }
    Ok(tree)
}

/// Parses the raw object, so no mail map, note, graft or shallow boundary can alter the result.
pub fn parse_commit(id: Oid, bytes: &[u8], is_too_large: bool) -> Commit {
    let text = bytes.to_str_lossy();
    let (headers, message) = text.split_once("\n\n").unwrap_or((&text, ""));
    let person = |role: &str| {
        let line = headers.split('\n').find_map(|line| line.strip_prefix(role))?;
        line.split_once('<')?.1.split_once('>')
    };
    let (author_email, _) = person("author ").unwrap_or_default();
    let (committer_email, date) = person("committer ").unwrap_or_default();
    // Git reads parents only from the lines that follow the tree.
    let parents =
        headers.split('\n').skip(1).map_while(|line| line.strip_prefix("parent ")?.parse().ok());
    // A squash leaves the trailers of its commits in mid-message, so every line is looked at.
    let usage_links = (message.lines().filter_map(|line| line.split_once(':')))
        .filter(|(key, _)| key.trim().eq_ignore_ascii_case(USAGE_TRAILER))
        .map(|(_, link)| link.trim().to_owned());
    Commit {
        id,
        parents: parents.collect(),
        author_email: author_email.to_owned(),
        committer_email: committer_email.to_owned(),
        committed_at: date.split_whitespace().next().and_then(|at| at.parse().ok()).unwrap_or(0),
        subject: message.trim_start().lines().next().unwrap_or_default().trim_end().to_owned(),
        usage_links: usage_links.collect(),
        is_too_large,
    }
}
