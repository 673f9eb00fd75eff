//! Who may accept each breach.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use super::{Breach, Facts, Membership, PathOwners};
use crate::base::{RepoPath, Rule, Username};
use crate::policy::{At, Charter, Team, is_charter};

/// Those whose acceptance some breaches need.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Need {
    #[serde(flatten)]
    pub team: Team,
    /// The whole charter's owners cannot take the team's place.
    pub of_floor: bool,
    /// Their places in the verdict's list.
    pub breaches: BTreeSet<usize>,
}

#[derive(Clone, Copy)]
pub struct Ownership<'a> {
    pub charter: &'a Charter,
    pub facts: &'a Facts,
}

impl Ownership<'_> {
    /// Every team that a breach of this change may call for, the whole charter's first.
    pub fn teams(self) -> Vec<Team> {
        let of_areas: BTreeSet<Team> = match self.charter.areas.is_empty() {
            true => BTreeSet::new(),
            false => self.facts.paths().flat_map(|path| self.teams_of(path)).collect(),
        };
        let whole = [self.charter].into_iter().chain(self.charter.floor());
        whole.map(|layer| Team::any_of(&layer.owners)).chain(of_areas).collect()
    }

    /// Whether the account owns the charter, the floor or any area of the change.
    pub fn has_owner(self, account: &Username) -> bool {
        self.teams().iter().any(|team| self.includes(&team.owners, account))
    }

    pub fn is_among(self, owners: &[At<Username>], account: &Username) -> bool {
        self.includes(owners.iter().map(|owner| &owner.value), account)
    }

    fn includes<'a>(self, owners: impl IntoIterator<Item = &'a Username>, who: &Username) -> bool {
        Membership::is_among(&self.facts.memberships, self.charter, who, owners)
    }

    /// What the account's acceptance takes off the number that `need` asks for.
    pub(super) fn weight(self, account: &Username, need: &Need) -> usize {
        if !need.of_floor && self.is_among(&self.charter.owners, account) {
            need.team.needed
        } else {
            self.includes(&need.team.owners, account).into()
        }
    }

    pub(super) fn needs(self, breaches: &[Breach]) -> Vec<Need> {
        let mut ends: HashMap<&RepoPath, Vec<&RepoPath>> = HashMap::new();
        if !breaches.is_empty() && !self.charter.areas.is_empty() {
            for file in &self.facts.change.files {
                file.paths().for_each(|path| ends.entry(path).or_default().extend(file.paths()));
            }
        }
        let mut needs: BTreeMap<(bool, Team), BTreeSet<usize>> = BTreeMap::new();
        for (index, breach) in breaches.iter().enumerate() {
            // A file that moves answers to the owners of each place that it is in.
            let paths = breach.path.as_ref().and_then(|path| ends.get(path));
            let teams = match (&breach.area, paths) {
                _ if breach.of_floor => {
                    vec![Team::any_of(self.charter.floor().iter().flat_map(|it| &it.owners))]
                }
                (Some(name), _) => {
                    let area = self.charter.areas.listed().iter().rfind(|it| it.name() == *name);
                    vec![self.or_whole(Team::any_of(area.iter().flat_map(|it| &it.owners)))]
                }
                (None, Some(paths)) if !self.is_of_report(breach) => {
                    paths.iter().flat_map(|path| self.teams_of(path)).collect()
                }
                (None, _) => vec![self.whole()],
            };
            for team in teams {
                needs.entry((breach.of_floor, team)).or_default().insert(index);
            }
        }
        let need = |((of_floor, team), breaches)| Need { team, of_floor, breaches };
        needs.into_iter().map(need).collect()
    }

    /// Its path is a report's, and the tests that it lists may be those of any area.
    fn is_of_report(self, breach: &Breach) -> bool {
        let mut lost = self.facts.evidence.iter().flat_map(|evidence| &evidence.lost_tests);
        breach.rule == Rule::TestWeakened && lost.any(|it| breach.path.as_ref() == Some(&it.report))
    }

    /// At least one.
    fn teams_of(self, path: &RepoPath) -> Vec<Team> {
        let is_part_of_charter = is_charter(path)
            || self.charter.has_parent_at(path)
            || self.charter.takes_owners_from(path);
        let teams = match (self.charter.areas.of(path), &self.facts.code_owners) {
            // An area's owner could otherwise make themselves the owner of everything.
            _ if is_part_of_charter => Vec::new(),
            (Some(area), _) => vec![Team::any_of(&area.owners)],
            (None, PathOwners::Read(owned)) => owned.get(path).cloned().unwrap_or_default(),
            (None, _) => Vec::new(),
        };
        match teams.is_empty() {
            true => vec![self.whole()],
            false => teams.into_iter().map(|team| self.or_whole(team)).collect(),
        }
    }

    /// Somebody who can settle the breach must be called. CODEOWNERS may name an agent, which
    /// accepts nothing, or fewer people than it asks for.
    fn or_whole(self, mut team: Team) -> Team {
        team.owners.retain(|name| self.charter.layers().all(|it| it.agent(name).is_none()));
        if team.owners.is_empty() {
            return self.whole();
        }
        if team.owners.len() < team.needed && team.owners.iter().all(Username::is_well_formed) {
            team.owners.extend(self.whole().owners);
        }
        team
    }

    fn whole(self) -> Team {
        Team::any_of(&self.charter.owners)
    }
}
