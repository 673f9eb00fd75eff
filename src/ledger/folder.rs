//! A folder of records, one for each run: `42/7.json` for request 7 of project 42, and on any host
//! but the first, `<host>-42/7.json`.
//!
//! No name holds a project's path, so none can lead out of the folder, and a project
//! that moves keeps its records.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use ssh_key::HashAlg;

use super::disk::{cannot_write, names_in, read_if_present, remove, replace};
use super::journal::Journal;
use super::signature::{self, Signed, Signer};
use super::{AllowedSigners, Ending, Entry, LedgerBranch, Pricing, Record, Run, SigningKey, file};
use crate::base::{Error, Result, term};
use crate::forge::{Number, Request, RequestId, short_hash};

pub struct Ledger {
    root: PathBuf,
    key: Option<SigningKey>,
    /// Keys whose records are trusted like those of `key`, such as the one that it replaced.
    former_keys: Option<AllowedSigners>,
    /// Where other jobs get it from, if they do not share the folder.
    branch: Option<Arc<LedgerBranch>>,
    warn: fn(&str),
}

/// A run's record, and whether a new one may build on it.
#[derive(Default)]
pub struct Earlier {
    pub trusted: Option<Record>,
    /// It has no signature, or one by an unknown key. It may be true, but nothing shows that.
    pub unproven: Option<Record>,
}

/// All from one reading, so the signer is that of these very bytes.
pub struct SignedEntry {
    pub entry: Entry,
    /// `None` if this release cannot read it.
    pub pricing: Option<Pricing>,
    pub signer: Signer,
}

term! {
    Stored {
        Written,
        Unchanged,
        /// The ledger knows that the request was merged, and the new record does not.
        Outdated,
        /// The record is signed, and there is no key to sign the new one.
        Refused,
    }
}

impl Ledger {
    /// The folder is made when the first record is stored.
    pub fn at(root: impl Into<PathBuf>) -> Self {
        Self { root: root.into(), key: None, former_keys: None, branch: None, warn: |_| {} }
    }

    #[must_use]
    pub fn signed_with(self, key: Option<SigningKey>) -> Self {
        Self { key, ..self }
    }

    #[must_use]
    pub fn trusting(self, former_keys: Option<AllowedSigners>) -> Self {
        Self { former_keys, ..self }
    }

    #[must_use]
    pub fn warning_by(self, warn: fn(&str)) -> Self {
        Self { warn, ..self }
    }

    #[must_use]
    pub fn on_branch(self, branch: Option<Arc<LedgerBranch>>) -> Self {
        Self { branch, ..self }
    }

    /// It is a clone, and other jobs see nothing of it until somebody else's script pushes it.
    pub fn is_pushed_later(&self) -> bool {
        self.branch.is_none() && self.root.join(".git").exists()
    }

    pub fn has_journal(&self) -> bool {
        Journal::in_ledger(&self.root, None).is_started()
    }

    /// For reading. Until the journal is started, this reads every record.
    pub fn journal(&self) -> Result<Journal> {
        self.journal_of(&self.entries_for_journal()?.into_iter().collect::<Result<Vec<_>>>()?)
    }

    /// As [`Self::journal`], for a caller that reports the records that cannot be read.
    pub(super) fn journal_of_readable(&self) -> Result<Journal> {
        self.journal_of(&Vec::from_iter(self.entries_for_journal()?.into_iter().flatten()))
    }

    fn entries_for_journal(&self) -> Result<Vec<Result<Entry>>> {
        if self.has_journal() || !self.exists() { Ok(Vec::new()) } else { self.entries() }
    }

    fn journal_of(&self, entries: &[Entry]) -> Result<Journal> {
        let lock = self.exists().then(|| lock(&self.root, File::lock_shared)).transpose()?;
        let journal = Journal::in_ledger(&self.root, lock);
        Ok(if journal.is_started() { journal } else { journal.derived_from(entries) })
    }

