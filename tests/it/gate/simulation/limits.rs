//! Caps, windows and suspension, while several gates run at once and some are killed.

use std::process::{Child, Stdio};
use std::sync::{Arc, Mutex};

use charter_testkit::*;
use fastrand::Rng;

use super::run_all;
use super::stage::Tally;
use crate::gate::team::{Team, closed_window};
use crate::gate::windows::freeze;

struct World {
    team: Team,
    credits_cap: usize,
    merges_cap: usize,
    /// Each with its credits.
    requests: Vec<(MergeRequest, usize)>,
    reverted: Vec<u64>,
    is_outside_window: bool,
    is_frozen: bool,
    is_suspended: bool,
    /// Each gate keeps a ledger of its own, which must be noticed.
    shares_nothing: bool,
    tally: Tally,
}

impl World {
    fn write_charter(&self) {
        let Self { credits_cap, merges_cap, .. } = self;
        let window = if self.is_outside_window { closed_window() } else { String::new() };
        self.team.set_charter(&format!(
            "caps: [{{credits: {credits_cap}, per: month}}, {{merges: {merges_cap}, per: month}}]\n\
             on_failure: {{suspend_after: 1}}\n{window}"
        ));
    }

    fn in_state(&self, state: &str) -> Vec<(MergeRequest, usize)> {
        self.requests.iter().filter(|it| it.0.state() == state).cloned().collect()
    }

    fn may_merge(&self) -> bool {
        !(self.is_outside_window || self.is_frozen || self.is_suspended)
    }

    fn count(&mut self, what: &'static str) {
        *self.tally.entry(what).or_default() += 1;
    }

    fn play_an_event(&mut self, rng: &mut Rng) {
        let merged =
            self.in_state("merged").into_iter().find(|it| !self.reverted.contains(&it.0.iid));
        match (rng.u8(..6), merged, self.in_state("opened").pop()) {
            (0, ..) => {
                self.is_outside_window ^= true;
                self.write_charter();
            }
            (1, ..) => {
                self.is_frozen ^= true;
                let freezes = Vec::from_iter(self.is_frozen.then(|| freeze("UTC")));
                self.team.rig.project.settings(|it| it.freezes = freezes);
            }
            (2 | 3, _, Some((open, _))) if self.is_suspended => {
                open.comment(OWNER, &format!("charter resume {BUILDER}"));
                // It counts once a gate has read it.
                self.is_suspended = false;
                self.team.gate(&open);
                self.count("resumes");
            }
            (2..=4, Some((merged, _)), _) => {
                self.team.revert(&merged);
                self.reverted.push(merged.iid);
                self.is_suspended = true;
                self.count("bad merges");
            }
            _ => {}
        }
    }

    /// One gate for each open request. At some of their writes, one of them is killed.
    fn race(&mut self, rng: &mut Rng) {
        let gates: Arc<Mutex<Vec<Child>>> = Arc::default();
        let (victims, mut fate) = (gates.clone(), rng.fork());
        self.team.rig.gitlab.intercept(move |request| {
            if request.method == "PUT" && fate.u8(..5) == 0 {
                fate.choice(victims.lock().unwrap().iter_mut())?.kill().unwrap();
            }
            None
        });
        for (request, _) in self.in_state("opened") {
            let mut gate = self.team.command("gate").command;
            if self.shares_nothing {
                let own = self.team.rig.dir.path().join(request.iid.to_string());
                std::fs::create_dir_all(&own).unwrap();
                gate.current_dir(own);
            }
            gate.args(["--mr", &request.iid.to_string(), "--wait", "0"]);
            gates
                .lock()
                .unwrap()
                .push(gate.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
        }
        while gates.lock().unwrap().iter_mut().any(|gate| gate.try_wait().unwrap().is_none()) {
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
        let mut ended = std::mem::take(&mut *gates.lock().unwrap());
        let kills = ended
            .iter_mut()
            .filter_map(|gate| gate.wait().ok())
            .filter(|it| it.code().is_none())
            .count();
        *self.tally.entry("kills").or_default() += kills;
        self.team.rig.gitlab.wait_until_idle();
        self.team.rig.gitlab.heal();
    }

    fn check_caps(&self) -> Result<(), String> {
        let merged = self.in_state("merged");
        let credits: usize = merged.iter().map(|it| it.1).sum();
        match merged.len() > self.merges_cap || credits > self.credits_cap {
            true => Err(format!("over a cap: {} merges for {credits} credits", merged.len())),
            false => Ok(()),
        }
    }

    /// After sweeps in peace, whatever is unmerged has a true reason, and shows one.
    fn check_rest(&self) -> Result<(), String> {
        let all: usize = self.requests.iter().map(|it| it.1).sum();
        let has_room = all <= self.credits_cap && self.in_state("merged").len() < self.merges_cap;
        for (request, _) in self.in_state("opened") {
            if has_room && self.may_merge() || request.notes_by(GATE).is_empty() {
                return Err(format!("!{} is held for no reason", request.iid));
            }
        }
        Ok(())
    }

    fn play(&mut self, rng: &mut Rng) -> Result<(), String> {
        self.write_charter();
        for _ in 0..rng.u8(2..=3) {
            for _ in 0..rng.u8(1..=2) {
                let credits = 5 * rng.usize(1..=4);
                self.requests.push((self.team.change(credits).open(), credits));
            }
            let before = self.in_state("merged").len();
            self.race(rng);
            self.check_caps()?;
            if !self.may_merge() && self.in_state("merged").len() > before {
                return Err("a merge in a closed window, a freeze or a suspension".into());
            }
            self.play_an_event(rng);
        }
        // The first sweep may give back a merge that the second then takes.
        self.team.sweep();
        self.team.sweep();
        *self.tally.entry("merges").or_default() += self.in_state("merged").len();
        self.check_caps().and_then(|()| self.check_rest())
    }
}

fn simulate(seed: u64, shares_nothing: bool) -> (Tally, Result<(), String>) {
    let mut rng = Rng::with_seed(seed);
    let mut world = World {
        team: Team::new(""),
        credits_cap: rng.choice([20, 35, 50, 200]).unwrap(),
        merges_cap: rng.choice([1, 2, 3, 9]).unwrap(),
        requests: Vec::new(),
        reverted: Vec::new(),
        is_outside_window: false,
        is_frozen: false,
        is_suspended: false,
        shares_nothing,
        tally: Tally::new(),
    };
    let result = world.play(&mut rng).map_err(|breach| format!("seed {seed}: {breach}"));
    (world.tally, result)
}

#[test]
fn no_race_gets_past_a_cap_a_window_or_a_suspension() {
    run_all(8, |seed| simulate(seed, false));
}

#[test]
fn it_fails_when_the_gates_share_no_ledger() {
    assert!((0..100).any(|seed| simulate(seed, true).1.is_err_and(|it| it.contains("over a cap"))));
}
