//! `charter inspect`

use std::fs::File;
use std::path::PathBuf;

use super::Answer;
use super::output::{self, Format};
use crate::base::files::{self, Found};
use crate::base::{Context, Error, Result};
use crate::evidence::{self, Reading};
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
    for file in files::expand(&args.paths) {
        match file.and_then(read) {
            Ok(entry) => entries.extend(entry),
            Err(error) => errors.push(error),
        }
    }
    if !entries.is_empty() {
        args.format.print(&entries, |entries| inspect::text(entries))?;
    }
    let last = errors.pop().or_else(|| {
        entries.is_empty().then(|| {
            Error::new("no report or usage log is there")
                .remedy("check the path, or name a file to learn why it is skipped")
        })
    });
    errors.iter().for_each(output::error);
    last.map_or(Ok(Answer::Yes), Err)
}

/// `None` for a file that only turned up in a search, and is neither a report nor a log.
fn read(Found { path, named }: Found) -> Result<Option<Entry>> {
    let name = path.to_string_lossy().into_owned();
    // It is read once as a report and again as a log, and a pipe would lose its start.
    if !path.is_file() {
        return Err(Error::new("this is not a plain file")
            .in_file(name)
            .remedy("save it to a file, and inspect that"));
    }
    let found = Found { path, named: false };
    let as_report = match evidence::read_found(&found).unwrap_or_else(Reading::Unreadable) {
        Reading::Report(report) => return Ok(Some(Entry::report(*report))),
        Reading::Unreadable(error) => Some(error),
        Reading::NotAReport => None,
    };
    let file = File::open(&found.path).context("cannot open it").map_err(|e| e.in_file(&name));
    match (file.and_then(|file| spend::summarise(&name, file)), as_report) {
        (Ok(Some(usage)), _) => Ok(Some(Entry::usage(name, usage))),
        (_, Some(error)) | (Err(error), None) => Err(error),
        (Ok(None), None) if named && found.path.metadata().is_ok_and(|file| file.len() == 0) => {
            Err(Error::new("the file is empty").in_file(name).remedy("run the tool that writes it again"))
        }
        (Ok(None), None) if named => {
            Err(Error::new("this is neither a report nor a usage log that charter reads")
                .in_file(name)
                .remedy("give JUnit, GitLab security, SARIF, CycloneDX, Cobertura or LCOV, or an agent's own log"))
        }
        (Ok(None), None) => Ok(None),
    }
}
