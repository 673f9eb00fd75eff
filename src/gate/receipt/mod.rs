//! The receipt job: audits a run, posts its note and stores its record.
//!
//! The record is written last. So one that has a memo says that all else was done, and a job that
//! is cut short anywhere is finished by the next.

mod audit;
mod expiry;
mod post;
mod subject;
mod sweep;

use std::path::PathBuf;

use serde::Serialize;
use sha2::{Digest, Sha256};

pub(super) use expiry::restore;
pub use sweep::ReceiptSweep;

use super::Once;
use super::recording::store;
use crate::base::{Error, Oid, Result};
use crate::delivery::landing::Mainline;
use crate::gather::{self, Deliveries, DeliveryOutline, Workspace};
use crate::gitlab::{Iid, MergeRequest, MrId, MrState, Note};
use crate::judge::{Actor, Outcome, Verdict};
use crate::ledger::{Earlier, Ending, Ledger, Record, Run, Stored};
use crate::policy::Mode;
use audit::Audit;
use expiry::Seen;
use subject::Search;

const A_PERSONS: &str = "It is a person's change, so it gets no note and no record";
const OUTDONE: &str = "Some of what an earlier receipt read has expired, so that receipt stands";
const UNPROVEN: &str = "Some of what its record holds has expired, and no trusted key has signed \
                        that record, so it is left as it is";

#[derive(Clone, Copy)]
pub struct Options<'a> {
    pub ledger: Option<&'a Ledger>,
    pub dry_run: bool,
}

#[derive(Debug, Serialize)]
pub struct Receipt {
    pub project: String,
    pub mr: Iid,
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

/// Of one project.
pub struct Receipts<'a> {
    workspace: Workspace<'a>,
    options: Options<'a>,
    deliveries: Deliveries,
}

impl<'a> Receipts<'a> {
    pub fn new(workspace: Workspace<'a>, options: Options<'a>) -> Self {
        Self { workspace, options, deliveries: Deliveries::default() }
    }

    pub fn issue(&mut self, iid: Iid) -> Result<Receipt> {
        let (gitlab, id) =
            (self.workspace.gitlab, MrId { project: self.workspace.project.id, iid });
        let request = gitlab.merge_request(id)?;
        if matches!(request.state, MrState::Locked | MrState::Unknown) {
            return Err(Error::new(format_args!("GitLab is still merging !{iid}"))
                .remedy("run this again when it has finished"));
        }
        let Earlier { trusted: earlier, unproven } =
            self.options.ledger.map(|ledger| ledger.earlier(id)).transpose()?.unwrap_or_default();
        let notes = gitlab.notes(id)?;
        let landed = match earlier.as_ref().and_then(|earlier| earlier.run.merge.as_ref()) {
            // A rebased copy is found on its branch, which may be gone by now.
            Some(merge) if request.landed_commit().is_some_and(|named| *named != merge.commit) => {
                Some(merge.commit.clone())
            }
            _ => landed_commit(&self.workspace, &request)?,
        };
        let outline = self.deliveries.of(gitlab, &request, landed.as_ref())?;
        let memo = memo(&request, &notes, &outline);
        let search = Search {
            workspace: &self.workspace,
            request: &request,
            landed,
            earlier: earlier.as_ref(),
        };
        let mut audit = match audit::audit(&search, &notes, outline)? {
            Ok(audit) => audit,
            Err(reason) => {
                let (run, verdict) = earlier.map(|it| (it.run, it.verdict)).unzip();
                return Ok(Receipt { run, verdict, ..self.none(&request, reason) });
            }
        };
        let mut receipt = Receipt { reason: None, ..self.none(&request, String::new()) };
        if let Some(earlier) = &earlier
            && let Some(reason) = reason_to_stand(earlier, &audit.record)
        {
            (receipt.reason, audit.record) = (Some(reason.to_owned()), earlier.clone());
        } else if unproven.is_some_and(|old| expiry::knows_more(&old, &audit.record)) {
            receipt.reason = Some(UNPROVEN.to_owned());
        } else if let Some(reason) =
            self.reason_to_keep_still(&request, &notes, &audit, earlier.as_ref())?
        {
            receipt.reason = Some(reason.to_owned());
        } else {
            self.post(&request, &notes, &mut audit, &mut receipt)?;
            audit.record.run.memo = match request.state {
                // While it is open the memo is the gate's.
                MrState::Opened => earlier.as_ref().and_then(|earlier| earlier.run.memo.clone()),
                _ => Some(memo).filter(|_| !audit.is_unsettled),
            };
            receipt.record = self.keep(&audit.record, earlier.as_ref())?;
        }
        let Record { run, verdict, .. } = audit.record;
        Ok(Receipt { run: Some(run), verdict: Some(verdict), ..receipt })
    }

