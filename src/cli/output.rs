//! Results go to stdout; errors and warnings go to stderr.

use std::io::{ErrorKind, Write};

use anstyle::{AnsiColor, Style};
use clap::ValueEnum;
use serde::Serialize;

use crate::base::text::printable;
use crate::base::{Context, Error, Result};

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
    let mut stdout = anstream::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write the result"),
    }
}

pub fn print_json(value: &impl Serialize) -> Result<()> {
    print(&(serde_json::to_string_pretty(value).context("cannot write JSON")? + "\n"))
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

pub fn note(message: &str) {
    labelled("note", AnsiColor::Cyan, message);
}

fn labelled(label: &str, colour: AnsiColor, message: &str) {
    let style = Style::new().bold().fg_color(Some(colour.into()));
    // There is nowhere left to report a failure to write to stderr.
    let _ = writeln!(anstream::stderr(), "{style}{label}:{style:#} {}", printable(message));
}
