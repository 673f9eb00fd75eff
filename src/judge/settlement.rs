//! Which acceptances count, and whose are still needed.

use super::acceptance::Known;
use super::{Acceptance, Breach, Digest, Lapse, Need, Ownership};

/// How far the owners have accepted a verdict's breaches.
pub(super) struct Decided {
    /// Those that fit and that each brought a need closer to being met, oldest first.
    pub counted: Vec<Acceptance>,
    /// Each with the number of people that it still lacks, and without those who have accepted.
    pub open: Vec<Need>,
    /// Why the latest acceptance does not fit, of those by someone who is still needed.
    pub lapse: Option<Lapse>,
}

pub(super) fn decide(
    ownership: Ownership<'_>,
    breaches: &[Breach],
    known: Known,
    digest: &Digest,
) -> Decided {
    let (acceptances, has_floor) =
        (&ownership.facts.acceptances, ownership.charter.floor().is_some());
    let difference = |said: &Acceptance| said.difference(digest, known, has_floor);
    let is_needed = |said: &Acceptance, counted: &[Acceptance], open: &[Need]| {
        counted.iter().all(|earlier| earlier.by != said.by)
            && open.iter().any(|need| ownership.weight(&said.by, need) > 0)
    };
    let (mut counted, mut open) = (Vec::new(), ownership.needs(breaches));
    for said in acceptances.iter().filter(|said| difference(said).is_none()) {
        if is_needed(said, &counted, &open) {
            open.retain_mut(|need| {
                need.team.needed =
                    need.team.needed.saturating_sub(ownership.weight(&said.by, need));
                need.team.owners.remove(&said.by);
                need.team.needed > 0
            });
            counted.push(said.clone());
        }
    }
    let latest = acceptances.iter().rfind(|said| is_needed(said, &counted, &open));
    let lapse = latest
        .and_then(|said| Some(Lapse { by: said.by.clone(), cause: difference(said)?.to_owned() }));
    Decided { counted, open, lapse }
}
