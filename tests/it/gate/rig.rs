//! The gate seen from outside: one project on the stand-in, and the real binary.

use charter_testkit::*;
use tempfile::TempDir;

use crate::support::{Charter, Run};

pub const LABEL: &str = "charter::escalated";

pub struct Rig {
    pub gitlab: GitLab,
    pub project: Project,
    /// The gate's working and temporary folder.
    pub dir: TempDir,
}

/// The usual charter, but too tight for the usual change.
pub fn tight_charter() -> String {
    CHARTER.replace("lines: 400", "lines: 3")
}

/// A commit that the usual charter does not allow.
pub fn forbidden_commit() -> Commit {
    Commit::new("feat: reach further").file("infra/main.tf", "# more\n")
}

/// The line that the escalation note offers to an owner, with a reason filled in.
pub fn acceptance(request: &MergeRequest) -> String {
    let note = request.notes_by(GATE).remove(0).body;
    let digest = note.split("charter accept ").nth(1).unwrap().split(' ').next().unwrap();
    format!("charter accept {digest} we need it today")
}

/// Neither merged nor about to be.
#[track_caller]
pub fn assert_held(request: &MergeRequest, run: &Run) {
    assert_eq!((request.state(), request.armed()), ("opened", None), "{run:#?}");
}

impl Rig {
    pub fn new() -> Self {
        Self::on(GitLab::start())
    }

    pub fn on(gitlab: GitLab) -> Self {
        Self { project: gitlab.project("acme/shop"), gitlab, dir: TempDir::new().unwrap() }
    }

    /// A passing change whose pipeline waits only for `charter-wake`, so that the gate arms it.
    pub fn waking(&self) -> Change {
        self.project.change().ci(Ci::waking())
    }

    /// A change that is escalated.
    pub fn breaching(&self) -> Change {
        self.waking().commit(forbidden_commit())
    }

    pub fn charter(&self) -> Charter {
        let mut charter = super::job(&self.gitlab).env("TMPDIR", self.dir.path());
        charter.command.current_dir(&self.dir);
        charter
    }

    /// `charter gate` for the project, not yet told which request.
    pub fn gate_command(&self) -> Charter {
        let mut charter = self.charter();
        charter.command.args(["gate", "--project", "acme/shop", "--format", "json"]);
        charter
    }

    pub fn gate(&self, request: &MergeRequest) -> Run {
        self.gate_command().run(&["--mr", &request.iid.to_string(), "--wait", "0"])
    }

    pub fn sweep(&self) -> Run {
        let run = self.gate_command().run(&["--all"]);
        assert!(run.json().is_array(), "{run:#?}");
        run
    }

    pub fn receipt(&self, request: &MergeRequest) -> Run {
        self.charter().run(&["receipt", "--project", "acme/shop", "--mr", &request.iid.to_string()])
    }

    #[track_caller]
    pub fn expect(&self, request: &MergeRequest, action: &str) -> Run {
        let run = self.gate(request);
        assert_eq!(run.json()["action"], action, "{run:#?}");
        run
    }

    #[track_caller]
    pub fn expect_breach(&self, request: &MergeRequest, rule: &str) -> Run {
        let run = self.expect(request, "escalated");
        let breaches = run.exits(1).json()["verdict"]["breaches"].clone();
        assert!(breaches.as_array().unwrap().iter().any(|each| each["rule"] == rule), "{breaches}");
        assert_held(request, &run);
        run
    }

    /// [`Self::expect_no_ask`], for the reason that the test is about.
    #[track_caller]
    pub fn expect_stop(&self, request: &MergeRequest, words: &str) {
        let report = self.expect_no_ask(request).json();
        assert!(
            report["reason"].as_str().unwrap().contains(words),
            "{words}: {}",
            report["reason"]
        );
    }

    /// Runs the gate, which must answer without so much as asking for a merge.
    #[track_caller]
    pub fn expect_no_ask(&self, request: &MergeRequest) -> Run {
        let before = request.merge_attempts().len();
        let run = self.gate(request);
        assert!(matches!(run.code, Some(0 | 1)), "{run:#?}");
        assert_eq!(request.merge_attempts().len(), before, "{run:#?}");
        assert_held(request, &run);
        run
    }
}