    /// Starts the journal, or adds what it lacks. It reads every record.
    pub fn catch_up_journal(&self) -> Result<()> {
        let journal = Journal::in_ledger(&self.root, Some(lock(&self.root, File::lock)?));
        journal.catch_up(&self.entries()?.into_iter().collect::<Result<Vec<_>>>()?)
    }

    /// Adds to the journal, and has every other job see that. Then `read` sees all that other jobs
    /// added before it, and nothing that they add after. That puts racing jobs in one order.
    pub fn add_then_read<T>(
        &self,
        add: impl FnOnce(&Journal) -> Result<()>,
        read: impl FnOnce(&Journal) -> Result<T>,
    ) -> Result<T> {
        if !self.has_journal() {
            self.catch_up_journal()?;
        }
        let journal = Journal::in_ledger(&self.root, Some(lock(&self.root, File::lock)?));
        add(&journal)?;
        self.branch.iter().try_for_each(|branch| branch.publish("Add to the journal"))?;
        read(&journal)
    }

    pub fn path(&self, id: RequestId) -> PathBuf {
        self.root.join(id.folder()).join(format!("{}.json", id.number))
    }

    /// The id of every record, in order. A ledger that is not there is an error.
    pub fn ids(&self) -> Result<Vec<RequestId>> {
        let mut ids = Vec::new();
        for folder in names_in(&self.root)?.iter().filter(|name| self.root.join(name).is_dir()) {
            if RequestId::in_folder(folder, "0").is_some() {
                let names = names_in(&self.root.join(folder))?;
                let numbers = names.iter().filter_map(|name| name.strip_suffix(".json"));
                ids.extend(numbers.filter_map(|number| RequestId::in_folder(folder, number)));
            }
        }
        ids.sort_unstable();
        Ok(ids)
    }

    pub fn exists(&self) -> bool {
        self.root.exists()
    }

    /// In the order of [`Self::ids`], with an error in the place of each that cannot be read.
    pub fn entries(&self) -> Result<Vec<Result<Entry>>> {
        Ok(self.ids()?.into_par_iter().filter_map(|id| self.entry(id).transpose()).collect())
    }

    /// Neither this nor [`Self::record`] checks the signature.
    pub fn entry(&self, id: RequestId) -> Result<Option<Entry>> {
        read_if_present(&self.path(id))?.map(|bytes| self.entry_in(id, &bytes)).transpose()
    }

    pub fn record(&self, id: RequestId) -> Result<Option<Record>> {
        read_if_present(&self.path(id))?.map(|bytes| self.record_in(id, &bytes)).transpose()
    }

    /// Whether it was told which keys may sign.
    pub fn knows_signers(&self) -> bool {
        self.key.is_some() || self.former_keys.is_some()
    }

    pub fn signed_entry(&self, id: RequestId) -> Result<Option<SignedEntry>> {
        let path = self.path(id);
        let Some(bytes) = read_if_present(&path)? else { return Ok(None) };
        let (entry, pricing) = self.checked(id, file::decode_priced(&bytes), |it| &it.0.run)?;
        let signed = Signed::read(&path, &bytes).unwrap_or_else(Signed::Broken);
        let signer = match &signed {
            Signed::No => Signer::Nobody,
            Signed::Broken(why) => Signer::Broken(why.problem.clone()),
            Signed::By(public) => {
                let key = public.fingerprint(HashAlg::Sha256).to_string();
                let listed = self.former_keys.as_ref().and_then(|it| it.principals_of(public));
                match listed.or(self.is_own(&signed).then_some("the gate")) {
                    Some(name) => Signer::Allowed { name: name.to_owned(), key },
                    None if self.knows_signers() => Signer::NotAllowed { key },
                    None => Signer::Unchecked { key },
                }
            }
        };
        Ok(Some(SignedEntry { entry, pricing, signer }))
    }

