//! Reports on disk.

use std::fs::File;
use std::io::Read;
use std::path::PathBuf;

use rayon::prelude::*;

use super::formats::unrecognised;
use super::{HEAD, Reading, may_be_report, read};
use crate::base::files::{self, Found};
use crate::base::{Result, limits, text};

/// Below this many bytes in all, starting threads costs more than it saves.
const WORTH_THREADS: u64 = 512 * 1024;

/// Reads every report behind files, folders and globs. A file that is named outright must be one.
pub fn read_paths(paths: &[PathBuf]) -> Vec<Reading> {
    let found = files::expand(paths);
    let sizes = found.iter().flatten().filter_map(|file| file.path.metadata().ok());
    let large = found.len() > 1 && sizes.map(|file| file.len()).sum::<u64>() > WORTH_THREADS;
    let one = |file: Result<Found>| match file
        .and_then(|file| read_found(&file))
        .unwrap_or_else(Reading::Unreadable)
    {
        Reading::NotAReport => None,
        reading => Some(reading),
    };
    if large {
        found.into_par_iter().filter_map(one).collect()
    } else {
        found.into_iter().filter_map(one).collect()
    }
}

/// A file that only turned up in a search is read no further than its start if that rules it out.
pub fn read_found(file: &Found) -> Result<Reading> {
    let source = file.path.to_string_lossy();
    if !file.named {
        let mut head = Vec::new();
        // A failure here is met again, and explained, when the file is read whole.
        let peeked =
            File::open(&file.path).and_then(|f| f.take(HEAD as u64).read_to_end(&mut head));
        if peeked.is_ok() && !may_be_report(&source, &head) {
            return Ok(Reading::NotAReport);
        }
    }
    let bytes = text::read_file(&file.path, limits::REPORT)?;
    match read(&source, &bytes) {
        Reading::NotAReport if file.named => {
            Err(unrecognised(&text::decode(&bytes)).in_file(source))
        }
        reading => Ok(reading),
    }
}
