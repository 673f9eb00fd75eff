//! A plan as a terminal shows it.

use std::fmt::Write;

use super::steps::{Part, Plan, State};
use crate::base::text::{count, printable};
use crate::render::terminal::{BAD, CAUTION, FAINT, GOOD, STRONG, paint};

impl Plan<'_> {
    pub fn text(&self) -> String {
        let parts: String = self.parts.iter().filter_map(Part::text).collect();
        let style = if self.is_incomplete() { BAD } else { STRONG };
        format!("{}\n{parts}", paint(style, self.headline()))
    }

    fn headline(&self) -> String {
        let steps = || self.parts.iter().flat_map(|part| &part.steps);
        let all = count(steps().count() as u64, "step");
        let done = steps().filter(|step| step.state == State::Done).count();
        let left = match self.parts.iter().map(|part| part.by_hand.len()).sum() {
            0usize => String::new(),
            tasks => format!(" You have {} to do by hand.", count(tasks as u64, "thing")),
        };
        let stuck = self.parts.iter().filter(|part| part.is_incomplete()).count();
        let stuck = count(stuck as u64, "project");
        match (self.applied, self.is_incomplete(), steps().next()) {
            (true, true, _) => {
                format!("Not finished: {done} of {all} done, and a problem in {stuck}.{left}")
            }
            (false, true, _) => format!("The plan is not complete. It has {all}.{left}"),
            (_, _, None) => format!("Nothing to change.{left}"),
            (true, ..) => format!("Done: {all}.{left}"),
            (false, ..) => format!("The plan has {all}; --apply carries them out.{left}"),
        }
    }
}

impl Part<'_> {
    /// `None` if there is nothing to say.
    fn text(&self) -> Option<String> {
        let mut out = String::new();
        let mut row = |style, label: &str, text: &str| {
            let lines = Vec::from_iter(text.trim_end().split('\n').map(printable));
            let (label, text) = (paint(style, format!("{label:7}")), lines.join("\n           "));
            let _ = writeln!(out, "  {label}  {text}");
        };
        for step in &self.steps {
            let style = match step.state {
                State::Planned => FAINT,
                State::Done => GOOD,
                State::Failed => BAD,
            };
            let url = step.url.as_ref().map(|url| format!("\n{url}")).unwrap_or_default();
            row(style, &step.state.to_string(), &format!("{}{url}", step.what));
        }
        if let Some(error) = &self.error {
            let fix = error.remedy.as_ref().map(|fix| format!("\nfix: {fix}")).unwrap_or_default();
            row(BAD, "error", &format!("{error}{fix}"));
        }
        self.by_hand.iter().for_each(|task| row(CAUTION, "by hand", task));
        self.notes.iter().for_each(|note| row(FAINT, "note", note));
        (!out.is_empty()).then(|| format!("\n{}\n{out}", paint(STRONG, printable(&self.project))))
    }
}
