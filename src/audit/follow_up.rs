//! Adds how a merge ended to a record that otherwise stands.

use super::blame::Blame;
use super::receipts::{DRY_RUN, Receipt, Receipts};
use super::{aftermath, post, revert_request};
use crate::base::Result;
use crate::forge::Request;
use crate::ledger::Record;
use crate::policy::Mode;

impl Receipts<'_> {
    /// Nothing is judged again. `reason` says why nothing is written if there is no news.
    pub(super) fn follow_up(
        &self,
        request: &Request,
        earlier: &Record,
        reason: String,
    ) -> Result<Receipt> {
        let (forge, mut record) = (self.workspace.forge, earlier.clone());
        let mut receipt = self.skipped(request, reason);
        let blame = aftermath::learn(&self.workspace, &mut record)?;
        if !self.options.dry_run {
            self.pursue_revert(&mut record, &blame, &mut receipt);
        }
        let has_news = record.run != earlier.run;
        if has_news && self.options.dry_run {
            receipt.reason = Some(DRY_RUN.to_owned());
        } else if has_news {
            if record.verdict.mode != Mode::Observe {
                let thread = forge.thread(request.id.into())?;
                let issues = forge.closed_issues(request.id)?;
                match post::notes(forge, request, &thread, &record, &issues)? {
                    Ok(posted) => receipt.notes = posted,
                    Err(why) => {
                        receipt.warnings.push(format!("the note could not be posted: {why}"))
                    }
                }
            }
            (receipt.reason, receipt.record) = (None, self.keep(&record, Some(earlier))?);
        }
        Ok(Receipt { run: Some(record.run), verdict: Some(record.verdict), ..receipt })
    }

    /// A fault must not keep a bad merge out of the ledger. The next sweep tries again.
    pub(super) fn pursue_revert(&self, record: &mut Record, blame: &Blame, receipt: &mut Receipt) {
        let step = revert_request::pursue(&self.workspace, self.options.floor, record, blame);
        let awaits = step.unwrap_or_else(|why| {
            receipt.warnings.push(format!("the revert request was not opened yet: {why}"));
            true
        });
        if let Some(merge) = &mut record.run.merge {
            merge.aftermath.awaits_revert_request = awaits;
        }
    }
}
