//! The gate's own part of the ledger: runs that are escalated, or that it only observes.

use super::fingerprint::Fingerprint;
use super::snapshot::Snapshot;
use super::{Action, Report};
use crate::base::Result;
use crate::forge::Forge;
use crate::gather;
use crate::ledger::{CharterInForce, Ending, Ledger};

/// Takes the snapshot out of the report, so that a long sweep does not hold them all.
pub fn record(forge: &dyn Forge, ledger: Option<&Ledger>, report: &mut Report) -> Result<()> {
    let (Some(snapshot), Some(ledger)) = (report.snapshot.take(), ledger) else { return Ok(()) };
    let ending = match (report.action, report.would_have) {
        (Action::Escalated, _) => Ending::Escalated,
        (_, Some(_)) => Ending::Observed,
        _ => return Ok(()),
    };
    let judged =
        snapshot.judged().filter(|it| it.is_final() && !snapshot.is_by_people() && !report.dry_run);
    let Some(judged) = judged else { return Ok(()) };
    let Snapshot { project, request, .. } = &*snapshot;
    // The snapshot is from before the gate wrote its note.
    let thread = forge.thread(request.id.into())?;
    let earlier = ledger.earlier(request)?.trusted;
    let in_force = CharterInForce::at(judged.charter().clone(), Some(judged.target.tip.clone()));
    let (read, earlier) = (judged.read.clone(), earlier.as_ref());
    let input =
        gather::record_input(forge, project, request, &thread, in_force, read, ending, earlier)?;
    let mut record = input.into_record();
    record.run.memo = Fingerprint::after(&snapshot, report.action)
        .filter(|_| report.would_have != Some(Action::Waiting))
        .map(|fingerprint| fingerprint.to_string());
    ledger.update(&record, earlier).map(drop)
}
