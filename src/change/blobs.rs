//! Reads the content of files, of any size, in bounded memory: charter's and git's alike.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};

use bstr::ByteSlice;
use flate2::read::ZlibDecoder;

use super::Repo;
use super::objects::{Incoming, missing};
use super::pipe::{ASKED_AT_ONCE, Pipe, stopped};
use crate::base::threads::locked;
use crate::base::{Context, Oid, RepoPath, Result, limits};

/// How much is read of a blob that is too large to hold.
pub const START: u64 = 1 << 20;

/// A blob that is too large to hold has only its [`START`], or nothing if git cannot unpack it
/// in the memory that it has.
#[derive(Debug, Clone)]
pub struct Blob {
    pub size: u64,
    pub bytes: Vec<u8>,
}

/// Gives blobs in the order in which they were named, and keeps git working ahead. One that is
/// named twice in a row is read once.
pub struct Blobs<'a> {
    repo: &'a Repo,
    /// Each with whether it is named once more right after.
    waiting: VecDeque<(&'a Oid, bool)>,
    pipe: Option<Pipe>,
    /// How many of `waiting`, from the front, git has been asked for.
    asked: usize,
    repeated: Option<Result<Blob>>,
}

impl<'a> Blobs<'a> {
    pub fn new(repo: &'a Repo, ids: impl IntoIterator<Item = &'a Oid>) -> Self {
        let mut ids = ids.into_iter().peekable();
        let next = || ids.next().map(|id| (id, ids.next_if_eq(&id).is_some()));
        let waiting = std::iter::from_fn(next).collect();
        Self { repo, waiting, pipe: None, asked: 0, repeated: None }
    }

    /// `id` is the next of those that were named.
    pub fn read(&mut self, id: &Oid) -> Result<Blob> {
        self.repeated.take().unwrap_or_else(|| {
            let blob = self.ask(id);
            let (_, is_repeated) = self.waiting.pop_front().unwrap_or((id, false));
            self.repeated = is_repeated.then(|| blob.clone());
            blob
        })
    }

    fn ask(&mut self, id: &Oid) -> Result<Blob> {
        if self.repo.is_too_large_to_fetch(id) && self.asked == 0 {
            return Ok(Blob { size: u64::MAX, bytes: Vec::new() });
        }
        if self.asked == 0
            && let Some((size, content)) = self.repo.large_loose(id)?
        {
            return Blob::read(size, content);
        }
        let mut pipe =
            self.pipe.take().map_or_else(|| self.repo.objects.take(&self.repo.git), Ok)?;
        if self.asked == 0 {
            let next = self.waiting.iter().map(|(id, _)| id).take(ASKED_AT_ONCE);
            let next = next.take_while(|id| {
                self.repo.git.large_loose_file(id).is_none() && !self.repo.is_too_large_to_fetch(id)
            });
            let lines: Vec<_> = next.map(|id| format!("{id}\n")).collect();
            pipe.ask(&lines.concat())?;
            self.asked = lines.len();
        }
        let asked = std::mem::take(&mut self.asked);
        let incoming = Incoming::next(&mut pipe)?.ok_or_else(|| missing(id))?;
        let size = incoming.size;
        if size > limits::CHANGED_TEXT.max {
            // Ending this process is quicker than waiting for the rest.
            return Ok(Blob::read(size, &mut pipe.answers).unwrap_or(Blob { size, bytes: vec![] }));
        }
        let bytes = incoming.finish(size)?;
        self.asked = asked.saturating_sub(1);
        match self.asked {
            0 => self.repo.objects.give_back(pipe),
            _ => self.pipe = Some(pipe),
        }
        Ok(Blob { size, bytes })
    }
}

impl Blob {
    fn read(size: u64, mut content: impl Read) -> Result<Self> {
        let length = if size > limits::CHANGED_TEXT.max { START } else { size };
        let mut bytes = vec![0; length as usize];
        content.read_exact(&mut bytes).map_err(stopped)?;
        Ok(Self { size, bytes })
    }
}

impl Repo {
    /// The content of one file, which a partial clone fetches first.
    pub(super) fn fetched_blob(&self, path: &RepoPath, id: &Oid) -> Result<Blob> {
        self.fetch_contents([id])?;
        Blobs::new(self, [id]).read(id).map_err(|error| error.in_file(path))
    }

    /// None if the clone lacks the object.
    pub(super) fn size_of(&self, id: &Oid) -> Result<Option<u64>> {
        Ok(self.sizes_of(&[id])?.pop().flatten())
    }

    pub(super) fn sizes_of(&self, ids: &[&Oid]) -> Result<Vec<Option<u64>>> {
        let without_git = |id: &&Oid| match self.is_too_large_to_fetch(id) {
            true => Ok(Some(u64::MAX)),
            false => Ok(self.large_loose(id)?.map(|(size, _)| size)),
        };
        let known: Vec<_> = ids.iter().map(without_git).collect::<Result<_>>()?;
        let unknown: Vec<_> =
            ids.iter().zip(&known).filter_map(|(id, size)| size.is_none().then_some(*id)).collect();
        if unknown.is_empty() {
            return Ok(known);
        }
        let read = |pipe: &mut Pipe, _: &Oid| Ok(last_number(&pipe.until(b'\n')?));
        let mut told =
            self.sizes.with(&self.git, |pipe| pipe.ask_each(&unknown, "", read))?.into_iter();
        Ok(known.into_iter().map(|size| size.or_else(|| told.next()?)).collect())
    }

    fn is_too_large_to_fetch(&self, id: &Oid) -> bool {
        locked(&self.too_large_to_fetch).contains(id)
    }

    /// Lends the whole content as a stream.
    pub(super) fn stream<T>(
        &self,
        id: &Oid,
        read: impl FnOnce(&mut dyn BufRead) -> Result<T>,
    ) -> Result<T> {
        if let Some((_, mut content)) = self.large_loose(id)? {
            return read(&mut content);
        }
        self.objects.with(&self.git, |pipe| {
            let blob = Incoming::request(pipe, id.as_str())?.ok_or_else(|| missing(id))?;
            blob.lend(|content| read(content))
        })
    }

    /// The size and content of a large object that has a file to itself. Git maps such a file
    /// into memory whole, even to tell its size.
    fn large_loose(&self, id: &Oid) -> Result<Option<(u64, impl BufRead + use<>)>> {
        let Some(path) = self.git.large_loose_file(id) else { return Ok(None) };
        let attempt = format!("cannot read {}", path.display());
        let mut content = BufReader::new(ZlibDecoder::new(File::open(&path).context(&attempt)?));
        let mut header = Vec::new();
        (&mut content).take(32).read_until(0, &mut header).context(&attempt)?;
        let size = header.strip_suffix(b"\0").and_then(last_number);
        Ok(Some((size.ok_or("it is damaged").context(&attempt)?, content)))
    }
}

fn last_number(words: &[u8]) -> Option<u64> {
    words.rsplit_str(" ").next()?.to_str().ok()?.parse().ok()
}
