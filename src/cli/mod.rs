//! One file per command: parse, call, print, exit code.

mod backtest;
mod brief;
mod calibrate;
mod canary;
mod check;
mod completions;
mod connect;
mod doctor;
mod estimate;
mod flows;
mod gate;
mod gate_job;
mod guard;
mod hook;
mod init;
mod inspect;
mod ledger_args;
mod output;
mod receipt;
mod registry;
mod release;
#[cfg(unix)]
mod run;
mod selection;
mod session_args;
mod setup;
mod setup_args;
mod source;
mod spend;
mod sweep;
mod validate;
mod verify;
mod version;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::base::{Result, threads};

/// Autonomy with a budget for coding agents.
///
/// Exit codes: 0 fine, 1 the answer is no, 2 could not answer.
#[derive(Debug, Parser)]
#[command(name = "charter", version)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

/// What a command that could answer says through its exit code.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Answer {
    Yes,
    No,
    /// The exit code of the command that `run` ran.
    Code(u8),
}

impl Answer {
    fn yes_if(fine: bool) -> Self {
        if fine { Self::Yes } else { Self::No }
    }
}

/// Ties each command to its module, and gives it its place in `--help`.
macro_rules! commands {
    ($($(#[$only:meta])? $name:ident => $module:ident,)*) => {
        #[derive(Debug, Subcommand)]
        enum Command {
            $($(#[$only])? $name(Box<$module::Args>),)*
        }

        impl Command {
            fn run(self) -> Result<Answer> {
                match self {
                    $($(#[$only])? Self::$name(args) => $module::run(*args),)*
                }
            }
        }
    };
}

commands! {
    Check => check,
    Estimate => estimate,
    Inspect => inspect,
    Brief => brief,
    Hook => hook,
    #[cfg(unix)]
    Run => run,
    Gate => gate,
    Receipt => receipt,
    GateJob => gate_job,
    Guard => guard,
    Version => version,
    Release => release,
    Canary => canary,
    Verify => verify,
    Spend => spend,
    Registry => registry,
    Backtest => backtest,
    Calibrate => calibrate,
    Flows => flows,
    Setup => setup,
    Init => init,
    Validate => validate,
    Doctor => doctor,
    Completions => completions,
}

pub fn main() -> ExitCode {
    threads::fit_to_address_space();
    // An agent takes 2 from a hook for a refusal, and may try again for ever.
    let is_hook = std::env::args_os().nth(1).is_some_and(|command| command == "hook");
    let could_not_answer = ExitCode::from(if is_hook { 1 } else { 2 });
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(usage) => {
            // There is nowhere left to report a failure to print it.
            let _ = usage.print();
            return if usage.use_stderr() { could_not_answer } else { ExitCode::SUCCESS };
        }
    };
    match cli.command.run() {
        Ok(Answer::Yes) => ExitCode::SUCCESS,
        Ok(Answer::No) => ExitCode::from(1),
        Ok(Answer::Code(code)) => ExitCode::from(code),
        Err(error) => {
            output::error(&error);
            could_not_answer
        }
    }
}
