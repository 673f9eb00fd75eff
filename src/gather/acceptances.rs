//! The owners' acceptances among a request's comments.

use crate::forge::{Comment, Flaw, Marker, Request, Thread, UserId, short_hash};
use crate::judge::Acceptance;

/// `gate` is the gate's own account, where it is known: nothing that it writes accepts anything.
pub fn acceptances(thread: &Thread, gate: Option<UserId>) -> Vec<Acceptance> {
    let is_by_gate = |comment: &&Comment| Some(comment.author.id) == gate;
    let retarget = thread.last_retarget();
    // An owner copies the line from the gate's note. After a change of target, that line is still
    // the old target's until the gate has posted a comment about the new one.
    let is_for_old_target = |position: usize| {
        retarget.is_some_and(|retarget| {
            let id = retarget.id.to_string();
            let mut by_gate = thread.comments.iter().take(position).filter(is_by_gate).peekable();
            position < retarget.comments_before
                || by_gate.peek().is_some()
                    && !by_gate.any(|it| Marker::Retarget.find(&it.body) == Some(&id))
        })
    };
    (thread.comments.iter().enumerate())
        .filter(|(_, comment)| comment.flaw().is_none() && !is_by_gate(comment))
        .filter_map(|(position, comment)| {
            let said = acceptance(comment)?;
            Some(Acceptance { for_old_target: is_for_old_target(position), ..said })
        })
        .collect()
}

/// The lines that count for nothing, and why.
pub fn voided_acceptances(thread: &Thread) -> Vec<(Acceptance, Flaw)> {
    thread.comments.iter().filter_map(|it| Some((acceptance(it)?, it.flaw()?))).collect()
}

/// What the comment says, whether or not it counts.
pub fn acceptance(comment: &Comment) -> Option<Acceptance> {
    Acceptance::parse(&comment.body, comment.author.username.clone(), comment.id)
}

/// For `Marker::Accepted`: what was said, and of which commit and target.
pub fn acceptance_hash(said: &Acceptance, request: &Request) -> String {
    let said = (said.note_id, &said.digest, &said.reason, &request.head, &request.target_branch);
    short_hash(serde_json::json!(said).to_string(), 8)
}
