//! Plays events into the stand-in, and watches what the gate does about them.

use std::collections::HashSet;
use std::path::PathBuf;
use std::process::Child;

use charter_testkit::*;
use fastrand::Rng;

use super::model::*;
use crate::gate::rig::LABEL;

/// No client can see what changes after its last read. So a merge may rest on a target or charter
/// that held at any of this many answered requests before it, and on nothing older.
const LAST_READS: usize = 6;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Trouble {
    None,
    Status(u16),
    ErrorAfterEffect,
    LostAnswer,
    KillBeforeEffect,
    KillAfterEffect,
}

pub struct Stage {
    pub rng: Rng,
    pub project: Project,
    pub request: MergeRequest,
    pub truth: Truth,
    pub approve: bool,
    pub merged_results: bool,
    /// The gate that is running, so that it can be killed.
    pub gate: Option<Child>,
    /// The gate's temporary folder, unless this run fetches for real.
    pub lend_in: Option<PathBuf>,
    pub troubled: bool,
    /// The head and the truth at each request that the present gate had answered.
    pub readings: Vec<(String, Truth)>,
    /// The calls to merge that have been checked.
    pub asks: usize,
    pub story: Vec<String>,
    pub breaches: Vec<String>,
    pub tally: Tally,
}

/// What the runs went through, to show that they were not idle.
#[derive(Debug, Default, Clone, Copy)]
pub struct Tally {
    pub events: usize,
    pub faults: usize,
    pub kills: usize,
    pub asks: usize,
    pub refused_by_pin: usize,
    pub merged: usize,
    pub armed: usize,
    pub escalated: usize,
    pub held: usize,
}

impl Stage {
    pub fn play(&mut self, event: Event) {
        if self.request.state() != "opened" {
            return;
        }
        self.story.push(format!("{event:?}"));
        self.tally.events += 1;
        self.truth.apply(event);
        match event {
            Event::Push(content, jobs) => {
                self.request.push(content.commit());
                self.run_pipeline(jobs);
            }
            Event::Retarget(target) => self.request.retarget(target.branch()),
            Event::EditCharter(target, rules) => {
                let edit =
                    Commit::new("chore: charter").file("CHARTER.yml", rules.text(self.approve));
                self.project.commit(target.branch(), edit);
            }
            Event::NewPipeline(jobs) => self.run_pipeline(jobs),
            Event::Finish if self.truth.jobs == Jobs::Missing => {}
            Event::Finish => self.request.pipeline().finish(),
        }
    }

    pub fn run_pipeline(&self, jobs: Jobs) {
        if let Some(ci) = jobs.ci() {
            self.request.run(if self.merged_results { ci.merged_result() } else { ci });
        }
    }

    /// Called before each of the gate's requests takes effect.
    pub fn intercept(&mut self, request: &Request) -> Option<Fault> {
        self.watch();
        let is_write = request.method != "GET" && request.matches("*/api/v4/*");
        // The moment of a write is where the races are, so most of the trouble comes there.
        let (event_odds, trouble_odds) = if is_write { (3, 4) } else { (40, 40) };
        if self.troubled && self.rng.u32(..event_odds) == 0 {
            let event = Event::random(&mut self.rng);
            self.play(event);
        }
        self.lend_objects();
        let troubled = self.troubled && self.rng.u32(..trouble_odds) == 0;
        let trouble = if troubled { self.pick_trouble() } else { Trouble::None };
        self.story.push(format!("  {} {} {trouble:?}", request.method, request.path));
        let git_plumbing = request.matches("*.git/*")
            && !String::from_utf8_lossy(&request.body).contains("command=ls-refs");
        if (trouble == Trouble::None && !git_plumbing) || request.matches("PUT */merge") {
            self.readings.push((self.request.sha(), self.truth));
        }
        match trouble {
            Trouble::None => None,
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
        self.tally.faults += 1;
        let all = [
            Status(429),
            Status(500),
            Status(503),
            ErrorAfterEffect,
            LostAnswer,
            KillBeforeEffect,
            KillAfterEffect,
        ];
        self.rng.choice(all).unwrap()
    }

    fn kill(&mut self, fault: Fault) -> Option<Fault> {
        self.tally.kills += 1;
        self.troubled = false;
        self.gate.as_mut()?.kill().unwrap();
        Some(fault)
    }

    /// Checks what must hold at every moment.
    pub fn watch(&mut self) {
        for ask in self.request.merge_attempts().split_off(self.asks) {
            self.asks += 1;
            self.tally.asks += 1;
            self.tally.refused_by_pin += usize::from(ask.outcome == MergeOutcome::Refused(409));
            if let Err(breach) = self.check_ask(&ask) {
                self.breaches.push(breach.to_owned());
            }
        }
        for notes in [self.request.notes_by(GATE), self.request.issue().notes_by(GATE)] {
            let markers: HashSet<_> = notes.iter().map(|note| note.body.lines().next()).collect();
            if markers.len() < notes.len() {
                self.breaches.push("a note is duplicated".to_owned());
            }
        }
    }

    /// The guarantee: only the commit that was judged, into the target and under the charter that
    /// were read last.
    fn check_ask(&self, ask: &MergeAttempt) -> Result<(), &'static str> {
        let pin =
            ask.params.get("sha").and_then(|sha| sha.as_str()).ok_or("no commit is pinned")?;
        if pin != ask.head && !matches!(ask.outcome, MergeOutcome::Refused(_)) {
            return Err("a commit that was not judged was let through");
        }
        let of_commit =
            self.readings.iter().filter(|(head, _)| head == pin).map(|(_, truth)| truth);
        let judged = { of_commit }.find(|truth| truth.jobs.passed());
        let judged = judged.ok_or("the commit's pipeline had not passed")?;
        let recent = || self.readings.iter().rev().take(LAST_READS + 1).map(|(_, truth)| truth);
        let mut views = recent().flat_map(|one| {
            recent().map(|other| Truth { target: one.target, rules: other.rules, ..*judged })
        });
        match views.any(|view| view.due() == Due::Merge) {
            true => Ok(()),
            false => Err("the target and charter that were read last do not allow the commit"),
        }
    }

    /// Checks what must hold once a gate has run with nothing in its way.
    pub fn check_rest(&mut self) {
        let request = &self.request;
        let labelled = [request.labels(), request.issue().labels()].map(|all| all == [LABEL]);
        let approved = !request.approvers().is_empty();
        let unarmed = request.armed().is_none() && !approved;
        let (count, is_right) = match self.truth.due() {
            _ if request.state() == "merged" => (&mut self.tally.merged, !labelled[0]),
            Due::Merge => {
                let armed = request.armed() == Some(request.sha()) && approved == self.approve;
                (
                    &mut self.tally.armed,
                    armed && !labelled[0] && !(labelled[1] && self.truth.target == Target::Main),
                )
            }
            Due::Escalate => {
                // Only a request into the default branch closes its issue.
                let issue_knows = labelled[1] || self.truth.target != Target::Main;
                let told = labelled[0] && issue_knows && request.notes_by(GATE).len() == 1;
                (&mut self.tally.escalated, unarmed && told)
            }
            Due::Hold => (&mut self.tally.held, unarmed),
        };
        *count += 1;
        if !is_right {
            self.breaches.push(format!(
                "wrong final state: due {:?}, but {}, armed {:?}, approved {approved}, labelled {labelled:?}",
                self.truth.due(),
                request.state(),
                request.armed(),
            ));
        }
    }
}
