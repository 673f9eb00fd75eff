//! `init`, `doctor` and the CI templates.

mod doctor;
mod init;

const IMAGE: &str = "registry.example.com/team/charter:2";
