//! Results go to stdout; errors and warnings go to stderr.

use std::borrow::Cow;
use std::io::{ErrorKind, Write};

use anstyle::{AnsiColor, Style};
use clap::ValueEnum;
use serde::Serialize;

use crate::base::text::printable;
use crate::base::{Context, Error, Result};
use crate::github::is_in_workflow;
use crate::render::verdict::Method;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

/// For a result that is rows of figures.
#[derive(Debug, Clone, Copy, ValueEnum)]
pub enum TableFormat {
    Text,
    Json,
    Csv,
}

#[derive(Debug, clap::Args)]
pub struct Verbosity {
    /// Also show how spend and carbon were worked out
    #[arg(long, short)]
    verbose: bool,
}

impl Verbosity {
    pub fn method(&self) -> Method {
        if self.verbose { Method::Shown } else { Method::Hidden }
    }
}

impl Format {
    pub fn print<T: Serialize>(self, value: &T, text: impl FnOnce(&T) -> String) -> Result<()> {
        match self {
            Self::Text => print(&text(value)),
            Self::Json => print_json(value),
        }
    }
}

/// Colour reaches only a terminal. A reader that has gone away does not change the answer, so a
/// closed pipe is no error; any other failure to write is.
pub fn print(text: &str) -> Result<()> {
    print_commands(&without_commands(text))
}

/// A workflow's runner obeys a line that starts with `::`, and `##[` anywhere. A space of no width
/// keeps anybody's words from being taken for either.
fn without_commands(text: &str) -> Cow<'_, str> {
    if !is_in_workflow() {
        return text.into();
    }
    let plain = |line: &str| match anstream::adapter::strip_str(line)
        .to_string()
        .trim_start()
        .starts_with("::")
    {
        true => format!("\u{200b}{line}"),
        false => line.to_owned(),
    };
    text.split_inclusive(['\n', '\r'])
        .map(plain)
        .collect::<String>()
        .replace("##[", "##\u{200b}[")
        .into()
}

/// For text that a workflow's runner is meant to obey.
pub fn print_commands(text: &str) -> Result<()> {
    let mut stdout = anstream::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write the result"),
    }
}

pub fn print_json(value: &impl Serialize) -> Result<()> {
    let json = serde_json::to_string_pretty(value).context("cannot write JSON")? + "\n";
    print_commands(&if is_in_workflow() { json.replace("##[", "##\\u005b") } else { json })
}

pub fn error(error: &Error) {
    labelled("error", AnsiColor::Red, &error.to_string());
    for line in error.remedy.iter().flat_map(|remedy| remedy.lines()) {
        labelled(" help", AnsiColor::Cyan, line);
    }
}

pub fn warn(message: &str) {
    labelled("warning", AnsiColor::Yellow, message);
}

pub fn warn_with_remedy(warning: &Error) {
    let remedy = warning.remedy.as_ref().map(|it| format!("; {it}")).unwrap_or_default();
    warn(&format!("{warning}{remedy}"));
}

pub fn note(message: &str) {
    labelled("note", AnsiColor::Cyan, message);
}

fn labelled(label: &str, colour: AnsiColor, message: &str) {
    let style = Style::new().bold().fg_color(Some(colour.into()));
    // There is nowhere left to report a failure to write to stderr.
    let _ = writeln!(
        anstream::stderr(),
        "{style}{label}:{style:#} {}",
        without_commands(&printable(message))
    );
}
