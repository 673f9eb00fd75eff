//! Plays events and faults into the stand-in, and shows the oracle what the gate does about them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Child;

use charter_testkit::{Commit, Fault, Request, Response};
use fastrand::Rng;

use super::host::HostProject;
use super::model::*;
use super::oracle;
use super::track::Track;
use crate::gate::rig::LABEL;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Trouble {
    RateLimit,
    Status(u16),
    ErrorAfterEffect,
    LostAnswer,
    KillBeforeEffect,
    KillAfterEffect,
}

/// What the runs went through, to show that they were not idle.
pub type Tally = BTreeMap<&'static str, usize>;

pub struct Stage {
    rng: Rng,
    /// For the odds at each read, so that one more read in the gate leaves most runs as they were.
    read_rng: Rng,
    project: Box<dyn HostProject>,
    pub tracks: Vec<Track>,
    pub charters: Charters,
    approves: bool,
    /// The gate that is running, so that it can be killed.
    pub gate: Option<Child>,
    /// The gate's temporary folder, unless this run fetches for real.
    lend_in: Option<PathBuf>,
    pub troubled: bool,
    pub story: Vec<String>,
    pub breaches: Vec<String>,
    pub tally: Tally,
}

impl Stage {
    pub fn set(mut project: Box<dyn HostProject>, dir: &Path, mut rng: Rng) -> Self {
        let approves = rng.u8(..4) == 0;
        let mut story =
            vec![format!("approves {approves}, {}", project.set_up(approves, &mut rng))];
        write_charter(&*project, Target::Main, Rules::Loose, approves);
        for target in Target::ALL {
            project.branch_from_main(target.branch());
        }
        let tracks: Vec<_> = (1..=pick(&mut rng, &[(3, 1), (1, 2)]))
            .map(|n| Track::open(&*project, n, &mut rng))
            .collect();
        story.extend(tracks.iter().map(|track| format!("{:?}", track.truth)));
        Self {
            lend_in: (rng.u8(..50) > 0).then(|| dir.to_owned()),
            read_rng: rng.fork(),
            rng,
            project,
            tracks,
            charters: [Rules::Loose; 3],
            approves,
            gate: None,
            troubled: false,
            story,
            breaches: Vec::new(),
            tally: Tally::new(),
        }
    }

    pub fn count(&mut self, what: &'static str) {
        *self.tally.entry(what).or_default() += 1;
    }

    /// Between two runs of the gate. An owner often answers an escalation before all else.
    pub fn play_events(&mut self) {
        for at in 0..self.tracks.len() {
            if self.tracks[at].request.shown().labels == [LABEL] && self.rng.u8(..3) > 0 {
                self.play(at, Event::Accept);
            }
        }
        (0..self.rng.usize(..3 * self.tracks.len())).for_each(|_| self.play_an_event());
    }

    fn play_an_event(&mut self) {
        let at = self.rng.usize(..self.tracks.len());
        let event = Event::random(&mut self.rng, &self.tracks[at].truth, self.project.host());
        self.play(at, event);
    }

    fn play(&mut self, at: usize, event: Event) {
        let track = &mut self.tracks[at];
        if !track.request.shown().is_open {
            return;
        }
        self.story.push(format!("!{} {event:?}", track.request.number()));
        track.play(&*self.project, event);
        if let Event::EditCharter(target, rules) = event {
            write_charter(&*self.project, target, rules, self.approves);
            self.charters[target as usize] = rules;
        }
        self.tracks.iter_mut().for_each(|track| track.is_settled = false);
        self.count("events");
    }

    /// Called before each of the gate's requests takes effect.
    pub fn intercept(&mut self, request: &Request) -> Option<Fault> {
        self.watch();
        let is_write = request.is_write();
        // The moment of a write is where the races are, so most of the trouble comes there.
        let (rng, odds) =
            if is_write { (&mut self.rng, [3, 4]) } else { (&mut self.read_rng, [40, 50]) };
        let [has_event, has_trouble] = odds.map(|odds| self.troubled && rng.u32(..odds) == 0);
        if has_event {
            self.play_an_event();
        }
        self.lend_objects();
        let trouble = has_trouble.then(|| self.pick_trouble());
        self.story.push(format!("  {} {} {trouble:?}", request.method, request.path));
        if trouble.is_none() && !request.matches("*.git/*") || is_write {
            for track in &mut self.tracks {
                track.readings.push((track.truth.clone(), self.charters));
            }
        }
        match trouble? {
            Trouble::RateLimit => {
                Some(self.project.rate_limit(request.matches("*/graphql"), &mut self.rng))
            }
            Trouble::Status(status) => Some(Fault::status(status, Some(0))),
            Trouble::ErrorAfterEffect => Some(Fault::AnswerAfterEffect(
                Response::error(504, "timeout").header("retry-after", 0),
            )),
            Trouble::LostAnswer => Some(Fault::LoseAnswer),
            Trouble::KillBeforeEffect => self.kill(Fault::Disconnect),
            Trouble::KillAfterEffect => self.kill(Fault::LoseAnswer),
        }
    }

    /// Fetching is most of what a run costs, so in most runs the gate's scratch repository is
    /// given the project's objects as git alternates, and finds nothing left to fetch.
    fn lend_objects(&self) {
        let Some(temporary) = &self.lend_in else { return };
        let objects = format!("{}/objects\n", self.project.git_dir());
        for scratch in std::fs::read_dir(temporary).unwrap() {
            let alternates = scratch.unwrap().path().join("objects/info/alternates");
            if !alternates.exists() {
                std::fs::write(alternates, &objects).ok();
            }
        }
    }

    fn pick_trouble(&mut self) -> Trouble {
        use Trouble::*;
        self.count("faults");
        let statuses = [RateLimit, Status(500), Status(503)];
        let others = [ErrorAfterEffect, LostAnswer, KillBeforeEffect, KillAfterEffect];
        self.rng.choice([&statuses[..], &others].concat()).unwrap()
    }

    fn kill(&mut self, fault: Fault) -> Option<Fault> {
        self.count("kills");
        self.troubled = false;
        self.gate.as_mut()?.kill().unwrap();
        Some(fault)
    }

    /// Checks what must hold at every moment.
    pub fn watch(&mut self) {
        let mut counts = Vec::new();
        for track in &mut self.tracks {
            for ask in track.request.asks().split_off(track.asks) {
                track.asks += 1;
                counts.push("requests to merge");
                counts.extend((ask.refusal == Some(409)).then_some("stopped by the pin"));
                counts.extend(
                    (!track.truth.accepted.is_empty()).then_some("asks after an acceptance"),
                );
                self.breaches
                    .extend(oracle::check_ask(&ask, &track.readings).err().map(Into::into));
            }
            self.breaches.extend(oracle::check_notes(&track.request.shown()).err().map(Into::into));
        }
        counts.into_iter().for_each(|what| self.count(what));
    }

    /// For when a gate has just visited every request with nothing in its way.
    pub fn check_rest(&mut self) {
        for track in &mut self.tracks {
            let now = (track.truth.clone(), self.charters);
            let found = oracle::check_rest(&track.request.shown(), &now, self.approves).err();
            self.breaches
                .extend(found.map(|breach| format!("!{}: {breach}", track.request.number())));
            track.is_settled = true;
        }
        self.count("states checked");
    }
}

fn write_charter(project: &dyn HostProject, target: Target, rules: Rules, approves: bool) {
    let text = rules.text(project.charter(), approves);
    project.commit(target.branch(), Commit::new("chore: charter").file("CHARTER.yml", text));
}
