//! One repository on the stand-in, and the real binary.

use charter_testkit::github::*;
use serde_json::Value;
use tempfile::TempDir;

use crate::support::{Charter, charter};

pub const LABEL: &str = "charter::escalated";

pub struct Rig {
    pub github: GitHub,
    pub project: Project,
    pub dir: TempDir,
}

pub fn forbidden() -> Commit {
    Commit::new("feat: reach further").file("tools/more.txt", "more\n")
}

pub fn more() -> Commit {
    Commit::new("fix: more").file("app/more.py", "x = 1\n")
}

/// The line that the escalation note offers to an owner, with a reason filled in.
pub fn acceptance(request: &PullRequest) -> String {
    let note = request.notes_by(GATE).remove(0).body;
    let digest = note.split("charter accept ").nth(1).unwrap().split(' ').next().unwrap();
    format!("charter accept {digest} we need it today")
}

impl Rig {
    pub fn new() -> Self {
        Self::with("")
    }

    /// With these lines added to the usual charter.
    pub fn with(lines: &str) -> Self {
        let github = GitHub::start();
        let project =
            github.project_with("acme/shop", &[("CHARTER.yml", &format!("{CHARTER}{lines}"))]);
        Self { project, github, dir: TempDir::new().unwrap() }
    }

    pub fn charter(&self) -> Charter {
        let mut charter = charter(&self.dir);
        charter.command.envs(self.github.env());
        charter
    }

    /// Runs a command on the repository, and gives its JSON.
    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        let run =
            self.charter().run(&[args, &["--project", "acme/shop", "--format", "json"]].concat());
        assert!(matches!(run.code, Some(0 | 1)), "{run:#?}");
        run.json()
    }

    #[track_caller]
    pub fn sweep(&self) -> Value {
        self.json(&["gate", "--all", "--ledger", "ledger"])
    }

    /// `words` are in the reason, or name a rule that was broken.
    #[track_caller]
    pub fn expect(&self, request: &PullRequest, action: &str, words: &str) -> Value {
        let number = request.number.to_string();
        let report = self.json(&["gate", "--pr", &number, "--wait", "0", "--ledger", "ledger"]);
        let verdict = &report["verdict"];
        let said =
            format!("{} {} {}", report["reason"], verdict["actor_reason"], verdict["breaches"]);
        assert!(report["action"] == action && said.contains(words), "{} {said}", report["action"]);
        assert_eq!(request.state() == "merged", action == "merged");
        report
    }

    #[track_caller]
    pub fn merges(&self, request: &PullRequest) -> Value {
        self.expect(request, "merged", "")
    }
}

pub fn job(name: &str, status: &str) -> Job {
    Job::new(name).status(status)
}

pub fn workflow(rig: &Rig, name: &str, text: &str) {
    let path = format!(".github/workflows/{name}.yml");
    rig.project.commit("main", Commit::new("ci: set").file(&path, text));
}

pub fn push(rig: &Rig, path: &str) {
    rig.project.commit("main", Commit::new("docs: more").file(path, "more\n"));
}

pub fn with_ci() -> (Rig, PullRequest) {
    let rig = Rig::new();
    workflow(&rig, "ci", "on: [push, pull_request]\n");
    let request = rig.project.change().open();
    (rig, request)
}

pub fn e2e(name: &str, status: &str) -> [Job; 2] {
    [Job::new("plan"), Job::new(name).status(status)]
}
