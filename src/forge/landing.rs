//! What any host needs in order to tell how a merge landed.

use crate::base::{Oid, Result};
use crate::change::{Commit, Repo};

/// A pipeline can start before the host has recorded the merge that caused it. In milliseconds.
pub const RECORDING_PAUSES: [u64; 6] = [100, 400, 1_500, 3_000, 10_000, 15_000];

/// The commit below the rebased copies of `head`'s commits that end in `tip`, if there are any.
pub fn below_copies(repo: &Repo, head: &Oid, tip: &Commit) -> Result<Option<Oid>> {
    if repo.is_ancestor(&tip.id, head)? {
        // The request merely contains it.
        return Ok(None);
    }
    let mut originals = repo.commits(Some(&tip.id), head)?;
    let mut copy = tip.clone();
    while let [parent] = &copy.parents[..]
        && let Some(at) = originals.iter().position(|original| may_be_copy(&copy, original))
    {
        originals.remove(at);
        copy = repo.commit(parent)?;
    }
    Ok((copy.id != tip.id).then_some(copy.id))
}

/// A rebase keeps these two.
pub fn may_be_copy(commit: &Commit, original: &Commit) -> bool {
    (&commit.author_email, &commit.subject) == (&original.author_email, &original.subject)
}
