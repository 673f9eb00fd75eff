//! Follows the command's logs as they grow, for the meter and for the gate.
//!
//! What is read is copied to a temporary file, so an agent that removes its log hides nothing.

use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::masks::Masks;
use super::search::Found;
use crate::base::{Context, Error, Result};
use crate::spend::{LiveMeter, Usage, read_log};

/// The name under which the command's output is metered. It may be any text.
const OUTPUT: &str = "the command's output";

/// A program names its session within this many bytes of output.
const START_OF_OUTPUT: usize = 1 << 20;

const CANNOT_COPY: &str = "cannot copy a log to the temporary folder";

pub struct Recording {
    meter: LiveMeter,
    output: File,
    start_of_output: Vec<u8>,
    logs: Vec<Followed>,
    has_grown: bool,
    failure: Option<Error>,
}

struct Followed {
    /// `None` once another file has taken its place.
    path: Option<PathBuf>,
    name: PathBuf,
    /// Held open, because an agent may go on writing to a file that was removed.
    file: File,
    /// Its successor reads the same file from the start.
    is_emptied: bool,
    length: u64,
    copy: File,
}

impl Recording {
    pub fn new() -> Result<Self> {
        Ok(Self {
            meter: LiveMeter::default(),
            output: tempfile::tempfile().context(CANNOT_COPY)?,
            start_of_output: Vec::new(),
            logs: Vec::new(),
            has_grown: false,
            failure: None,
        })
    }

    pub fn start_of_output(&self) -> &[u8] {
        &self.start_of_output
    }

    pub fn follows_a_log(&self) -> bool {
        !self.logs.is_empty()
    }

    /// Why the record is not whole.
    pub fn failure(&self) -> Option<&Error> {
        self.failure.as_ref()
    }

    pub fn add_output(&mut self, pieces: impl Iterator<Item = Vec<u8>>) {
        for piece in pieces {
            if self.start_of_output.len() < START_OF_OUTPUT {
                self.start_of_output.extend(&piece);
            }
            self.meter.feed(OUTPUT, &piece);
            self.has_grown = true;
            let copied = self.output.write_all(&piece).context(CANNOT_COPY);
            self.note(copied);
        }
    }

    pub fn follow(&mut self, found: Vec<Found>) {
        for Found { path, name } in found {
            let followed = Followed::open(path, name).map(|log| self.logs.extend(log));
            self.note(followed);
        }
    }

    /// The use so far, if anything has been added since the last call.
    pub fn read_on(&mut self) -> Option<Usage> {
        // The meter counts a call once, so a log that was rewritten is simply read as another.
        let rewritten = self.logs.iter_mut().filter_map(Followed::successor).collect();
        self.follow(rewritten);
        for index in 0..self.logs.len() {
            let read = self.logs[index].read_on(&mut self.meter);
            self.has_grown |= read != Ok(false);
            self.note(read.map(drop));
        }
        std::mem::take(&mut self.has_grown).then(|| self.meter.usage())
    }

    fn note(&mut self, result: Result<()>) {
        self.failure = self.failure.take().or(result.err());
    }

    /// Writes the logs below `folder`, with credentials masked, and gives their paths.
    pub fn keep(mut self, folder: &Path) -> Result<Vec<PathBuf>> {
        prepare(folder)?;
        let mut copies: Vec<_> =
            self.logs.into_iter().map(|log| (folder.join(log.name), log.copy)).collect();
        // Beside a log, other output is of no use to the gate, which would have to doubt it.
        self.output.rewind().context(CANNOT_COPY)?;
        let is_log = matches!(read_log(OUTPUT, &self.output), Ok(Some(_)) | Err(_));
        if is_log || copies.is_empty() && !self.start_of_output.is_empty() {
            let numbered = (2..).map(|number| format!("agent-{number}.jsonl"));
            let names = std::iter::once("agent.jsonl".to_owned()).chain(numbered);
            let free = names.map(|name| folder.join(name)).find(|path| !path.exists());
            copies.extend(free.map(|path| (path, self.output)));
        }
        let masks = Masks::gather()?;
        let write = |path: &Path, mut copy: File| {
            fs::create_dir_all(path.parent().unwrap_or(folder))?;
            let mut kept = BufWriter::new(File::create(path)?);
            copy.rewind()?;
            masks.copy(BufReader::new(copy), &mut kept)?;
            kept.flush()
        };
        let keep = |(path, copy): (PathBuf, File)| {
            write(&path, copy).map_err(|cause| cannot_keep(&path, cause)).map(|()| path)
        };
        copies.into_iter().map(keep).collect()
    }
}

impl Followed {
    /// `None` if it has gone since it was found.
    fn open(path: PathBuf, name: PathBuf) -> Result<Option<Self>> {
        let file = match File::open(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            opened => opened.context(format!("cannot read {}", path.display()))?,
        };
        let copy = tempfile::tempfile().context(CANNOT_COPY)?;
        Ok(Some(Self { path: Some(path), name, file, is_emptied: false, length: 0, copy }))
    }

    /// The file at its path, if that is another one or has been emptied.
    fn successor(&mut self) -> Option<Found> {
        let (at_path, held) = (self.path.as_ref()?.metadata().ok()?, self.file.metadata().ok()?);
        let is_replaced = at_path.ino() != held.ino();
        self.is_emptied = !is_replaced && held.len() < self.length;
        let path = self.path.take_if(|_| is_replaced || self.is_emptied)?;
        Some(Found { path, name: self.name.with_extension("1.jsonl") })
    }

    /// Whether it had grown.
    fn read_on(&mut self, meter: &mut LiveMeter) -> Result<bool> {
        if self.is_emptied || self.file.metadata().is_ok_and(|it| it.len() <= self.length) {
            return Ok(false);
        }
        let attempt = format!("cannot read {}", self.name.display());
        let mut piece = vec![0; 64 * 1024];
        while let length @ 1.. = self.file.read(&mut piece).context(&attempt)? {
            meter.feed(&self.name.to_string_lossy(), &piece[..length]);
            self.length += length as u64;
            self.copy.write_all(&piece[..length]).context(CANNOT_COPY)?;
        }
        Ok(true)
    }
}

/// Makes the folder for the logs. Git is told to ignore one that holds nothing else.
pub fn prepare(folder: &Path) -> Result<()> {
    let prepare = || {
        fs::create_dir_all(folder)?;
        match folder.read_dir()?.next() {
            None => fs::write(folder.join(".gitignore"), "*\n"),
            Some(_) => tempfile::tempfile_in(folder).map(drop),
        }
    };
    prepare().map_err(|cause| cannot_keep(folder, cause))
}

fn cannot_keep(path: &Path, cause: io::Error) -> Error {
    Error::new(format_args!("cannot keep the logs: {cause}"))
        .in_file(path.display())
        .remedy("name a folder that can be written with --logs")
}
