//! Whose acceptance a verdict still needs, in sentences.

use std::collections::BTreeSet;

use crate::judge::{Breach, Membership, Need, Verdict};

const MOST_LINES: usize = 20;
const MOST_BREACHES: usize = 3;

pub fn still_needed(verdict: &Verdict) -> Vec<String> {
    let needs = &verdict.still_needed;
    let mut lines = Vec::from_iter(needs.iter().take(MOST_LINES).map(|it| sentence(verdict, it)));
    let more = needs.len() - lines.len();
    lines.extend((more > 0).then(|| format!("And {more} more, which `--format json` lists.")));
    let unconfirmed = |Membership { account, group, .. }: &Membership| {
        format!(
            "The word of `{account}` does not count for `{group}`, whose members could not be \
             read. The gate's account must see the group, and a job needs `gate_account` in the \
             charter."
        )
    };
    lines.extend(verdict.unconfirmed.iter().take(MOST_LINES).map(unconfirmed));
    lines
}

fn sentence(verdict: &Verdict, Need { team, of_floor, breaches }: &Need) -> String {
    let name = |breach: &Breach| match (&breach.path, &breach.area) {
        (Some(path), _) => format!("`{}` in `{path}`", breach.rule),
        (None, Some(area)) => format!("`{}` in `{area}`", breach.rule),
        (None, None) => format!("`{}`", breach.rule),
    };
    let all: BTreeSet<_> =
        breaches.iter().filter_map(|&at| verdict.breaches.get(at)).map(name).collect();
    let mut what = Vec::from_iter(all.iter().take(MOST_BREACHES).cloned()).join(", ");
    if all.len() > MOST_BREACHES {
        what += &format!(" and {} more", all.len() - MOST_BREACHES);
    }
    let whose = if *of_floor { "floor" } else { "charter" };
    let names = Vec::from_iter(team.owners.iter().map(|owner| format!("`{owner}`"))).join(" or ");
    let of_floor = if *of_floor { " under the floor" } else { "" };
    match team.needed {
        _ if names.is_empty() => format!("Nobody can accept {what}: the {whose} has no `owners`."),
        1 => format!("Still needed: {names}, for {what}{of_floor}."),
        people => format!("Still needed: {people} people from {names}, for {what}."),
    }
}
