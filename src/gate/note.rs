//! The gate's one note on a request.

use std::rc::Rc;

use super::action::{Action, Cause};
use super::calls::{self, Call};
use super::fingerprint::Fingerprint;
use super::snapshot::{Snapshot, is_an_agents};
use super::{Report, issue_labels};
use crate::base::{Error, Result, Username, text};
use crate::forge::{Forge, Marker, Reason, Request, RequestState, Thread, is_labelled};
use crate::gather::{Charters, Workspace, acceptance_hash};
use crate::judge::Verdict;
use crate::ledger::asked;
use crate::policy::{Charter, FILE_NAME, Mode};
use crate::render::note::{self, GateWords};

struct Draft<'a> {
    request: &'a Request,
    thread: &'a Thread,
    /// The whole charter's.
    owners: Vec<Username>,
    /// Those who are called in their place.
    concerned: Option<Vec<Username>>,
    verdict: Option<&'a Verdict>,
    /// For the gate's later runs and for the receipt.
    markers: Vec<String>,
}

/// Says whether it makes a new call to the owners.
pub fn write(forge: &dyn Forge, snapshot: &Snapshot, report: &Report) -> Result<bool> {
    let (Snapshot { request, thread, owners, .. }, judged) = (snapshot, snapshot.judged());
    let (verdict, branch) = (judged.map(|it| &it.verdict), &request.target_branch);
    let asked = (judged.filter(|_| matches!(report.action, Action::Armed | Action::Merged)))
        .map(|it| Marker::Asked.with(asked::value(&it.read.span.head, branch, it.charter())));
    let accepted = verdict.filter(|it| it.accepted.is_some()).map(|verdict| {
        let hashes = verdict.acceptances().map(|said| acceptance_hash(said, request));
        Marker::Accepted.with(Vec::from_iter(hashes).join(" "))
    });
    let memo = Fingerprint::after(snapshot, report.action).map(|it| Marker::Memo.with(it));
    let issues: Vec<_> = match judged {
        Some(judged) => judged.read.issues.iter().map(|issue| issue.id).collect(),
        None => issue_labels::noted(thread, snapshot.own),
    };
    let other_runs = judged.map(|it| &it.read.facts.other_runs).filter(|it| !it.is_not_asked());
    let caps = other_runs.map(|it| Marker::Caps.with(serde_json::json!(it)));
    let markers = [asked, accepted, caps, issue_labels::marker(&issues), memo];
    let markers = markers.into_iter().flatten().collect();
    let concerned =
        judged.zip(report.call.as_ref()).and_then(|(it, why)| calls::concerned(it, why));
    Draft { request, thread, owners: owners.clone(), concerned, verdict, markers }
        .post(forge, report)
}

/// Says that the gate has failed on an agent's request. One failure may be a passing fault, so it
/// takes a second run to call the owners.
pub fn write_error(workspace: &Workspace<'_>, request: &Request, error: &Error) -> Result<()> {
    let Workspace { forge, project, .. } = workspace;
    let charter = charter_despite_errors(workspace);
    let (thread, own) = (&forge.thread(request.id.into())?, forge.account()?.id);
    let is_due = match &charter {
        Some(charter) if charter.mode == Mode::Observe => false,
        Some(charter) if !request.draft && concerns_agent(workspace, request, charter) => true,
        _ => thread.gate_note(own).is_some(),
    };
    if !is_due || request.state != RequestState::Opened {
        return Ok(());
    }
    let mut report = Report::new(project, request, Action::Waiting, &Reason::Error(error.clone()));
    report.call = thread.noted(Marker::Error, own).map(|_| Cause::Error);
    let owners = charter.iter().flat_map(|it| &it.owners).map(|it| it.value.clone()).collect();
    let issues = issue_labels::marker(&issue_labels::noted(thread, own));
    let markers = issues.into_iter().chain([Marker::Error.line()]).collect();
    Draft { request, thread, owners, concerned: None, verdict: None, markers }
        .post(*forge, &report)
        .map(drop)
}

/// For naming the owners. The error may be the charter itself, and then its last valid version
/// does; or it may be git, and then the host's API has the file.
fn charter_despite_errors(workspace: &Workspace<'_>) -> Option<Rc<Charter>> {
    let Workspace { forge, project, repo } = workspace;
    let branch = project.default_branch.as_ref()?;
    let by_api = || {
        let bytes = forge.file(project.id, branch, FILE_NAME).ok()??;
        Charter::as_stored(FILE_NAME, &text::decode(&bytes), &[]).ok().map(Rc::new)
    };
    workspace
        .tip(branch)
        .and_then(|tip| Charters::new(repo, *forge).last_that_loads(&tip))
        .unwrap_or_else(|_| by_api())
}

fn concerns_agent(workspace: &Workspace<'_>, request: &Request, charter: &Charter) -> bool {
    let pushed = || {
        workspace.forge.sweep_index(&workspace.project, &[request.id]).contributors(request, &[])
    };
    // The agents may be listed in a parent that cannot be read.
    let is_bot = |user| matches!(workspace.forge.is_bot(user), Ok(Some(true)));
    is_an_agents(request, charter)
        || charter.extends.is_some() && request.starter().is_some_and(is_bot)
        || pushed().ok().flatten().is_some_and(|found| {
            found.pushers.iter().any(|user| charter.agent(&user.username).is_some())
        })
}

impl Draft<'_> {
    fn post(self, forge: &dyn Forge, report: &Report) -> Result<bool> {
        let Self { request, thread, owners, concerned, verdict, mut markers } = self;
        let own = forge.account()?.id;
        let last = Call::last(thread, own);
        // Were the mention dropped until the next verdict, the same escalation would notify again.
        let is_between_verdicts = verdict.is_none() || report.action == Action::Repairing;
        let keeps_mention = is_between_verdicts && last.is_some() && is_labelled(&request.labels);
        let noted =
            thread.noted(Marker::Owners, own).filter(|_| keeps_mention && report.call.is_none());
        let concerned = concerned.or(noted.map(|it| it.split(' ').map(Username::from).collect()));
        markers.extend(concerned.iter().map(|names| {
            Marker::Owners.with(Vec::from_iter(names.iter().map(Username::as_str)).join(" "))
        }));
        let owners = concerned.unwrap_or(owners);
        let words = GateWords {
            title: report.action.title().to_owned(),
            reason: report.reason.clone(),
            owners: if report.call.is_some() || keeps_mention { owners } else { Vec::new() },
        };
        let call = match &report.call {
            Some(cause) => Some(Call::make(forge, request, thread, cause, &words)?),
            None => last.clone(),
        };
        let is_new = call != last;
        let mut text = note::verdict(verdict, Some(&words))?;
        let markers = call.map(|call| Marker::Called.with(call)).into_iter().chain(markers);
        text.extend(markers.map(|marker| format!("\n{marker}\n")));
        forge.upsert_comment(request.id.into(), &Marker::Gate.line(), &text)?;
        Ok(is_new)
    }
}
