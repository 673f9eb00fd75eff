//! What the ledger says of the caps, and taking a run's share of them before it merges.

use chrono::NaiveDate;
use rust_decimal::dec;

use super::Options;
use crate::base::{Error, Result, Username};
use crate::forge::{Forge, Project, Reason, RequestId, short_hash};
use crate::gather;
use crate::judge::{CapUse, Facts, OtherRuns, Outcome, Verdict, judge};
use crate::ledger::Ledger;
use crate::ledger::journal::{Journal, Row, Spender};
use crate::policy::{Charter, Measure};

/// One run, as the caps count it.
#[derive(Debug, Clone)]
pub struct Share {
    id: RequestId,
    row: Row,
    /// The gate took it when it armed the request, and later runs cannot take it away.
    is_kept: bool,
}

/// A cap that the run takes to 80% or more.
#[derive(Debug, Clone)]
pub struct NearlyUsed {
    /// The same for the cap and period, whichever run finds it so.
    pub key: String,
    pub measure: Measure,
    pub words: String,
    pub owners: Vec<Username>,
}

/// The ledger, if every other job sees in time what this one adds to it.
pub fn shared(ledger: Option<&Ledger>) -> Result<&Ledger> {
    let why = match ledger {
        Some(ledger) if !ledger.is_pushed_later() => return Ok(ledger),
        Some(_) => "the ledger is a clone that is pushed only after the gate has merged",
        None => "the gate has no ledger",
    };
    Err(Error::new(why)
        .remedy("run it as `charter gate-job`, or give all of its jobs one folder with `--ledger`"))
}

pub fn has_any(charter: &Charter) -> bool {
    charter.layers().any(|it| !it.caps.is_empty())
}

/// Sessions are counted only in a journal, so it must be there before the first request is judged.
pub fn start_journal(forge: &dyn Forge, project: &Project, options: Options<'_>) -> Result<()> {
    // A charter that cannot be read is reported where a request or a session needs it.
    let is_capped = || {
        options.floor.is_some_and(has_any)
            || gather::default_charter(forge, project).is_ok_and(|it| it.iter().any(has_any))
    };
    let due = options.ledger.filter(|it| !options.dry_run && !it.has_journal() && is_capped());
    due.map_or(Ok(()), Ledger::catch_up_journal)
}

impl Share {
    pub fn new(id: RequestId, agents: Vec<Username>, verdict: &Verdict, today: NaiveDate) -> Self {
        Self {
            id,
            is_kept: false,
            row: Row::new(Spender::Request(id.number), today, agents, verdict.cost.as_ref())
                .at_least(verdict.floor_cost.as_ref()),
        }
    }

    pub fn other_runs(&self, journal: &Journal, charter: &Charter) -> Result<OtherRuns> {
        let layers = Vec::from_iter(charter.layers());
        journal.use_of_caps(&layers, &self.id.folder(), self.row.day, Some(&self.row))
    }

    /// Whether the run still holds the share that it was armed with: the same figures, in the same
    /// periods. `then` is what other runs had used at that time, and `now` what they have used.
    pub fn keep(
        &mut self,
        journal: &Journal,
        charter: &Charter,
        then: &OtherRuns,
        now: &OtherRuns,
    ) -> Result<bool> {
        self.is_kept = then.scopes().eq(now.scopes())
            && taken(journal, self.id, self.row.day)?.is_some_and(|held| {
                let mut caps = charter.layers().flat_map(|it| &it.caps);
                caps.all(|cap| held.used_of(cap.measure) == self.row.used_of(cap.measure))
            });
        Ok(self.is_kept)
    }

    /// Takes the share first and looks second, so of two jobs that race for the last of a cap, the
    /// later one sees the earlier. `false` if it no longer fits; the next round then gives it back.
    pub fn take(&self, ledger: &Ledger, charter: &Charter, facts: &Facts) -> Result<bool> {
        let row = Row { takes_merge: true, ..self.row.clone() };
        let add = |journal: &Journal| match taken(journal, self.id, row.day)? {
            Some(earlier) if earlier == row => Ok(()),
            _ => journal.add_row(&self.id.folder(), &row),
        };
        ledger.add_then_read(add, |journal| {
            if self.is_kept {
                return Ok(true);
            }
            let facts = Facts { other_runs: self.other_runs(journal, charter)?, ..facts.clone() };
            let verdict = judge(charter, &facts);
            let fits = verdict.outcome != Outcome::Escalate && merge_cap(charter, &facts).is_none();
            if !fits {
                journal.add_row(&self.id.folder(), &self.row)?;
            }
            Ok(fits)
        })
    }
}

/// The request's line, while it holds a merge of the caps that has not been made.
pub fn taken(journal: &Journal, id: RequestId, today: NaiveDate) -> Result<Option<Row>> {
    let since = today - chrono::Days::new(31);
    let mut rows =
        journal.rows(Some(&id.folder()), since)?.into_values().next().unwrap_or_default();
    Ok(rows.remove(&Spender::Request(id.number)).filter(|row| row.takes_merge && !row.is_over))
}

/// What the run has spent still counts.
pub fn give_back(ledger: &Ledger, id: RequestId, row: &Row) -> Result<()> {
    let row = Row { takes_merge: false, ..row.clone() };
    ledger.add_then_read(|journal| journal.add_row(&id.folder(), &row), |_| Ok(()))
}

/// Of the caps that have no merge left, the one that has none for longest.
pub fn merge_cap(charter: &Charter, facts: &Facts) -> Option<Reason> {
    let uses = charter.layers().flat_map(|it| facts.other_runs.against(it, None));
    let full = uses.filter(|it| it.cap.measure == Measure::Merges && it.is_crossed());
    let (until, cap) =
        full.map(|it| (it.cap.per.after(it.scope.since), it.cap.to_string())).max()?;
    Some(Reason::MergeCap { cap, until })
}

pub fn nearly_used(
    id: RequestId,
    charter: &Charter,
    facts: &Facts,
    verdict: &Verdict,
) -> Vec<NearlyUsed> {
    let of_layer = |layer: &Charter| {
        let uses = facts.other_runs.against(layer, verdict.cost.as_ref());
        let is_near =
            |it: &&CapUse<'_>| !it.total().is_zero() && it.total() >= it.cap.limit * dec!(0.8);
        let notice = |used: &CapUse<'_>| {
            let CapUse { cap, scope, .. } = *used;
            let project = (!scope.of_all_projects).then(|| id.folder());
            let total = match cap.measure {
                Measure::Merges if used.is_crossed() => used.by_others,
                _ => used.total(),
            };
            NearlyUsed {
                key: short_hash(
                    serde_json::json!((project, scope, cap.to_string())).to_string(),
                    8,
                ),
                measure: cap.measure,
                words: format!(
                    "The cap of {} is at {}, used{}",
                    cap.value,
                    cap.measure.show(total),
                    used.whose()
                ),
                owners: layer.owners.iter().map(|owner| owner.value.clone()).collect(),
            }
        };
        Vec::from_iter(uses.iter().filter(is_near).map(notice))
    };
    charter.layers().flat_map(of_layer).collect()
}
