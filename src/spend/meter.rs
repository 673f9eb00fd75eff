//! Takes in every log and session of a run, and gives its [`Usage`].

use std::collections::{BTreeSet, HashMap};

use super::id::Id;
use super::log::Log;
use super::sheet::Sheet;
use super::tally::Tally;
use super::{Billing, DuoSession, Source, Standing, Usage, UsageSource};
use crate::base::Error;

#[derive(Default)]
pub struct Meter {
    sheets: Vec<Sheet>,
    tally: Tally,
    /// Straight from GitLab. No file can change what these say.
    measured: Vec<(DuoSession, usize)>,
    from_files: Vec<(DuoSession, usize)>,
}

impl Meter {
    pub fn add_unknown(&mut self, origin: &UsageSource, why: Error) {
        let sheet = self.sheet(origin, Standing::Reported, Billing::Tokens);
        self.sheets[sheet].source.gaps.push(why);
    }

    /// A session as GitLab's API gave it. It is `provisional` while it still runs.
    pub fn add_session(
        &mut self,
        origin: &UsageSource,
        mut session: DuoSession,
        provisional: bool,
    ) {
        session.set_running(provisional);
        let sheet = self.sheet(origin, Standing::Measured, Billing::Calls);
        self.sheets[sheet].source.provisional |= provisional;
        self.measured.push((session, sheet));
    }

    pub fn finish(mut self) -> Usage {
        self.add_sessions();
        self.tally.finish(&mut self.sheets);
        Usage { sources: self.sheets.into_iter().map(Sheet::finish).collect() }
    }

    /// False if the log records no use of a model. `checkpoints` is the standing that Duo
    /// checkpoints in it get: measured only if a person supplied the file.
    pub fn add_log(&mut self, origin: &UsageSource, checkpoints: Standing, mut log: Log) -> bool {
        if !log.tells_of_use() {
            self.tally.add(log, 0);
            return false;
        }
        let index = match log.duo.is_empty() {
            true => self.sheet(origin, Standing::Reported, Billing::Tokens),
            false => self.sheet(origin, checkpoints, Billing::Calls),
        };
        self.sheets[index].source.gaps.append(&mut log.gaps);
        self.from_files.extend(log.duo.drain(..).map(|session| (session, index)));
        self.tally.add(log, index);
        true
    }

    fn sheet(&mut self, origin: &UsageSource, standing: Standing, billing: Billing) -> usize {
        let known = self.sheets.iter().position(|Sheet { source, .. }| {
            (&source.origin, source.standing, source.billing) == (origin, standing, billing)
        });
        known.unwrap_or_else(|| {
            self.sheets.push(Sheet::new(Source::new(origin.clone(), standing, billing)));
            self.sheets.len() - 1
        })
    }

    /// A flat price stands for all the calls of a sheet, so its session cannot share one.
    fn sheet_beside(&mut self, shared: usize) -> usize {
        let Source { origin, standing, billing, .. } = &self.sheets[shared].source;
        self.sheets.push(Sheet::new(Source::new(origin.clone(), *standing, *billing)));
        self.sheets.len() - 1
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
                let sheet = if session.has_flat_price() { self.sheet_beside(sheet) } else { sheet };
                let source = &mut self.sheets[sheet].source;
                source.provisional |= session.is_running();
                // The gate waits for a session that GitLab shows it, but a job's file stays as it is.
                if session.is_running() && source.standing == Standing::Reported {
                    let why = Error::new("the checkpoint is of a session that had not ended");
                    source.missing.push(why.remedy("save it after the session has ended"));
                }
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
