//! Many requests in one run.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use super::memo::Memo;
use super::report::{A_DRAFT, A_PERSONS, Action, PAUSED, Report};
use super::survey::{is_labelled, own_note};
use super::terms::Terms;
use super::{Gate, Options};
use crate::base::{Oid, Result};
use crate::gather::{self, Workspace};
use crate::gitlab::{GitLab, MergeRequest, MrId, Note, ProjectId, UserId};
use crate::judge::{Actor, Origin, Start};
use crate::receipt::Ledger;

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
    bots: HashMap<UserId, Option<bool>>,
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
            bots: HashMap::new(),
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
                let is_clear =
                    !listed.armed && matches!(self.gitlab.has_approved(listed.id()), Ok(false));
                is_clear.then_some(aside)
            }
            (None, Some(Ok(terms))) => {
                unchanged(self.gitlab, listed, terms, ledger, &mut self.bots).ok().flatten()
            }
            (None, _) => None,
        };
        match settled {
            Some((action, reason)) => {
                Ok(Report::unjudged(&gate.workspace.project, listed.clone(), action, &reason))
            }
            None => {
                *runs += 1;
                gate.run(listed.iid)
            }
        }
    }
}

/// Two requests to GitLab, and a third for what looks like a person's change.
fn unchanged(
    gitlab: &GitLab,
    listed: &MergeRequest,
    terms: &Terms,
    ledger: Option<&Ledger>,
    bots: &mut HashMap<UserId, Option<bool>>,
) -> Result<Option<(Action, String)>> {
    let own = gitlab.current_user()?.id;
    let request = gitlab.merge_request(listed.id())?;
    let notes = gitlab.notes(listed.id())?;
    if request.draft
        || request.state != listed.state
        || request.target_branch != listed.target_branch
    {
        return Ok(None);
    }
    let actions: &[Action] = match (request.armed, is_labelled(&request.labels)) {
        (true, _) => &[Action::Armed],
        (false, true) => &[Action::Escalated],
        (false, false) => &[Action::Left, Action::Waiting],
    };
    let recorded = ledger.and_then(|ledger| super::recording::memo(ledger, listed.id()));
    let is_recalled = |action: &&Action| {
        let memo = Memo::of(&request, &notes, own, terms, **action);
        let (is_noted, is_recorded) =
            (memo.is_noted(&notes, own), recorded.as_ref() == Some(&memo));
        match action {
            // A job may have died between the note and the record.
            Action::Escalated => is_noted && (is_recorded || ledger.is_none()),
            _ => is_noted || is_recorded,
        }
    };
    if let Some(&action) = actions.iter().find(is_recalled) {
        return Ok(Some((action, "Nothing has changed since its verdict".to_owned())));
    }
    let is_untouched =
        !super::survey::is_armed_by(&request, own) && own_note(&notes, own).is_none();
    let is_a_persons = is_untouched && is_by_people(gitlab, &request, &notes, terms, bots)?;
    Ok(is_a_persons.then(|| (Action::Left, A_PERSONS.to_owned())))
}

/// It looks at the latest pipeline alone. Were an earlier one an agent's, the change would be of
/// unknown make, which the gate would not merge either.
fn is_by_people(
    gitlab: &GitLab,
    request: &MergeRequest,
    notes: &[Note],
    terms: &Terms,
    bots: &mut HashMap<UserId, Option<bool>>,
) -> Result<bool> {
    let user = request.head_pipeline.as_ref().and_then(|pipeline| pipeline.user.as_ref());
    if !gather::acceptances(notes, None).is_empty()
        || user.is_some_and(|user| terms.charter.agent(&user.username).is_some())
    {
        return Ok(false);
    }
    let mut origin = Origin::default();
    if let Some(user) = user {
        origin.starts.push(Start {
            by: Some(user.username.clone()),
            bot: gather::is_bot(gitlab, user, bots)?,
            of_head: true,
        });
    }
    let emails = gitlab.merge_request_emails(request.id())?;
    Ok(Actor::of(&terms.charter, &origin, emails.iter().map(String::as_str)).0 == Actor::Human)
}
