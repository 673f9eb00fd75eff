//! One file per command: parse, call, print, exit code.

mod backtest;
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
mod init;
mod inspect;
mod ledger_args;
mod output;
mod receipt;
mod registry;
mod release;
mod selection;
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
}

impl Answer {
    fn yes_if(fine: bool) -> Self {
        if fine { Self::Yes } else { Self::No }
    }
}

/// Ties each command to its module, and gives it its place in `--help`.
macro_rules! commands {
    ($($name:ident => $module:ident,)*) => {
        #[derive(Debug, Subcommand)]
        enum Command {
            $($name(Box<$module::Args>),)*
        }

        impl Command {
            fn run(self) -> Result<Answer> {
                match self {
                    $(Self::$name(args) => $module::run(*args),)*
                }
            }
        }
    };
}

commands! {
    Check => check,
    Estimate => estimate,
    Inspect => inspect,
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
    Init => init,
    Validate => validate,
    Doctor => doctor,
    Completions => completions,
}

pub fn main() -> ExitCode {
    threads::fit_to_address_space();
    match Cli::parse().command.run() {
        Ok(Answer::Yes) => ExitCode::SUCCESS,
        Ok(Answer::No) => ExitCode::from(1),
        Err(error) => {
            output::error(&error);
            ExitCode::from(2)
        }
    }
}
