//! The hooks of Claude Code, Codex and Gemini CLI: one event in, one answer out.

mod answer;
mod edits;
mod finish;
mod input;
mod install;
mod paths;
mod settings;
mod tools;

pub use answer::Answer;
use input::{Event, Input};
pub use install::Installation;

use super::{Program, Setting, brief};
use crate::base::Result;

/// A hook that fails lets the agent go on, and says so.
pub fn answer(program: Program, input: &[u8], setting: &Setting) -> Answer {
    let input = match Input::parse(input) {
        Ok(input) => input,
        Err(error) => return Answer::failed(&error),
    };
    let answered = match input.event(program) {
        Event::Start => Ok(start(&input, setting).unwrap_or_else(|it| Answer::failed_start(&it))),
        Event::Edit => edits::answer(program, &input, setting),
        Event::Finish => finish::answer(&input, setting),
        Event::Other => Ok(Answer::Nothing),
    };
    answered.unwrap_or_else(|error| Answer::failed(&error))
}

fn start(input: &Input<'_>, setting: &Setting) -> Result<Answer> {
    let checkout = input.checkout(setting)?;
    let verdict = checkout.judge_work(input.usage(&checkout.limits.charter))?;
    Ok(Answer::Brief(brief(&checkout, &verdict)))
}
