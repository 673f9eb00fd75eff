//! One project's receipts, and when one is left as it is.

use std::path::PathBuf;

use serde::Serialize;

use super::run::{Audit, audit};
use super::subject::Subject;
use super::{aftermath, post};
use crate::base::{Oid, Result, Stage};
use crate::forge::{
    DeliveryIndex, DeliveryOutline, EventKind, Marker, Number, Request, RequestState,
};
use crate::forge::{Host, Started, Thread, short_hash};
use crate::gather::{self, Workspace};
use crate::judge::{Actor, Verdict};
use crate::ledger::{Earlier, Ending, EvidenceCount, Ledger, Record, Run, Stored, knows_more};
use crate::ledger::{StageResult, State};
use crate::policy::{Charter, Mode};

const BY_PEOPLE: &str = "It is a person's change, so it gets no note and no record";
pub(super) const DRY_RUN: &str = "Dry run, so nothing was written";
const EXPIRED: &str = "Some of what an earlier receipt read has expired, so that receipt stands";
const UNPROVEN: &str = "Some of what its record holds has expired, and no trusted key has signed \
                        that record, so it is left as it is";

#[derive(Clone, Copy)]
pub struct Options<'a> {
    pub ledger: Option<&'a Ledger>,
    pub floor: Option<&'a Charter>,
    pub dry_run: bool,
}

#[derive(Debug, Serialize)]
pub struct Receipt {
    pub project: String,
    pub mr: Number,
    #[serde(skip)]
    pub host: Host,
    /// Why nothing was written.
    pub reason: Option<String>,
    /// The address of each note.
    pub notes: Vec<String>,
    pub record: Option<PathBuf>,
    pub warnings: Vec<String>,
    /// `None` for a request that was not audited, as is the verdict.
    pub run: Option<Run>,
    pub verdict: Option<Verdict>,
}

impl Receipt {
    pub fn name(&self) -> String {
        format!("{}{}", self.project, self.host.reference(self.mr))
    }
}

/// Of one project.
pub struct Receipts<'a> {
    pub(super) workspace: Workspace<'a>,
    pub(super) options: Options<'a>,
    deliveries: DeliveryIndex,
}

impl<'a> Receipts<'a> {
    pub fn new(workspace: Workspace<'a>, options: Options<'a>) -> Self {
        Self { workspace, options, deliveries: DeliveryIndex::default() }
    }

    /// A person's change gets no note and no record, so a sweep reads no further than who made it.
    pub fn issue(&mut self, number: Number, audits_people: bool) -> Result<Receipt> {
        let (forge, id) = (self.workspace.forge, self.workspace.request_id(number));
        let request = forge.request(id)?;
        if matches!(request.state, RequestState::Locked | RequestState::Unknown) {
            return Err(id.still_merging());
        }
        let Earlier { trusted: earlier, unproven } =
            self.options.ledger.map(|it| it.earlier(&request)).transpose()?.unwrap_or_default();
        let thread = forge.thread(id.into())?;
        let landed = match earlier.as_ref().and_then(|earlier| earlier.run.merge.as_ref()) {
            _ if request.state != RequestState::Merged => None,
            // A rebased copy is found on its branch, which may be gone by now.
            Some(merge) if request.named_commit().is_some_and(|named| *named != merge.commit) => {
                Some(merge.commit.clone())
            }
            _ => forge.deliveries()?.landed_commit(&self.workspace.repo, &request)?,
        };
        let (workspace, request) = (&self.workspace, &request);
        let subject = Subject {
            workspace,
            request,
            landed,
            earlier: earlier.as_ref(),
            floor: self.options.floor,
        };
        let (in_force, read) = match subject.read(&thread)? {
            Ok(found) => found,
            Err(reason) => {
                return match &earlier {
                    Some(earlier) => self.follow_up(request, earlier, reason),
                    None => Ok(self.skipped(request, reason)),
                };
            }
        };
        let (actor, _) = Actor::of(&in_force.charter, &read.facts.origin, read.facts.emails());
        if actor == Actor::Human && earlier.is_none() && !audits_people {
            return Ok(self.skipped(request, BY_PEOPLE.to_owned()));
        }
        let outline = outline(workspace, &mut self.deliveries, request, subject.landed.as_ref())?;
        let memo = memo(request, &thread, &outline);
        let mut audit = audit(&subject, &thread, (in_force, read), outline)?;
        if let Some(earlier) = &earlier
            && let Some(reason) = reason_to_stand(earlier, &audit.record)
        {
            return self.follow_up(request, earlier, reason.to_owned());
        }
        let blame = aftermath::learn(workspace, &mut audit.record)?;
        let mut receipt = Receipt { reason: None, ..self.skipped(request, String::new()) };
        if unproven.is_some_and(|old| knows_more(&old, &audit.record)) {
            receipt.reason = Some(UNPROVEN.to_owned());
        } else if let Some(reason) = self.skip_reason(request, &thread, &audit, earlier.as_ref())? {
            receipt.reason = Some(reason.to_owned());
        } else {
            self.pursue_revert(&mut audit.record, &blame, &mut receipt);
            self.post(request, &thread, &mut audit, &mut receipt)?;
            audit.record.run.memo = match request.state {
                // While it is open the memo is the gate's.
                RequestState::Opened => earlier.as_ref().and_then(|it| it.run.memo.clone()),
                _ => Some(memo).filter(|_| !audit.is_unsettled),
            };
            receipt.record = self.keep(&audit.record, earlier.as_ref())?;
        }
        let Record { run, verdict, .. } = audit.record;
        Ok(Receipt { run: Some(run), verdict: Some(verdict), ..receipt })
    }

