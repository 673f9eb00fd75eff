//! A charter, and the agent whose limits apply.

use chrono::Utc;

use crate::base::Username;
use crate::change::Change;
use crate::judge::{Examination, Facts, Provenance, Spend, Start, Verdict, judge};
use crate::policy::{Agent, Charter, Metering};
use crate::spend::{Run, Usage};

pub struct Limits {
    pub charter: Charter,
    /// The account that the work will be pushed as, if that is known.
    account: Option<Username>,
}

impl Limits {
    /// The account is the one that is `named`, else the CI job's if that is an agent. Else, where
    /// the charter lists one agent that calls a model, it is that one: no other's work could merge.
    pub fn new(charter: Charter, named: Option<&Username>, ci_user: Option<&Username>) -> Self {
        let metered: Vec<_> =
            charter.agents.iter().filter(|agent| agent.spend == Metering::Metered).collect();
        let only = metered.first().filter(|_| metered.len() == 1).map(|it| &it.username.value);
        let account = named.or(ci_user.filter(|name| charter.agent(name).is_some())).or(only);
        Self { account: account.cloned(), charter }
    }

    /// `None` where the charter's general limits apply.
    pub fn agent(&self) -> Option<&Agent> {
        self.charter.agent(self.account.as_ref()?)
    }

    /// What the user should know about whose limits these are.
    pub fn caveat(&self) -> Option<String> {
        let why = match &self.account {
            _ if self.agent().is_some() => return None,
            Some(name) => format!("{name} is not under `agents`"),
            None if self.charter.agents.len() > 1 => {
                "neither --started-by nor CHARTER_STARTED_BY says which agent this is".to_owned()
            }
            None => return None,
        };
        Some(format!("{why}, so the general limits apply"))
    }

    /// As an agent's work, whoever's email the commits carry. With no `usage`, spend is left out.
    pub(super) fn judge(&self, facts: Facts, usage: Option<Usage>) -> Verdict {
        let start = Start { by: self.account.clone(), bot: Some(true), of_head: true };
        let origin = Provenance { starts: vec![start], ..Provenance::default() };
        let run =
            |usage| Run::new(usage, Vec::new(), Utc::now().date_naive(), &self.charter.carbon);
        let spend = usage.map_or(Spend::Deferred, |usage| Spend::Run(run(usage).into()));
        judge(&self.charter, &Facts { origin, spend, ..facts })
    }

    /// The spend alone.
    pub(super) fn judge_spend(&self, usage: Usage) -> Verdict {
        let facts = Facts::of(None, Change::default(), Examination::default());
        let mut verdict = self.judge(facts, Some(usage));
        verdict.breaches.retain(|breach| breach.rule.is_about_spend());
        verdict
    }
}
