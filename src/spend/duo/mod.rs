//! Counts the model calls of a GitLab Duo session from its checkpoints.
//!
//! Each checkpoint is a full state, so they are never summed. But compaction drops replies from the
//! history and a parallel sub-agent keeps its own, so the count is the union of all that are given.

mod checkpoint;
mod count;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use rust_decimal::Decimal;

use self::checkpoint::{Checkpoint, State, unpack};
use super::Tokens;
use super::id::Id;
use super::records::{check_values, parse};
use crate::base::{Error, Result};
use crate::tables::{ModelName, flat_credits};

#[derive(Default, Clone)]
pub struct DuoSession {
    id: Option<String>,
    /// By history key: a component's name, or `<supervisor>__<sub-agent>__<n>`.
    agents: BTreeMap<String, Agent>,
    /// The fewest and the most compactions that a checkpoint tells of. `None` before the first.
    compactions: Option<(u64, u64)>,
    /// The prompt and the output of the calls that wrote summaries.
    summaries: BTreeSet<(u64, u64)>,
    /// The sub-agent that each call handed work to; an empty name stands for any.
    delegations: BTreeMap<Id, String>,
    /// Calls that the service refused, which started no sub-agent.
    refused: BTreeSet<Id>,
    subsessions_started: u64,
    /// A checkpoint of the flow itself has a history, if only an empty one.
    has_main_history: bool,
    /// With no checkpoint, it is known to have made no call.
    may_be_empty: bool,
    flat_credits: Option<Decimal>,
    progress: Progress,
}

/// A later kind overrules an earlier one.
#[derive(Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Progress {
    #[default]
    NotStated,
    CheckpointRunning,
    CheckpointEnded,
    SessionRunning,
    SessionEnded,
}

#[derive(Default, Clone)]
struct Agent {
    replies: BTreeMap<Id, Reply>,
    /// Survives compaction.
    cycles: u64,
    model: Option<ModelName>,
    has_history: bool,
    delegates: bool,
}

#[derive(Clone)]
struct Reply {
    model: Option<ModelName>,
    tokens: Tokens,
    has_own_id: bool,
}

impl Agent {
    fn unseen(&self) -> u64 {
        self.cycles.saturating_sub(self.replies.len() as u64)
    }
}

