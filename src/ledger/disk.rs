//! Reading and replacing the ledger's files.

use std::fs::{self, File};
use std::io::{BufReader, ErrorKind, Write};
use std::path::Path;

use crate::base::{Context, Error, Result, limits, text};

/// Holds most records, which then take one read in place of ten that grow.
const BUFFER: usize = 32 * 1024;

pub fn read_if_present(path: &Path) -> Result<Option<Vec<u8>>> {
    match File::open(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        opened => opened
            .context("cannot open it")
            .and_then(|file| {
                text::read_limited(BufReader::with_capacity(BUFFER, file), limits::RECORD)
            })
            .map(Some)
            .map_err(|error| error.in_file(path.display())),
    }
}

pub fn names_in(folder: &Path) -> Result<Vec<String>> {
    let remedy = "name the folder that `--ledger` was given";
    let entries: Vec<_> = (fs::read_dir(folder).and_then(Iterator::collect))
        .context("cannot read the ledger")
        .map_err(|error| error.in_file(folder.display()).remedy(remedy))?;
    Ok(entries.iter().filter_map(|entry| entry.file_name().into_string().ok()).collect())
}

pub fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(cause) if cause.kind() != ErrorKind::NotFound => Err(cannot_write(path, &cause)),
        _ => Ok(()),
    }
}

/// Writers hold the lock, so they share one draft file. The next write replaces what a killed
/// job left.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    let draft = path.with_file_name(".draft");
    File::create(&draft)
        .and_then(|mut file| file.write_all(bytes).and_then(|()| file.sync_all()))
        .and_then(|()| fs::rename(&draft, path))
        .map_err(|cause| cannot_write(path, &cause))
}

pub fn cannot_write(path: &Path, cause: &std::io::Error) -> Error {
    Error::new(format_args!("cannot write to the ledger: {cause}"))
        .in_file(path.display())
        .remedy("give `--ledger` a folder that this job may write to")
}