    pub fn earlier(&self, request: &Request) -> Result<Earlier> {
        let id = request.id;
        let Some((bytes, signed)) = self.read_signed(id)? else { return Ok(Earlier::default()) };
        let record = Some(self.record_in(id, &bytes)?);
        if let Some(other) = record.as_ref().filter(|it| it.run.is_of_another_server(request)) {
            return Err(Error::new(format_args!("it is the record of {}", other.run.url))
                .in_file(self.path(id).display())
                .remedy("keep one ledger for each server"));
        }
        if self.trusts(&signed) {
            return Ok(Earlier { trusted: record, unproven: None });
        }
        let (why, unproven) = match &signed {
            Signed::No => ("it is not signed", record),
            Signed::By(_) => ("its key is neither `--sign-key` nor in `--allowed-signers`", record),
            Signed::Broken(why) => (why.problem.as_str(), None),
        };
        (self.warn)(&format!("{}: {why}, so nothing is taken from it", self.path(id).display()));
        Ok(Earlier { trusted: None, unproven })
    }

    /// The run, if its record is signed as [`Self::store`] would leave it.
    pub fn settled_run(&self, id: RequestId) -> Result<Option<Run>> {
        let Some((bytes, signed)) = self.read_signed(id)? else { return Ok(None) };
        let run = self.entry_in(id, &bytes)?.run;
        let is_settled = match &self.key {
            Some(_) => self.is_own(&signed) && !signature::pending_path(&self.path(id)).exists(),
            None => self.trusts(&signed),
        };
        Ok(is_settled.then_some(run))
    }

    fn read_signed(&self, id: RequestId) -> Result<Option<(Vec<u8>, Signed)>> {
        let path = self.path(id);
        let _lock = path.exists().then(|| self.lock(id)).transpose()?;
        let with_signature = |bytes: Vec<u8>| Signed::read(&path, &bytes).map(|it| (bytes, it));
        read_if_present(&path)?.map(with_signature).transpose()
    }

    fn is_own(&self, signed: &Signed) -> bool {
        matches!((&self.key, signed), (Some(key), Signed::By(signer)) if key.is_pair_of(signer))
    }

    /// With a key, a missing signature earns no trust: a forger can delete one.
    fn trusts(&self, signed: &Signed) -> bool {
        match signed {
            Signed::Broken(_) => false,
            _ if self.key.is_none() || self.is_own(signed) => true,
            Signed::By(key) => self.former_keys.iter().any(|it| it.principals_of(key).is_some()),
            Signed::No => false,
        }
    }

    fn entry_in(&self, id: RequestId, bytes: &[u8]) -> Result<Entry> {
        self.checked(id, file::decode_entry(bytes), |entry| &entry.run)
    }

    fn record_in(&self, id: RequestId, bytes: &[u8]) -> Result<Record> {
        self.checked(id, file::decode(bytes), |record| &record.run)
    }

    fn checked<T>(
        &self,
        id: RequestId,
        decoded: Result<T, file::Fault>,
        run: fn(&T) -> &Run,
    ) -> Result<T> {
        let path = || self.path(id);
        let value = decoded.map_err(|fault| Error::from(fault).in_file(path().display()))?;
        match run(&value) {
            run if run.id == id => Ok(value),
            run => Err(Error::new(format_args!("it is the record of {}", run.name()))
                .in_file(path().display())
                .remedy(format_args!("move it to {}", self.path(run.id).display()))),
        }
    }

    /// [`Self::store`], unless only the facts differ from `earlier`. They hold the day on which
    /// they were read, which alone is no reason to rewrite a record.
    pub fn update(&self, record: &Record, earlier: Option<&Record>) -> Result<Stored> {
        let is_same = earlier.is_some_and(|earlier| {
            (&earlier.run, &earlier.verdict, &earlier.charter)
                == (&record.run, &record.verdict, &record.charter)
        });
        if is_same && self.settled_run(record.run.id)?.is_some() {
            return Ok(Stored::Unchanged);
        }
        self.store(record)
    }

