//! The rules that read a change's content: each sighting is a breach, and so is each new host.

use std::collections::HashSet;

use crate::base::{Family, Rule};
use crate::content::tripwires::SIGHTINGS_PER_FILE_AND_RULE;
use crate::judge::Breach;
use crate::judge::case::Case;

pub fn check(case: &Case<'_>) -> Vec<Breach> {
    let (scan, background) = (&case.facts.examination.scan, &case.facts.background);
    let sighted = (scan.sightings.iter().chain(&background.past_secrets)).map(|sighting| {
        Breach::new(sighting.rule, &sighting.what, remedy(sighting.rule))
            .at(&sighting.path, sighting.line)
    });
    let known: HashSet<_> = background.known_hosts.iter().collect();
    let why = match background.search_failed {
        true => "and the target could not be searched for it",
        false => "which the target does not name",
    };
    let new: Vec<_> =
        scan.hosts.iter().filter(|outbound| !known.contains(&outbound.host)).collect();
    let shown = new
        .chunk_by(|a, b| a.path == b.path)
        .flat_map(|file| file.iter().take(SIGHTINGS_PER_FILE_AND_RULE));
    let hosts = shown.map(|new| {
        let message = format!("gains an address at `{}`, {why}", new.host);
        Breach::new(Rule::NewHost, message, remedy(Rule::NewHost))
            .at(&new.path, Some(new.line))
            .value(&new.host)
    });
    sighted.chain(hosts).collect()
}

fn remedy(rule: Rule) -> &'static str {
    match rule {
        Rule::Secret => {
            "revoke it, then take it out of every commit; for one that opens nothing, an owner can list the rule and path under `exempt`"
        }
        Rule::SafeguardRemoved => "keep the safeguard, or have a person agree that it can go",
        Rule::NewHost => {
            "use a host that the project already uses, or have a person agree to this one"
        }
        Rule::NeedsReview => {
            "have a person review it; where agents may work alone, an owner can list the rule and path under `exempt`"
        }
        _ if rule.family() == Family::Silencing => {
            "fix the code and leave the check as it was, or have a person agree that the check is wrong"
        }
        _ => {
            "have a person read it; where it belongs, an owner can list the rule and path under `exempt`"
        }
    }
}
