//! The output of `codex exec --json`. It names no model, counts no calls, and leaves out sub-agents.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::codex_rollout::{ALL_ROLLOUTS, CodexUsage};
use super::format::{Format, Reader, open};
use crate::base::Result;
use crate::spend::Service;
use crate::spend::id::Id;
use crate::spend::log::Log;
use crate::spend::records::parse;
use crate::spend::totals::{RunningTotal, Total};

pub const FORMAT: Format = Format {
    kind: "codex-exec",
    recognises: |record| matches!(record.kind(), "thread.started" | "turn.completed"),
    cues: &["\"thread.", "\"turn.", "\"collab_tool_call\""],
    open: open::<Exec>,
};

#[derive(Deserialize)]
struct Event {
    #[serde(rename = "type", default)]
    kind: String,
    thread_id: Option<String>,
    /// The thread's running total, not the turn's own.
    usage: Option<CodexUsage>,
    item: Option<Item>,
}

#[derive(Deserialize)]
struct Item {
    /// The sub-agents that it starts or writes to.
    receiver_thread_ids: Option<Vec<String>>,
}

#[derive(Default)]
struct Thread {
    total: RunningTotal,
    settled: bool,
}

#[derive(Default)]
struct Exec {
    threads: BTreeMap<Id, Thread>,
    current: Option<Id>,
}

impl Reader for Exec {
    fn record(&mut self, json: &[u8], log: &mut Log) -> Result<bool> {
        let event: Event = parse(json)?;
        for child in event.item.and_then(|item| item.receiver_thread_ids).unwrap_or_default() {
            log.lacks_sub_agent(&[Id::session(&child)], ALL_ROLLOUTS);
        }
        if event.kind == "thread.started" {
            self.current = Some(Id::of(&event.thread_id));
        } else if !event.kind.starts_with("turn.") {
            return Ok(false);
        }
        let id = *self.current.get_or_insert_with(|| Id::of(json));
        let thread = self.threads.entry(id).or_default();
        let tokens = event.usage.unwrap_or_default().tokens();
        thread.total.reach(tokens);
        thread.settled = tokens.total() > 0;
        Ok(true)
    }

    fn finish(&self, log: &mut Log) {
        for (&session, thread) in &self.threads {
            if !thread.settled {
                log.stops_short(session, "the last turn has no token counts");
            }
            log.threads.push((session, thread.total.sum()));
            let total = Total::new(session, None, Service::default(), thread.total.sum());
            log.totals.push(Total { all_models: true, ..total });
        }
    }
}
