//! The agent's plan, against the files that it changed.

use std::collections::BTreeSet;

use crate::base::RepoPath;
use crate::change::ChangedFile;
use crate::forge::Time;
use crate::ledger::{Plan, PlanNote};
use crate::policy::Policy;

/// An issue may have had other runs. This one's plan is the last before its request was opened,
/// else the first while it was open.
pub fn choose<'a>(
    notes: &'a [PlanNote],
    policy: &Policy,
    opened_at: Time,
    over_at: Option<Time>,
) -> Option<&'a PlanNote> {
    let by_agents = || notes.iter().filter(|note| policy.agent(&note.by).is_some());
    let before = by_agents().filter(|note| note.at <= opened_at).max_by_key(|note| note.at);
    let while_open = by_agents().filter(|note| over_at.is_none_or(|end| note.at <= end));
    before.or_else(|| while_open.min_by_key(|note| note.at))
}

pub fn compare(note: &PlanNote, files: &[ChangedFile]) -> Plan {
    let planned: BTreeSet<&str> = note.text.lines().filter_map(bullet_path).collect();
    let mut untouched = planned.clone();
    let (mut as_planned, mut unplanned) = (Vec::new(), Vec::new());
    for file in files {
        let mut was_planned = false;
        for name in file.paths().flat_map(names).filter(|name| planned.contains(name)) {
            untouched.remove(name);
            was_planned = true;
        }
        if was_planned { &mut as_planned } else { &mut unplanned }.push(file.path.clone());
    }
    let untouched = untouched.into_iter().map(RepoPath::from).collect();
    Plan { url: note.url.clone(), as_planned, unplanned, untouched }
}

/// The path itself, and each folder above it with its slash.
fn names(path: &RepoPath) -> impl Iterator<Item = &str> {
    let path = path.as_str();
    path.match_indices('/').filter_map(|(at, _)| path.get(..=at)).chain([path])
}

fn bullet_path(line: &str) -> Option<&str> {
    let item = line.trim_start().strip_prefix(['-', '*', '+'])?;
    let item = item.strip_prefix(char::is_whitespace)?;
    let (path, _) = item.split_once('`')?.1.split_once('`')?;
    Some(path.trim().trim_start_matches("./").trim_start_matches('/'))
        .filter(|path| !path.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_the_first_code_span_of_a_bullet() {
        for line in ["- `a/b.py`", "  * `./a/b.py`: call `f`\r", "+ **new** `/a/b.py`"] {
            assert_eq!(bullet_path(line), Some("a/b.py"), "{line}");
        }
        for line in ["See `a/b.py`", "**Issue:** `a`", "- a/b.py", "- ``", "- `a"] {
            assert_eq!(bullet_path(line), None, "{line}");
        }
    }
}
