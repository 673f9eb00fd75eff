//! One run of the gate on one request: as many rounds as it takes.

use std::thread;
use std::time::{Duration, Instant};

use super::decide::{Decision, decide};
use super::plan::{Step, plan};
use super::snapshot::Snapshot;
use super::{Options, Report, apply, note, standing};
use crate::base::{Error, Result};
use crate::forge::{Number, Reason, RequestId, RequestState};
use crate::gather::Workspace;

/// How often a request may move under the gate before it is left for the next run.
const MOST_RESTARTS: u32 = 6;
const FIRST_POLL: Duration = Duration::from_millis(250);
const LONGEST_POLL: Duration = Duration::from_secs(10);

pub struct Gate<'a> {
    pub workspace: Workspace<'a>,
    pub options: Options<'a>,
}

impl Gate<'_> {
    /// An error means that the gate cannot vouch for the request, so it takes back its arming
    /// and its approval, and says so on the request.
    pub fn run(&self, number: Number) -> Result<Report> {
        let id = self.workspace.request_id(number);
        self.rounds(id).inspect_err(|error| {
            // The first error is the one to report, and the next run tries this again.
            let _ = self.retract(id, error);
        })
    }

    fn rounds(&self, id: RequestId) -> Result<Report> {
        let (workspace, options @ Options { wait, dry_run, .. }) = (&self.workspace, self.options);
        let started = Instant::now();
        let (mut restarts, mut poll) = (0, FIRST_POLL);
        loop {
            let snapshot = Snapshot::take(workspace, id, options)?;
            let needs_journal =
                snapshot.judged().is_some_and(|it| standing::is_needed(it.charter()));
            if let Some(ledger) =
                options.ledger.filter(|it| needs_journal && !dry_run && !it.has_journal())
            {
                ledger.catch_up_journal()?;
            }
            let decision = match decide(&snapshot) {
                Decision::Merge if restarts >= MOST_RESTARTS => {
                    Decision::Hold(Reason::KeepsChanging)
                }
                decision => decision,
            };
            let mut steps = plan(&snapshot, &decision);
            let mut report = Report::expected(&snapshot, &decision);
            let left = wait.saturating_sub(started.elapsed());
            if report.may_change_soon && !left.is_zero() && matches!(steps[..], [Step::Note]) {
                // A wait that this run may outlast is not worth a note.
                steps.clear();
            }
            if !dry_run
                && apply::apply(workspace, options, &snapshot, &steps, &mut report)?.is_break()
            {
                restarts += 1;
                continue;
            }
            if !report.may_change_soon || dry_run || left.is_zero() {
                return Ok(Report { steps, dry_run, snapshot: Some(snapshot.into()), ..report });
            }
            thread::sleep(poll.min(left));
            poll = LONGEST_POLL.min(poll * 2);
        }
    }

    fn retract(&self, id: RequestId, error: &Error) -> Result<()> {
        if self.options.dry_run {
            return Ok(());
        }
        let forge = self.workspace.forge;
        let (mut request, own) = (forge.request(id)?, forge.account()?.id);
        // Any of these may be what is failing, and must not keep the note from saying so.
        if request.is_armed_by(own) {
            request = forge.cancel_merge(id).unwrap_or(request);
        }
        if request.state == RequestState::Opened && forge.has_approved(id).unwrap_or(true) {
            let _ = forge.withdraw_approval(id);
        }
        note::write_error(&self.workspace, &request, error)
    }
}
