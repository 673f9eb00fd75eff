//! `charter init`

use std::fmt::Write;

use super::Answer;
use super::output::Format;
use super::source::RepoArg;
use crate::base::text::printable;
use crate::base::{Result, Username};
use crate::render::terminal::{FAINT, GOOD, STRONG, paint};
use crate::setup::{Choices, Image, Scaffold, Written};

/// Write a charter fitted to this repository, and its CI jobs; never overwrites a file
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  charter init --image registry.example.com/acme/charter:1 \
                        --owner ada --agent ai-builder-acme")]
pub struct Args {
    /// Write the gate project instead, in a project of its own
    #[arg(long, conflicts_with_all = ["flows", "owner", "agent"])]
    gate: bool,
    /// Write the Duo flows instead, and a charter that grants them if there is none
    #[arg(long, conflicts_with = "image")]
    flows: bool,
    /// Your image built from charter's Dockerfile, for the CI jobs
    #[arg(long)]
    image: Option<Image>,
    /// A GitLab account that is called in and may accept a breach; repeatable
    #[arg(long, value_name = "USER", value_delimiter = ',')]
    owner: Vec<Username>,
    /// A GitLab account whose work may be merged; repeatable
    #[arg(long, value_name = "USER", value_delimiter = ',')]
    agent: Vec<Username>,
    #[command(flatten)]
    repo: RepoArg,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(args: Args) -> Result<Answer> {
    let choices = Choices { image: args.image, owners: args.owner, agents: args.agent };
    let written = if args.gate {
        Scaffold::gate(&args.repo.dir, &choices)?.write(&args.repo.dir)?
    } else {
        let repo = args.repo.open()?;
        let scaffold = if args.flows { Scaffold::flows } else { Scaffold::project };
        scaffold(&repo, &choices)?.write(repo.root())?
    };
    args.format.print(&written, text)?;
    Ok(Answer::Yes)
}

fn text(written: &Written) -> String {
    let mut out = String::new();
    for file in &written.created {
        let _ = writeln!(out, "{} {file}", paint(GOOD, "created"));
    }
    for file in &written.kept {
        let _ = writeln!(out, "{}    {file} (already there)", paint(FAINT, "kept"));
    }
    let _ = writeln!(out, "\n{}", paint(STRONG, "Next"));
    for (number, step) in (1..).zip(&written.next_steps) {
        // Lines to paste start at the margin, so that they are valid YAML as they stand.
        let lines: Vec<_> = step.split('\n').map(printable).collect();
        let _ = writeln!(out, "{number}. {}", lines.join("\n"));
    }
    out
}
