//! A gate with a ledger and a chat, for the rules that look beyond one run.

use std::cell::Cell;

use charter_testkit::*;
use chrono::{TimeDelta, Utc};
use serde_json::Value;

use super::rig::Rig;
use crate::support::{Charter, Run};

pub const SECRET_PATH: &str = "/hooks/s3cr3t-path";

pub struct Team {
    pub rig: Rig,
    /// Any server that keeps what it is sent will do.
    pub chat: GitLab,
    opened: Cell<usize>,
}

/// A `windows` section that is closed for the next hours.
pub fn closed_window() -> String {
    format!("windows: {{allow: [\"{}\"]}}\n", (Utc::now() + TimeDelta::days(3)).format("%a"))
}

impl Team {
    /// `more` is added to the usual charter.
    pub fn new(more: &str) -> Self {
        let team = Self { rig: Rig::new(), chat: GitLab::start(), opened: Cell::new(0) };
        team.chat.on("*").always().answer(Response::new(200, "text/plain", "ok"));
        team.set_charter(more);
        team
    }

    pub fn set_charter(&self, more: &str) {
        self.rig.project.set_charter(&format!("{CHARTER}{more}"));
    }

    /// A passing change, in a file of its own, whose session cost this much.
    pub fn change(&self, credits: usize) -> Change {
        self.opened.set(self.opened.get() + 1);
        let change =
            self.rig.project.change().file(&format!("app/n{}.py", self.opened.get()), "n = 1\n");
        change.session(Session::finished(credits * 16 / 5))
    }

    pub fn command(&self, name: &str) -> Charter {
        let mut charter = self.rig.charter().env("CHARTER_WEBHOOK", self.chat.url() + SECRET_PATH);
        charter.command.args([
            name,
            "--project",
            "acme/shop",
            "--ledger",
            "ledger",
            "--format",
            "json",
        ]);
        charter
    }

    pub fn gate(&self, request: &MergeRequest) -> Run {
        self.command("gate").run(&["--mr", &request.iid.to_string(), "--wait", "0"])
    }

    #[track_caller]
    pub fn expect(&self, request: &MergeRequest, action: &str, words: &str) -> Value {
        let run = self.gate(request);
        let report = run.json();
        assert_eq!(report["action"], action, "{run:#?}");
        assert!(run.stdout.contains(words), "{words}: {report:#}");
        report
    }

    #[track_caller]
    pub fn sweep(&self) -> Value {
        self.command("gate").run(&["--all"]).exits(0).json()
    }

    #[track_caller]
    pub fn receipts(&self) -> Value {
        self.command("receipt").run(&["--all"]).exits(0).json()
    }

    /// A person reverts the merge on `main`, and the receipts learn of it.
    pub fn revert(&self, merged: &MergeRequest) {
        let receipt = self.command("receipt").run(&["--mr", &merged.iid.to_string()]).json();
        let landed = receipt["run"]["merge"]["commit"].as_str().unwrap();
        let file = receipt["run"]["id"]["iid"].to_string();
        let message = format!("Revert \"feat\"\n\nThis reverts commit {landed}.");
        self.rig
            .project
            .commit("main", Commit::new(&message).by(OWNER).delete(&format!("app/n{file}.py")));
        self.receipts();
    }

    /// What the chat was sent.
    pub fn posts(&self) -> Vec<Value> {
        let sent = self.chat.requests().into_iter().map(|it| it.request);
        sent.map(|request| serde_json::from_slice(&request.body).unwrap()).collect()
    }

    pub fn events(&self) -> Vec<String> {
        self.posts().iter().map(|post| post["event"].as_str().unwrap().to_owned()).collect()
    }
}
