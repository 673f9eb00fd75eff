//! One merge request on the stand-in, kept in step with its truth.

use std::collections::HashMap;

use charter_testkit::*;
use fastrand::Rng;

use super::model::*;
use super::oracle::{self, Reading};

pub struct Track {
    project: Project,
    pub request: MergeRequest,
    pub truth: Truth,
    merged_results: bool,
    own: Option<Pipeline>,
    twin: Option<Pipeline>,
    /// Of each head that it has had, by the short id that a note shows.
    contents: HashMap<String, Content>,
    acceptances: Vec<u64>,
    /// Nothing has happened since a gate ran in peace.
    pub is_settled: bool,
    /// The truth at each request that the present gate had answered.
    pub readings: Vec<Reading>,
    /// How many calls to merge have been checked.
    pub asks: usize,
}

impl Track {
    pub fn open(project: &Project, n: usize, merged_results: bool, rng: &mut Rng) -> Self {
        let (branch, content) = (format!("work-{n}"), Content::random(rng));
        let first =
            pick(rng, &[(12, None), (1, Some(DEVELOPER)), (1, Some(OWNER)), (1, Some(MEDIC))]);
        let pushers: Vec<_> = first.into_iter().chain([BUILDER]).collect();
        for by in &pushers {
            project.commit(&branch, content.commit(n).by(by));
        }
        let request = project.change().branch(&branch).no_ci().open();
        let head = request.sha();
        let mut track = Self {
            project: project.clone(),
            contents: HashMap::from([(head[..8].to_owned(), content)]),
            truth: Truth {
                head,
                content,
                pushers,
                pipelines: Pipelines::NONE,
                train_failed: false,
                target: Target::Main,
                accepted: Vec::new(),
            },
            request,
            merged_results,
            own: None,
            twin: None,
            acceptances: Vec::new(),
            is_settled: false,
            readings: Vec::new(),
            asks: 0,
        };
        track.run(Pipelines::random(rng));
        track
    }

    pub fn play(&mut self, event: Event) {
        match event {
            Event::Push(by, content, pipelines) => {
                self.push(by, content);
                self.run(pipelines);
            }
            Event::PushOverDeveloper { is_collapsed, content, pipelines } => {
                self.push(DEVELOPER, content);
                if is_collapsed {
                    self.project.collapse_last_push();
                }
                self.push(BUILDER, content);
                self.run(pipelines);
            }
            Event::Retarget(target) if target != self.truth.target => {
                self.request.retarget(target.branch());
                self.truth.target = target;
                self.truth.accepted.iter_mut().for_each(|it| it.is_binding = false);
            }
            Event::NewPipeline(pipelines) => self.run(pipelines),
            Event::RetryChild(side) => {
                self.own.iter().for_each(|own| own.child("more").add_job(side.job("e2e")));
                self.truth.pipelines.child = Some(side);
            }
            Event::RetryTwin(side) => {
                self.twin.iter().for_each(|twin| twin.add_job(side.job("scan")));
                self.truth.pipelines.twin = Some(side);
            }
            Event::Finish => {
                self.train().iter().chain(&self.own).for_each(Pipeline::finish);
                if matches!(self.truth.pipelines.jobs, Jobs::Running | Jobs::Waking) {
                    self.truth.pipelines.jobs = Jobs::Green;
                }
            }
            Event::FailTrain => {
                if let Some(train) = self.train() {
                    train.set_job("test", "failed");
                    train.finish();
                    self.truth.train_failed = true;
                }
            }
            Event::Accept => _ = self.accept(),
            Event::DeleteAcceptances => {
                self.acceptances.drain(..).for_each(|note| self.request.delete_comment(note));
                self.truth.accepted.clear();
            }
            Event::Retarget(_) | Event::EditCharter(..) => {}
        }
    }

    fn push(&mut self, by: &'static str, content: Content) {
        let head = self.request.push(content.commit(self.request.iid as usize).by(by));
        self.contents.insert(head[..8].to_owned(), content);
        self.truth.pushers.push(by);
        (self.truth.head, self.truth.content) = (head, content);
        (self.truth.pipelines, self.truth.train_failed) = (Pipelines::NONE, false);
        (self.own, self.twin) = (None, None);
    }

    /// A commit has one branch pipeline at most.
    fn run(&mut self, mut pipelines: Pipelines) {
        let Some(ci) = pipelines.ci() else { return };
        let by = self.truth.pushers.last().unwrap();
        match (&self.twin, pipelines.twin) {
            (None, Some(side)) => {
                let ci = Ci::of([side.job("scan")]).by(by);
                self.twin = Some(self.project.run(&self.request.source_branch(), ci));
            }
            _ => pipelines.twin = self.truth.pipelines.twin,
        }
        let ci = if self.merged_results { ci.merged_result() } else { ci };
        self.own = Some(self.request.run(ci.by(by)));
        (self.truth.pipelines, self.truth.train_failed) = (pipelines, false);
    }

    fn train(&self) -> Option<Pipeline> {
        let head = self.request.armed().and(self.own.as_ref()).map(|_| self.request.pipeline());
        head.filter(|head| head.record().git_ref.ends_with("/train") && head.status() == "running")
    }

    /// The owner goes by the commit in the gate's note, and by the target that the gate named last.
    fn accept(&mut self) -> Option<()> {
        let note = oracle::main_note(&self.request)?.body;
        let line = note.lines().find(|line| line.starts_with("charter accept"))?;
        let content = *self.contents.get(note.split("Commit `").nth(1)?.get(..8)?)?;
        let latest = self.request.notes_by(GATE).into_iter().max_by_key(|note| note.updated_at)?;
        let is_named = |it: &Target| latest.body.contains(&format!("into `{}`", it.branch()));
        let target = Target::ALL.into_iter().find(is_named)?;
        let is_binding = self.is_settled && self.truth.pipelines.jobs != Jobs::RedTests;
        self.acceptances.extend(self.request.comment(OWNER, &line.replace("<reason>", "fine")));
        self.truth.accepted.push(Accepted { content, target, is_binding });
        Some(())
    }
}