    /// Replaces the run's record in one step. A file that cannot be read is never replaced, and
    /// one that is not trusted is set aside first.
    pub fn store(&self, record: &Record) -> Result<Stored> {
        let (id, mut bytes) = (record.run.id, file::encode(record)?);
        let path = self.path(id);
        let _lock = self.lock(id)?;
        let mut old_run = None;
        if let Some(old) = read_if_present(&path)? {
            let was_merged = old_run.insert(self.entry_in(id, &old)?.run).ending == Ending::Merged;
            // No record is rewritten only to change its format.
            if file::is_format_1(&old) && file::encode(&self.record_in(id, &old)?)? == bytes {
                bytes.clone_from(&old);
            }
            finish_signing(&path, &old)?;
            let signed = Signed::read(&path, &old)?;
            if !self.trusts(&signed) {
                if old != bytes {
                    set_aside(&path, id.number, &old)?;
                }
            } else if was_merged && record.run.ending != Ending::Merged {
                return Ok(Stored::Outdated);
            } else if old == bytes && (self.key.is_none() || self.is_own(&signed)) {
                return Ok(Stored::Unchanged);
            } else if self.key.is_none() && matches!(signed, Signed::By(_)) {
                let (path, remedy) =
                    (path.display(), "give `--sign-key`, or delete its `.sig` file");
                (self.warn)(&format!("{path} is signed, so it was not updated; {remedy}"));
                return Ok(Stored::Refused);
            }
        }
        // First, so that a job that is killed here leaves no cap short of a run.
        let journal = Journal::in_ledger(&self.root, None);
        if journal.is_started() {
            journal.add_run(&record.run, &record.verdict, old_run.as_ref())?;
        }
        match &self.key {
            Some(key) => {
                replace(&signature::pending_path(&path), key.sign(&bytes)?.as_bytes())?;
                replace(&path, &bytes)?;
                finish_signing(&path, &bytes)?;
            }
            None => {
                replace(&path, &bytes)?;
                remove(&signature::path_beside(&path))?;
            }
        }
        Ok(Stored::Written)
    }

    /// Keeps out other writers of the project, and whatever needs the whole ledger to itself.
    fn lock(&self, id: RequestId) -> Result<[File; 2]> {
        Ok([lock(&self.root, File::lock_shared)?, lock(&self.root.join(id.folder()), File::lock)?])
    }
}

/// Held until it is dropped or the process ends.
fn lock(folder: &Path, take: fn(&File) -> std::io::Result<()>) -> Result<File> {
    fs::create_dir_all(folder)
        .and_then(|()| File::open(folder))
        .and_then(|handle| take(&handle).map(|()| handle))
        .map_err(|cause| cannot_write(folder, &cause))
}

/// Puts a pending signature in its place if it is of this record, and otherwise drops it.
fn finish_signing(path: &Path, record: &[u8]) -> Result<()> {
    let (pending, beside) = (signature::pending_path(path), signature::path_beside(path));
    match Signed::in_file(&pending, record)? {
        Signed::By(_) => fs::rename(&pending, &beside).map_err(|why| cannot_write(&beside, &why)),
        _ => remove(&pending),
    }
}

/// Copies the record and its signature to a folder that no command reads.
fn set_aside(path: &Path, number: Number, record: &[u8]) -> Result<()> {
    let folder = path.with_file_name("untrusted");
    fs::create_dir_all(&folder).map_err(|cause| cannot_write(&folder, &cause))?;
    let copy = folder.join(format!("{number}-{}.json", short_hash(record, 8)));
    replace(&copy, record)?;
    let signature = read_if_present(&signature::path_beside(path))?;
    signature.map_or(Ok(()), |signature| replace(&signature::path_beside(&copy), &signature))
}
