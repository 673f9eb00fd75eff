//! Takes in every log and session of a run, and gives its [`Usage`].

use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::PathBuf;

use rayon::prelude::*;

use super::log::{Id, Log};
use super::read::{may_be_log, read_log};
use super::sheet::Sheet;
use super::tally::Tally;
use super::{Billing, DuoSession, Origin, Source, Standing, Usage};
use crate::base::files::{self, Found};
use crate::base::{Context, Error, Result};

/// Files read side by side before their calls are matched up, which bounds what waits in memory.
const FILES_AT_ONCE: usize = 256;

#[derive(Default)]
pub struct Meter {
    sheets: Vec<Sheet>,
    tally: Tally,
    /// Straight from GitLab. No file can change what these say.
    measured: Vec<(DuoSession, usize)>,
    from_files: Vec<(DuoSession, usize)>,
}

impl Meter {
    /// Each path is a file, folder or glob, and a source of its own. One that gives no log is
    /// unknown.
    pub fn read_paths(&mut self, paths: &[PathBuf]) {
        for path in paths {
            let origin = Origin::named(path.display());
            let mut any = false;
            for files in files::expand(std::slice::from_ref(path)).chunks(FILES_AT_ONCE) {
                let read = |file: &Result<Found>| read_file(file.as_ref().map_err(Error::clone)?);
                // Starting the threads takes longer than one small log does.
                let logs: Vec<_> = match files {
                    [file] => vec![read(file)],
                    _ => files.par_iter().with_max_len(1).map(read).collect(),
                };
                for log in logs {
                    any |= self.take(&origin, Standing::Measured, log);
                }
            }
            if !any {
                let remedy = "give a Duo checkpoint, or a log of Claude Code, Codex, Gemini CLI or \
                              OpenTelemetry GenAI spans; `charter inspect` shows what is read";
                self.add_unknown(&origin, Error::new("no usage log is there").remedy(remedy));
            }
        }
    }

    /// Reads a file that the agent's job left. False if it is not a log; one that is, but cannot be
    /// read whole, makes the source unknown.
    pub fn read(&mut self, origin: &Origin, name: &str, input: impl Read) -> bool {
        self.take(origin, Standing::Reported, read_log(name, input))
    }

    pub fn add_unknown(&mut self, origin: &Origin, why: Error) {
        let sheet = self.sheet(origin, Standing::Reported, Billing::Tokens);
        self.sheets[sheet].source.gaps.push(why);
    }

    /// A session as GitLab's API gave it. It is `provisional` while it still runs.
    pub fn add_session(&mut self, origin: &Origin, session: DuoSession, provisional: bool) {
        let sheet = self.sheet(origin, Standing::Measured, Billing::Calls);
        self.sheets[sheet].source.provisional |= provisional;
        self.measured.push((session, sheet));
    }

    pub fn finish(mut self) -> Usage {
        self.add_sessions();
        self.tally.finish(&mut self.sheets);
        Usage { sources: self.sheets.into_iter().map(Sheet::finish).collect() }
    }

    /// A checkpoint is GitLab's own record, but it has that standing only where a person vouches
    /// for the file.
    pub(super) fn take(
        &mut self,
        origin: &Origin,
        checkpoints: Standing,
        log: Result<Option<Log>>,
    ) -> bool {
        let mut log = match log {
            Ok(Some(log)) => log,
            Ok(None) => return false,
            Err(why) => {
                self.add_unknown(origin, why);
                return true;
            }
        };
        if !log.tells_of_use() {
            self.tally.add(log, 0);
            return false;
        }
        let index = match log.duo.is_empty() {
            true => self.sheet(origin, Standing::Reported, Billing::Tokens),
            false => self.sheet(origin, checkpoints, Billing::Calls),
        };
        let sheet = &mut self.sheets[index];
        sheet.source.gaps.append(&mut log.gaps);
        log.notes.iter().for_each(|note| sheet.note(note));
        self.from_files.extend(log.duo.drain(..).map(|session| (session, index)));
        self.tally.add(log, index);
        true
    }

    fn sheet(&mut self, origin: &Origin, standing: Standing, billing: Billing) -> usize {
        let known = self.sheets.iter().position(|Sheet { source, .. }| {
            (&source.origin, source.standing, source.billing) == (origin, standing, billing)
        });
        known.unwrap_or_else(|| {
            self.sheets.push(Sheet::new(Source::new(origin.clone(), standing, billing)));
            self.sheets.len() - 1
        })
    }

    fn add_sessions(&mut self) {
        let measured: Vec<BTreeSet<Id>> = self
            .measured
            .iter()
            .map(|(session, _)| session.marks().into_iter().collect())
            .collect();
        for (mut session, sheet) in unite(std::mem::take(&mut self.from_files)) {
            let marks = session.marks();
            let same = self.measured.iter().zip(&measured).find(|((known, _), theirs)| {
                !known.is_other_than(&session) && marks.iter().any(|mark| theirs.contains(mark))
            });
            if same.is_none_or(|((known, _), _)| session.drop_counted(known)) {
                self.sheets[sheet].source.provisional |= session.is_running();
                session.add_to(&mut self.sheets[sheet]);
            }
        }
        for (session, sheet) in &self.measured {
            session.add_to(&mut self.sheets[*sheet]);
        }
    }
}

/// Joins the files that hold checkpoints of one session.
fn unite(files: Vec<(DuoSession, usize)>) -> impl Iterator<Item = (DuoSession, usize)> {
    let mut sessions: Vec<Option<(DuoSession, usize)>> = Vec::new();
    let mut holders: HashMap<Id, Vec<usize>> = HashMap::new();
    for (mut session, mut sheet) in files {
        let marks = session.marks();
        let related: BTreeSet<usize> =
            marks.iter().filter_map(|mark| holders.get(mark)).flatten().copied().collect();
        for index in related.into_iter().rev() {
            let same = sessions[index].take_if(|(known, _)| !known.is_other_than(&session));
            if let Some((known, its_sheet)) = same {
                (session, sheet) = (known.merged(session), its_sheet);
            }
        }
        for mark in session.marks() {
            let holders = holders.entry(mark).or_default();
            holders.retain(|index| sessions[*index].is_some());
            holders.push(sessions.len());
        }
        sessions.push(Some((session, sheet)));
    }
    sessions.into_iter().flatten()
}

fn read_file(file: &Found) -> Result<Option<Log>> {
    let name = file.path.to_string_lossy();
    let cannot = |error: Error| error.in_file(&name).remedy("check the file's permissions");
    let mut input =
        BufReader::new(File::open(&file.path).context("cannot open it").map_err(cannot)?);
    let start = input.fill_buf().context("cannot read it").map_err(cannot)?;
    if file.named || may_be_log(&name, start) { read_log(&name, input) } else { Ok(None) }
}
