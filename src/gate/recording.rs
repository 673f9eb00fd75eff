//! The gate's own part of the ledger: runs that are escalated, or that it only observes.

use super::survey::own_note;
use super::{Action, Memo, Report, repair_notes};
use crate::base::Result;
use crate::gather;
use crate::gitlab::{GitLab, MrId};
use crate::judge::Actor;
use crate::ledger::{Dossier, Ending, LaterWork, Ledger, Ran, Record, Stored, Trail};

/// A record that cannot be read counts as none: it must not keep the gate from its work.
pub(super) fn memo(ledger: &Ledger, id: MrId) -> Option<Memo> {
    serde_json::from_value(ledger.settled_run(id).ok()??.memo.into()).ok()
}

pub fn record(gitlab: &GitLab, ledger: &Ledger, report: &Report) -> Result<()> {
    let ending = match (report.action, report.would_have) {
        (Action::Escalated, _) => Ending::Escalated,
        (_, Some(_)) => Ending::Observed,
        _ => return Ok(()),
    };
    let judged = report.judged.as_ref().filter(|judged| judged.verdict.actor != Actor::Human);
    let Some(judged) = judged.filter(|_| !report.dry_run) else { return Ok(()) };
    let (request, own) = (&report.request, gitlab.current_user()?.id);
    // The report has the notes from before the gate wrote its own.
    let notes = gitlab.notes(request.id())?;
    let earlier = ledger.earlier(request.id())?.trusted;
    let mut dossier = Dossier {
        project: &report.project,
        request,
        ending,
        landed: None,
        charter: judged.charter(),
        charter_commit: Some(judged.terms.target.clone()),
        facts: judged.facts.clone(),
        later: LaterWork::default(),
        trail: Trail {
            issues: judged.issues.clone(),
            plans: gather::plan_notes(gitlab, request, &notes, &judged.issues)?,
            sessions: judged.traces.sessions.found.clone(),
            tested: judged.head.as_ref().map(Ran::from),
            ..Trail::default()
        },
        gate: own,
        gate_note: own_note(&notes, own),
        repair_notes: repair_notes(&notes, own).collect(),
        was_escalated: ending == Ending::Escalated,
        is_provisional: false,
        is_astray: false,
        remarks: Vec::new(),
        earlier: earlier.as_ref(),
    };
    if let Some(earlier) = &earlier {
        let tested_by = dossier.trail.tested_by();
        super::receipt::restore(
            &mut dossier.facts,
            &mut dossier.later,
            &tested_by,
            judged.charter(),
            earlier,
        );
    }
    let mut record = dossier.into_record();
    record.run.memo = serde_json::json!(report.memo).as_str().map(str::to_owned);
    store(ledger, &record, earlier.as_ref()).map(drop)
}

/// Facts hold the day on which they were read, which alone is no reason to rewrite a record.
pub(super) fn store(ledger: &Ledger, record: &Record, earlier: Option<&Record>) -> Result<Stored> {
    let is_same = earlier.is_some_and(|earlier| {
        (&earlier.run, &earlier.verdict, &earlier.charter)
            == (&record.run, &record.verdict, &record.charter)
    });
    if is_same && ledger.settled_run(record.run.id)?.is_some() {
        return Ok(Stored::Unchanged);
    }
    ledger.store(record)
}
