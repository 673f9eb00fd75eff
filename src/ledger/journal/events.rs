//! The few things that the gate must remember for longer than a period.

use std::collections::HashMap;

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use crate::base::Username;
use crate::forge::{RequestId, Time};

/// Bad merges count together if they were made within this time of each other.
const SUSPENSION_SPAN: TimeDelta = TimeDelta::days(30);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", tag = "event")]
pub enum Event {
    /// A merge by the gate has ended badly.
    BadMerge { of: RequestId, agents: Vec<Username>, merged_at: Time, learnt_at: Time },
    /// It has turned out well after all, as after a retry.
    Cleared { of: RequestId },
    /// An owner's comment on this request forgave the bad merges that were known `at` that time.
    Resumed { on: RequestId, agent: Username, at: Time },
    /// This request's run passes on the notice with this key.
    Told { on: RequestId, key: String },
}

/// The bad merges that no later event has cleared.
pub(super) fn bad_merges(events: &[Event]) -> HashMap<RequestId, &Event> {
    let mut bad = HashMap::new();
    for event in events {
        match event {
            Event::BadMerge { of, .. } => _ = bad.entry(*of).or_insert(event),
            Event::Cleared { of } => _ = bad.remove(of),
            Event::Resumed { .. } | Event::Told { .. } => {}
        }
    }
    bad
}

/// The first `count` bad merges of the agent, in the project of `request`, that fall within 30 days
/// and that no owner has forgiven. They keep it suspended however old they grow.
pub fn suspended_for(
    events: &[Event],
    request: RequestId,
    name: &Username,
    count: usize,
) -> Option<Vec<RequestId>> {
    let is_here = |id: &RequestId| id.project_on_host() == request.project_on_host();
    let resumes = events.iter().filter_map(|event| match event {
        Event::Resumed { on, agent, at } if is_here(on) && agent == name => Some(*at),
        _ => None,
    });
    let resumed_at = resumes.max();
    let unforgiven = bad_merges(events).into_values().filter_map(|event| match event {
        Event::BadMerge { of, agents, merged_at, learnt_at } => {
            (is_here(of) && agents.contains(name) && Some(*learnt_at) > resumed_at)
                .then_some((*merged_at, *of))
        }
        _ => None,
    });
    let mut merges = Vec::from_iter(unforgiven);
    merges.sort_unstable();
    let are_close = |some: &&[(Time, RequestId)]| {
        some.first()
            .zip(some.last())
            .is_some_and(|(first, last)| last.0 - first.0 <= SUSPENSION_SPAN)
    };
    Some(merges.windows(count.max(1)).find(are_close)?.iter().map(|(_, id)| *id).collect())
}
