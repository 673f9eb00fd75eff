//! Seeded interleavings of pushes by several accounts, retargets, charter edits, acceptances,
//! pipelines of every kind, merge trains, faults and kills, over one or two requests, on each host.
//!
//! Each run starts the real binary a few times, amid trouble or in peace, and last in peace.
//! `CHARTER_SIM_RUNS` sets how many runs there are and `CHARTER_SIM_SEED` the first one's seed.

mod github;
mod gitlab;
mod host;
mod limits;
mod model;
mod oracle;
mod stage;
mod track;

use std::io::read_to_string;
use std::process::Stdio;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;

use charter_testkit::Wire;
use fastrand::Rng;
use serde_json::Value;
use tempfile::TempDir;

use crate::support::charter;
use host::Venue;
use model::Rules;
use stage::{Stage, Tally};

/// Where the gate runs.
struct Rig<'a> {
    wire: &'a Wire,
    env: Vec<(&'static str, String)>,
    /// Its working and temporary folder.
    dir: TempDir,
}

fn setting(name: &str, default: u64) -> u64 {
    let value = std::env::var(name).ok().filter(|value| !value.is_empty());
    value.map_or(default, |value| value.parse().expect(name))
}

/// Gives what the gate printed, or null.
fn run_gate(rig: &Rig, shared: &Mutex<Stage>, which: &[&str], troubled: bool) -> Value {
    let mut stage = shared.lock().unwrap();
    let mut command = charter(&rig.dir).env("TMPDIR", rig.dir.path()).command;
    command.envs(rig.env.clone()).args(["gate", "--project", "acme/shop", "--format", "json"]);
    command.args(which).args(["--wait", "0"]);
    let mut gate = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let (stdout, stderr) = (gate.stdout.take().unwrap(), gate.stderr.take().unwrap());
    stage.story.push(format!("gate {which:?}"));
    stage.tracks.iter_mut().for_each(|track| track.readings.clear());
    (stage.gate, stage.troubled) = (Some(gate), troubled);
    drop(stage);

    let (printed, said) = (read_to_string(stdout).unwrap(), read_to_string(stderr).unwrap());
    let mut stage = shared.lock().unwrap();
    let code = stage.gate.take().unwrap().wait().unwrap().code();
    stage.story.push(format!("exit {code:?} {said}"));
    let may_fail = troubled || stage.charters.contains(&Rules::Invalid);
    if code > Some(if may_fail { 2 } else { 1 }) {
        stage.breaches.push(format!("the gate exits with {code:?}"));
    }
    drop(stage);
    // A killed gate can be gone before its last request has taken effect.
    rig.wire.wait_until_idle();
    shared.lock().unwrap().watch();
    serde_json::from_str(&printed).unwrap_or_default()
}

/// For each request that the sweep did not judge, `--mr` must say the same and change nothing.
fn sweep_in_peace(rig: &Rig, shared: &Mutex<Stage>) {
    let swept = run_gate(rig, shared, &["--all"], false);
    for report in swept.as_array().into_iter().flatten().filter(|it| it["verdict"].is_null()) {
        let Some(iid) = report["mr"].as_u64() else { continue };
        let state = || {
            let stage = shared.lock().unwrap();
            let it =
                stage.tracks.iter().find(|it| it.request.number() == iid).unwrap().request.shown();
            let headline = it.main_note().map(|body| body.lines().take(5).collect::<String>());
            (it.is_open, it.labels, it.calls, it.armed, it.is_armed_by_writer, headline)
        };
        let before = state();
        let action = run_gate(rig, shared, &["--mr", &iid.to_string()], false)["action"].take();
        let after = state();
        let mut stage = shared.lock().unwrap();
        stage.count("sweeps compared");
        if action != report["action"] || after != before {
            let swept = &report["action"];
            let both = format!("{swept} {before:?}, then {action} {after:?}");
            stage.breaches.push(format!("a sweep decides otherwise than --mr: {both}"));
        }
    }
    shared.lock().unwrap().check_rest();
}

/// One run. An error names the first breach and tells the whole story.
fn simulate(seed: u64, Venue { server, env, project }: Venue) -> (Tally, Result<(), String>) {
    let mut rng = Rng::with_seed(seed);
    let rig = Rig { wire: &server, env, dir: TempDir::new().unwrap() };
    let stage = Stage::set(project, rig.dir.path(), rng.fork());
    let numbers = Vec::from_iter(stage.tracks.iter().map(|it| it.request.number().to_string()));
    let shared = Arc::new(Mutex::new(stage));
    let stage = shared.clone();
    rig.wire.intercept(move |request| stage.lock().unwrap().intercept(request));

    for _ in 0..rng.u8(1..=3) {
        match rng.u8(..3) {
            0 => sweep_in_peace(&rig, &shared),
            1 => _ = run_gate(&rig, &shared, &["--all"], true),
            _ => _ = run_gate(&rig, &shared, &["--mr", &numbers[rng.usize(..numbers.len())]], true),
        }
        shared.lock().unwrap().play_events();
    }
    sweep_in_peace(&rig, &shared);

    let stage = shared.lock().unwrap();
    let story = |breach| format!("seed {seed}: {breach}\n{}", stage.story.join("\n"));
    (stage.tally.clone(), stage.breaches.first().map(story).map_or(Ok(()), Err))
}

fn run_all(runs: u64, simulate: impl Fn(u64) -> (Tally, Result<(), String>) + Sync) {
    let (first, runs) = (setting("CHARTER_SIM_SEED", 0), setting("CHARTER_SIM_RUNS", runs));
    let (next, results) = (AtomicU64::new(first), Mutex::new((Tally::new(), Vec::new())));
    let work = || {
        let seeds = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        for seed in seeds.take_while(|seed| *seed < first + runs) {
            let (tally, result) = simulate(seed);
            let (total, failures) = &mut *results.lock().unwrap();
            tally.into_iter().for_each(|(what, count)| *total.entry(what).or_default() += count);
            failures.extend(result.err());
        }
    };
    // A run spends much of its time waiting to retry.
    let threads = 3 * thread::available_parallelism().map_or(1, usize::from);
    thread::scope(|scope| (0..threads).for_each(|_| _ = scope.spawn(work)));

    let (tally, failures) = results.into_inner().unwrap();
    println!("{runs} runs from seed {first}: {} failed; {tally:?}", failures.len());
    let headlines: Vec<_> = failures.iter().filter_map(|failure| failure.lines().next()).collect();
    assert!(failures.is_empty(), "{}\n\n{}", headlines.join("\n"), failures[0]);
}

/// Some run must notice `lie`, and for the right reason. The search starts at a seed that is known
/// to, which only saves time.
fn is_noticed<S>(start: fn(fn(&mut S)) -> Venue, lie: fn(&mut S), first_seed: u64, breach: &str) {
    let is_caught = |seed: &u64| {
        let failure = simulate(*seed, start(lie)).1.err();
        failure.is_some_and(|story| story.lines().next().unwrap().contains(breach))
    };
    let seed = (first_seed..first_seed + 1_000).find(is_caught).expect("no run noticed");
    println!("seed {seed} noticed that {breach}");
    assert_eq!(simulate(seed, start(|_| ())).1, Ok(()), "it fails without the lie too");
}