    fn reason_to_keep_still(
        &self,
        request: &MergeRequest,
        notes: &[Note],
        audit: &Audit,
        earlier: Option<&Record>,
    ) -> Result<Option<&'static str>> {
        let is_recorded = earlier.is_some_and(|earlier| earlier.run.merge.is_some());
        Ok(if audit.record.verdict.actor == Actor::Human && earlier.is_none() {
            Some(A_PERSONS)
        } else if !is_recorded && post::is_outdone(self.workspace.gitlab, request, notes, audit)? {
            Some(OUTDONE)
        } else {
            self.options.dry_run.then_some("Dry run, so nothing was written")
        })
    }

    fn post(
        &self,
        request: &MergeRequest,
        notes: &[Note],
        audit: &mut Audit,
        receipt: &mut Receipt,
    ) -> Result<()> {
        if audit.charter.mode == Mode::Observe || audit.record.verdict.actor == Actor::Human {
            return Ok(());
        }
        let gitlab = self.workspace.gitlab;
        // A locked or archived project must not cost the run its record.
        match post::notes(gitlab, request, notes, audit)? {
            Ok(posted) => receipt.notes = posted,
            Err(denied) => {
                receipt.warnings.push(format!("the note could not be posted: {denied}"));
                audit.is_unsettled = true;
                return Ok(());
            }
        }
        match post::chronicle(gitlab, request, notes, audit)? {
            Some(Once::Started) => audit.is_unsettled = true,
            Some(Once::Refused(why)) => {
                receipt.warnings.push(format!("the chronicle was not started: {why}"))
            }
            None => {}
        }
        Ok(())
    }

    /// An open request is recorded only with a verdict that is final for its commit.
    fn keep(&self, record: &Record, earlier: Option<&Record>) -> Result<Option<PathBuf>> {
        let is_due = match record.run.ending {
            Ending::Merged | Ending::Abandoned => true,
            Ending::Escalated | Ending::Observed => !record.run.is_running(),
            Ending::Open => false,
        };
        let Some(ledger) = self.options.ledger.filter(|_| is_due) else { return Ok(None) };
        let is_kept = store(ledger, record, earlier)? != Stored::Refused;
        Ok(is_kept.then(|| ledger.path(record.run.id)))
    }

    /// Two requests to GitLab, once the project's releases and deployments are known.
    fn is_unchanged(&mut self, listed: &MergeRequest, recorded: Option<Run>) -> Result<bool> {
        let Some(Run { memo: Some(then), merge, .. }) = recorded else { return Ok(false) };
        let gitlab = self.workspace.gitlab;
        let outline = self.deliveries.of(gitlab, listed, merge.as_ref().map(|it| &it.commit))?;
        Ok(then == memo(listed, &gitlab.notes(listed.id())?, &outline))
    }

    fn none(&self, request: &MergeRequest, reason: String) -> Receipt {
        Receipt {
            project: self.workspace.project.path_with_namespace.clone(),
            mr: request.iid,
            reason: Some(reason),
            notes: Vec::new(),
            record: None,
            warnings: Vec::new(),
            run: None,
            verdict: None,
        }
    }
}

/// `None` for a request that is not merged.
pub fn landed_commit(workspace: &Workspace<'_>, request: &MergeRequest) -> Result<Option<Oid>> {
    let Workspace { gitlab, repo, project } = workspace;
    Mainline { repo, gitlab, project: project.id, branch: &request.target_branch }
        .landed_commit(request)
}

/// A merge is not judged again on less evidence, or by rules that did not exist at the time.
fn reason_to_stand(earlier: &Record, now: &Record) -> Option<&'static str> {
    let outcome = |record: &Record| record.run.merge.as_ref().map(|merge| merge.outcome);
    if Seen::of(earlier).is_some_and(|seen| seen.exceeds(now)) {
        Some(OUTDONE)
    } else {
        (earlier.run.judged_by != now.run.judged_by
            && outcome(earlier).is_some_and(|then| then != Outcome::Escalate)
            && outcome(now) == Some(Outcome::Escalate))
        .then_some("Another release of charter found the merge sound, so that receipt stands")
    }
}

/// Of all that can move after a request has ended, and of nothing that the receipt itself writes.
fn memo(request: &MergeRequest, notes: &[Note], outline: &DeliveryOutline) -> String {
    let grounds = (
        (request.state, &request.title, &request.description, request.closed_at),
        // GitLab writes a system note when a Duo session starts or ends.
        notes.iter().filter(|note| note.system && note.body.contains("session")).count(),
        gather::acceptances(notes, None),
        // The gate writes its note after it has merged.
        notes
            .iter()
            .filter(|note| note.body.starts_with(super::NOTE_MARKER))
            .map(|note| note.updated_at)
            .max(),
        Vec::from_iter(outline.pipelines.iter().map(|it| (it.id, it.status, it.updated_at))),
        Vec::from_iter(outline.releases.iter().map(|it| &it.tag_name)),
        Vec::from_iter(outline.deployments.iter().map(|it| (it.id, it.status))),
    );
    hex::encode(&Sha256::digest(format!("{grounds:?}"))[..16])
}
