//! `charter run`

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use super::session_args::{ACCOUNT, SessionArgs, TARGET, open_checkout};
use super::source::{RepoArg, charter_file};
use super::{Answer, output};
use crate::base::quantity::Seconds;
use crate::base::text::count;
use crate::base::{Context, Error, Result};
use crate::judge::Verdict;
use crate::policy::Mode;
use crate::render::summary;
use crate::session::run::{Fault, Job, Outcome, supervise};
use crate::session::{Limits, Setting};

/// Run an agent, meter it as it works, and stop it at its budget
///
/// Input, output, signals and the exit code pass through. The exit code is 1 if the run passed a
/// credit, dollar or carbon limit, or has such a limit and could not be metered.
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  charter run -- claude -p \"fix the failing test\"")]
pub struct Args {
    #[command(flatten)]
    session: SessionArgs,
    /// Where to keep the logs for the gate [default: charter-usage, at the repository's root]
    #[arg(long, value_name = "DIR")]
    logs: Option<PathBuf>,
    /// Under a budget, stop a command that has begun no log after this time
    #[arg(long, value_name = "S", default_value = "20s")]
    log_wait: Seconds,
    /// Try this charter in place of the target's
    #[arg(long, value_name = "FILE")]
    charter: Option<PathBuf>,
    #[command(flatten)]
    repo: RepoArg,
    /// Claude Code, Codex, Gemini CLI, or a script that starts them
    #[arg(value_name = "COMMAND", required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

pub fn run(args: Args) -> Result<Answer> {
    let setting = args.session.setting();
    let (root, limits) = root_and_limits(&args.repo, args.charter, &setting)?;
    limits.caveat().iter().for_each(|caveat| output::note(caveat));

    let (program, words) = args.command.split_first().ok_or_else(|| Error::new("no command"))?;
    let mut command = Command::new(program);
    // The agent's hooks then apply the same limits.
    command.args(words).envs(setting.target.iter().map(|target| (TARGET, target)));
    command.envs(setting.account.iter().map(|account| (ACCOUNT, account.as_str())));
    let folder = args.logs.unwrap_or_else(|| root.join("charter-usage"));
    let log_wait = Duration::try_from_secs_f64(args.log_wait.float()).unwrap_or(Duration::MAX);
    let Outcome { code, fault, verdict, kept, has_survivors } =
        supervise(Job { command, limits: &limits, root: &root, folder: &folder, log_wait })?;

    let is_enforced = limits.charter.mode == Mode::Enforce;
    match fault.as_ref().map(|fault| explain(fault, code.is_none(), &limits)) {
        Some(error) if is_enforced => output::error(&error),
        Some(error) => output::warn(&format!("{error}; the charter only observes")),
        None => {}
    }
    if has_survivors {
        output::warn("a process that the command started could not be ended, and is not metered");
    }
    if !kept?.is_empty() {
        output::note(&format!("{}the logs are in {}", spent(&verdict), folder.display()));
    }
    Ok(match (code, fault.filter(|_| is_enforced)) {
        // A command that failed before its first call has said why itself.
        (Some(code), None) | (Some(code @ 1..), Some(Fault::Unmetered(_))) => Answer::Code(code),
        _ => Answer::No,
    })
}

/// The repository is closed again, so that its git processes are not taken for the command's.
fn root_and_limits(
    repo: &RepoArg,
    charter: Option<PathBuf>,
    setting: &Setting,
) -> Result<(PathBuf, Limits)> {
    let Some(file) = charter else {
        let checkout = open_checkout(repo.open()?, setting)?;
        return Ok((checkout.repo.root().to_owned(), checkout.limits));
    };
    let root = match repo.open_if_any()? {
        Some(repo) => repo.root().to_owned(),
        None => std::env::current_dir().context("cannot find the current folder")?,
    };
    Ok((root, setting.limits(charter_file(&file)?)))
}

fn explain(fault: &Fault, was_stopped: bool, limits: &Limits) -> Error {
    let stopped = if was_stopped { "stopped the agent: " } else { "" };
    match fault {
        Fault::OverBudget(breach) => {
            let line = breach.set_by.as_ref().map(|it| {
                format!("{}:{}", it.file.as_ref().unwrap_or(&limits.charter.name), it.line)
            });
            let source = line.map(|line| format!(", set by {line}")).unwrap_or_default();
            Error::new(format_args!("{stopped}{} ({}{source})", breach.message, breach.rule))
                .remedy(&breach.remedy)
        }
        Fault::Unmetered(why) => Error {
            problem: format!("{stopped}the run has a budget and cannot be metered: {why}"),
            place: None,
            remedy: why.remedy.clone(),
        },
    }
}

/// Such as "12 model calls, 0.31 of 2 dollars; ", or nothing if no figure is known.
fn spent(verdict: &Verdict) -> String {
    let calls = verdict.spend.calls.map(|calls| count(calls, "model call"));
    let rows = summary::budget_rows(verdict).into_iter().zip(&verdict.budgets);
    let amounts = rows.filter(|(_, budget)| budget.is_spend() && budget.used.is_some());
    let amounts = amounts.map(|(row, _)| {
        let limit = row.limit.map(|limit| format!(" of {limit}")).unwrap_or_default();
        format!("{}{limit} {}", row.used, row.name)
    });
    let parts: Vec<_> = calls.into_iter().chain(amounts).collect();
    let is_estimated = verdict.cost.as_ref().is_some_and(|cost| cost.has_estimated_price());
    let price = if is_estimated { ", at an estimated price" } else { "" };
    if parts.is_empty() { String::new() } else { format!("{}{price}; ", parts.join(", ")) }
}
