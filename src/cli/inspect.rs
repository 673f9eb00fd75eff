//! `charter inspect`

use std::path::PathBuf;

use super::Answer;
use super::output::{self, Format};
use crate::base::{Error, Result};
use crate::inputs::{Content, sort_paths};
use crate::render::inspect::{self, Entry};
use crate::spend;

/// Show what charter reads from reports and usage logs
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  charter inspect reports/ gl-sast-report.json --format json")]
pub struct Args {
    /// A report or an agent's log; a file, folder or glob
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// How to print the result
    #[arg(long, default_value = "text")]
    format: Format,
}

pub fn run(args: Args) -> Result<Answer> {
    let (mut entries, mut errors) = (Vec::new(), Vec::new());
    for (file, content) in sort_paths(&args.paths) {
        match content {
            Content::Report(report) => entries.push(Entry::report(file.source, *report)),
            Content::Log(log) => {
                let summary = spend::summarise(&file.source, *log);
                entries.push(Entry::usage(file.source, summary));
            }
            Content::UnreadableReport(error) | Content::UnreadableLog(error) => errors.push(error),
            Content::Ignored(_) => {}
        }
    }
    if !entries.is_empty() {
        args.format.print(&entries, |entries| inspect::text(entries))?;
    }
    let last = errors.pop().or_else(|| {
        entries.is_empty().then(|| {
            Error::new("no report or usage log is there")
                .remedy("check the path, or name a file to learn why it is ignored")
        })
    });
    errors.iter().for_each(output::error);
    last.map_or(Ok(Answer::Yes), Err)
}
