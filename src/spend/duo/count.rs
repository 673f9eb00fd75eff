//! Turns what the checkpoints of a session hold into calls, or into the reason why it cannot.

use super::{Agent, DuoSession, Progress};
use crate::base::Error;
use crate::spend::sheet::Sheet;
use crate::spend::{Batch, Service, Standing, Tokens};
use crate::tables::ModelName;

impl DuoSession {
    /// Whether work was handed to a sub-agent that is not among the agents which `counts`.
    pub(super) fn lacks_sub_agent(&self, counts: impl Fn(&str, &Agent) -> bool) -> bool {
        let found = || self.agents.iter().filter(|(key, agent)| counts(key, agent));
        if self.subsessions_started > 0 {
            let worked = found().filter(|(_, agent)| agent.has_history || agent.cycles > 0);
            return (worked.count() as u64) < self.subsessions_started;
        }
        let mut started = self.delegations.iter().filter(|(call, _)| !self.refused.contains(call));
        started.any(|(_, name)| !found().any(|(key, _)| key.contains(name)))
    }

    pub(super) fn gap(&self) -> Option<Error> {
        const ALL: &str = "give all of the session's checkpoints, not only the latest";
        // What a running session has not saved yet only makes its figure a lower bound.
        let is_running = self.progress == Progress::SessionRunning;
        let Some((fewest, _)) = self.compactions else {
            let remedy =
                "GitLab keeps checkpoints for 30 days, and shows them only with Duo access";
            let gap = Error::new("the session has no checkpoint").remedy(remedy);
            return (!self.may_be_empty && !is_running).then_some(gap);
        };
        let supervised = self.agents.values().any(|agent| agent.delegates);
        let is_sub_agent =
            |key: &str, agent: &Agent| key.contains("__") || supervised && !agent.delegates;
        let problem = if !self.has_main_history && self.agents.is_empty() {
            "the checkpoint has no conversation history"
        } else if is_running {
            return None;
        } else if !self.has_main_history {
            "the checkpoint has no conversation history of the flow itself"
        } else if self.lacks_sub_agent(is_sub_agent) {
            "work was handed to a sub-agent whose history is not in the checkpoints"
        } else if fewest > 0 && self.agents.values().all(|agent| agent.cycles == 0) {
            "the history was compacted, and the calls before that are not in the checkpoints"
        } else {
            return None;
        };
        Some(Error::new(problem).remedy(ALL))
    }

    pub(in crate::spend) fn add_to(&self, sheet: &mut Sheet) {
        match self.flat_credits.filter(|_| self.has_flat_price()) {
            Some(credits) => {
                sheet.source.flat_credits = Some(credits);
                sheet.note("GitLab charges a flat price for this flow, whatever calls it makes");
                if self.gap().is_some() {
                    sheet.note("its calls could not all be counted, so its carbon is too low");
                }
            }
            None => sheet.source.gaps.extend(self.gap()),
        }
        let usual = self.agents.values().find_map(|agent| agent.model.clone());
        let usual = usual.unwrap_or_else(ModelName::unnamed);
        let mut guessed = false;
        for agent in self.agents.values() {
            let model = agent.model.as_ref().unwrap_or(&usual);
            for reply in agent.replies.values() {
                guessed |= reply.model.is_none() && *model != ModelName::unnamed();
                let model = reply.model.as_ref().unwrap_or(model);
                sheet.add(Batch::of_call(model, Service::default(), reply.tokens));
            }
            sheet.add_unmetered(model, agent.unseen());
        }
        if guessed {
            sheet.note("a call that names no model is priced like the others of its agent");
        }
        let (fewest, most) = self.compactions.unwrap_or_default();
        if fewest > 0 || self.agents.values().any(|agent| agent.unseen() > 0) {
            // A summary that is in the history has been counted above in place of a turn.
            sheet.add_unmetered(&usual, most);
            sheet.source.standing = Standing::Estimated;
            sheet.note("some calls are not in the checkpoints, and are counted from turns taken");
        } else {
            self.add_lost_summaries(most, &usual, sheet);
        }
    }

    /// A summary can be trimmed from the history before any checkpoint saves it.
    fn add_lost_summaries(&self, compactions: u64, model: &ModelName, sheet: &mut Sheet) {
        let counted = || self.agents.values().filter(|agent| agent.cycles > 0);
        let kept: u64 =
            counted().map(|it| (it.replies.len() as u64).saturating_sub(it.cycles)).sum();
        let mut lost =
            if counted().next().is_some() { compactions.saturating_sub(kept) } else { 0 };
        let replies = self.agents.values().flat_map(|agent| agent.replies.values());
        let mut summaries = self.summaries.clone();
        for reply in replies {
            summaries.remove(&(reply.tokens.prompt(), reply.tokens.output));
        }
        for (input, output) in summaries.into_iter().take(lost as usize) {
            let tokens = Tokens { input, output, ..Tokens::default() };
            sheet.add(Batch::of_call(model, Service::default(), tokens));
            lost -= 1;
        }
        sheet.add_unmetered(model, lost);
    }
}
