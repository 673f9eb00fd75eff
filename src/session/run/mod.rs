//! Runs an agent, meters it as it works, and ends it at its budget.

mod masks;
mod processes;
mod recording;
mod search;
mod signals;
mod terminal;
mod watch;

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use processes::Tree;
use signals::Signals;
use terminal::{Output, TerminalModes};
pub use watch::Fault;
use watch::Watch;

use super::Limits;
use crate::base::Result;
use crate::judge::Verdict;
use crate::policy::Mode;

/// How often the logs are read.
const TICK: Duration = Duration::from_millis(10);

/// What the command leaves running gets this long to finish, and is metered meanwhile.
const GRACE: Duration = Duration::from_secs(1);

/// The first answer of a model may take this many times as long as the first line of a log.
const FIRST_CALL_FACTOR: u32 = 30;

pub struct Job<'a> {
    pub command: Command,
    pub limits: &'a Limits,
    /// Sessions that work in or below this folder are the command's.
    pub root: &'a Path,
    /// Where the logs are kept.
    pub folder: &'a Path,
    /// Under a budget, how long the command may go without a log.
    pub log_wait: Duration,
}

pub struct Outcome {
    /// The command's exit code, as a shell gives it. `None` if it was stopped.
    pub code: Option<u8>,
    pub fault: Option<Fault>,
    /// Of the spend alone.
    pub verdict: Verdict,
    pub kept: Result<Vec<PathBuf>>,
    /// Some process could not be ended, such as one of another user.
    pub has_survivors: bool,
}

pub fn supervise(mut job: Job<'_>) -> Result<Outcome> {
    recording::prepare(job.folder)?;
    let mut watch = Watch::start(job.limits, job.root)?;
    let (mut signals, modes) = (Signals::catch()?, TerminalModes::save());
    let mut tree = Tree::start(job.command.stdout(Output::destination()))?;
    let output = Output::pass_on(tree.stdout());

    let (started, mut exited) = (Instant::now(), None);
    let is_enforced = job.limits.charter.mode == Mode::Enforce;
    // A person may take any time over the first prompt.
    let is_interactive = std::io::stdin().is_terminal() && std::io::stdout().is_terminal();
    let stopped_for = loop {
        watch.recording.add_output(output.take(TICK));
        signals.take().for_each(|signal| tree.signal(signal));
        watch.read_on();
        let is_empty = tree.reap();
        if tree.code().is_some()
            && (is_empty || exited.get_or_insert_with(Instant::now).elapsed() > GRACE)
        {
            break None;
        }
        let patience = match watch.recording.follows_a_log() {
            true => job.log_wait.saturating_mul(FIRST_CALL_FACTOR),
            false => job.log_wait,
        };
        let is_overdue = !is_interactive && started.elapsed() > patience;
        if is_enforced
            && (watch.has_calls || is_overdue)
            && let Some(fault) = watch.fault(Some(patience))
        {
            break Some(fault);
        }
    };

    let code = tree.code();
    let has_survivors = !tree.end();
    if code.is_none() {
        modes.restore();
    }
    // A survivor may hold the pipe open for ever.
    if !has_survivors {
        watch.recording.add_output(output.rest());
    }
    watch.read_all();
    let fault = stopped_for.or_else(|| watch.fault(None));
    let kept = watch.recording.keep(job.folder);
    Ok(Outcome { code, fault, verdict: watch.verdict, kept, has_survivors })
}