impl DuoSession {
    /// Takes a checkpoint as JSON, or as base64 of zlib. Give the latest first.
    pub fn add(&mut self, checkpoint: &[u8]) -> Result<()> {
        let json = unpack(checkpoint)?;
        check_values(&json)?;
        // A line within a checkpoint is no place that a person could look at.
        let parsed = parse::<Checkpoint<'_>>(&json).map_err(|error| Error { place: None, ..error });
        let state = parsed?.channel_values;
        let start = state.start.and_then(|start| parse::<State<'_>>(start.get().as_bytes()).ok());
        let added = Self::of(
            start.as_ref().filter(|_| state.conversation_history.is_none()).unwrap_or(&state),
        )?;
        *self = std::mem::take(self).merged(added);
        Ok(())
    }

    /// Asked after the latest checkpoint: whether all the older ones must be added too.
    pub fn needs_older(&self) -> bool {
        !self.has_main_history
            || self.compactions.is_some_and(|(_, most)| most > 0)
            || self.agents.values().any(|agent| agent.unseen() > 0)
            || self.lacks_sub_agent(|key, _| key.contains("__"))
    }

    /// For a session that GitLab would show the checkpoints of, if it had any.
    pub fn may_lack_checkpoints(&mut self) {
        self.may_be_empty = true;
    }

    /// `definition` is the session's `workflowDefinition`. Some flows have a flat price.
    pub fn set_flow(&mut self, definition: Option<&str>) {
        self.flat_credits = definition.and_then(flat_credits);
    }

    pub fn has_flat_price(&self) -> bool {
        self.flat_credits.is_some() && !self.made_no_call()
    }

    pub fn has_checkpoint(&self) -> bool {
        self.compactions.is_some()
    }

    /// Whether it is known to have called no model.
    pub fn made_no_call(&self) -> bool {
        self.gap().is_none()
            && self.agents.values().all(|agent| agent.replies.is_empty() && agent.cycles == 0)
    }

    fn of(state: &State<'_>) -> Result<Self> {
        let compactions = state.entries("compaction");
        // Parallel sub-agents of one kind all keep their history under the same key.
        let subsession = state.subsession();
        let own_key = |key: &str| subsession.map_or(key.to_owned(), |n| format!("{key}__{n}"));
        let mut session = Self {
            id: state.session_id(),
            summaries: state.summaries().collect(),
            subsessions_started: state.subsessions_started(),
            has_main_history: subsession.is_none() && state.conversation_history.is_some(),
            compactions: Some((compactions, compactions)),
            progress: match state.status.as_deref() {
                Some("Not Started" | "Planning" | "Execution") => Progress::CheckpointRunning,
                Some(_) => Progress::CheckpointEnded,
                None => Progress::NotStated,
            },
            ..Self::default()
        };
        if state.entries("delegation") > 0 {
            session.delegations.insert(Id::default(), String::new());
        }
        let any_refused = state.entries("delegation_error") > 0;
        for (key, messages) in state.conversation_history.iter().flatten() {
            let agent = session.agents.entry(own_key(key)).or_default();
            agent.has_history = true;
            let mut alike: HashMap<Id, u64> = HashMap::new();
            for message in messages {
                if !message.is_reply()? {
                    session.refused.extend(message.refusal(any_refused));
                    continue;
                }
                let id = message.own_id().unwrap_or_else(|| {
                    let content = message.content_id();
                    Id::of((content, *alike.entry(content).and_modify(|n| *n += 1).or_default()))
                });
                let model = message.model().map(ModelName::from);
                agent.model = model.clone().or(agent.model.take());
                let has_own_id = message.own_id().is_some();
                agent.replies.insert(id, Reply { model, tokens: message.tokens(), has_own_id });
                for (call, name) in message.delegations() {
                    agent.delegates = true;
                    session.delegations.insert(call, name);
                }
            }
        }
        for (key, cycles) in state.cycles() {
            session.agents.entry(own_key(&key)).or_default().cycles = cycles;
        }
        Ok(session)
    }

    /// Where both have a call, what `self` says of it stands.
    pub(super) fn merged(mut self, other: Self) -> Self {
        for (key, theirs) in other.agents {
            let ours = self.agents.entry(key).or_default();
            ours.cycles = ours.cycles.max(theirs.cycles);
            ours.model = ours.model.take().or(theirs.model);
            ours.has_history |= theirs.has_history;
            ours.delegates |= theirs.delegates;
            for (id, reply) in theirs.replies {
                ours.replies.entry(id).or_insert(reply);
            }
        }
        let ranges = self.compactions.into_iter().chain(other.compactions);
        self.compactions = ranges.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        self.id = self.id.or(other.id);
        self.summaries.extend(other.summaries);
        self.delegations.extend(other.delegations);
        self.refused.extend(other.refused);
        self.subsessions_started = self.subsessions_started.max(other.subsessions_started);
        self.has_main_history |= other.has_main_history;
        self.may_be_empty |= other.may_be_empty;
        self.flat_credits = self.flat_credits.or(other.flat_credits);
        self.progress = self.progress.max(other.progress);
        self
    }

    /// What the API says of the session, beside its checkpoints.
    pub(super) fn describe(&mut self, global_id: Option<&str>, status: Option<&str>) {
        let id = global_id.and_then(|id| id.rsplit('/').next());
        self.id = id.map(str::to_owned).or(self.id.take());
        match status.map(str::to_ascii_lowercase).as_deref() {
            Some("finished" | "failed" | "stopped") => self.set_running(false),
            Some(_) => self.set_running(true),
            None => {}
        }
    }

    pub(super) fn set_running(&mut self, is_running: bool) {
        self.progress = if is_running { Progress::SessionRunning } else { Progress::SessionEnded };
    }

    pub(super) fn is_running(&self) -> bool {
        matches!(self.progress, Progress::CheckpointRunning | Progress::SessionRunning)
    }

    pub(super) fn is_other_than(&self, other: &Self) -> bool {
        self.id.is_some() && other.id.is_some() && self.id != other.id
    }

    /// The ids by which another checkpoint is recognised as being of the same session.
    pub(super) fn marks(&self) -> Vec<Id> {
        let replies = self.agents.iter().flat_map(|(key, agent)| {
            let named = agent.replies.iter().filter(|(_, reply)| reply.has_own_id);
            named.map(move |(id, _)| Id::of((key, id)))
        });
        self.id.iter().map(Id::of).chain(replies).collect()
    }

    /// Leaves out the replies that `counted` already holds, and says whether any remain.
    pub(super) fn drop_counted(&mut self, counted: &Self) -> bool {
        for (key, agent) in &mut self.agents {
            if let Some(known) = counted.agents.get(key) {
                agent.replies.retain(|id, _| !known.replies.contains_key(id));
            }
            agent.cycles = 0;
        }
        let (id, agents) = (self.id.take(), std::mem::take(&mut self.agents));
        *self = Self {
            id,
            agents,
            compactions: Some((0, 0)),
            has_main_history: true,
            ..Self::default()
        };
        self.agents.values().any(|agent| !agent.replies.is_empty())
    }
}
