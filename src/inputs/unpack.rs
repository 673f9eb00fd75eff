//! Compressed files and archives. Nothing in them is written under its own name.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::io::{self, BufRead, BufReader, Read, Seek};

use flate2::read::MultiGzDecoder;
use ruzstd::decoding::{FrameDecoder, StreamingDecoder};
use zip::ZipArchive;

use super::content::{Content, Sorted, WRITE_AGAIN};
use super::doubt;
use super::file::File;
use super::sort::{HEAD, PlainSorter, fill};
use crate::base::{Context, Error, Result, limits};

/// Linux's `PATH_MAX`.
const LONGEST_LINK: u64 = 4096;

/// A tar shows what it is only in the middle of its first block.
const TAR_BLOCK: usize = 512;

/// Sorts one file, and all that is packed in it.
pub struct Sorter {
    plain: PlainSorter,
    /// The bytes unpacked so far. An archive's own word on its sizes is not trusted.
    unpacked: Cell<u64>,
    depth: Cell<u64>,
}

#[derive(Debug, Clone, Copy)]
enum Packing {
    Gzip,
    Zstd,
    Zip,
    Tar,
}

impl Packing {
    fn of(head: &[u8]) -> Option<Self> {
        match head {
            // One byte is all that is left of a file that was cut at once.
            [0x1f, 0x8b, ..] | [0x1f] => Some(Self::Gzip),
            [0x28, 0xb5, 0x2f, 0xfd, ..] => Some(Self::Zstd),
            [b'P', b'K', 3, 4, ..] => Some(Self::Zip),
            _ => (head.get(257..262) == Some(b"ustar") && head.contains(&0)).then_some(Self::Tar),
        }
    }
}

/// A zip's table of contents is at its end.
fn spooled(input: &mut dyn Read) -> Result<std::fs::File> {
    let mut spool = tempfile::tempfile().context("cannot make a temporary file")?;
    let size = io::copy(&mut input.take(limits::ARCHIVE.max + 1), &mut spool);
    limits::ARCHIVE.check(size.context("cannot read it")?)?;
    Ok(spool)
}

impl Sorter {
    pub fn new(lists_tests: bool) -> Self {
        Self { plain: PlainSorter { lists_tests }, unpacked: Cell::new(0), depth: Cell::new(0) }
    }

    pub fn sort(&self, file: File, input: &mut dyn Read) -> Sorted {
        let unreadable = |error| vec![(file.clone(), doubt::unreadable(&file, error))];
        self.try_sort(&file, input).unwrap_or_else(unreadable)
    }

    fn try_sort(&self, file: &File, input: &mut dyn Read) -> Result<Sorted> {
        let mut head = Vec::new();
        fill(&mut head, input, HEAD)?;
        let content = match Packing::of(&head) {
            Some(_) if file.is_package() => Content::Ignored("it is a built package"),
            Some(packing) => return self.unpack(file, packing, &mut head.as_slice().chain(input)),
            None if file.has_extension("zip tar tgz")
                && head.len() < TAR_BLOCK
                && !doubt::is_in_unread_compression(&head) =>
            {
                return Err(Error::new("the archive is empty or cut off").remedy(WRITE_AGAIN));
            }
            None => self.plain.sort(file, head, input)?,
        };
        Ok(vec![(file.clone(), content)])
    }

    fn unpack(&self, file: &File, packing: Packing, input: &mut dyn Read) -> Result<Sorted> {
        limits::PACKING.check(self.depth.get() + 1)?;
        self.depth.update(|depth| depth + 1);
        let inside = |plain: &mut dyn Read| self.sort_unpacked(file.clone(), plain);
        let sorted = match packing {
            Packing::Gzip => Ok(inside(&mut MultiGzDecoder::new(input))),
            Packing::Zstd => (StreamingDecoder::new(BufReader::new(input)).context("bad zstd"))
                .map(|frame| inside(&mut Zstd(Some(frame)))),
            Packing::Zip => spooled(input).and_then(|zip| self.sort_zip(file, zip)),
            Packing::Tar => self.sort_tar(file, input),
        };
        self.depth.update(|depth| depth - 1);
        sorted.map_err(|error| Error { remedy: error.remedy.or(Some(WRITE_AGAIN.into())), ..error })
    }

    /// A run's upload, which is a zip of files or else the one file itself.
    pub fn sort_upload(&self, upload: File, mut kept: impl Read + Seek) -> Result<Sorted> {
        let mut head = Vec::new();
        kept.rewind().context("cannot read it")?;
        fill(&mut head, &mut kept, 2)?;
        if head == b"PK" {
            return self.sort_zip(&upload, kept);
        }
        let file = File { path: upload.source.clone(), ..upload };
        Ok(self.sort(file, &mut head.as_slice().chain(kept)))
    }

