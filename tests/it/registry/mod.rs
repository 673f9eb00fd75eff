//! `charter spend` and `charter registry`, on ledgers that the gate and `receipt` wrote.

mod browser;
mod merges;
mod receipts;
mod site;
mod spend;
mod totals;

use std::path::PathBuf;
use std::sync::LazyLock;

use charter::forge::{Host, Number, ProjectId};
use charter::ledger::{Ledger, Record};
use charter_testkit::{GitLab, Session};
use tempfile::TempDir;

use crate::support::{Run, charter};

/// Real records of three runs.
struct Samples {
    /// By the gate, for 5 credits.
    merged: Record,
    /// For 28.125 credits, over the limit of 25.
    escalated: Record,
    /// Escalated, since no session says what it cost.
    unmetered: Record,
}

static SAMPLES: LazyLock<Samples> = LazyLock::new(|| {
    let (gitlab, dir) = (GitLab::start(), TempDir::new().unwrap());
    let project = gitlab.project("acme/shop");
    let change = || project.change();
    let changes = [change(), change().session(Session::finished(90)), change().no_session()];
    let [merged, escalated, unmetered] = changes.map(|change| {
        let iid = change.open().iid;
        for command in ["gate", "receipt"] {
            let mut job = charter(&dir);
            job.command.envs(gitlab.env()).args([command, "--mr", &iid.to_string()]);
            let run = job.run(&["--project", "acme/shop", "--ledger", "."]);
            assert_ne!(run.code, Some(2), "{run:?}");
        }
        let id = Host::GitLab.request(ProjectId(project.id), Number(iid));
        Ledger::at(dir.path()).record(id).unwrap().unwrap()
    });
    Samples { merged, escalated, unmetered }
});

/// A folder with a ledger in it.
struct Office {
    dir: TempDir,
    stored: u64,
}

impl Office {
    fn new() -> Self {
        let office = Self { dir: TempDir::new().unwrap(), stored: 0 };
        std::fs::create_dir(office.path("ledger")).unwrap();
        office
    }

    /// Stores a copy as the next request of project 1, ended at noon on 2 November 2026.
    fn add(&mut self, sample: &Record, edit: impl FnOnce(&mut Record)) -> &mut Self {
        self.stored += 1;
        let mut record = sample.clone();
        record.run.id = Host::GitLab.request(ProjectId(1), Number(self.stored));
        ended("2026-11-02T12:00:00Z")(&mut record);
        edit(&mut record);
        Ledger::at(self.path("ledger")).store(&record).unwrap();
        self
    }

    fn with_samples() -> Self {
        let mut office = Self::new();
        for sample in [&SAMPLES.merged, &SAMPLES.escalated, &SAMPLES.unmetered] {
            office.add(sample, |_| {});
        }
        office
    }

    fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    fn write(&self, name: &str, content: &str) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    fn spend(&self, more: &[&str]) -> Run {
        charter(&self.dir).run(&[&["spend", "ledger"], more].concat())
    }

    fn registry(&self) -> Run {
        charter(&self.dir).run(&["registry", "ledger", "--out", "site", "--format", "json"])
    }
}

fn ended(time: &str) -> impl FnOnce(&mut Record) {
    move |record| record.run.ended_at = time.parse().unwrap()
}

fn in_project(id: u64) -> impl FnOnce(&mut Record) {
    move |Record { run, .. }| {
        (run.id.project, run.project) = (ProjectId(id), format!("acme/service-{id}"));
    }
}

#[track_caller]
fn shows(page: &str, texts: &[&str]) {
    for text in texts {
        assert!(page.contains(text), "no `{text}` in:\n{page}");
    }
}
