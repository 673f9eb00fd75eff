//! What a format's reader makes of one file, before calls are matched up across files.

use std::collections::HashMap;

use super::id::Id;
use super::{DuoSession, Service, Tokens};
use crate::base::Error;
use crate::tables::ModelName;

#[derive(Default)]
pub struct Log {
    pub kind: &'static str,
    /// The records came as one JSON array.
    pub is_array: bool,

    pub models: HashMap<Id, (ModelName, Service)>,
    pub calls: Vec<Call>,
    pub totals: Vec<Total>,
    /// Of spans nested in one another, only the innermost count.
    pub spans: Vec<Span>,
    /// Child and parent, for spans and for sessions.
    pub parents: Vec<(Id, Id)>,
    /// A session whose leading calls may replay those of its parent.
    pub fork: Option<Id>,
    pub duo: Vec<DuoSession>,
    /// Sessions that this log lists call by call.
    pub itemised: Vec<Id>,
    /// Sessions whose end is missing from this log. That is a gap unless another log lists their
    /// calls.
    pub unfinished: Vec<(Id, Error)>,
    pub gaps: Vec<Error>,
    pub notes: Vec<&'static str>,
}

/// One model call. Of several with one id, the largest counts.
#[derive(Clone, Copy)]
pub struct Call {
    pub id: Id,
    pub session: Id,
    /// The id is unique only within the session.
    pub local: bool,
    pub model: Id,
    /// All zero when the log left them out.
    pub tokens: Tokens,
}

/// A session's running total. Only what it holds beyond the session's listed calls is added.
#[derive(Clone, Copy)]
pub struct Total {
    pub session: Id,
    pub model: Id,
    /// It covers every model of the session, and `model` is only the likeliest.
    pub all_models: bool,
    pub calls: Option<u64>,
    pub tokens: Tokens,
}

#[derive(Clone, Copy)]
pub struct Span {
    pub id: Id,
    pub model: Id,
    pub calls: Option<u64>,
    /// All zero when the span has none.
    pub tokens: Tokens,
}

impl Log {
    /// False for a log such as a trace with no model call. It may link the spans of other files,
    /// but it does not prove that nothing was spent.
    pub fn tells_of_use(&self) -> bool {
        self.figures() + self.itemised.len() + self.unfinished.len() + self.gaps.len() > 0
    }

    /// How much it holds, for the limit on that.
    pub fn entries(&self) -> usize {
        self.figures().max(self.parents.len())
    }

    fn figures(&self) -> usize {
        self.calls.len() + self.totals.len() + self.spans.len() + self.duo.len()
    }

    pub fn model(&mut self, written: Option<&str>, service: Service) -> Id {
        let id = Id::of((written, service));
        let name = || written.map_or_else(ModelName::unnamed, ModelName::from);
        self.models.entry(id).or_insert_with(|| (name(), service));
        id
    }

    /// Repeats of a call are usually next to each other, and are dropped here to save memory.
    pub fn call(&mut self, call: Call) {
        match self.calls.last_mut() {
            Some(last) if (last.id, last.session) == (call.id, call.session) => last.grow_to(&call),
            _ => self.calls.push(call),
        }
    }

    pub fn stops_short(&mut self, session: Id, problem: &str) {
        let remedy = "the log is cut off or the agent crashed; give its transcript or rollout too";
        self.unfinished.push((session, Error::new(problem).remedy(remedy)));
    }
}

impl Call {
    pub fn grow_to(&mut self, other: &Self) {
        if other.tokens.total() > self.tokens.total() {
            (self.model, self.tokens) = (other.model, other.tokens);
        }
    }
}

/// A figure that only grows. When it falls, it was reset, and what it had reached was still spent.
#[derive(Default, Clone, Copy)]
pub struct RunningTotal {
    before_reset: Tokens,
    latest: Tokens,
}

impl RunningTotal {
    pub fn reach(&mut self, tokens: Tokens) {
        if tokens.total() == 0 {
            return;
        }
        if tokens.total() < self.latest.total() {
            self.before_reset = self.sum();
        }
        self.latest = tokens;
    }

    pub fn sum(&self) -> Tokens {
        self.before_reset.plus(self.latest)
    }
}