    /// Every file in a zip, such as a job's artifacts.
    pub fn sort_zip(&self, archive: &File, zip: impl Read + Seek) -> Result<Sorted> {
        let mut zip = ZipArchive::new(BufReader::new(zip)).context("it is not a whole zip")?;
        if zip.has_duplicate_names() {
            return Err(Error::new("it holds two files of one name")
                .remedy("run the job again, so that there is no doubt which one counts"));
        }
        let mut members = Members::of(self, archive);
        for index in 0..zip.len() {
            let mut entry = zip.by_index(index).context("cannot read the zip")?;
            let name = String::from_utf8_lossy(entry.name_raw()).into_owned();
            if entry.is_symlink() {
                let target = io::read_to_string(entry.take(LONGEST_LINK)).unwrap_or_default();
                members.link(name, target)?;
            } else if !entry.is_dir() {
                members.file(name, &mut entry)?;
            }
        }
        Ok(members.finish())
    }

    fn sort_tar(&self, archive: &File, input: &mut dyn Read) -> Result<Sorted> {
        let mut members = Members::of(self, archive);
        let mut tar = tar::Archive::new(input);
        for entry in tar.entries().context("cannot read the tar")? {
            let mut entry = entry.context("cannot read the tar")?;
            let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
            let kind = entry.header().entry_type();
            if kind.is_symlink() {
                let target = entry.link_name_bytes().unwrap_or_default();
                members.link(name, String::from_utf8_lossy(&target).into_owned())?;
            } else if !kind.is_dir() && !kind.is_hard_link() {
                members.file(name, &mut entry)?;
            }
        }
        // An archive ends in two blocks of zeros. The library reads one, and does not complain if
        // the input ends first.
        tar.into_inner().read_exact(&mut [0; TAR_BLOCK]).context("the tar is cut off")?;
        Ok(members.finish())
    }

    fn sort_unpacked(&self, file: File, input: &mut dyn Read) -> Sorted {
        self.sort(file, &mut Counted { input, total: &self.unpacked })
    }
}

/// What one archive has held so far.
struct Members<'a> {
    sorter: &'a Sorter,
    archive: &'a File,
    sorted: Sorted,
    names: BTreeSet<String>,
    /// Each one's name, and what it points at.
    links: Vec<(String, String)>,
}

impl<'a> Members<'a> {
    fn of(sorter: &'a Sorter, archive: &'a File) -> Self {
        Self { sorter, archive, sorted: Vec::new(), names: BTreeSet::new(), links: Vec::new() }
    }

    fn file(&mut self, name: String, content: &mut dyn Read) -> Result<()> {
        self.sorted.extend(self.sorter.sort_unpacked(self.archive.member(&name), content));
        self.names.insert(folded(&name).unwrap_or(name));
        self.check_limits()
    }

    fn link(&mut self, name: String, target: String) -> Result<()> {
        self.links.push((name, target));
        self.check_limits()
    }

    fn check_limits(&self) -> Result<()> {
        limits::UNPACKED.check(self.sorter.unpacked.get())?;
        limits::ARCHIVE_ENTRIES.check((self.sorted.len() + self.links.len()) as u64)
    }

    fn finish(mut self) -> Sorted {
        for (name, target) in &self.links {
            let link = self.archive.member(name);
            let content = match folded(&format!("{name}/../{target}")) {
                Some(path) if !target.starts_with('/') && self.holds(&path) => {
                    Content::Ignored("it is a link to what is read under its own name")
                }
                _ => doubt::of_broken_link(&link, "is not in the archive"),
            };
            self.sorted.push((link, content));
        }
        self.sorted
    }

    /// As a file, or as a folder.
    fn holds(&self, path: &str) -> bool {
        let folder = format!("{path}/");
        self.names.contains(path)
            || self.names.range(folder.clone()..).next().is_some_and(|it| it.starts_with(&folder))
    }
}

/// Without `.` and `..`; `None` if it leads out of the archive.
fn folded(path: &str) -> Option<String> {
    let mut names = Vec::new();
    for name in path.split('/') {
        match name {
            "" | "." => {}
            ".." => drop(names.pop()?),
            _ => names.push(name),
        }
    }
    Some(names.join("/"))
}

struct Counted<'a, R> {
    input: R,
    total: &'a Cell<u64>,
}

impl<R: Read> Read for Counted<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.input.read(buffer)?;
        self.total.update(|total| total + length as u64);
        limits::UNPACKED.check(self.total.get()).map(|()| length).map_err(io::Error::other)
    }
}

/// The library's decoder stops after one frame, and a file that was appended to has several.
struct Zstd<R: BufRead>(Option<StreamingDecoder<R, FrameDecoder>>);

impl<R: BufRead> Read for Zstd<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(frame) = &mut self.0 {
            let read = frame.read(buffer)?;
            if read > 0 || buffer.is_empty() || frame.get_mut().fill_buf()?.is_empty() {
                return Ok(read);
            }
            let next = self.0.take().map(|done| StreamingDecoder::new(done.into_inner()));
            self.0 = next.transpose().map_err(io::Error::other)?;
        }
        Ok(0)
    }
}
