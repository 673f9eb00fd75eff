//! `registry` and `spend` on a large ledger: copies of two real records, in 20 projects over a year.
//!
//! `cargo bench --bench registry [-- COUNT]`

#[allow(dead_code)]
#[path = "speed/timing.rs"]
mod timing;

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use charter::forge::{Host, Number, ProjectId};
use charter::ledger::{Ledger, Record};
use charter_testkit::{GitLab, Session};
use chrono::TimeDelta;
use rayon::prelude::*;
use timing::{binary, command, median_ms};

const PROJECTS: u64 = 20;
const MINUTES_IN_A_YEAR: u64 = 365 * 24 * 60;

fn main() {
    let count: u64 = std::env::args().find_map(|argument| argument.parse().ok()).unwrap_or(10_000);
    let dir = Path::new(env!("CARGO_TARGET_TMPDIR")).join("registry");
    if dir.exists() {
        fs::remove_dir_all(&dir).expect("the last run is cleared away");
    }
    fs::create_dir_all(&dir).expect("the folder is made");

    let [merged, escalated] = samples(&dir);
    let ledger = Ledger::at(dir.join("ledger"));
    (0..count).into_par_iter().for_each(|n| {
        let mut record = if n % 7 == 0 { escalated.clone() } else { merged.clone() };
        let run = &mut record.run;
        run.id = Host::GitLab.request(ProjectId(n % PROJECTS + 1), Number(n / PROJECTS + 1));
        run.project = format!("acme/service-{}", run.id.project);
        run.title = format!("{} ({n})", run.title);
        run.ended_at -= TimeDelta::minutes((n * MINUTES_IN_A_YEAR / count) as i64);
        ledger.store(&record).expect("the record is stored");
    });

    println!("{count} records in {}", dir.display());
    let registry = "registry ledger --out site";
    // Only a first run has every page to write.
    let started = Instant::now();
    let first = charter(&dir, registry).output().expect("charter starts");
    assert!(first.status.success(), "{first:?}");
    println!("{:<22}{:>6} ms, once", "registry, new folder", started.elapsed().as_millis());
    for (name, line) in [("registry, again", registry), ("spend", "spend ledger")] {
        let (ms, output) = median_ms(&mut charter(&dir, line));
        assert!(output.status.success(), "{output:?}");
        println!("{name:<22}{ms:>6.0} ms, median");
    }
    for name in ["index.html", "runs.js"] {
        let file = fs::metadata(dir.join("site").join(name)).expect("the site is there");
        println!("{name:<22}{:>6} kB", file.len() / 1000);
    }
}

fn samples(dir: &Path) -> [Record; 2] {
    let gitlab = GitLab::start();
    let project = gitlab.project("acme/shop");
    [16, 90].map(|calls| {
        let iid = project.change().session(Session::finished(calls)).open().iid;
        for command in ["gate", "receipt"] {
            let line = format!("{command} --project acme/shop --mr {iid} --ledger samples");
            charter(dir, &line).envs(gitlab.env()).output().expect("charter starts");
        }
        let id = Host::GitLab.request(ProjectId(project.id), Number(iid));
        Ledger::at(dir.join("samples")).record(id).ok().flatten().expect("the run is recorded")
    })
}

fn charter(dir: &Path, line: &str) -> Command {
    command(&binary(), dir, &line.split(' ').collect::<Vec<_>>())
}
