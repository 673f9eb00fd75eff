//! Tells people once that a cap is nearly used up, or that an agent is suspended.

use super::Options;
use super::snapshot::Snapshot;
use super::standing::{Notice, teller};
use crate::base::Result;
use crate::forge::{Forge, Marker};
use crate::ledger::journal::{Event, Journal};
use crate::render::news::{News, NewsKind};
use crate::render::{note, reason};

pub fn tell(
    forge: &dyn Forge,
    options: Options<'_>,
    snapshot: &Snapshot,
    notice: &Notice,
) -> Result<()> {
    let (Snapshot { project, request, .. }, key) = (snapshot, notice.key());
    let Some(ledger) = options.ledger else { return Ok(()) };
    let mut is_new = false;
    let take_on = |journal: &Journal| {
        is_new = teller(&journal.events()?, &key).is_none();
        if is_new {
            journal.add_event(&Event::Told { on: request.id, key: key.clone() })
        } else {
            Ok(())
        }
    };
    if ledger.add_then_read(take_on, |it| Ok(teller(&it.events()?, &key)))? != Some(request.id) {
        return Ok(());
    }
    let (kind, what) = match notice {
        Notice::Cap(cap) => (NewsKind::CapWarning, cap.words.clone()),
        Notice::Suspended(suspension) => (NewsKind::Suspension, reason::suspended(suspension)),
    };
    if is_new {
        options.webhook.post(&News::of(kind, &project.path, request, &what));
    }
    // The gate's own note tells of a suspension.
    if let Notice::Cap(cap) = notice {
        let text = note::cap_warning(&cap.words, &cap.owners)?;
        forge.upsert_comment(request.id.into(), &Marker::Notice.with(&key), &text)?;
    }
    Ok(())
}
