//! A folder of records, one for each run: `<project id>/<merge request iid>.json`.
//!
//! Names are made of numbers alone, so no project's path can lead out of the folder, and a project
//! that moves keeps its records.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::Serialize;

use super::{Ending, Record, Run, SigningKey, file, signature};
use crate::base::{Context, Error, Result, limits, term, text};
use crate::gitlab::{Iid, MrId, ProjectId};
use crate::judge::Verdict;

pub struct Ledger {
    root: PathBuf,
    key: Option<SigningKey>,
}

/// A record without its charter and facts, which are most of it.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Entry {
    pub run: Run,
    pub verdict: Verdict,
}

term! {
    Stored {
        Written,
        Unchanged,
        /// The ledger knows that the request was merged, and the new record does not.
        Outdated,
    }
}

impl Ledger {
    /// The folder is made when the first record is stored.
    pub fn at(root: impl Into<PathBuf>) -> Self {
        Self { root: root.into(), key: None }
    }

    #[must_use]
    pub fn signed_with(self, key: Option<SigningKey>) -> Self {
        Self { key, ..self }
    }

    /// Whether there is a key, and the run's record does not have its signature.
    pub fn lacks_signature(&self, id: MrId) -> Result<bool> {
        let (path, Some(key)) = (self.path(id), &self.key) else { return Ok(false) };
        let wanted = key.sign(&read_if_present(&path)?.unwrap_or_default())?;
        Ok(read_if_present(&signature::path_beside(&path))? != Some(wanted.into_bytes()))
    }

    pub fn path(&self, id: MrId) -> PathBuf {
        self.folder(id.project).join(format!("{}.json", id.iid))
    }

    fn folder(&self, project: ProjectId) -> PathBuf {
        self.root.join(project.to_string())
    }

    /// Of every record, in order. A ledger that is not there is an error.
    pub fn ids(&self) -> Result<Vec<MrId>> {
        let mut ids = Vec::new();
        for project in numbered(&self.root, "")? {
            ids.extend(self.ids_of(ProjectId(project))?);
        }
        Ok(ids)
    }

    fn ids_of(&self, project: ProjectId) -> Result<Vec<MrId>> {
        let folder = self.folder(project);
        let iids = if folder.is_dir() { numbered(&folder, ".json")? } else { Vec::new() };
        Ok(iids.into_iter().map(|iid| MrId { project, iid: Iid(iid) }).collect())
    }

    pub fn exists(&self) -> bool {
        self.root.exists()
    }

    /// In the order of [`Self::ids`], with an error in the place of each that cannot be read.
    pub fn entries(&self) -> Result<Vec<Result<Entry>>> {
        Ok(self.ids()?.into_par_iter().filter_map(|id| self.entry(id).transpose()).collect())
    }

    pub fn entry(&self, id: MrId) -> Result<Option<Entry>> {
        self.read(id, file::decode_entry, |entry| &entry.run)
    }

    pub fn record(&self, id: MrId) -> Result<Option<Record>> {
        self.read(id, file::decode, |record| &record.run)
    }

    fn read<T>(
        &self,
        id: MrId,
        decode: fn(&[u8]) -> Result<T, file::Fault>,
        run: fn(&T) -> &Run,
    ) -> Result<Option<T>> {
        let path = self.path(id);
        let Some(bytes) = read_if_present(&path)? else { return Ok(None) };
        let value = decode(&bytes).map_err(|fault| Error::from(fault).in_file(path.display()))?;
        match run(&value) {
            run if run.id == id => Ok(Some(value)),
            run => Err(Error::new(format_args!("it is the record of {}", run.name()))
                .in_file(path.display())
                .remedy(format_args!("move it to {}", self.path(run.id).display()))),
        }
    }

    /// Replaces the run's record in one step. A file that cannot be read is never replaced.
    pub fn store(&self, record: &Record) -> Result<Stored> {
        let (id, bytes) = (record.run.id, file::encode(record)?);
        let path = self.path(id);
        let _lock = self.lock(id.project)?;
        let is_merged = |run: &Run| run.ending == Ending::Merged;
        if self.entry(id)?.is_some_and(|old| is_merged(&old.run)) && !is_merged(&record.run) {
            return Ok(Stored::Outdated);
        }
        let beside = signature::path_beside(&path);
        let mut stored = Stored::Unchanged;
        if read_if_present(&path)?.is_none_or(|old| old != bytes) {
            // First, so that a job killed at any point leaves no signature of other bytes.
            if beside.exists() {
                fs::remove_file(&beside).map_err(|cause| cannot_write(&beside, &cause))?;
            }
            replace(&path, &bytes)?;
            stored = Stored::Written;
        }
        if let Some(key) = &self.key
            && self.lacks_signature(id)?
        {
            replace(&beside, key.sign(&bytes)?.as_bytes())?;
            stored = Stored::Written;
        }
        Ok(stored)
    }

    /// Held until it is dropped or the process ends.
    fn lock(&self, project: ProjectId) -> Result<File> {
        let folder = self.folder(project);
        fs::create_dir_all(&folder)
            .and_then(|()| File::open(&folder))
            .and_then(|handle| handle.lock().map(|()| handle))
            .map_err(|cause| cannot_write(&folder, &cause))
    }
}

/// The numbers of the files that are named `<number><suffix>`, in order.
fn numbered(folder: &Path, suffix: &str) -> Result<Vec<u64>> {
    let names: Vec<_> = fs::read_dir(folder)
        .and_then(|entries| entries.map(|entry| Ok(entry?.file_name())).collect())
        .context("cannot read the ledger")
        .map_err(|error| {
            error.in_file(folder.display()).remedy("name the folder that `--ledger` was given")
        })?;
    let number = |name: &str| {
        let digits = name.strip_suffix(suffix)?;
        digits.parse().ok().filter(|number: &u64| number.to_string() == digits)
    };
    let mut numbers: Vec<u64> = names.iter().filter_map(|name| number(name.to_str()?)).collect();
    numbers.sort_unstable();
    Ok(numbers)
}

pub(super) fn read_if_present(path: &Path) -> Result<Option<Vec<u8>>> {
    match File::open(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        opened => opened
            .context("cannot open it")
            .and_then(|file| text::read_limited(file, limits::RECORD))
            .map(Some)
            .map_err(|error| error.in_file(path.display())),
    }
}

/// Under the lock one draft will do, and the next write clears what a killed job left.
fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    let draft = path.with_file_name(".draft");
    File::create(&draft)
        .and_then(|mut file| file.write_all(bytes).and_then(|()| file.sync_all()))
        .and_then(|()| fs::rename(&draft, path))
        .map_err(|cause| cannot_write(path, &cause))
}

fn cannot_write(path: &Path, cause: &std::io::Error) -> Error {
    Error::new(format_args!("cannot write to the ledger: {cause}"))
        .in_file(path.display())
        .remedy("give `--ledger` a folder that this job may write to")
}
