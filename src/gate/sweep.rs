//! Many requests in one run.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use super::report::{A_DRAFT, Action, PAUSED, Report};
use super::survey::own_note;
use super::terms::Terms;
use super::unchanged::Shortcut;
use super::{Gate, Options};
use crate::base::{Oid, Result};
use crate::gather::Workspace;
use crate::gitlab::{GitLab, MergeRequest, MrId, ProjectId};
use crate::ledger::Ledger;

/// Each fetch leaves a pack that slows every later git command, so a scratch repository serves
/// this many runs of the gate and is then replaced.
const RUNS_PER_WORKSPACE: usize = 50;

/// Keeps what the requests of one project share. The terms that it remembers can go stale, so they
/// only decide which requests are passed over; one that is not gets a whole run of the gate.
pub struct Sweep<'a> {
    gitlab: &'a GitLab,
    options: Options,
    /// Each with the number of its runs.
    gates: HashMap<ProjectId, (Gate<'a>, usize)>,
    /// The head of every request of the sweep, in order.
    heads: Vec<(MrId, Option<Oid>)>,
    terms: HashMap<(ProjectId, String), Option<Result<Terms, String>>>,
    shortcuts: HashMap<ProjectId, Shortcut>,
}

impl<'a> Sweep<'a> {
    pub fn new(gitlab: &'a GitLab, options: Options, due: &[MergeRequest]) -> Self {
        let heads = due.iter().map(|request| (request.id(), request.sha.clone())).collect();
        Self {
            gitlab,
            options,
            heads,
            gates: HashMap::new(),
            terms: HashMap::new(),
            shortcuts: HashMap::new(),
        }
    }

    /// The memo in the `ledger` is all that an observing gate leaves.
    pub fn visit(&mut self, listed: &MergeRequest, ledger: Option<&Ledger>) -> Result<Report> {
        let open = || -> Result<_> {
            let workspace = Workspace::open(self.gitlab, &listed.project_id.into())?;
            Ok((Gate::new(workspace, self.options), 0))
        };
        let (gate, runs) = match self.gates.entry(listed.project_id) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(open()?),
        };
        if *runs == RUNS_PER_WORKSPACE {
            (*gate, *runs) = open()?;
            // With so many judged, the next ones will probably be, and one fetch gets them all.
            let next = self.heads.iter().skip_while(|(id, _)| *id != listed.id());
            let next = next.filter(|(id, _)| id.project == listed.project_id);
            gate.workspace.repo.prefetch(next.take(RUNS_PER_WORKSPACE).flat_map(|(_, head)| head));
        }
        let terms = (self.terms.entry((listed.project_id, listed.target_branch.clone())))
            .or_insert_with(|| Terms::read(&gate.workspace, &listed.target_branch).ok());
        let aside = match terms {
            _ if self.options.paused => Some((Action::Waiting, PAUSED.to_owned())),
            Some(Err(reason)) => Some((Action::Left, reason.clone())),
            _ if listed.draft => Some((Action::Left, A_DRAFT.to_owned())),
            _ => None,
        };
        // On any error the whole run reports it in its place, and takes back what the gate gave.
        let settled = match (aside, terms) {
            (Some(aside), _) => {
                matches!(is_untouched(self.gitlab, listed), Ok(true)).then_some(aside)
            }
            (None, Some(Ok(terms))) => {
                let shortcut = self.shortcuts.entry(listed.project_id).or_insert_with(|| {
                    let own = self.heads.iter().filter(|(id, _)| id.project == listed.project_id);
                    Shortcut::new(own.count())
                });
                shortcut.outcome(&gate.workspace, listed, terms, ledger).ok().flatten()
            }
            (None, _) => None,
        };
        match settled {
            Some((action, reason)) => {
                Ok(Report::unjudged(&gate.workspace.project, listed.clone(), action, &reason))
            }
            None => {
                *runs += 1;
                let report = gate.run(listed.iid)?;
                if report.action == Action::Merged {
                    self.terms.retain(|(project, _), _| *project != listed.project_id);
                }
                Ok(report)
            }
        }
    }
}

/// Whether the gate has nothing on the request to take back or to correct.
fn is_untouched(gitlab: &GitLab, request: &MergeRequest) -> Result<bool> {
    Ok(!request.armed
        && !gitlab.has_approved(request.id())?
        && own_note(&gitlab.notes(request.id())?, gitlab.current_user()?.id).is_none())
}
