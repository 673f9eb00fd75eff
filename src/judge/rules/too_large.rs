//! `too-large`

use crate::base::Rule;
use crate::base::limits::{self, Limit};
use crate::change::TooLarge;
use crate::judge::case::Case;
use crate::judge::{Actor, Breach};

const FOR_A_FILE: &str = "make it smaller, or have an owner accept the change; where it belongs, an owner can list the rule and path under `exempt`";
const FOR_A_CHANGE: &str = "split the change, or have an owner accept it";

pub fn check(case: &Case<'_>) -> Vec<Breach> {
    let change = &case.facts.change;
    // A person answers to the tripwires alone, and those look only at new content.
    let is_person = case.actor == Actor::Human;
    let binds = |too_large: &TooLarge| too_large.hides_new_content || !is_person;
    let mut breaches = Vec::new();
    if let Some(too_large) = change.too_large.filter(binds) {
        breaches.push(over(too_large.excess.limit(), "not all were read", FOR_A_CHANGE));
    }
    // Nobody knows who wrote the commits that were not read.
    if change.commits.len() as u64 > limits::COMMITS.max {
        breaches.push(over(limits::COMMITS, "not all were read", FOR_A_CHANGE));
    }
    // The rest of a message may link to more spend.
    if !is_person && change.commits.iter().any(|commit| commit.is_too_large) {
        let message = format!("a commit's message is over the limit of {}", limits::CHANGED_TEXT);
        let remedy = "shorten the message, or have an owner accept the change";
        breaches.push(Breach::new(Rule::TooLarge, message, remedy).limit(limits::CHANGED_TEXT));
    }
    breaches.extend(change.files.iter().filter_map(|file| {
        let too_large = file.too_large.filter(binds)?;
        let unread = match too_large.hides_new_content {
            true => "its content was not read",
            false => "its earlier content was not read",
        };
        Some(over(too_large.excess.limit(), unread, FOR_A_FILE).at(&file.path, None))
    }));
    breaches
}

fn over(limit: Limit, unread: &str, remedy: &str) -> Breach {
    let message = format!("{}, so {unread}", limit.exceeded().problem);
    Breach::new(Rule::TooLarge, message, remedy).limit(limit)
}
