//! Judges a merge request from GitLab's own records, and acts on the verdict.
//!
//! One round is [`survey`] (reads), [`decide`] and [`plan`] (pure), and [`apply`] (writes). The gate
//! keeps no state of its own, so a round that is cut short anywhere is finished by the next one.

mod apply;
mod asked;
mod calls;
mod decide;
mod flow;
mod issue_labels;
mod memo;
mod note;
mod plan;
mod premises;
pub mod receipt;
mod recording;
mod repair;
mod report;
mod served;
mod survey;
mod sweep;
mod terms;
mod unchanged;

pub use flow::{Once, start_once};
pub use issue_labels::unlabel_issues_of_ended;
pub use memo::Memo;
pub use plan::Step;
pub use premises::refuse_open_trigger;
pub use recording::record;
pub use repair::repair_notes;
pub use report::{Action, Report};
pub use served::{Served, Shard};
pub use survey::Judged;
pub use sweep::Sweep;

use std::thread;
use std::time::{Duration, Instant};

use crate::base::{Error, Result};
use crate::gather::Workspace;
use crate::gitlab::{Iid, MrId, MrState};
use decide::Decision;

pub const LABEL: &str = "charter::escalated";
const NOTE_MARKER: &str = "<!-- charter:gate -->";

/// How often a request may move under the gate before it is left for the next run.
const MOST_RESTARTS: u32 = 6;
const FIRST_POLL: Duration = Duration::from_millis(250);
const LONGEST_POLL: Duration = Duration::from_secs(10);

#[derive(Debug, Clone, Copy)]
pub struct Options {
    /// How long to wait for jobs and sessions to finish.
    pub wait: Duration,
    pub dry_run: bool,
    pub paused: bool,
}

pub struct Gate<'a> {
    workspace: Workspace<'a>,
    options: Options,
}

impl<'a> Gate<'a> {
    pub fn new(workspace: Workspace<'a>, options: Options) -> Self {
        Self { workspace, options }
    }

    /// An error means that the gate cannot vouch for the request, so it takes back its arming
    /// and its approval, and says so on the request.
    pub fn run(&self, iid: Iid) -> Result<Report> {
        let id = MrId { project: self.workspace.project.id, iid };
        self.rounds(id).inspect_err(|error| {
            // The first error is the one to report, and the next run tries this again.
            let _ = self.retract(id, error);
        })
    }

    fn rounds(&self, id: MrId) -> Result<Report> {
        let started = Instant::now();
        let (mut restarts, mut poll) = (0, FIRST_POLL);
        loop {
            let situation = survey::survey(&self.workspace, id, self.options.paused)?;
            let decision = match decide::decide(&situation) {
                Decision::Merge if restarts >= MOST_RESTARTS => Decision::Hold(
                    "The request or its target keeps changing, or GitLab keeps failing".into(),
                ),
                decision => decision,
            };
            let mut steps = plan::plan(&situation, &decision);
            let mut ending = decision.ending(&situation);
            let left = self.options.wait.saturating_sub(started.elapsed());
            if ending.may_change_soon && !left.is_zero() && matches!(steps[..], [Step::Note]) {
                // A wait that this run may outlast is not worth a note.
                steps.clear();
            }
            if !self.options.dry_run
                && apply::apply(&self.workspace, &situation, &steps, &mut ending)?.is_break()
            {
                restarts += 1;
                continue;
            }
            if !ending.may_change_soon || self.options.dry_run || left.is_zero() {
                return Ok(Report::new(
                    &self.workspace.project,
                    situation,
                    ending,
                    steps,
                    self.options.dry_run,
                ));
            }
            thread::sleep(poll.min(left));
            poll = LONGEST_POLL.min(poll * 2);
        }
    }

    fn retract(&self, id: MrId, error: &Error) -> Result<()> {
        if self.options.dry_run {
            return Ok(());
        }
        let gitlab = self.workspace.gitlab;
        let mut request = gitlab.merge_request(id)?;
        if survey::is_armed_by(&request, gitlab.current_user()?.id) {
            request = gitlab.cancel_merge(id)?;
        }
        if request.state == MrState::Opened && gitlab.has_approved(id)? {
            gitlab.unapprove(id)?;
        }
        note::write_error(&self.workspace, &request, error)
    }
}
