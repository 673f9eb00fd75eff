//! The receipt's writes to the host: its notes, and the start of the chronicle.

use super::run::Audit;
use crate::base::{Error, Result};
use crate::forge::{FlowStart, Forge, Issue, Marker, Request, RequestId, Started, Thread, Topic};
use crate::http::or_default;
use crate::ledger::{EvidenceCount, Record};
use crate::render::receipt::{self, Detail};

/// Several requests can close one issue, and each has its own note there.
fn marker(id: RequestId) -> String {
    Marker::Receipt.with(format_args!("{} {}", id.project, id.number))
}

/// Whether a note that is there already knows more than this audit could read.
pub fn older_note_is_fuller(
    forge: &dyn Forge,
    request: &Request,
    thread: &Thread,
    audit: &Audit,
) -> Result<bool> {
    let (marker, own) = (marker(request.id), forge.account()?.id);
    let knows_more = |thread: &Thread| {
        (thread.comments.iter().filter(|note| note.is_marked(&marker, own))).any(|note| {
            EvidenceCount::in_note(&note.body).is_some_and(|seen| seen.exceeds(&audit.record))
        })
    };
    for issue in &audit.issues {
        if knows_more(&or_default(forge.thread(issue.id.into()))?) {
            return Ok(true);
        }
    }
    Ok(knows_more(thread))
}

/// Gives the address of each note. The inner error is the host's refusal to take one at all.
pub fn notes(
    forge: &dyn Forge,
    request: &Request,
    thread: &Thread,
    record: &Record,
    issues: &[Issue],
) -> Result<Result<Vec<String>>> {
    let marker = marker(request.id);
    let text = |detail| -> Result<String> {
        let mut text = receipt::note(&record.run, &record.verdict, detail)?;
        text.extend(EvidenceCount::of(record).map(EvidenceCount::line));
        Ok(text)
    };
    let post = |on: Topic, page: &str, text: &str| {
        forge.upsert_comment(on, &marker, text).map(|id| forge.comment_url(page, id))
    };
    let mut posted = Vec::new();
    let mut is_shut_out = issues.is_empty();
    for issue in issues {
        // Those who can read another project's issue may have no right to this one's code.
        let detail =
            if issue.id.project == request.id.project { Detail::Whole } else { Detail::Figures };
        match post(issue.id.into(), &issue.web_url, &text(detail)?) {
            Err(error) if error.is_denied() => is_shut_out = true,
            url => posted.push(url?),
        }
    }
    // One that was posted before the request named an issue must stay true.
    let own = forge.account()?.id;
    if is_shut_out || thread.marked(&marker, own).is_some() {
        match post(request.id.into(), &request.web_url, &text(Detail::Whole)?) {
            Err(error) if error.is_denied() => return Ok(Err(error.into())),
            url => posted.push(url?),
        }
    }
    Ok(Ok(posted))
}

/// `None` if the charter names no flow, or an earlier run has dealt with it.
pub fn chronicle(
    forge: &dyn Forge,
    request: &Request,
    thread: &Thread,
    audit: &Audit,
) -> Result<Option<Started>> {
    let own = forge.account()?.id;
    let marker = &Marker::Chronicle.line();
    let is_due = audit.record.run.merge.is_some() && thread.marked(marker, own).is_none();
    let Some(chronicle) = audit.charter.chronicle.as_ref().filter(|_| is_due) else {
        return Ok(None);
    };
    let words = |refusal: Option<&Error>| receipt::chronicle(&chronicle.flow, refusal);
    let (goal, text) = (&format!("Merge request IID: {}", request.id.number), &words(None)?);
    let start = FlowStart { policy: &audit.charter, flow: &chronicle.flow, goal, marker, text };
    let started = forge.start_flow(request, start)?;
    if let Started::Refused(why) = &started {
        forge.upsert_comment(request.id.into(), marker, &words(Some(why))?)?;
    }
    Ok(Some(started))
}
