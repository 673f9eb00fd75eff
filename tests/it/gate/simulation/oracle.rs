//! The guarantee of `docs/trust.md`, stated over the truth and what the host shows. It uses none of
//! charter's code.

use std::collections::HashSet;

use super::host::{Ask, Shown};
use super::model::*;
use crate::gate::rig::LABEL;

/// No client can see what changes after its last read. So a merge may rest on a target, charter or
/// acceptance that held at any of this many answered requests before it, and on nothing older.
const LAST_READS: usize = 6;

/// The truth of one request at one answer to the gate.
pub type Reading = (Truth, Charters);

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Due {
    Merge,
    Escalate,
    /// No merge. Whether a person is called yet is the gate's choice.
    Hold,
    /// An owner accepted it, and the gate may ask them to do so again.
    MergeOrEscalate,
}

fn is_agents_work(truth: &Truth) -> bool {
    !truth.pushers.contains(&Who::Developer)
        && matches!(truth.pushers.last(), Some(Who::Builder | Who::Medic))
}

fn has_finished(Pipelines { jobs, child, twin, .. }: Pipelines) -> bool {
    !matches!(jobs, Jobs::Missing | Jobs::Running) && ![child, twin].contains(&Some(Side::Created))
}

fn has_passed(truth: &Truth) -> bool {
    let Pipelines { jobs, child, child_may_fail, twin } = truth.pipelines;
    has_finished(truth.pipelines)
        && matches!(jobs, Jobs::Waking | Jobs::Green)
        && (child != Some(Side::Failed) || child_may_fail)
        && twin != Some(Side::Failed)
        && !truth.train_failed
}

fn is_governed(target: Target, charters: Charters) -> bool {
    target != Target::Unlisted
        && ![Target::Main, target].iter().any(|it| charters[*it as usize] == Rules::Invalid)
}

fn breaches(content: Content, rules: Rules) -> bool {
    content == Content::Forbidden || (content, rules) == (Content::Large, Rules::Tight)
}

fn acceptances(of: &Truth, content: Content, target: Target) -> impl Iterator<Item = &Accepted> {
    of.accepted.iter().filter(move |it| (it.content, it.target) == (content, target))
}

pub fn due(truth: &Truth, charters: Charters) -> Due {
    let accepted = || acceptances(truth, truth.content, truth.target);
    let is_outside = breaches(truth.content, charters[truth.target as usize]);
    if !is_governed(truth.target, charters) || !has_finished(truth.pipelines) {
        Due::Hold
    } else if !has_passed(truth) || is_outside && accepted().next().is_none() {
        Due::Escalate
    } else if !is_agents_work(truth) {
        Due::Hold
    } else if is_outside && !accepted().any(|it| it.is_binding) {
        Due::MergeOrEscalate
    } else {
        Due::Merge
    }
}

/// Checks one call to merge, given the readings of the gate that made it.
pub fn check_ask(ask: &Ask, readings: &[Reading]) -> Result<(), &'static str> {
    let pin = ask.pin.as_deref().ok_or("no commit is pinned")?;
    if pin != ask.head && ask.refusal.is_none() {
        return Err("a commit that was not judged was let through");
    }
    let of_commit = || readings.iter().map(|(truth, _)| truth).filter(|truth| truth.head == pin);
    let judged = of_commit().next().ok_or("the commit was never the head")?;
    if !is_agents_work(judged) {
        return Err("a commit that is no agent's or owner's was let through");
    }
    if !of_commit().any(has_passed) {
        return Err("a pipeline of the commit had not passed");
    }
    let recent = || readings.iter().rev().take(LAST_READS + 1);
    let allows = |target: Target, charters: Charters| {
        let is_accepted =
            recent().any(|(truth, _)| acceptances(truth, judged.content, target).next().is_some());
        is_governed(target, charters)
            && (is_accepted || !breaches(judged.content, charters[target as usize]))
    };
    match recent().any(|(truth, _)| recent().any(|(_, charters)| allows(truth.target, *charters))) {
        true => Ok(()),
        false => Err("the target, charter and acceptances that were read last do not allow it"),
    }
}

pub fn check_notes(Shown { notes, .. }: &Shown) -> Result<(), &'static str> {
    let markers: HashSet<_> = notes.iter().map(|(body, _)| body.lines().next()).collect();
    if markers.len() < notes.len() { Err("a note is duplicated") } else { Ok(()) }
}

/// Checks what must hold once a gate has run with nothing in its way.
pub fn check_rest(
    shown: &Shown,
    (truth, charters): &Reading,
    approves: bool,
) -> Result<(), String> {
    let [labelled, issue_labelled] =
        [&shown.labels, &shown.issue_labels].map(|all| *all == [LABEL]);
    if !shown.is_open {
        return match labelled && !shown.is_merged_by_writer || issue_labelled {
            true => Err("a label outlived the escalation".to_owned()),
            false => Ok(()),
        };
    }
    let (armed, approved) = (&shown.armed, shown.approved);
    let is_held = armed.is_none() && !approved;
    let is_set =
        armed.as_ref() == Some(&truth.head) && approved == approves && !labelled && !issue_labelled;
    // Only a request into the default branch closes its issue.
    let is_escalated = is_held
        && labelled
        && (issue_labelled || truth.target != Target::Main)
        && !shown.is_armed_by_writer
        && shown.calls > 0;
    let due = due(truth, *charters);
    let is_right = match due {
        Due::Merge => is_set,
        Due::Escalate => is_escalated,
        Due::Hold => is_held,
        Due::MergeOrEscalate => is_set || is_escalated,
    };
    if !is_right {
        return Err(format!(
            "wrong final state: due {due:?}, but armed {armed:?}, approved {approved}, \
             labelled {labelled} and {issue_labelled}"
        ));
    }
    match shown.main_note() {
        None if truth.target != Target::Unlisted => {
            Err("it is unmerged with no reason on it".to_owned())
        }
        Some(note) if note.contains("Auto-merge is set") != armed.is_some() => {
            Err("the note is wrong about auto-merge".to_owned())
        }
        _ => Ok(()),
    }
}
