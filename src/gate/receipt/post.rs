//! The receipt's writes to GitLab: its notes, and the start of the chronicle.

use super::audit::Audit;
use super::expiry::Seen;
use crate::base::{Error, Result};
use crate::gate::{Once, start_once};
use crate::gitlab::{GitLab, MergeRequest, MrId, Note, Noteable};
use crate::render::receipt::{self, Detail};

const CHRONICLE_MARKER: &str = "<!-- charter:chronicle -->";

/// Several requests can close one issue, and each has its own note there.
fn marker(id: MrId) -> String {
    format!("<!-- charter:receipt {} {} -->", id.project, id.iid)
}

/// Whether a note that is there already knows more than this audit could read.
pub fn is_outdone(
    gitlab: &GitLab,
    request: &MergeRequest,
    notes: &[Note],
    audit: &Audit,
) -> Result<bool> {
    let (marker, own) = (marker(request.id()), gitlab.current_user()?.id);
    let knows_more = |notes: &[Note]| {
        (notes.iter().filter(|note| note.is_marked(&marker, own)))
            .any(|note| Seen::in_note(&note.body).is_some_and(|seen| seen.exceeds(&audit.record)))
    };
    for issue in &audit.issues {
        match gitlab.notes(issue.id()) {
            Ok(notes) if knows_more(&notes) => return Ok(true),
            Err(error) if !error.is_denied() => return Err(error.into()),
            _ => {}
        }
    }
    Ok(knows_more(notes))
}

/// Gives the address of each note. The inner error is GitLab's refusal to take one at all.
pub fn notes(
    gitlab: &GitLab,
    request: &MergeRequest,
    notes: &[Note],
    audit: &Audit,
) -> Result<Result<Vec<String>>> {
    let marker = marker(request.id());
    let text = |detail| -> Result<String> {
        let mut text = receipt::note(&audit.record.run, &audit.record.verdict, detail)?;
        text.extend(Seen::of(&audit.record).map(Seen::line));
        Ok(text)
    };
    let post = |on: Noteable, page: &str, text: &str| {
        gitlab.upsert_note(on, &marker, text).map(|note| format!("{page}#note_{}", note.id))
    };
    let mut posted = Vec::new();
    let mut is_shut_out = audit.issues.is_empty();
    for issue in &audit.issues {
        // Those who can read another project's issue may have no right to this one's code.
        let detail =
            if issue.project_id == request.project_id { Detail::Whole } else { Detail::Figures };
        match post(issue.id().into(), &issue.web_url, &text(detail)?) {
            Err(error) if error.is_denied() => is_shut_out = true,
            url => posted.push(url?),
        }
    }
    // One that was posted before the request named an issue must stay true.
    let own = gitlab.current_user()?.id;
    if is_shut_out || notes.iter().any(|note| note.is_marked(&marker, own)) {
        match post(request.id().into(), &request.web_url, &text(Detail::Whole)?) {
            Err(error) if error.is_denied() => return Ok(Err(error.into())),
            url => posted.push(url?),
        }
    }
    Ok(Ok(posted))
}

/// `None` if the charter names no flow, or an earlier run has dealt with it.
pub fn chronicle(
    gitlab: &GitLab,
    request: &MergeRequest,
    notes: &[Note],
    audit: &Audit,
) -> Result<Option<Once>> {
    let own = gitlab.current_user()?.id;
    let is_due = audit.record.run.merge.is_some()
        && !notes.iter().any(|note| note.is_marked(CHRONICLE_MARKER, own));
    let Some(chronicle) = audit.charter.chronicle.as_ref().filter(|_| is_due) else {
        return Ok(None);
    };
    let words = |refusal: Option<&Error>| receipt::chronicle(&chronicle.flow, refusal);
    let goal = format!("Merge request IID: {}", request.iid);
    let claim = (CHRONICLE_MARKER, &*words(None)?);
    let once = start_once(gitlab, &audit.charter, &chronicle.flow, request, claim, &goal)?;
    if let Once::Refused(why) = &once {
        gitlab.upsert_note(request.id(), CHRONICLE_MARKER, &words(Some(why))?)?;
    }
    Ok(Some(once))
}
