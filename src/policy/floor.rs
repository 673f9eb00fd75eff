//! The gate's floor: a second charter that binds every project, on the keys that it states.

use super::{Charter, Measure, Metering, Mode};
use crate::base::{Error, Result, Rule, Username};

/// They are about one project, and set no limit that a second charter could add to.
const KEYS_OF_A_PROJECT: [&str; 5] = ["canary", "guard", "stages", "repair", "chronicle"];

impl Charter {
    /// Merged even without a parent, since that is what tells a stated key from a default.
    pub fn into_floor(self) -> Result<Self> {
        Ok(Self { is_floor: true, ..Self::merge(&self.name, &self.source, &self.parents)? })
    }

    /// A warning for each key that does not do in a floor what it seems to.
    pub fn idle_floor_keys(&self) -> Vec<Error> {
        let warning = |key: &str, problem: &str, remedy: &str| {
            Some(self.place(Error::new(problem).at_line(self.line_of(key)?).remedy(remedy)))
        };
        let idle = |key: &str, what: &str| {
            let problem = format!("{what} has no effect in a floor");
            warning(key, &problem, "state it in the projects' charters")
        };
        let has_area_owners = self.areas.are_from_code_owners()
            || self.areas.listed().iter().any(|area| !area.owners.is_empty());
        let of_areas = idle("areas", "who owns an area").filter(|_| has_area_owners);
        let problem = "nobody can resume an agent that the floor suspends";
        let for_good = warning("on_failure.suspend_after", problem, "give the floor `owners`");
        let of_keys = KEYS_OF_A_PROJECT.into_iter().filter_map(|it| idle(it, &format!("`{it}`")));
        of_keys.chain(of_areas).chain(for_good.filter(|_| self.owners.is_empty())).collect()
    }

    /// Where a floor states a key, such as `paths.unprotect`.
    pub fn line_of(&self, key: &str) -> Option<u64> {
        let is_under = |rest: &str| rest.is_empty() || rest.starts_with(['.', '[']);
        let mut values = self.merged.iter().flat_map(|merged| &merged.values);
        values.find(|(whole, ..)| whole.strip_prefix(key).is_some_and(is_under)).map(|it| it.2)
    }

    /// The switches take the more cautious of the two settings. Limits stay apart, and each is judged.
    #[must_use]
    pub fn with_floor(mut self, floor: Option<&Self>) -> Self {
        if let Some(floor) = floor {
            if floor.mode == Mode::Observe {
                self.policy.mode = Mode::Observe;
            }
            self.policy.approve &= floor.approve || floor.line_of("approve").is_none();
            self.policy.on_failure.revert |= floor.on_failure.revert;
            self.floor = Some(floor.clone().into());
        }
        self
    }

    /// The gate's second charter, which no project can loosen.
    pub fn floor(&self) -> Option<&Self> {
        self.floor.as_deref()
    }

    /// Every charter that a change must pass: the project's, then the floor.
    pub fn layers(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(self.floor())
    }

    /// A floor that judges by reports must agree that a file is no evidence.
    pub fn reason_to_ignore(&self, path: &str) -> Option<&str> {
        let needs_file = |floor: &Self| {
            floor.evidence.reason_to_ignore(path).is_none()
                && (floor.evidence.require.is_some()
                    || floor.licences.is_some()
                    || floor.states_budget(Rule::BudgetRisk))
        };
        self.evidence.reason_to_ignore(path).filter(|_| !self.floor().is_some_and(needs_file))
    }

    /// Whether the account is an agent whose work must come with a session or a log. A floor that
    /// limits spend must agree to `spend: none`.
    pub fn meters(&self, account: &Username) -> bool {
        let metering = |layer: &Self| layer.agent(account).map(|agent| agent.spend);
        let floor = self.floor().filter(|floor| floor.limits_spend());
        metering(self).is_some_and(|own| {
            own == Metering::Metered || floor.is_some_and(|it| metering(it) != Some(Metering::None))
        })
    }

    fn limits_spend(&self) -> bool {
        let rules = [Rule::BudgetCredits, Rule::BudgetUsd, Rule::BudgetCarbon];
        rules.into_iter().any(|rule| self.states_budget(rule))
            || self.caps.iter().any(|cap| cap.measure != Measure::Merges)
    }

    /// For everybody, an agent or an area.
    fn states_budget(&self, rule: Rule) -> bool {
        let of_agents = self.agents.iter().map(|agent| &agent.budgets);
        let of_areas = self.areas.listed().iter().map(|area| &area.budgets);
        of_agents.chain(of_areas).chain([&self.budgets]).any(|it| it.stated(rule).is_some())
    }
}
