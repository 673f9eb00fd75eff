//! The gate's floor: a second charter that binds every project, on the keys that it states.

use super::{Charter, Measure, Metering, Mode};
use crate::base::{Error, Result, Rule, Username};

/// They are about one project, and set no limit that a second charter could add to.
const KEYS_OF_A_PROJECT: [&str; 6] = ["areas", "canary", "guard", "stages", "repair", "chronicle"];

impl Charter {
    /// Merged even without a parent, since that is what tells a stated key from a default.
    pub fn into_floor(self) -> Result<Self> {
        Ok(Self { is_floor: true, ..Self::merge(&self.name, &self.source, &self.parents)? })
    }

    /// A warning for each key that does nothing in a floor.
    pub fn idle_floor_keys(&self) -> Vec<Error> {
        let idle = |key: &str| {
            let error = Error::new(format_args!("`{key}` has no effect in a floor"));
            let error =
                error.at_line(self.line_of(key)?).remedy("state it in the projects' charters");
            Some(self.place(error))
        };
        KEYS_OF_A_PROJECT.into_iter().filter_map(idle).collect()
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
                    || floor.budgets.risk.is_some())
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
        let mut budgets = self.agents.iter().map(|agent| &agent.budgets).chain([&self.budgets]);
        budgets.any(|budgets| rules.iter().any(|rule| budgets.stated(*rule).is_some()))
            || self.caps.iter().any(|cap| cap.measure != Measure::Merges)
    }
}
