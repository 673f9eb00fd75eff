//! The owners' acceptances among a request's comments.

use crate::gitlab::{Note, UserId};
use crate::judge::Acceptance;

/// `gate` is the gate's own account, where it is known: nothing that it writes accepts anything.
pub fn acceptances(notes: &[Note], gate: Option<UserId>) -> Vec<Acceptance> {
    let is_by_gate = |note: &Note| Some(note.author.id) == gate && !note.system;
    let retarget = last_retarget(notes);
    // A line from the gate's note is for the target that the gate had seen, until it says so anew.
    let is_for_old_target = |line: &Note, retarget: &Note| {
        let mut before =
            notes.iter().filter(|note| note.id < line.id && is_by_gate(note)).peekable();
        let mark = retarget_mark(retarget);
        line.id < retarget.id
            || before.peek().is_some() && !before.any(|it| it.body.lines().any(|line| line == mark))
    };
    (notes.iter().filter(|note| !note.is_edited() && !is_by_gate(note)))
        .filter_map(|note| {
            let for_old_target = retarget.is_some_and(|retarget| is_for_old_target(note, retarget));
            Some(Acceptance { for_old_target, ..line(note)? })
        })
        .collect()
}

/// The lines that count for nothing, because their notes have changed since they were posted.
pub fn voided_acceptances(notes: &[Note]) -> Vec<Acceptance> {
    notes.iter().filter(|note| note.is_edited()).filter_map(line).collect()
}

pub fn last_retarget(notes: &[Note]) -> Option<&Note> {
    notes.iter().rfind(|note| note.is_retarget())
}

/// For the comment in which the gate tells the owners of a verdict that followed this retarget.
pub fn retarget_mark(retarget: &Note) -> String {
    format!("<!-- charter:retarget {} -->", retarget.id)
}

fn line(note: &Note) -> Option<Acceptance> {
    Acceptance::parse(&note.body, note.author.username.clone(), note.id).filter(|_| !note.system)
}
