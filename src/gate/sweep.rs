//! Many requests in one run. Projects go side by side, and each one's requests oldest first.

use std::collections::{BTreeMap, HashMap};
use std::sync::mpsc;
use std::thread;

use super::unchanged::Shortcut;
use super::{Action, Gate, Options, Report, record};
use crate::base::threads::side_by_side;
use crate::base::{Error, Result};
use crate::forge::{Forge, Reason, Request};
use crate::gather::{TargetBranch, Workspace};

/// Each fetch leaves a pack that slows every later git command, so a scratch repository serves
/// this many runs of the gate and is then replaced.
const RUNS_PER_WORKSPACE: usize = 50;

/// Judges and records each request. `follow` is given a way to wait for the report of one.
pub fn sweep<T>(
    forge: &dyn Forge,
    options: Options<'_>,
    due: &[Request],
    follow: impl FnOnce(&mut dyn FnMut(&Request) -> Result<Report>) -> T,
) -> T {
    let mut projects: BTreeMap<_, Vec<&Request>> = BTreeMap::new();
    due.iter().for_each(|request| projects.entry(request.id.project).or_default().push(request));
    let (projects, (sender, reports)) = (Vec::from_iter(projects.into_values()), mpsc::channel());
    let sweep_project = move |due: &Vec<&Request>| {
        let mut project = ProjectSweep {
            forge,
            options,
            due,
            gate: None,
            runs: 0,
            targets: HashMap::new(),
            shortcut: None,
        };
        for request in due {
            let report = project.visit(request);
            let report =
                report.and_then(|mut it| record(forge, options.ledger, &mut it).map(|()| it));
            // Nobody follows once the output has failed, and then the sweep ends.
            sender.send((request.id, report)).ok()?;
        }
        Some(())
    };
    thread::scope(|scope| {
        scope.spawn(move || side_by_side(&projects, sweep_project));
        let mut early = HashMap::new();
        follow(&mut move |request| {
            while !early.contains_key(&request.id)
                && let Ok((id, report)) = reports.recv()
            {
                early.insert(id, report);
            }
            early.remove(&request.id).unwrap_or_else(|| Err(Error::new("it was not judged")))
        })
    })
}

/// Keeps what the requests of one project share. The targets that it remembers can go stale, so they
/// only decide which requests are passed over; one that is not gets a whole run of the gate.
struct ProjectSweep<'a> {
    forge: &'a dyn Forge,
    options: Options<'a>,
    due: &'a [&'a Request],
    gate: Option<Gate<'a>>,
    /// How many runs that gate has made.
    runs: usize,
    targets: HashMap<String, Option<Result<TargetBranch, Reason>>>,
    shortcut: Option<Shortcut<'a>>,
}

impl ProjectSweep<'_> {
    fn visit(&mut self, listed: &Request) -> Result<Report> {
        let Self { forge, options, due, .. } = *self;
        let gate = match &mut self.gate {
            Some(gate) if self.runs < RUNS_PER_WORKSPACE => gate,
            used => {
                let workspace = Workspace::open(forge, &listed.id.project.into())?;
                // With so many judged, the next ones will probably be, and one fetch gets them all.
                let next = due.iter().skip_while(|it| it.id != listed.id).take(self.runs);
                workspace.repo.prefetch(next.flat_map(|it| &it.head));
                self.runs = 0;
                used.insert(Gate { workspace, options })
            }
        };
        let target = (self.targets.entry(listed.target_branch.clone())).or_insert_with(|| {
            TargetBranch::read(&gate.workspace, &listed.target_branch, options.floor).ok()
        });
        let aside = match target {
            _ if options.paused => Some((Action::Waiting, Reason::Paused)),
            Some(Err(reason)) => Some((Action::Left, reason.clone())),
            _ if listed.draft => Some((Action::Left, Reason::Draft)),
            _ => None,
        };
        let shortcut = self.shortcut.get_or_insert_with(|| {
            let ids = Vec::from_iter(due.iter().map(|it| it.id));
            Shortcut::new(forge.sweep_index(&gate.workspace.project, &ids))
        });
        // On any error the whole run reports it in its place, and takes back what the gate gave.
        let settled = match (aside, target) {
            (Some(aside), _) => {
                matches!(shortcut.is_untouched(forge, listed), Ok(true)).then_some(aside)
            }
            (None, Some(Ok(target))) => {
                shortcut.outcome(&gate.workspace, listed, target, options.ledger).ok().flatten()
            }
            (None, _) => None,
        };
        if let Some((action, reason)) = settled {
            return Ok(Report::new(&gate.workspace.project, listed, action, &reason));
        }
        self.runs += 1;
        let report = gate.run(listed.id.number)?;
        if report.action == Action::Merged {
            self.targets.clear();
        }
        Ok(report)
    }
}
