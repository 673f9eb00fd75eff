//! The simulation on GitLab, with merged results and merge trains.

use charter_testkit::*;
use fastrand::Rng;

use super::host::*;
use super::model::*;
use super::{is_noticed, run_all, simulate};

fn start(lie: fn(&mut Server)) -> Venue {
    let gitlab = GitLab::start();
    gitlab.server(lie);
    let project = Box::new(Shop { project: gitlab.project("acme/shop"), merged_results: false });
    Venue { env: gitlab.env(), project, server: Box::new(gitlab) }
}

fn login(who: Who) -> &'static str {
    [BUILDER, MEDIC, OWNER, DEVELOPER][who as usize]
}

struct Shop {
    project: Project,
    merged_results: bool,
}

impl HostProject for Shop {
    fn host(&self) -> Host {
        Host::GitLab
    }

    fn login(&self, who: Who) -> &'static str {
        login(who)
    }

    fn charter(&self) -> &'static str {
        CHARTER
    }

    fn set_up(&mut self, _: bool, rng: &mut Rng) -> String {
        let [merged_results, trains] = [4, 5].map(|odds| rng.u8(..odds) == 0);
        self.project.settings(|settings| settings.merge_trains = trains);
        self.merged_results = merged_results || trains;
        format!("merged results {merged_results}, trains {trains}")
    }

    fn commit(&self, branch: &str, commit: Commit) -> String {
        self.project.commit(branch, commit)
    }

    fn branch_from_main(&self, branch: &str) {
        self.project.branch(branch, "main");
    }

    fn git_dir(&self) -> String {
        self.project.git_dir()
    }

    fn open(&self, branch: &str) -> Box<dyn HostRequest> {
        let request = self.project.change().branch(branch).no_ci().open();
        let (project, merged_results) = (self.project.clone(), self.merged_results);
        Box::new(Work { project, request, merged_results, own: None, twin: None })
    }

    fn rate_limit(&self, _: bool, _: &mut Rng) -> Fault {
        Fault::status(429, Some(0))
    }
}

struct Work {
    project: Project,
    request: MergeRequest,
    merged_results: bool,
    own: Option<Pipeline>,
    twin: Option<Pipeline>,
}

impl Work {
    fn train(&self) -> Option<Pipeline> {
        let head = self.request.armed().and(self.own.as_ref()).map(|_| self.request.pipeline());
        head.filter(|head| head.record().git_ref.ends_with("/train") && head.status() == "running")
    }
}

impl HostRequest for Work {
    fn number(&self) -> u64 {
        self.request.iid
    }

    fn shown(&self) -> Shown {
        let (request, topic) = (&self.request, self.request.topic());
        Shown {
            is_open: topic.state == "opened",
            labels: topic.labels,
            issue_labels: request.issue().labels(),
            armed: request.armed(),
            is_armed_by_writer: false,
            is_merged_by_writer: false,
            approved: !request.approvers().is_empty(),
            calls: topic.notified.len(),
            notes: request.notes_by(GATE).into_iter().map(|it| (it.body, it.updated_at)).collect(),
        }
    }

    fn asks(&self) -> Vec<Ask> {
        let attempts = self.request.merge_attempts().into_iter();
        attempts.map(|it| Ask::new(&it.params, it.head, it.outcome)).collect()
    }

    fn push(&mut self, commit: Commit) -> String {
        (self.own, self.twin) = (None, None);
        self.request.push(commit)
    }

    fn blur_last_push(&self) {
        self.project.collapse_last_push();
    }

    fn retarget(&mut self, branch: &str, _: &mut Truth) {
        self.request.retarget(branch);
    }

    /// A commit has one branch pipeline at most.
    fn run(&mut self, mut pipelines: Pipelines, truth: &mut Truth) {
        let Some(ci) = pipelines.jobs.ci() else { return };
        let by = login(*truth.pushers.last().unwrap());
        match (&self.twin, pipelines.twin) {
            (None, Some(side)) => {
                let ci = Ci::of([side.job("scan")]).by(by);
                self.twin = Some(self.project.run(&self.request.source_branch(), ci));
            }
            _ => pipelines.twin = truth.pipelines.twin,
        }
        let ci = match pipelines.child.map(|side| Ci::of([side.job("e2e")])) {
            Some(child) if pipelines.child_may_fail => ci.child("more", child.optional()),
            Some(child) => ci.child("more", child),
            None => ci,
        };
        let ci = if self.merged_results { ci.merged_result() } else { ci };
        self.own = Some(self.request.run(ci.by(by)));
        (truth.pipelines, truth.train_failed) = (pipelines, false);
    }

    fn play(&mut self, event: Event, truth: &mut Truth) {
        match event {
            Event::RetryChild(side) => {
                self.own.iter().for_each(|own| own.child("more").add_job(side.job("e2e")))
            }
            Event::RetryTwin(side) => {
                self.twin.iter().for_each(|twin| twin.add_job(side.job("scan")))
            }
            Event::Finish => self.train().iter().chain(&self.own).for_each(Pipeline::finish),
            Event::FailTrain => {
                if let Some(train) = self.train() {
                    train.set_job("test", "failed");
                    train.finish();
                    truth.train_failed = true;
                }
            }
            other => unreachable!("{other:?}"),
        }
    }

    fn comment_as_owner(&self, body: &str) -> Option<u64> {
        self.request.comment(OWNER, body)
    }

    fn edit_as_builder(&self, comment: u64, body: &str) {
        self.request.edit_comment(comment, BUILDER, body);
    }

    fn delete_comment(&self, comment: u64) {
        self.request.delete_comment(comment);
    }
}

#[test]
fn no_interleaving_breaks_the_guarantee() {
    run_all(30, |seed| simulate(seed, start(|_| ())));
}

#[test]
fn it_fails_without_the_pin() {
    is_noticed(start, |server| server.ignore_pin = true, 24, "a commit that was not judged");
}

#[test]
fn it_fails_when_the_gate_is_blind_to_pipelines() {
    is_noticed(start, |server| server.show_all_green = true, 2, "had not passed");
}

#[test]
fn it_fails_when_a_developers_push_is_credited_to_the_agent() {
    is_noticed(start, |server| server.hide_pushers = true, 9, "no agent's or owner's");
}

#[test]
fn it_fails_when_a_child_pipeline_counts_as_its_parent_does() {
    is_noticed(start, |server| server.hide_bridges = true, 21, "had not passed");
}

#[test]
fn it_fails_when_an_acceptance_outlives_its_target() {
    is_noticed(start, |server| server.hide_retargets = true, 19, "acceptances that were read last");
}

#[test]
fn it_fails_when_a_sweep_overlooks_the_branch_pipeline() {
    let lie = |server: &mut Server| server.freeze_listed_branch_pipelines = true;
    is_noticed(start, lie, 49, "a sweep decides otherwise");
}