    fn skip_reason(
        &self,
        request: &Request,
        thread: &Thread,
        audit: &Audit,
        earlier: Option<&Record>,
    ) -> Result<Option<&'static str>> {
        let is_recorded = earlier.is_some_and(|earlier| earlier.run.merge.is_some());
        Ok(if audit.record.verdict.actor == Actor::Human && earlier.is_none() {
            Some(BY_PEOPLE)
        } else if !is_recorded
            && post::older_note_is_fuller(self.workspace.forge, request, thread, audit)?
        {
            Some(EXPIRED)
        } else {
            self.options.dry_run.then_some(DRY_RUN)
        })
    }

    fn post(
        &self,
        request: &Request,
        thread: &Thread,
        audit: &mut Audit,
        receipt: &mut Receipt,
    ) -> Result<()> {
        if audit.charter.mode == Mode::Observe || audit.record.verdict.actor == Actor::Human {
            return Ok(());
        }
        let forge = self.workspace.forge;
        // A locked or archived project must not cost the run its record.
        match post::notes(forge, request, thread, &audit.record, &audit.issues)? {
            Ok(posted) => receipt.notes = posted,
            Err(denied) => {
                receipt.warnings.push(format!("the note could not be posted: {denied}"));
                audit.is_unsettled = true;
                return Ok(());
            }
        }
        match post::chronicle(forge, request, thread, audit)? {
            Some(Started::Yes) => audit.is_unsettled = true,
            Some(Started::Refused(why)) => {
                receipt.warnings.push(format!("the chronicle was not started: {why}"))
            }
            None => {}
        }
        Ok(())
    }

    /// An open request is recorded only with a verdict that is final for its commit.
    pub(super) fn keep(
        &self,
        record: &Record,
        earlier: Option<&Record>,
    ) -> Result<Option<PathBuf>> {
        let is_due = match record.run.ending {
            Ending::Merged | Ending::Abandoned => true,
            Ending::Escalated | Ending::Observed => !record.run.is_running(),
            Ending::Open => false,
        };
        let Some(ledger) = self.options.ledger.filter(|_| is_due) else { return Ok(None) };
        let is_kept = ledger.update(record, earlier)? != Stored::Refused;
        Ok(is_kept.then(|| ledger.path(record.run.id)))
    }

    /// Two calls, once the project's releases and deployments are known.
    pub(super) fn is_unchanged(&mut self, listed: &Request, recorded: Option<Run>) -> Result<bool> {
        let Some(Run { memo: Some(then), merge, .. }) = recorded else { return Ok(false) };
        let landed = merge.as_ref().map(|it| &it.commit);
        let outline = outline(&self.workspace, &mut self.deliveries, listed, landed)?;
        Ok(then == memo(listed, &self.workspace.forge.thread(listed.id.into())?, &outline))
    }

    pub(super) fn skipped(&self, request: &Request, reason: String) -> Receipt {
        Receipt {
            project: self.workspace.project.path.clone(),
            mr: request.id.number,
            host: request.id.host,
            reason: Some(reason),
            notes: Vec::new(),
            record: None,
            warnings: Vec::new(),
            run: None,
            verdict: None,
        }
    }
}

fn outline(
    Workspace { forge, project, .. }: &Workspace<'_>,
    known: &mut DeliveryIndex,
    request: &Request,
    landed: Option<&Oid>,
) -> Result<DeliveryOutline> {
    let Some(landed) = landed else { return Ok(DeliveryOutline::default()) };
    Ok(forge.deliveries()?.outline(project, request, landed, known)?)
}

/// A run is not judged again on less evidence, or only because another release judged it.
fn reason_to_stand(earlier: &Record, now: &Record) -> Option<&'static str> {
    if EvidenceCount::of(earlier).is_some_and(|seen| seen.exceeds(now)) {
        return Some(EXPIRED);
    }
    let (then, now) = (&earlier.run, &now.run);
    let is_as_it_was = |(then, now): (&StageResult, &StageResult)| {
        let is_judged = matches!(then.stage, Stage::Verify | Stage::Secure | Stage::Govern);
        // Today's rules may give these another state, which is no news.
        then.state == now.state || is_judged && then.state != State::Running
    };
    let later = |run: &Run| run.merge.as_ref().map(|it| (it.later.jobs, it.later.sessions.len()));
    let has_no_news = (then.ending, then.ended_at, &then.title)
        == (now.ending, now.ended_at, &now.title)
        && later(then) == later(now)
        && then.stages.iter().zip(&now.stages).all(is_as_it_was);
    let has_ended = matches!(then.ending, Ending::Merged | Ending::Abandoned);
    (!then.is_of_this_release() && has_ended && has_no_news).then_some(
        "Another release of charter judged it and nothing has changed, so that receipt stands",
    )
}

/// Of all that can move after a request has ended, and of nothing that the receipt itself writes.
fn memo(request: &Request, thread: &Thread, outline: &DeliveryOutline) -> String {
    // The gate writes its note after it has merged.
    let marker = Marker::Gate.line();
    let gate_notes = thread.comments.iter().filter(|it| it.body.starts_with(&marker));
    // Stored records hold this hash, and a change to its text would have each audited again.
    let all = (
        (request.state, &request.title, &request.description, request.closed_at),
        thread.events.iter().filter(|event| event.kind == EventKind::Session).count(),
        gather::acceptances(thread, None),
        gate_notes.map(|note| note.updated_at).max(),
        Vec::from_iter(outline.pipelines.iter().map(|it| (it.id, it.status, it.updated_at))),
        Vec::from_iter(outline.releases.iter().map(|(it, _)| &it.tag_name)),
        Vec::from_iter(outline.deployments.iter().map(|(it, _)| (it.id, it.status))),
    );
    short_hash(format!("{all:?}"), 16)
}
