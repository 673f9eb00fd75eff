//! `charter receipt`, `charter verify` and the ledger, against the stand-in GitLab.

mod at_merge;
mod blame;
mod expiry;
mod formats;
mod ledger;
mod merges;
mod notes;
mod release_0_1;
mod revert_request;
mod reverts;
mod signatures;
mod stages;
mod sweep;
mod trust;
mod verify;

use std::path::PathBuf;

use charter_testkit::{CHARTER, Ci, GATE, GitLab, Job, MergeRequest, Project};
use serde_json::Value;
use tempfile::TempDir;

use crate::support::{Run, charter};

/// One project, and a gate project's folder with the ledger in it.
pub struct Shop {
    gitlab: GitLab,
    project: Project,
    dir: TempDir,
}

impl Shop {
    fn new() -> Self {
        Self::under("")
    }

    /// With more lines in its charter.
    fn under(more: &str) -> Self {
        Self::with_charter(&format!("{CHARTER}{more}"))
    }

    fn with_charter(text: &str) -> Self {
        let gitlab = GitLab::start();
        let project = gitlab.project_with("acme/shop", &[("CHARTER.yml", text)]);
        Self { gitlab, project, dir: TempDir::new().unwrap() }
    }

    fn job(&self, command: &str, more: &[&str]) -> Run {
        let mut job = charter(&self.dir);
        job.command.envs(self.gitlab.env());
        job.run(&[&[command, "--project", "acme/shop"], more].concat())
    }

    fn on(&self, command: &str, request: &MergeRequest, more: &[&str]) -> Run {
        self.job(command, &[&["--mr", &request.iid.to_string(), "--format", "json"], more].concat())
    }

    #[track_caller]
    fn gate(&self, request: &MergeRequest) -> Value {
        let run = self.on("gate", request, &["--wait", "0", "--ledger", "ledger"]);
        assert_ne!(run.code, Some(2), "{run:?}");
        run.json()
    }

    #[track_caller]
    fn receipt(&self, request: &MergeRequest) -> Value {
        self.on("receipt", request, &["--ledger", "ledger"]).exits(0).json()
    }

    #[track_caller]
    fn sweep(&self, command: &str, more: &[&str]) -> Vec<Value> {
        let run = self
            .job(command, &[&["--all", "--ledger", "ledger", "--format", "json"], more].concat());
        run.exits(0).json().as_array().unwrap().clone()
    }

    /// An agent's change that the gate has merged.
    fn merged(&self) -> MergeRequest {
        let request = self.project.change().open();
        assert_eq!(self.gate(&request)["action"], "merged");
        request
    }

    fn path(&self, request: &MergeRequest) -> PathBuf {
        self.dir.path().join(format!("ledger/{}/{}.json", self.project.id, request.iid))
    }

    fn bytes(&self, request: &MergeRequest) -> Vec<u8> {
        std::fs::read(self.path(request)).unwrap()
    }

    fn record(&self, request: &MergeRequest) -> Value {
        serde_json::from_slice(&self.bytes(request)).unwrap()
    }

    fn verify(&self, request: &MergeRequest, more: &[&str]) -> Run {
        charter(&self.dir).run(&[&["verify", self.path(request).to_str().unwrap()], more].concat())
    }
}

/// The one receipt on the request's issue.
#[track_caller]
fn note(request: &MergeRequest) -> String {
    let notes = request.issue().notes_by(GATE);
    assert_eq!(notes.len(), 1, "{notes:#?}");
    notes[0].body.clone()
}

fn states(receipt: &Value) -> Vec<&str> {
    let stages = receipt["run"]["stages"].as_array().unwrap();
    stages.iter().map(|stage| stage["state"].as_str().unwrap()).collect()
}

/// As `state: summary`.
fn stage(receipt: &Value, name: &str) -> String {
    let mut stages = receipt["run"]["stages"].as_array().unwrap().iter();
    let stage = stages.find(|stage| stage["stage"] == name).unwrap();
    format!("{}: {}", stage["state"].as_str().unwrap(), stage["summary"].as_str().unwrap())
}

/// The jobs of `ci-templates/delivery.yml`, all passed.
fn delivery() -> Ci {
    let jobs = "guard version build-image tofu-validate release start-canary canary deploy production-check";
    let passed = jobs.split(' ').map(|name| Job::new(&format!("charter-{name}")));
    Ci::of(passed.chain([Job::new("charter-roll-back").status("skipped")]))
}

fn plan(files: &[&str]) -> String {
    let bullets: String = files.iter().map(|file| format!("- `{file}`\n")).collect();
    format!("<!-- charter:plan -->\n## Charter plan\n\n**Decision:** PROCEED\n\n{bullets}")
}
