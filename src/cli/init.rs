//! `charter init`

use std::collections::BTreeSet;
use std::fmt::Write;

use serde::Serialize;

use super::Answer;
use super::output::Format;
use super::setup_args::SetupArgs;
use super::source::RepoArg;
use crate::base::text::printable;
use crate::base::{Error, Result, Username};
use crate::forge::Host;
use crate::policy::FILE_NAME;
use crate::render::terminal::{FAINT, GOOD, STRONG, paint};
use crate::session::Program;
use crate::session::hook::Installation;
use crate::setup::{Scaffold, Written, likely_host};

/// Write a charter fitted to this repository, and its CI jobs; never replaces a file
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  charter init --image registry.example.com/acme/charter:1 \
                        --owner ada --agent ai-builder-acme")]
pub struct Args {
    /// Write the gate project instead, in a project of its own
    #[arg(long, conflicts_with_all = ["flows", "owner", "agent"])]
    gate: bool,
    /// On GitHub, write no gate workflow, because a gate repository serves this one
    #[arg(long, conflicts_with_all = ["gate", "flows"])]
    served: bool,
    /// Write the Duo flows instead, and a charter that grants them if there is none
    #[arg(long, conflicts_with = "image")]
    flows: bool,
    /// Add charter's hooks to this agent's settings; with a charter in place, write nothing else
    #[arg(long, value_name = "AGENT", value_delimiter = ',', ignore_case = true)]
    #[arg(conflicts_with = "gate")]
    hooks: Vec<Program>,
    /// gitlab or github [default: by the other flags, else by `origin`, else by the CI files, else gitlab]
    #[arg(long, value_name = "HOST")]
    host: Option<Host>,
    #[command(flatten)]
    shared: SetupArgs,
    /// The gate's own account
    #[arg(long, value_name = "USER", conflicts_with = "gate")]
    gate_account: Option<Username>,
    #[command(flatten)]
    repo: RepoArg,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(args: Args) -> Result<Answer> {
    let names_an_app = args.shared.agent.iter().chain(&args.gate_account).any(Username::is_of_app);
    let by_flags = (args.served || names_an_app).then_some(Host::GitHub);
    let host = args.host.or(by_flags).unwrap_or_else(|| likely_host(&args.repo.dir));
    if args.served && host != Host::GitHub {
        return Err(Error::new("--served is for GitHub, where a repository can hold its own gate")
            .remedy("leave it out"));
    }
    if args.flows && host != Host::GitLab {
        return Err(Error::new("Duo flows run only on GitLab")
            .remedy("leave out --flows, or add `--host gitlab` if the project lives there"));
    }
    let choices = args.shared.choices(host, args.gate_account);
    if args.gate {
        Scaffold::refuse_charter_in(&args.repo.dir)?;
        let written = Scaffold::gate(&choices)?.write(&args.repo.dir)?;
        args.format.print(&Done { written, updated: Vec::new() }, text)?;
        return Ok(Answer::Yes);
    }
    let repo = args.repo.open()?;
    let programs = BTreeSet::from_iter(args.hooks);
    // Settings that cannot be read stop the command before it has written anything.
    let hooks = programs.into_iter().map(|program| Installation::prepare(program, repo.root()));
    let hooks: Vec<_> = hooks.collect::<Result<_>>()?;
    let adds_only_hooks =
        !hooks.is_empty() && choices.image.is_none() && repo.root().join(FILE_NAME).exists();
    let scaffold = match host {
        _ if args.flows => Scaffold::flows(&repo, &choices)?,
        _ if adds_only_hooks => Scaffold::default(),
        Host::GitLab => Scaffold::gitlab_project(&repo, &choices)?,
        Host::GitHub => Scaffold::github_project(&repo, &choices, args.served)?,
    };
    let mut done = Done { written: scaffold.write(repo.root())?, updated: Vec::new() };
    for hook in &hooks {
        match (hook.save(repo.root())?, hook.existed) {
            (true, true) => done.updated.push(hook.file),
            (true, false) => done.written.created.push(hook.file),
            (false, _) => done.written.kept.push(hook.file),
        }
        let step = format!("Commit {}, and put `charter` on the agent's PATH.", hook.file);
        done.written.next_steps.extend([step].into_iter().chain(hook.next_step.map(Into::into)));
    }
    args.format.print(&done, text)?;
    Ok(Answer::Yes)
}

#[derive(Serialize)]
struct Done {
    #[serde(flatten)]
    written: Written,
    /// Settings that were there, and have gained hooks.
    updated: Vec<&'static str>,
}

fn text(Done { written, updated }: &Done) -> String {
    let mut out = String::new();
    for file in &written.created {
        let _ = writeln!(out, "{} {file}", paint(GOOD, "created"));
    }
    for file in updated {
        let _ = writeln!(out, "{} {file}", paint(GOOD, "updated"));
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
