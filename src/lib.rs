//! Autonomy with a budget for coding agents.
//!
//! Every command gathers facts, hands them to the pure [`judge`], and then prints or acts on the
//! verdict. The modules are listed top row first; each imports only from rows below its own.
//!
//! A module is public only if the binary, a benchmark or a fuzz target needs it. None is stable.

#![cfg_attr(
    not(test),
    deny(
        clippy::unwrap_used,
        clippy::expect_used,
        clippy::panic,
        clippy::todo,
        clippy::unimplemented,
        clippy::print_stdout,
        clippy::print_stderr
    )
)]

pub mod cli;

mod github;
mod gitlab;

mod audit;
mod delivery;
mod gate;
mod session;
mod setup;

pub mod gather;
pub mod render;

pub mod history;
pub mod ledger;

pub mod judge;

pub mod content;
pub mod forge;
pub mod inputs;

pub mod change;
pub mod evidence;
pub mod flows;
pub mod policy;
pub mod spend;

mod http;
mod tables;

pub mod base;

#[cfg(test)]
#[path = "../tests/unit/mod.rs"]
mod tests;
