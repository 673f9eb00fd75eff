//! The gate's one note on a request.

use super::calls::{Call, Cause};
use super::memo::Memo;
use super::report::{Action, Ending};
use super::survey::{Situation, is_an_agents, is_labelled, own_note};
use super::{NOTE_MARKER, asked};
use crate::base::{Error, Result, Username};
use crate::gather::{self, Charters, Workspace};
use crate::gitlab::{GitLab, MergeRequest, MrState, Note};
use crate::judge::Verdict;
use crate::policy::{Charter, Mode};
use crate::render::note::{self, GateWords};

const ERROR_LINE: &str = "\n<!-- charter:error -->";

struct Draft<'a> {
    request: &'a MergeRequest,
    notes: &'a [Note],
    owners: Vec<Username>,
    verdict: Option<&'a Verdict>,
    /// Hidden lines for the gate's later runs and for the receipt.
    markers: String,
}

pub fn write(gitlab: &GitLab, situation: &Situation, ending: &Ending) -> Result<()> {
    let Situation { request, notes, owners, .. } = situation;
    let judged = situation.judged();
    let asked = judged.and_then(|judged| asked::line(judged, ending.action));
    let memo = Memo::after(situation, ending.action).map(|memo| memo.line());
    let (verdict, markers) =
        (judged.map(|it| &it.verdict), asked.into_iter().chain(memo).collect());
    Draft { request, notes, owners: owners.clone(), verdict, markers }.post(gitlab, ending)
}

/// Says that the gate has failed on an agent's request. One failure may be a passing fault, so it
/// takes a second run to call the owners.
pub fn write_error(workspace: &Workspace<'_>, request: &MergeRequest, error: &Error) -> Result<()> {
    let gitlab = workspace.gitlab;
    // The error may be the charter itself, and then its last valid version names the owners.
    let charter = workspace.project.default_branch.as_ref().and_then(|branch| {
        Charters::new(&workspace.repo).in_force(&workspace.tip(branch).ok()?).ok()?
    });
    let notes = &gitlab.notes(request.id())?;
    let earlier = own_note(notes, gitlab.current_user()?.id);
    let is_due = match &charter {
        Some(charter) if charter.mode == Mode::Observe => false,
        Some(charter) if !request.draft && concerns_agent(gitlab, request, charter) => true,
        _ => earlier.is_some(),
    };
    if !is_due || request.state != MrState::Opened {
        return Ok(());
    }
    let next = error.remedy.as_ref().map(|it| format!(". Next: {it}")).unwrap_or_default();
    let mut ending = Ending::waiting(&format!("The gate stopped with an error: {error}{next}"));
    ending.call = earlier.filter(|note| note.body.contains(ERROR_LINE)).map(|_| Cause::Error);
    let owners = charter.iter().flat_map(|it| &it.owners).map(|it| it.value.clone()).collect();
    Draft { request, notes, owners, verdict: None, markers: ERROR_LINE.to_owned() }
        .post(gitlab, &ending)
}

fn concerns_agent(gitlab: &GitLab, request: &MergeRequest, charter: &Charter) -> bool {
    is_an_agents(request, charter)
        || gather::pushes_around(gitlab, request, std::iter::empty()).is_ok_and(|(pushes, _)| {
            let own = gather::source_pushes(&pushes, request).into_iter();
            own.flat_map(|push| &push.author).any(|user| charter.agent(&user.username).is_some())
        })
}

impl Draft<'_> {
    fn post(self, gitlab: &GitLab, ending: &Ending) -> Result<()> {
        let Self { request, notes, owners, verdict, markers } = self;
        let last = Call::last(notes, gitlab.current_user()?.id);
        // Were the mention dropped until the next verdict, the same escalation would notify again.
        let is_between_verdicts = verdict.is_none() || ending.action == Action::Repairing;
        let keeps_mention = is_between_verdicts && last.is_some() && is_labelled(&request.labels);
        let words = GateWords {
            title: ending.action.title().to_owned(),
            reason: ending.reason.clone(),
            owners: if ending.call.is_some() || keeps_mention { owners } else { Vec::new() },
        };
        let call = match ending.call.as_ref().filter(|_| !words.owners.is_empty()) {
            Some(cause) => Some(Call::make(gitlab, request, notes, cause, &words)?),
            None => last,
        };
        let mut text = note::verdict(verdict, Some(&words))?;
        text.extend(call.map(|call| call.line()));
        gitlab.upsert_note(request.id(), NOTE_MARKER, &(text + &markers))?;
        Ok(())
    }
}
