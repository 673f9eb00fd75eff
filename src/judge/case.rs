//! A charter and facts, with what several rules need worked out once.

use std::collections::BTreeMap;

use super::authors::Authors;
use super::budget::{Budget, BudgetState, hundredths};
use super::dependencies::Ruling;
use super::limits::{Held, Limits};
use super::risk::{self, Risk};
use super::{Actor, CharterLine, Facts, Size, Spend};
use crate::base::{RepoPath, Rule};
use crate::change::ChangedFile;
use crate::policy::{Agent, Charter, Metering};
use crate::spend::{self, Cost, Run, Usage};

pub struct Case<'a> {
    pub charter: &'a Charter,
    pub facts: &'a Facts,
    pub actor: Actor,
    pub actor_reason: String,
    /// The agents that worked on the change; none unless the actor is an agent.
    pub agents: Vec<&'a Agent>,
    /// By the path of each changed manifest and lockfile.
    pub dependencies: BTreeMap<&'a RepoPath, Ruling<'a>>,
    pub size: Size,
    pub risk: Risk,
    /// `None` when spend is deferred.
    pub cost: Option<Cost>,
    pub budgets: Vec<Budget>,
}

impl<'a> Case<'a> {
    pub fn new(charter: &'a Charter, facts: &'a Facts) -> Self {
        let (actor, actor_reason) = Actor::of(charter, &facts.origin, facts.emails());
        Self::by(actor, actor_reason, charter, facts)
    }

    /// With the actor settled already.
    pub fn by(actor: Actor, actor_reason: String, charter: &'a Charter, facts: &'a Facts) -> Self {
        let agents: Vec<&Agent> = match actor {
            Actor::Agent => {
                facts.origin.starters().into_iter().filter_map(|name| charter.agent(name)).collect()
            }
            Actor::Human | Actor::Unknown => Vec::new(),
        };
        let authors = Authors { charter, origin: &facts.origin, actor, agents: &agents };
        let dependencies: BTreeMap<_, _> = (facts.examination.dependencies.iter())
            .map(|file| (&file.path, Ruling::new(charter, file, &authors.of(&file.path))))
            .collect();
        let counted: Vec<&ChangedFile> = facts
            .change
            .files
            .iter()
            .filter(|file| !file.paths().all(|path| charter.paths.uncounted.contains(path)))
            .filter(|file| !dependencies.get(&file.path).is_some_and(Ruling::is_only_stated_bumps))
            .collect();
        let calls_no_model =
            !agents.is_empty() && agents.iter().all(|agent| agent.spend == Metering::None);
        let cost = match &facts.spend {
            Spend::Deferred => None,
            Spend::Run(run) => Some(price(run, charter, calls_no_model)),
        };
        let mut case = Self {
            charter,
            facts,
            actor,
            actor_reason,
            agents,
            dependencies,
            size: Size::of(&counted, facts.change.files.len()),
            risk: risk::score(charter, facts, &counted),
            cost,
            budgets: Vec::new(),
        };
        case.budgets = budgets(&case, &counted);
        case
    }

    /// Whose settings a change to this path must satisfy; `None` stands for the charter's own.
    pub fn authors_of(&self, path: &RepoPath) -> Vec<Option<&'a Agent>> {
        let Self { charter, facts, actor, ref agents, .. } = *self;
        Authors { charter, origin: &facts.origin, actor, agents }.of(path)
    }

    pub fn charter_line(&self, line: u64) -> Option<CharterLine> {
        CharterLine::of(self.charter, line)
    }
}

/// `spend: none` excuses the lack of a log. It hides no use that was found.
fn price(run: &Run, charter: &Charter, calls_no_model: bool) -> Cost {
    let cost = |run: &Run| spend::cost(run, &charter.prices, &charter.carbon);
    if calls_no_model && run.usage.sources.is_empty() {
        cost(&Run { usage: Usage::none(), ..run.clone() })
    } else {
        cost(run)
    }
}

fn budgets(case: &Case<'_>, counted: &[&ChangedFile]) -> Vec<Budget> {
    let limits = Limits::new(case.charter, &case.agents, &case.facts.change.files, counted);
    let cost = case.cost.as_ref();
    let grams =
        cost.and_then(|cost| cost.carbon.as_ref()).map(|carbon| hundredths(carbon.gated_g()));
    [
        ("credits", Rule::BudgetCredits, cost.and_then(|cost| cost.credits)),
        ("usd", Rule::BudgetUsd, cost.and_then(|cost| cost.usd)),
        ("carbon_g", Rule::BudgetCarbon, grams),
        ("risk", Rule::BudgetRisk, Some(case.risk.score.into())),
        ("files", Rule::BudgetFiles, Some(case.size.files.into())),
        (
            "lines",
            Rule::BudgetLines,
            Some(case.size.added.saturating_add(case.size.deleted).into()),
        ),
    ]
    .into_iter()
    .flat_map(|(name, rule, used)| {
        limits.of(rule, used).into_iter().enumerate().map(move |(row, it)| (name, rule, row, it))
    })
    .map(|(name, rule, row, Held { scope, used, ceiling })| {
        let name = match &scope {
            Some(scope) if row > 0 => format!("{name} {scope}"),
            _ => name.to_owned(),
        };
        let state = match (used, ceiling) {
            _ if case.actor == Actor::Human => BudgetState::NotApplied,
            _ if rule.is_about_spend() && cost.is_none() => BudgetState::Deferred,
            (_, None) => BudgetState::Unlimited,
            (None, Some(_)) => BudgetState::Unknown,
            (Some(used), Some(ceiling)) if used > ceiling.limit => BudgetState::Over,
            (Some(_), Some(_)) => BudgetState::Within,
        };
        let (limit, line) =
            (ceiling.map(|ceiling| ceiling.limit), ceiling.and_then(|ceiling| ceiling.line));
        Budget { name, rule, scope, used, limit, line, file: None, state }
    })
    .collect()
}
