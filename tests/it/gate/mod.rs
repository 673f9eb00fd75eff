//! `charter gate` against the stand-in GitLab.

mod acceptance;
mod calls;
mod caps;
mod downstream;
mod floor;
mod issue_labels;
mod lifecycle;
mod merging;
mod metering;
mod notes;
mod overruns;
mod owners;
mod parents;
mod pushers;
mod races;
mod repair;
mod reports;
mod rig;
mod simulation;
mod stalls;
mod suspension;
mod sweep;
mod target;
mod team;
mod verdicts;
mod waiting;
mod webhook;
mod windows;

use charter_testkit::{GitLab, MergeRequest, Project};
use serde_json::Value;

use crate::support::{Charter, Run, charter};

/// The gate project's job: its variables, and no checkout.
pub fn job(gitlab: &GitLab) -> Charter {
    let mut job = charter(std::env::temp_dir());
    job.command.envs(gitlab.env());
    job
}

pub fn run(job: Charter, project: &Project, request: &MergeRequest, more: &[&str]) -> Run {
    let (project, iid) = (project.id.to_string(), request.iid.to_string());
    job.run(&[&["gate", "--project", &project, "--mr", &iid, "--format", "json"], more].concat())
}

/// One run that does not wait.
#[track_caller]
pub fn gate(gitlab: &GitLab, project: &Project, request: &MergeRequest) -> Value {
    let run = run(job(gitlab), project, request, &["--wait", "0"]);
    let report = run.json();
    run.exits(i32::from(report["action"] == "escalated"));
    report
}

pub fn rules(report: &Value) -> Vec<&str> {
    crate::check::rules(&report["verdict"])
}
