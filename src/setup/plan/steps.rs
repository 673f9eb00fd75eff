//! A plan's steps, and how they are carried out.

use std::fmt::Display;

use serde::Serialize;
use serde::de::IgnoredAny;

use crate::base::threads::side_by_side;
use crate::base::{Error, Result};
use crate::forge::Project;
use crate::http::{self, Call};
use crate::setup::{Finding, Gap, Severity};

#[derive(Serialize)]
pub struct Plan<'a> {
    pub applied: bool,
    /// The gate's first. The others wait for it.
    pub parts: Vec<Part<'a>>,
}

/// All that concerns one project.
#[derive(Default, Serialize)]
pub struct Part<'a> {
    pub project: String,
    pub steps: Vec<Step<'a>>,
    /// What only a person can do.
    pub by_hand: Vec<String>,
    /// Settings that are worth a look, and that stay as they are.
    pub notes: Vec<String>,
    /// A setting could not be read, so steps may be missing.
    pub has_unknown: bool,
    /// Why it could not be planned, or why a step failed.
    pub error: Option<Error>,
}

#[derive(Serialize)]
pub struct Step<'a> {
    pub what: String,
    pub state: State,
    /// Of what it has made.
    pub url: Option<String>,
    #[serde(skip)]
    act: Box<dyn Fn() -> Result<Option<String>> + Send + 'a>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum State {
    Planned,
    Done,
    Failed,
}

impl<'a> Plan<'a> {
    pub fn new(parts: Vec<Part<'a>>) -> Self {
        Self { applied: false, parts }
    }

    pub fn apply(&mut self) {
        self.applied = true;
        if let [gate, projects @ ..] = &mut self.parts[..] {
            gate.apply();
            if gate.error.is_none() {
                projects.iter_mut().for_each(Part::apply);
            }
        }
        // A person's tasks, such as storing a key, are safe only after the steps.
        let is_cut_short = |part: &&mut Part| part.steps.iter().any(|it| it.state != State::Done);
        self.parts.iter_mut().filter(is_cut_short).for_each(|part| part.by_hand.clear());
    }

    pub fn is_incomplete(&self) -> bool {
        self.parts.iter().any(Part::is_incomplete)
    }
}

impl<'a> Part<'a> {
    pub fn new(project: &str) -> Self {
        Self { project: project.into(), ..Self::default() }
    }

    pub(super) fn is_incomplete(&self) -> bool {
        self.error.is_some() || self.has_unknown
    }

    /// A project that cannot be planned is left alone, and holds up no other.
    pub fn of_each(
        projects: &[Project],
        plan: impl Fn(&Project, &mut Self) -> Result<()> + Sync,
    ) -> Vec<Self> {
        side_by_side(projects, |project| {
            let mut part = Self::new(&project.path);
            match plan(project, &mut part) {
                Ok(()) => part,
                Err(error) => Self { error: Some(error), ..Self::new(&project.path) },
            }
        })
    }

    pub fn add(&mut self, what: impl Display, act: impl Fn() -> Result<()> + Send + 'a) {
        self.add_with_url(what, move || act().map(|()| None));
    }

    pub fn add_with_url(
        &mut self,
        what: impl Display,
        act: impl Fn() -> Result<Option<String>> + Send + 'a,
    ) {
        let what = what.to_string();
        if self.steps.iter().all(|step| step.what != what) {
            self.steps.push(Step { what, state: State::Planned, url: None, act: Box::new(act) });
        }
    }

    pub fn leave(&mut self, task: impl Display) {
        let task = task.to_string();
        if !self.by_hand.contains(&task) {
            self.by_hand.push(task);
        }
    }

    /// Takes `doctor`'s findings. `close` adds the steps for a gap, or says that it has none. Any
    /// other problem is left for a person.
    pub fn settle(
        &mut self,
        findings: impl IntoIterator<Item = Finding>,
        mut close: impl FnMut(&Gap, &mut Self) -> bool,
    ) {
        for Finding { status, message, fix, gap } in findings {
            if status == Severity::Ok || gap.is_some_and(|gap| close(&gap, self)) {
                continue;
            }
            let fix = fix.map(|fix| format!("\nfix: {fix}")).unwrap_or_default();
            self.has_unknown |= status == Severity::Unknown;
            match status {
                Severity::Note => self.notes.push(format!("{message}{fix}")),
                _ => self.leave(format_args!("{status}: {message}{fix}")),
            }
        }
    }

    /// A step may rest on any before it, so the first failure ends the part.
    fn apply(&mut self) {
        for step in &mut self.steps {
            match (step.act)() {
                Ok(url) => (step.state, step.url) = (State::Done, url),
                Err(error) => {
                    (step.state, self.error) = (State::Failed, Some(error));
                    return;
                }
            }
        }
    }
}

/// Sends the call unless what it makes is there. It looks again when an answer is lost.
pub fn create_unless(call: Call<'_>, exists: impl Fn() -> http::Result<bool>) -> http::Result<()> {
    if !exists()? {
        call.send_or_find(|| Ok(exists()?.then_some(IgnoredAny)))?;
    }
    Ok(())
}
