//! Many requests in one run.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use super::unchanged::Shortcut;
use super::{Action, Gate, Options, Report};
use crate::base::{Oid, Result};
use crate::forge::{Forge, ProjectId, Reason, Request, RequestId};
use crate::gather::{TargetBranch, Workspace};
use crate::ledger::Ledger;

/// Each fetch leaves a pack that slows every later git command, so a scratch repository serves
/// this many runs of the gate and is then replaced.
const RUNS_PER_WORKSPACE: usize = 50;

/// Keeps what the requests of one project share. The targets that it remembers can go stale, so they
/// only decide which requests are passed over; one that is not gets a whole run of the gate.
pub struct Sweep<'a> {
    forge: &'a dyn Forge,
    options: Options,
    /// Each with the number of its runs.
    gates: HashMap<ProjectId, (Gate<'a>, usize)>,
    /// The head of every request of the sweep, in order.
    heads: Vec<(RequestId, Option<Oid>)>,
    targets: HashMap<(ProjectId, String), Option<Result<TargetBranch, Reason>>>,
    shortcuts: HashMap<ProjectId, Shortcut<'a>>,
}

impl<'a> Sweep<'a> {
    pub fn new(forge: &'a dyn Forge, options: Options, due: &[Request]) -> Self {
        let heads = due.iter().map(|request| (request.id, request.head.clone())).collect();
        let (gates, targets, shortcuts) = Default::default();
        Self { forge, options, heads, gates, targets, shortcuts }
    }

    /// The fingerprint in the `ledger` is all that an observing gate leaves.
    pub fn visit(&mut self, listed: &Request, ledger: Option<&Ledger>) -> Result<Report> {
        let open = || -> Result<_> {
            let workspace = Workspace::open(self.forge, &listed.id.project.into())?;
            Ok((Gate { workspace, options: self.options }, 0))
        };
        let (gate, runs) = match self.gates.entry(listed.id.project) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(open()?),
        };
        if *runs == RUNS_PER_WORKSPACE {
            (*gate, *runs) = open()?;
            // With so many judged, the next ones will probably be, and one fetch gets them all.
            let next = self.heads.iter().skip_while(|(id, _)| *id != listed.id);
            let next = next.filter(|(id, _)| id.project == listed.id.project);
            gate.workspace.repo.prefetch(next.take(RUNS_PER_WORKSPACE).flat_map(|(_, head)| head));
        }
        let target = (self.targets.entry((listed.id.project, listed.target_branch.clone())))
            .or_insert_with(|| TargetBranch::read(&gate.workspace, &listed.target_branch).ok());
        let aside = match target {
            _ if self.options.paused => Some((Action::Waiting, Reason::Paused)),
            Some(Err(reason)) => Some((Action::Left, reason.clone())),
            _ if listed.draft => Some((Action::Left, Reason::Draft)),
            _ => None,
        };
        // On any error the whole run reports it in its place, and takes back what the gate gave.
        let settled = match (aside, target) {
            (Some(aside), _) => {
                matches!(is_untouched(self.forge, listed), Ok(true)).then_some(aside)
            }
            (None, Some(Ok(target))) => {
                let shortcut = self.shortcuts.entry(listed.id.project).or_insert_with(|| {
                    let own = self.heads.iter().filter(|(id, _)| id.project == listed.id.project);
                    Shortcut::new(self.forge.sweep_index(&gate.workspace.project, own.count()))
                });
                shortcut.outcome(&gate.workspace, listed, target, ledger).ok().flatten()
            }
            (None, _) => None,
        };
        if let Some((action, reason)) = settled {
            return Ok(Report::new(&gate.workspace.project, listed, action, &reason));
        }
        *runs += 1;
        let report = gate.run(listed.id.number)?;
        if report.action == Action::Merged {
            self.targets.retain(|(project, _), _| *project != listed.id.project);
        }
        Ok(report)
    }
}

/// Whether the gate has nothing on the request to take back or to correct.
fn is_untouched(forge: &dyn Forge, request: &Request) -> Result<bool> {
    Ok(!request.armed
        && !forge.has_approved(request.id)?
        && forge.thread(request.id.into())?.gate_note(forge.account()?.id).is_none())
}
