//! The gate at the size of a group: what caps cost beside a large ledger, and a sweep of many
//! projects over a slow network.
//!
//! `cargo bench --bench group [-- RECORDS]`

#[allow(dead_code)]
#[path = "speed/timing.rs"]
mod timing;

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use charter::forge::{Host, Number, ProjectId};
use charter::ledger::Ledger;
use charter_testkit::{CHARTER as USUAL_CHARTER, Ci, Fault, GitLab, Session};
use rayon::prelude::*;
use timing::{binary, command, median_ms};

const PROJECTS: u64 = 200;
/// How many projects the ledger's records are of.
const RECORDED_PROJECTS: u64 = 40;
const DELAY: Duration = Duration::from_millis(50);
const CAPS: &str = "caps: [{usd: 9000000, per: month}, {merges: 900000, per: day, each: agent}]\n";

fn main() {
    let records = std::env::args().find_map(|argument| argument.parse().ok()).unwrap_or(100_000);
    let dir = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).expect("the folder is made");
    caps(dir.path(), records);
    slow_sweep(dir.path());
}

/// The worst case: every record is of today, so each one counts.
fn caps(dir: &Path, records: u64) {
    let gitlab = GitLab::start();
    let project = gitlab.project("acme/shop");
    let merged = project.change().session(Session::finished(16)).open().iid;
    for name in ["gate", "receipt"] {
        let line = format!("{name} --project acme/shop --mr {merged} --ledger sample");
        charter(dir, &gitlab, &line).output().expect("charter starts");
    }
    let id = Host::GitLab.request(ProjectId(project.id), Number(merged));
    let sample = Ledger::at(dir.join("sample")).record(id).ok().flatten().expect("it is recorded");
    let ledger = Ledger::at(dir.join("ledger"));
    (0..records).into_par_iter().for_each(|n| {
        let mut record = sample.clone();
        let (project, number) = (project.id + n % RECORDED_PROJECTS, 100 + n / RECORDED_PROJECTS);
        record.run.id = Host::GitLab.request(ProjectId(project), Number(number));
        ledger.store(&record).expect("the record is stored");
    });
    ledger.catch_up_journal().expect("the journal is started");
    let floor = format!("version: 1\nowners: [ada]\n{CAPS}");
    fs::write(dir.join("floor.yml"), floor).expect("the floor is written");

    let open = project.change().file("app/more.py", "n = 1\n").session(Session::finished(16));
    let gate = format!("gate --project acme/shop --mr {} --dry-run", open.open().iid);
    println!("one request, beside {records} records of {RECORDED_PROJECTS} projects");
    for (name, caps, flags) in [
        ("no caps", "", ""),
        ("a project's caps", CAPS, ""),
        ("a floor's caps", "", " --floor floor.yml"),
    ] {
        project.set_charter(&format!("{USUAL_CHARTER}{caps}"));
        let line = format!("{gate} --ledger ledger{flags}");
        let (ms, output) = median_ms(&mut charter(dir, &gitlab, &line));
        assert!(output.status.success(), "{output:?}");
        println!("{name:<18}{ms:>6.0} ms, median");
    }
}

/// Each project has a request that is armed, one that is escalated, and a person's.
fn slow_sweep(dir: &Path) {
    let gitlab = GitLab::start();
    for n in 0..PROJECTS {
        let project = gitlab.project(&format!("acme/service-{n}"));
        // The pipelines wait for `charter-wake`, so what passes is armed and stays open.
        let change = || project.change().ci(Ci::waking());
        change().open();
        change().file("outside/the.txt", "charter\n").open();
        change().human().open();
    }
    let sweep = || {
        let started = Instant::now();
        let mut gate = charter(dir, &gitlab, "gate --group acme --all");
        let output = gate.output().expect("charter starts");
        assert!(matches!(output.status.code(), Some(0 | 1)), "{output:?}");
        (started.elapsed().as_secs_f64(), gitlab.take_requests())
    };
    sweep();
    gitlab.intercept(|_| Some(Fault::Before(Box::new(|| std::thread::sleep(DELAY)))));
    let (seconds, calls) = sweep();
    let calls = calls.len();
    println!("{PROJECTS} unchanged projects, {DELAY:?} a call: {seconds:.1} s, {calls} calls");
}

fn charter(dir: &Path, gitlab: &GitLab, line: &str) -> Command {
    let mut charter = command(&binary(), dir, &line.split(' ').collect::<Vec<_>>());
    charter.envs(gitlab.env());
    charter
}
