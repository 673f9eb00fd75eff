//! Runs the real binary on real repositories and over real HTTP. One module per area.

mod change;
mod check;
mod delivery;
mod evidence;
mod flows;
mod gate;
mod github;
mod github_setup;
mod history;
mod inputs;
mod install;
mod limits;
mod project;
mod receipt;
mod registry;
mod session;
mod setup;
mod spend;
mod standin;
mod support;
mod tripwires;
