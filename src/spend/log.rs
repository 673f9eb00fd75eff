//! What a format's reader makes of one file, before calls are matched up across files.

use std::collections::HashMap;

use rust_decimal::Decimal;

use super::id::Id;
use super::totals::{Reading, Total};
use super::usage::named;
use super::{DuoSession, Service, Tokens};
use crate::base::Error;
use crate::tables::ModelName;

#[derive(Default, Clone)]
pub struct Log {
    pub kind: &'static str,
    /// The name of the folder that the file is in.
    pub folder: String,
    /// The records came as one JSON array.
    pub is_array: bool,

    pub models: HashMap<Id, (ModelName, Service)>,
    pub aliases: Vec<Alias>,
    pub calls: Vec<Call>,
    /// The dollars that the log gives as the cost of a call.
    pub stated: Vec<(Id, Decimal)>,
    pub totals: Vec<Total>,
    pub readings: Vec<Reading>,
    /// Of spans nested in one another, only the innermost count.
    pub spans: Vec<Span>,
    /// Child and parent, for spans and for sessions.
    pub parents: Vec<(Id, Id)>,
    /// Sessions of one family: the totals of one may include the calls of the other.
    pub kin: Vec<(Id, Id)>,
    /// A session, and how many of its leading calls may replay those of its parent.
    pub fork: Option<(Id, usize)>,
    /// Codex's threads, each with its total if the log is an output. An output does not say whose
    /// fork its thread is.
    pub threads: Vec<(Id, Tokens)>,
    pub duo: Vec<DuoSession>,

    /// The sessions that this log lists call by call, and whatever else another log may lack.
    pub covers: Vec<Id>,
    pub lacks: Vec<Lack>,
    /// The session of an agent's output that stops before its result.
    pub open_session: Option<Id>,
    pub gaps: Vec<Error>,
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

#[derive(Clone, Copy)]
pub struct Span {
    pub id: Id,
    pub model: Id,
    pub calls: Option<u64>,
    /// All zero when the span has none.
    pub tokens: Tokens,
}

/// A gateway's name for a model, in one session.
#[derive(Clone)]
pub struct Alias {
    pub session: Id,
    pub name: ModelName,
    pub model: ModelName,
    /// False where `model` only answered a request for `name`, as a fallback model does too.
    pub is_certain: bool,
}

/// Something that a log lacks, unless another log covers one of these ids.
#[derive(Clone)]
pub struct Lack {
    pub unless: Vec<Id>,
    pub what: Lacking,
}

#[derive(Clone)]
pub enum Lacking {
    /// Any amount of spend: the log's end, or a sub-agent.
    Part(Error),
    /// What the agent never writes to such a log.
    Detail(&'static str),
}

impl Log {
    /// False for a log such as a trace with no model call. It may link the spans of other files,
    /// but it does not prove that nothing was spent.
    pub fn tells_of_use(&self) -> bool {
        self.figures() + self.covers.len() + self.lacks.len() + self.gaps.len() > 0
    }

    /// How much it holds, for the limit on that.
    pub fn entries(&self) -> usize {
        let links = [self.parents.len(), self.kin.len(), self.lacks.len(), self.aliases.len()];
        links.into_iter().fold(self.figures(), usize::max)
    }

    fn figures(&self) -> usize {
        let sums = self.totals.len() + self.readings.len();
        self.calls.len() + sums + self.spans.len() + self.duo.len()
    }

    pub fn model(&mut self, written: Option<&str>, service: Service) -> Id {
        let id = Id::of((written, service));
        self.models.entry(id).or_insert_with(|| named(written, service));
        id
    }

    /// Repeats of a call are usually next to each other, and are dropped here to save memory.
    pub fn call(&mut self, call: Call) {
        match self.calls.last_mut() {
            Some(last) if (last.id, last.session) == (call.id, call.session) => last.grow_to(&call),
            _ => self.calls.push(call),
        }
    }

    pub fn cover(&mut self, id: Id) {
        if self.covers.last() != Some(&id) {
            self.covers.push(id);
        }
    }

    pub fn lacks_part(&mut self, unless: &[Id], problem: &str, remedy: &str) {
        let what = Lacking::Part(Error::new(problem).remedy(remedy));
        self.lacks.push(Lack { unless: unless.to_vec(), what });
    }

    pub fn lacks_detail(&mut self, unless: &[Id], note: &'static str) {
        self.lacks.push(Lack { unless: unless.to_vec(), what: Lacking::Detail(note) });
    }

    /// For an agent's output, which its own record of the session can stand in for.
    pub fn stops_short(&mut self, session: Id, problem: &str) {
        let remedy = "wait for the agent to end; if it crashed, give its session files too";
        self.open_session = Some(session);
        self.lacks_part(&[session], problem, remedy);
    }

    /// For an agent's own record of a session.
    pub fn stops_in_a_turn(&mut self, unless: &[Id]) {
        self.lacks_part(unless, "it stops in the middle of a turn", AFTER_THE_END);
    }

    pub fn lacks_sub_agent(&mut self, unless: &[Id], remedy: &str) {
        self.lacks_part(unless, "a sub-agent ran, and its calls are in no log", remedy);
    }
}

pub const AFTER_THE_END: &str =
    "save the log after the agent has ended; if it was killed, have an owner accept the change";

impl Call {
    pub fn grow_to(&mut self, other: &Self) {
        if other.tokens.size() > self.tokens.size() {
            (self.model, self.tokens) = (other.model, other.tokens);
        }
    }
}
