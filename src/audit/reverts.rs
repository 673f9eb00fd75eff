//! Whether a merge has been reverted on its target.
//!
//! Anybody can write any message, so words only say where to look. The lines decide.

use super::patch::{Lines, Patch};
use super::timeline::{Step, is_kept};
use crate::base::{Oid, Result};
use crate::change::ChangedFile;
use crate::gather::Workspace;
use crate::ledger::Record;

/// What a line of a message says that its commit reverts, as git and the hosts word it.
#[derive(Debug, PartialEq, Eq)]
enum Claim<'a> {
    /// Its id, which may be cut short.
    Commit(&'a str),
    Request(&'a str),
    Title(&'a str),
}

/// The step that took the merge back, unless `later` ones have restored every line of it.
pub fn standing_revert(
    workspace: &Workspace<'_>,
    record: &Record,
    later: &[Step],
) -> Result<Option<Oid>> {
    let (repo, Some(span)) = (&workspace.repo, &record.facts.span) else { return Ok(None) };
    // What is left of the merge, once it has been read, and what reverts have taken.
    let (mut left, mut taken) = (None, Lines::default());
    let (mut revert, mut was_reverted) = (None, false);
    for step in later.iter().filter(|step| step.speaks_of_reverting) {
        let lines = step.messages.iter().flat_map(|message| message.lines());
        let claims: Vec<_> = lines.filter_map(Claim::in_line).collect();
        let is_named = claims.iter().any(|claim| claim.is_about(record));
        // The revert of a revert names only that revert.
        if !is_named && !claims.is_empty() && !was_reverted {
            continue;
        }
        let patch = step.patch(repo)?;
        let mut paths = record.facts.change.files.iter().flat_map(ChangedFile::paths);
        if !paths.any(|path| patch.touches(path)) {
            continue;
        }
        let left = match &mut left {
            Some(left) => left,
            None if is_kept(workspace, &span.head)? && is_kept(workspace, &span.base)? => {
                left.insert(Patch::read(repo, &span.base, &span.head)?.lines)
            }
            None => return Ok(None),
        };
        let (restored, undone) = (patch.lines.undoing(&taken), patch.lines.undoing(left));
        // A conflict changes some lines, and the revert of one commit of several covers only its own.
        let is_most = undone.len() * 2 > left.len().min(patch.lines.len());
        let is_revert = if is_named { is_most } else { undone.len() == left.len() };
        let moved = if is_revert && !undone.is_empty() { undone } else { restored };
        left.add(&moved);
        taken.add(&moved);
        revert = (!taken.is_empty()).then(|| revert.unwrap_or_else(|| step.commit.clone()));
        was_reverted |= revert.is_some();
    }
    Ok(revert)
}

/// What stands before the number of a reverted request.
const OF_REQUEST: [&str; 4] =
    ["This reverts merge request !", "This reverts pull request #", "Revert !", "Revert #"];

impl<'a> Claim<'a> {
    fn in_line(line: &'a str) -> Option<Self> {
        // A squash lists the messages of its commits, indented or as bullets.
        let line = line.trim().trim_start_matches("* ");
        let word = |start: &str| {
            line.strip_prefix(start)?.split(|c: char| !c.is_ascii_alphanumeric()).next()
        };
        let title = || Some(line.strip_prefix("Revert \"")?.rsplit_once('"')?.0);
        (word("This reverts commit ").filter(|id| id.len() >= 7).map(Self::Commit))
            .or(OF_REQUEST.into_iter().find_map(word).map(Self::Request))
            .or_else(|| title().map(Self::Title))
    }

    fn is_about(&self, Record { run, facts, .. }: &Record) -> bool {
        let commits = || facts.change.commits.iter();
        match *self {
            Self::Commit(start) => {
                let landed = run.merge.iter().map(|merge| &merge.commit);
                landed.chain(commits().map(|it| &it.id)).any(|id| id.as_str().starts_with(start))
            }
            Self::Request(number) => number == run.id.number.to_string(),
            Self::Title(title) => title == run.title || commits().any(|it| it.subject == title),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_line_that_starts_with_the_words_is_a_claim() {
        for (line, claim) in [
            ("This reverts commit 0123abc, reversing", Some(Claim::Commit("0123abc"))),
            ("    This reverts merge request !12\r", Some(Claim::Request("12"))),
            ("* Revert \"Revert \"a\"\" (!3)", Some(Claim::Title("Revert \"a\""))),
            ("> This reverts commit 0123abc.", None),
            ("This reverts commit 0", None),
            ("Git writes: This reverts commit 0123abc.", None),
        ] {
            assert_eq!(Claim::in_line(line), claim, "{line}");
        }
    }
}
