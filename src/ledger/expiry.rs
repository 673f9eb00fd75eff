//! Artifacts and checkpoints expire. What an earlier receipt read of them stays true.

use std::collections::HashSet;

use super::{LaterWork, Record};
use crate::evidence::Evidence;
use crate::forge::{JobId, Marker};
use crate::judge::{Facts, Outcome, Spend};
use crate::policy::Charter;
use crate::spend::{Run, Source, Usage};

/// Puts back into `facts` what the `earlier` record has and the host has dropped.
pub(super) fn restore(
    facts: &mut Facts,
    later: &mut LaterWork,
    tested_by: &[JobId],
    charter: &Charter,
    earlier: &Record,
) {
    let merge = earlier.run.merge.as_ref();
    if let Some(merge) = merge {
        facts.origin.clone_from(&earlier.facts.origin);
        // Deleting or editing the note afterwards does not undo what it allowed.
        let in_part = earlier.verdict.accepted_in_part.iter().filter(|_| merge.accepted.is_some());
        let mut gone = Vec::from_iter(in_part.chain(&merge.accepted).cloned());
        gone.retain(|accepted| !facts.acceptances.contains(accepted));
        facts.acceptances.splice(..0, gone);
        if !earlier.verdict.accepted_in_part.is_empty() {
            facts.acceptances.sort_by_key(|said| said.note_id);
        }
        // Nor does leaving a group.
        let members = earlier.facts.memberships.iter().filter(|it| it.is_member == Some(true));
        for then in members {
            facts
                .memberships
                .retain(|now| (&now.account, &now.group) != (&then.account, &then.group));
            facts.memberships.push(then.clone());
        }
        later.sessions.retain(|label| !merge.later.sessions.contains(label));
        later.sessions.splice(..0, merge.later.sessions.clone());
        later.session_ids.extend(&merge.later.session_ids);
    }
    // A job's artifacts never change, so if no job is new, they can only have expired or been locked.
    let has_same_jobs =
        !tested_by.is_empty() && tested_by.iter().all(|job| earlier.run.tested_by.contains(job));
    if has_same_jobs
        && let Some(then) = &earlier.facts.evidence
        && facts.evidence.as_ref().is_none_or(|now| has_lost(now, then))
    {
        let evidence = earlier.facts.evidence.clone();
        adopt(Facts { evidence, ..facts.clone() }, facts, later, charter);
    }
    let (Spend::Run(now), Spend::Run(then)) = (&facts.spend, &earlier.facts.spend) else { return };
    let mut run = match restored_usage(&now.usage, &then.usage, merge.is_some()) {
        Some(usage) => Run::new(usage, now.jobs.clone(), now.date, &charter.carbon),
        None => Run::clone(now),
    };
    if merge.is_some() && run.usage == then.usage {
        run.tables.clone_from(&then.tables);
    }
    if run != **now {
        adopt(Facts { spend: Spend::Run(run.into()), ..facts.clone() }, facts, later, charter);
    }
}

/// Whether the reading `now` lacks anything that it had `then`, whatever else it has gained.
fn has_lost(now: &Evidence, then: &Evidence) -> bool {
    let baseline = |it: &Evidence| it.fates.read.iter().filter(|file| file.baseline).count();
    let sources: HashSet<&str> = now.reports.iter().map(|report| report.source.as_str()).collect();
    then.reports.iter().any(|report| !sources.contains(report.source.as_str()))
        || now.unreadable.iter().any(|input| !then.unreadable.contains(input))
        || baseline(now) < baseline(then)
}

/// Whether `old` tells of the same end of the run as `new`, with more reports or more usage.
pub fn knows_more(old: &Record, new: &Record) -> bool {
    let (then, now) = (&old.facts, &new.facts);
    (old.run.ending, old.run.ended_at) == (new.run.ending, new.run.ended_at)
        && (reports(then) > reports(now) || counted_sources(then) > counted_sources(now))
}

/// Replaces `facts` with the `fuller` ones, unless that would void an owner's acceptance.
fn adopt(fuller: Facts, facts: &mut Facts, later: &LaterWork, charter: &Charter) {
    let outcome = |facts: &Facts| later.verdict_without(charter, facts).outcome;
    if outcome(facts) != Outcome::Accepted || outcome(&fuller) != Outcome::Escalate {
        *facts = fuller;
    }
}

/// `None` if nothing was lost. After a merge, a source that is new and cannot be counted is left out:
/// it only stands for something that has expired since.
fn restored_usage(now: &Usage, then: &Usage, is_merged: bool) -> Option<Usage> {
    let is_same = |a: &Source, b: &Source| {
        let (a, b) = (&a.origin, &b.origin);
        match (a.session, b.session) {
            (None, None) => a.label == b.label || a.url.is_some() && a.url == b.url,
            (a, b) => a == b,
        }
    };
    let counted_now =
        |old: &Source| now.sources.iter().any(|new| is_counted(new) && is_same(new, old));
    let is_lost = |old: &&Source| is_counted(old) && !old.provisional && !counted_now(old);
    let lost: Vec<&Source> = then.sources.iter().filter(is_lost).collect();
    if lost.is_empty() {
        return None;
    }
    let earlier_place = |new: &Source| then.sources.iter().position(|old| is_same(new, old));
    let kept = now.sources.iter().filter(|new| {
        is_counted(new)
            || !lost.iter().any(|old| is_same(new, old))
                && (!is_merged || earlier_place(new).is_some())
    });
    let mut sources: Vec<Source> = kept.chain(lost.iter().copied()).cloned().collect();
    sources.sort_by_key(|new| earlier_place(new).unwrap_or(usize::MAX));
    Some(Usage { sources })
}

fn is_counted(source: &Source) -> bool {
    source.gaps.is_empty()
}

fn counted_sources(facts: &Facts) -> usize {
    let Spend::Run(run) = &facts.spend else { return 0 };
    run.usage.sources.iter().filter(|source| is_counted(source)).count()
}

fn reports(facts: &Facts) -> usize {
    facts.evidence.as_ref().map_or(0, |evidence| evidence.reports.len())
}

/// How many reports, sources of usage and jobs a merge's receipt was made from. Its note keeps
/// this, since there may be no ledger.
#[derive(Debug, Clone, Copy)]
pub struct EvidenceCount([usize; 3]);

impl EvidenceCount {
    pub fn of(record: &Record) -> Option<Self> {
        let (Some(_), Spend::Run(run)) = (&record.run.merge, &record.facts.spend) else {
            return None;
        };
        Some(Self([reports(&record.facts), counted_sources(&record.facts), run.jobs.len()]))
    }

    pub fn in_note(body: &str) -> Option<Self> {
        let line = Marker::Seen.find(body)?;
        let mut numbers = line.split(' ').map(|number| number.parse().ok());
        Some(Self([numbers.next()??, numbers.next()??, numbers.next()??]))
    }

    pub fn line(self) -> String {
        let Self([reports, sources, jobs]) = self;
        format!("\n{}\n", Marker::Seen.with(format_args!("{reports} {sources} {jobs}")))
    }

    /// Whether `record` knows less of anything, or does not know of the merge.
    pub fn exceeds(self, record: &Record) -> bool {
        Self::of(record).is_none_or(|now| self.0.iter().zip(now.0).any(|(then, now)| *then > now))
    }
}
