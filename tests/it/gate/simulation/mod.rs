//! Seeded interleavings of pushes, retargets, charter edits, pipeline results, faults and kills.
//!
//! Each run starts the real binary once or twice amid trouble, and then once in peace.
//! `CHARTER_SIM_RUNS` sets how many runs there are and `CHARTER_SIM_SEED` the first one's seed.

mod model;
mod stage;

use std::io::Read;
use std::process::Stdio;
use std::sync::{Arc, Mutex};

use charter_testkit::*;
use fastrand::Rng;

use super::rig::Rig;
use model::*;
use stage::{Stage, Tally};

fn setting(name: &str, default: u64) -> u64 {
    let value = std::env::var(name).ok().filter(|value| !value.is_empty());
    value.map_or(default, |value| value.parse().expect(name))
}

fn set_stage(rig: &Rig, mut rng: Rng, tally: Tally) -> Stage {
    let (approve, merged_results) = (rng.u8(..4) == 0, rng.u8(..4) == 0);
    let truth = Truth {
        content: Content::random(&mut rng),
        jobs: Jobs::random(&mut rng),
        target: Target::Main,
        rules: [Rules::Loose; 3],
    };
    rig.project.set_charter(&Rules::Loose.text(approve));
    for target in Target::ALL {
        rig.project.branch(target.branch(), "main");
    }
    let request = rig.project.change().commit(truth.content.commit()).no_ci().open();
    let stage = Stage {
        lend_in: (rng.u8(..50) > 0).then(|| rig.dir.path().to_owned()),
        rng,
        project: rig.project.clone(),
        request,
        truth,
        approve,
        merged_results,
        gate: None,
        troubled: false,
        readings: Vec::new(),
        asks: 0,
        story: vec![format!("{truth:?}, approve {approve}, merged results {merged_results}")],
        breaches: Vec::new(),
        tally,
    };
    stage.run_pipeline(truth.jobs);
    stage
}

fn run_gate(rig: &Rig, shared: &Mutex<Stage>, troubled: bool) {
    let mut stage = shared.lock().unwrap();
    let which: &[&str] = if stage.rng.bool() { &["--all"] } else { &["--mr", "1"] };
    let mut command = rig.gate_command().command;
    command.args(which).args(["--wait", "0"]);
    let mut gate = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut stderr = gate.stderr.take().unwrap();
    stage.story.push(format!("gate {which:?}"));
    (stage.gate, stage.troubled, stage.readings) = (Some(gate), troubled, Vec::new());
    drop(stage);

    let mut said = String::new();
    stderr.read_to_string(&mut said).unwrap();
    let mut stage = shared.lock().unwrap();
    let code = stage.gate.take().unwrap().wait().unwrap().code();
    stage.story.push(format!("exit {code:?} {said}"));
    let may_fail = troubled || stage.truth.rules.contains(&Rules::Invalid);
    if code > Some(if may_fail { 2 } else { 1 }) {
        stage.breaches.push(format!("the gate exits with {code:?}"));
    }
    drop(stage);
    // A killed gate can be gone before its last request has taken effect.
    rig.gitlab.wait_until_idle();
    shared.lock().unwrap().watch();
}

/// One run. An error names the first breach and tells the whole story.
fn simulate(seed: u64, sabotage: fn(&mut Server), tally: &mut Tally) -> Result<(), String> {
    let mut rng = Rng::with_seed(seed);
    let rig = Rig::new();
    rig.gitlab.server(sabotage);
    let shared = Arc::new(Mutex::new(set_stage(&rig, rng.fork(), *tally)));
    let stage = shared.clone();
    rig.gitlab.intercept(move |request| stage.lock().unwrap().intercept(request));

    for _ in 0..pick(&mut rng, &[(3, 1), (1, 2)]) {
        run_gate(&rig, &shared, true);
        for _ in 0..rng.u8(..3) {
            shared.lock().unwrap().play(Event::random(&mut rng));
        }
    }
    run_gate(&rig, &shared, false);

    let mut stage = shared.lock().unwrap();
    stage.check_rest();
    *tally = stage.tally;
    match stage.breaches.first() {
        None => Ok(()),
        Some(breach) => Err(format!("seed {seed}: {breach}\n{}", stage.story.join("\n"))),
    }
}

#[test]
fn no_interleaving_breaks_the_guarantee() {
    let (first, runs) = (setting("CHARTER_SIM_SEED", 0), setting("CHARTER_SIM_RUNS", 40));
    let mut tally = Tally::default();
    let failures: Vec<_> =
        (first..first + runs).filter_map(|seed| simulate(seed, |_| (), &mut tally).err()).collect();
    println!("{runs} runs from seed {first}: {} failed; {tally:?}", failures.len());
    let headlines: Vec<_> = failures.iter().filter_map(|failure| failure.lines().next()).collect();
    assert!(failures.is_empty(), "{}\n\n{}", headlines.join("\n"), failures[0]);
}

/// Some run must notice `sabotage`, and for the right reason.
fn is_noticed(sabotage: fn(&mut Server), breach: &str) {
    let mut failures =
        (0..400).filter_map(|seed| simulate(seed, sabotage, &mut Tally::default()).err());
    assert!(failures.any(|failure| failure.contains(breach)));
}

#[test]
fn it_fails_without_the_pin() {
    is_noticed(|server| server.ignore_pin = true, "a commit that was not judged");
}

#[test]
fn it_fails_when_the_gate_is_blind_to_pipelines() {
    is_noticed(|server| server.show_all_green = true, "pipeline had not passed");
}
