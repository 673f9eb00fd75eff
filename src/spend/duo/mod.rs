//! Counts the model calls of a GitLab Duo session from its checkpoints.
//!
//! Each checkpoint is a full state, so they are never summed. But compaction drops replies from the
//! history and a parallel sub-agent keeps its own, so the count is the union of all that are given.

mod checkpoint;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use self::checkpoint::{Checkpoint, State, unpack};
use super::id::Id;
use super::records::{check_values, parse};
use super::sheet::Sheet;
use super::{Service, Standing, Tokens};
use crate::base::{Error, Result};
use crate::tables::ModelName;

#[derive(Default)]
pub struct DuoSession {
    id: Option<String>,
    /// By history key: a component's name, or `<supervisor>__<sub-agent>__<n>`.
    agents: BTreeMap<String, Agent>,
    /// The fewest and the most compactions that a checkpoint tells of. `None` before the first.
    compactions: Option<(u64, u64)>,
    /// Sub-agents that were handed work; an empty name stands for any.
    delegates: BTreeSet<String>,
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

#[derive(Default)]
struct Agent {
    replies: BTreeMap<Id, Reply>,
    /// Survives compaction.
    cycles: u64,
    model: Option<ModelName>,
    has_history: bool,
    delegates: bool,
}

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
        let added = Self::of(&parsed?.channel_values)?;
        *self = std::mem::take(self).merged(added);
        Ok(())
    }

    /// Asked after the latest checkpoint: whether all the older ones must be added too.
    pub fn needs_older(&self) -> bool {
        self.compactions.is_some_and(|(_, most)| most > 0)
            || self.agents.values().any(|agent| agent.unseen() > 0)
            || self.missing_delegate(|key, _| key.contains("__")).is_some()
    }

    fn of(state: &State<'_>) -> Result<Self> {
        let compactions = state.entries("compaction");
        let mut session = Self {
            id: state.session_id(),
            compactions: Some((compactions, compactions)),
            progress: match state.status.as_deref() {
                Some("Not Started" | "Planning" | "Execution") => Progress::CheckpointRunning,
                Some(_) => Progress::CheckpointEnded,
                None => Progress::NotStated,
            },
            ..Self::default()
        };
        session.delegates.extend((state.entries("delegation") > 0).then(String::new));
        for (key, messages) in state.conversation_history.iter().flatten() {
            let agent = session.agents.entry(key.clone()).or_default();
            agent.has_history = true;
            let mut alike: HashMap<Id, u64> = HashMap::new();
            for message in messages {
                if !message.is_reply()? {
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
                for name in message.delegates() {
                    agent.delegates = true;
                    session.delegates.insert(name);
                }
            }
        }
        for (key, cycles) in state.cycles() {
            session.agents.entry(key).or_default().cycles = cycles;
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
        self.delegates.extend(other.delegates);
        self.progress = self.progress.max(other.progress);
        self
    }

    /// What the API says of the session, beside its checkpoints.
    pub(super) fn describe(&mut self, global_id: Option<&str>, status: Option<&str>) {
        let id = global_id.and_then(|id| id.rsplit('/').next());
        self.id = id.map(str::to_owned).or(self.id.take());
        match status.map(str::to_ascii_lowercase).as_deref() {
            Some("finished" | "failed" | "stopped") => self.progress = Progress::SessionEnded,
            Some(_) => self.progress = Progress::SessionRunning,
            None => {}
        }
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
        (self.compactions, self.progress) = (Some((0, 0)), Progress::NotStated);
        self.delegates.clear();
        self.agents.values().any(|agent| !agent.replies.is_empty())
    }

    fn missing_delegate(&self, counts: impl Fn(&str, &Agent) -> bool) -> Option<&String> {
        self.delegates.iter().find(|name| {
            !self.agents.iter().any(|(key, agent)| counts(key, agent) && key.contains(*name))
        })
    }

    fn gap(&self) -> Option<Error> {
        const ALL: &str = "give all of the session's checkpoints, not only the latest";
        let Some((fewest, _)) = self.compactions else {
            let remedy =
                "GitLab keeps checkpoints for 30 days, and shows them only with Duo access";
            return Some(Error::new("the session has no checkpoint").remedy(remedy));
        };
        let supervised = self.agents.values().any(|agent| agent.delegates);
        let is_sub_agent =
            |key: &str, agent: &Agent| key.contains("__") || supervised && !agent.delegates;
        let problem = if !self.agents.values().any(|agent| agent.has_history) {
            "the checkpoint has no conversation history"
        } else if self.missing_delegate(is_sub_agent).is_some() {
            "work was handed to a sub-agent whose history is not in the checkpoints"
        } else if fewest > 0 && self.agents.values().all(|agent| agent.cycles == 0) {
            "the history was compacted, and the calls before that are not in the checkpoints"
        } else {
            return None;
        };
        Some(Error::new(problem).remedy(ALL))
    }

    pub(super) fn add_to(&self, sheet: &mut Sheet) {
        sheet.source.gaps.extend(self.gap());
        let usual = self.agents.values().find_map(|agent| agent.model.clone());
        let usual = usual.unwrap_or_else(ModelName::unnamed);
        let mut guessed = false;
        for agent in self.agents.values() {
            let model = agent.model.as_ref().unwrap_or(&usual);
            for reply in agent.replies.values() {
                guessed |= reply.model.is_none() && *model != ModelName::unnamed();
                sheet.add_call(
                    reply.model.as_ref().unwrap_or(model),
                    Service::default(),
                    reply.tokens,
                );
            }
            sheet.add_unmetered(model, agent.unseen());
        }
        if guessed {
            sheet.note("a call that names no model is priced like the others of its agent");
        }
        // With part of the history missing, so may be the calls that wrote its summaries.
        let (fewest, most) = self.compactions.unwrap_or_default();
        if fewest > 0 || self.agents.values().any(|agent| agent.unseen() > 0) {
            sheet.add_unmetered(&usual, most);
            sheet.source.standing = Standing::Estimated;
            sheet.note("some calls are not in the checkpoints, and are counted from turns taken");
        }
    }
}
