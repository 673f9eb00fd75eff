//! The ledger's journal: a short line for each run, so that a cap need not read every record.
//!
//! Files are only appended to, and a run's last line counts. So two jobs' lines merge in git
//! without a conflict. The journal also has what no record can: a merge that the gate is about to
//! make, and sessions that opened no request.

mod events;
mod row;
mod sums;

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use chrono::{Days, NaiveDate, Utc};
use rayon::prelude::*;

pub use self::events::{Event, suspended_for};
pub use self::row::{Row, Spender};
use super::disk::{cannot_write, names_in, read_if_present};
use super::{Ending, Entry, Merger, Run};
use crate::base::{Context, Error, Result, text};
use crate::forge::RequestId;
use crate::judge::Verdict;
use crate::policy::Per;

pub(super) const FOLDER: &str = "journal";
/// It is written last, and says that the journal has caught up with the records.
const STARTED: &str = "README";
const EVENTS: &str = "events.jsonl";
/// No period that holds today began before this many days ago.
const REACH: Days = Days::new(31);

/// By [`RequestId::folder`].
pub type Rows = BTreeMap<String, HashMap<Spender, Row>>;

pub struct Journal {
    folder: PathBuf,
    /// In place of the files, where the journal has not been started and nothing may be written.
    from_records: Option<(Rows, Vec<Event>)>,
    _lock: Option<File>,
}

impl Journal {
    pub(super) fn in_ledger(root: &Path, lock: Option<File>) -> Self {
        Self { folder: root.join(FOLDER), from_records: None, _lock: lock }
    }

    pub(super) fn is_started(&self) -> bool {
        self.folder.join(STARTED).exists()
    }

    pub(super) fn derived_from(self, entries: &[Entry]) -> Self {
        let mut rows = Rows::new();
        for Entry { run, verdict } in entries {
            let row = row_of(run, verdict);
            rows.entry(run.id.folder()).or_default().insert(row.of, row);
        }
        let events = entries.iter().filter_map(|it| event_of(&it.run, false)).collect();
        Self { from_records: Some((rows, events)), ..self }
    }

    /// Adds what the records have and the journal lacks, as when an older release wrote them.
    pub(super) fn catch_up(&self, entries: &[Entry]) -> Result<()> {
        let since = Utc::now().date_naive() - REACH;
        let (rows, events) = (self.rows(None, since)?, self.events()?);
        let bad = events::bad_merges(&events);
        let mut missing: BTreeMap<String, String> = BTreeMap::new();
        for Entry { run, verdict } in entries {
            let (row, folder) = (row_of(run, verdict), run.id.folder());
            let known = rows.get(&folder).and_then(|rows| rows.get(&row.of));
            // An open request's line may be newer than its record, also if it was closed for a time.
            let is_reopened = |known: &Row| {
                run.ending == Ending::Abandoned && known.takes_merge && known.day >= row.day
            };
            let is_outdated = |known: &Row| row.is_over && *known != row && !is_reopened(known);
            if row.day >= since && known.is_none_or(is_outdated) {
                missing.entry(folder).or_default().push_str(&format!("{row}\n"));
            }
            event_of(run, bad.contains_key(&run.id))
                .map_or(Ok(()), |event| self.add_event(&event))?;
        }
        missing.iter().try_for_each(|(folder, lines)| self.append(&rows_file(folder), lines))?;
        let about =
            "charter sums caps from these files. Its manual describes them. Do not edit them.\n";
        if self.is_started() { Ok(()) } else { self.append(STARTED, about) }
    }

    /// For a record that is about to replace `old`.
    pub(super) fn add_run(&self, run: &Run, verdict: &Verdict, old: Option<&Run>) -> Result<()> {
        self.add_row(&run.id.folder(), &row_of(run, verdict))?;
        let event = event_of(run, old.is_some_and(is_bad_merge_by_gate));
        event.map_or(Ok(()), |event| self.add_event(&event))
    }

    pub fn add_row(&self, folder: &str, row: &Row) -> Result<()> {
        self.append(&rows_file(folder), &format!("{row}\n"))
    }

    pub fn add_event(&self, event: &Event) -> Result<()> {
        self.append(
            EVENTS,
            &(serde_json::to_string(event).context("cannot write an event")? + "\n"),
        )
    }

    pub fn events(&self) -> Result<Vec<Event>> {
        match &self.from_records {
            Some((_, events)) => Ok(events.clone()),
            None => lines_of(&self.folder.join(EVENTS), |line| serde_json::from_str(line).ok()),
        }
    }

