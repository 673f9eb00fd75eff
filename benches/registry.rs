//! `registry` and `spend` on a large ledger: copies of two real records, in 20 projects over a year.
//!
//! `cargo bench --bench registry [-- COUNT]`

use std::fs;
use std::path::Path;
use std::process::{Command, Output};
use std::time::Instant;

use charter::gitlab::{Iid, MrId, ProjectId};
use charter::receipt::{Ledger, Record};
use charter_testkit::{GitLab, Session};
use chrono::TimeDelta;
use rayon::prelude::*;

const PROJECTS: u64 = 20;
const MINUTES_IN_A_YEAR: u64 = 365 * 24 * 60;
const REPEATS: usize = 5;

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
        run.id = MrId { project: ProjectId(n % PROJECTS + 1), iid: Iid(n / PROJECTS + 1) };
        run.project = format!("acme/service-{}", run.id.project);
        run.title = format!("{} ({n})", run.title);
        run.ended_at -= TimeDelta::minutes((n * MINUTES_IN_A_YEAR / count) as i64);
        ledger.store(&record).expect("the record is stored");
    });

    println!("{count} records in {}; median of {REPEATS} runs", dir.display());
    time("registry, new folder", &dir, |n| format!("registry ledger --out site-{n}"));
    time("registry, again", &dir, |n| format!("registry ledger --out site-{n}"));
    time("spend", &dir, |_| "spend ledger".to_owned());
    for name in ["index.html", "runs.js"] {
        let file = fs::metadata(dir.join("site-0").join(name)).expect("the site is there");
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
            charter(dir, &gitlab.env(), &line);
        }
        let id = MrId { project: ProjectId(project.id), iid: Iid(iid) };
        Ledger::at(dir.join("samples")).record(id).ok().flatten().expect("the run is recorded")
    })
}

fn time(name: &str, dir: &Path, line: impl Fn(usize) -> String) {
    let mut seconds: [f64; REPEATS] = std::array::from_fn(|n| {
        let started = Instant::now();
        let output = charter(dir, &[], &line(n));
        assert!(output.status.success(), "{output:?}");
        started.elapsed().as_secs_f64()
    });
    seconds.sort_by(f64::total_cmp);
    println!("{name:<22}{:>6.2} s", seconds[REPEATS / 2]);
}

fn charter(dir: &Path, variables: &[(&str, String)], line: &str) -> Output {
    let mut charter = Command::new(env!("CARGO_BIN_EXE_charter"));
    charter.current_dir(dir).env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
    charter.envs(variables.iter().cloned()).args(line.split(' ')).output().expect("charter starts")
}
