//! The output of `codex exec --json`. It names no model and counts no calls.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::codex_rollout::CodexUsage;
use super::format::{Format, Reader, open};
use crate::base::Result;
use crate::spend::Service;
use crate::spend::id::Id;
use crate::spend::log::{Log, RunningTotal, Total};
use crate::spend::records::parse;

pub const FORMAT: Format = Format {
    kind: "codex-exec",
    recognises: |record| matches!(record.kind(), "thread.started" | "turn.completed"),
    cues: &["\"thread.", "\"turn."],
    open: open::<Exec>,
};

#[derive(Deserialize)]
struct Event {
    #[serde(rename = "type", default)]
    kind: String,
    thread_id: Option<String>,
    /// The thread's running total, not the turn's own.
    usage: Option<CodexUsage>,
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
    fn record(&mut self, json: &[u8], _: &mut Log) -> Result<bool> {
        let event: Event = parse(json)?;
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

    fn finish(&mut self, log: &mut Log) {
        let model = log.model(None, Service::default());
        for (&session, thread) in &self.threads {
            if !thread.settled {
                log.stops_short(session, "the last turn has no token counts");
            }
            let tokens = thread.total.sum();
            log.totals.push(Total { session, model, all_models: true, calls: None, tokens });
        }
    }
}