    /// Of one project or of all: at least those that count on `since` or later. A line is written
    /// no earlier than its day, so older months' files are not read.
    pub fn rows(&self, project: Option<&str>, since: NaiveDate) -> Result<Rows> {
        let each = self.map_projects(project, since, |folder, rows| (folder.to_owned(), rows))?;
        Ok(Rows::from_iter(each))
    }

    /// As [`Self::rows`], a project at a time. Holding all at once takes longer than reading them.
    fn map_projects<T: Send>(
        &self,
        project: Option<&str>,
        since: NaiveDate,
        map: impl Fn(&str, HashMap<Spender, Row>) -> T + Sync,
    ) -> Result<Vec<T>> {
        if let Some((rows, _)) = &self.from_records {
            let wanted = rows.iter().filter(|(folder, _)| project.is_none_or(|it| it == *folder));
            return Ok(wanted.map(|(folder, rows)| map(folder, rows.clone())).collect());
        }
        let mut files: BTreeMap<String, Vec<PathBuf>> = BTreeMap::new();
        let months =
            std::iter::successors(Some(Per::Month.start(since)), |it| Some(Per::Month.after(*it)));
        for month in months.take_while(|month| *month <= Utc::now().date_naive()) {
            let folder = self.folder.join(month.format("%Y-%m").to_string());
            let names = match project {
                Some(project) => vec![format!("{project}.tsv")],
                None if folder.exists() => names_in(&folder)?,
                None => Vec::new(),
            };
            for (name, project) in
                names.iter().filter_map(|it| Some((it, it.strip_suffix(".tsv")?)))
            {
                files.entry(project.to_owned()).or_default().push(folder.join(name));
            }
        }
        let latest = |(project, files): (String, Vec<PathBuf>)| {
            let mut rows = HashMap::new();
            for file in files {
                rows.extend(lines_of(&file, Row::parse)?.into_iter().map(|row| (row.of, row)));
            }
            Ok(map(&project, rows))
        };
        files.into_par_iter().map(latest).collect()
    }

    fn append(&self, name: &str, lines: &str) -> Result<()> {
        let path = self.folder.join(name);
        (fs::create_dir_all(path.parent().unwrap_or(&self.folder)))
            .and_then(|()| File::options().create(true).append(true).open(&path))
            .and_then(|mut file| file.write_all(lines.as_bytes()).and_then(|()| file.sync_all()))
            .map_err(|cause| cannot_write(&path, &cause))
    }
}

fn rows_file(folder: &str) -> String {
    format!("{}/{folder}.tsv", Utc::now().format("%Y-%m"))
}

fn row_of(run: &Run, verdict: &Verdict) -> Row {
    let (of, day) = (Spender::Request(run.id.number), run.ended_at.date_naive());
    Row {
        is_over: matches!(run.ending, Ending::Merged | Ending::Abandoned),
        takes_merge: is_merged_by_gate(run),
        ..Row::new(of, day, run.agents.clone(), verdict.cost.as_ref())
            .at_least(verdict.floor_cost.as_ref())
    }
}

fn is_merged_by_gate(run: &Run) -> bool {
    run.merge.as_ref().is_some_and(|merge| merge.by == Merger::Gate)
}

fn is_bad_merge_by_gate(run: &Run) -> bool {
    is_merged_by_gate(run) && run.is_bad_merge()
}

fn event_of(run: &Run, was_bad: bool) -> Option<Event> {
    let (of, agents): (RequestId, _) = (run.id, run.agents.clone());
    match (was_bad, is_bad_merge_by_gate(run)) {
        (false, true) => {
            Some(Event::BadMerge { of, agents, merged_at: run.ended_at, learnt_at: Utc::now() })
        }
        (true, false) => Some(Event::Cleared { of }),
        _ => None,
    }
}

fn lines_of<T>(path: &Path, parse: impl Fn(&str) -> Option<T>) -> Result<Vec<T>> {
    let bytes = read_if_present(path)?.unwrap_or_default();
    let damaged = |number| {
        let remedy = "take the file from the ledger's history";
        Error::new("the line is damaged").in_file(path.display()).at_line(number).remedy(remedy)
    };
    (text::decode(&bytes).lines().zip(1..).filter(|(line, _)| !line.trim().is_empty()))
        .map(|(line, number)| parse(line).ok_or_else(|| damaged(number)))
        .collect()
}
