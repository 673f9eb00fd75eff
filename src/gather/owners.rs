//! Who owns the changed files, and which commenters belong to a group among the owners.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::{Oid, RepoPath, Result, Username, limits};
use crate::change::Repo;
use crate::forge::{Comment, Forge, Host, Marker, Thread, User};
use crate::judge::{Facts, Membership, Ownership, PathOwners};
use crate::policy::{Charter, CodeOwners, Team};

/// `host` is `None` for a command that has asked none.
pub fn code_owners(repo: &Repo, host: Option<Host>, commit: &Oid) -> Result<CodeOwners> {
    let read = |place: &str| repo.read_file(commit, &place.into(), limits::CODE_OWNERS);
    CodeOwners::find(host.map(Host::dialect), read)
}

/// Reads nothing unless the charter says `areas: codeowners`.
pub fn add_code_owners(repo: &Repo, host: Option<Host>, charter: &Charter, facts: &mut Facts) {
    let Some(span) = facts.span.as_ref().filter(|_| charter.areas.are_from_code_owners()) else {
        return;
    };
    facts.code_owners = match code_owners(repo, host, &span.target) {
        Ok(file) => {
            let owned = |path: &RepoPath| (path.clone(), file.teams_of(path));
            PathOwners::Read(facts.paths().map(owned).filter(|it| !it.1.is_empty()).collect())
        }
        Err(why) => PathOwners::Unreadable(why),
    };
}

/// Call it after [`add_code_owners`]. `gate` is as for [`memberships`].
pub fn add_memberships(
    forge: &dyn Forge,
    thread: &Thread,
    gate: Option<&Username>,
    charter: &Charter,
    facts: &mut Facts,
) -> Result<()> {
    if thread.comments.iter().any(is_owners_command) {
        let teams = Ownership { charter, facts }.teams();
        facts.memberships = memberships(forge, thread, gate, charter, &teams)?;
    }
    Ok(())
}

/// Asks only about those who have posted an owner's command, and whom the teams do not name.
///
/// A job's token cannot read groups, and people leave them. So where `gate` names the gate's
/// account, its comment that confirms a member is taken in place of the host's answer.
pub fn memberships(
    forge: &dyn Forge,
    thread: &Thread,
    gate: Option<&Username>,
    charter: &Charter,
    teams: &[Team],
) -> Result<Vec<Membership>> {
    let is_agent = |name: &Username| charter.layers().any(|layer| layer.agent(name).is_some());
    let gate = gate.filter(|gate| !is_agent(gate));
    let commands = thread.comments.iter().filter(|comment| is_owners_command(comment));
    let authors: BTreeMap<&Username, &User> =
        commands.map(|comment| (&comment.author.username, &comment.author)).collect();
    let of_floor = charter.floor().map(|floor| Team::any_of(&floor.owners));
    let mut found = Vec::new();
    for (account, user) in authors.into_iter().filter(|(name, _)| !is_agent(name)) {
        let is_open = |team: &&Team| {
            !team.owners.contains(account)
                && (!charter.is_owner(account) || of_floor.as_ref() == Some(team))
        };
        let names: BTreeSet<_> = teams.iter().filter(is_open).flat_map(|it| &it.owners).collect();
        for group in names {
            let marker = member_marker(account, group);
            let confirms = |comment: &Comment| {
                Some(&comment.author.username) == gate.filter(|gate| *gate != account)
                    && !comment.is_edited()
                    && comment.is_marked(&marker, comment.author.id)
            };
            let is_member = match thread.comments.iter().any(confirms) {
                true => Some(true),
                false => forge.is_member(user, group)?,
            };
            // A name without a slash that the host knows as no group is an account's.
            if is_member.is_some() || group.as_str().contains('/') {
                let (account, group) = (account.clone(), group.clone());
                found.push(Membership { account, group, is_member });
            }
        }
    }
    Ok(found)
}

/// The first line of the gate's comment that confirms a member.
pub fn member_marker(account: &Username, group: &Username) -> String {
    Marker::Member.with(format_args!("{account} {group}"))
}

/// It may be `charter accept` or `charter resume`. Whether it counts is decided elsewhere.
fn is_owners_command(comment: &Comment) -> bool {
    let mut words = comment.body.split_whitespace();
    let mut is_next = |wanted: &[&str]| {
        let word = words.next().unwrap_or_default().trim_matches(['`', ',', '.', ':']);
        wanted.iter().any(|it| word.eq_ignore_ascii_case(it))
    };
    is_next(&["charter"]) && is_next(&["accept", "resume"])
}
