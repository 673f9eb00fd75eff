//! `setup`, `init`, `doctor` and the CI templates.

mod agent;
mod apply;
mod delivery;
mod doctor;
mod init;
mod ledger;
mod pipelines;
mod runner;
mod schema;

pub use runner::path_with_charter;

const IMAGE: &str = "registry.example.com/team/charter:2";
