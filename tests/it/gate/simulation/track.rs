//! One request on a stand-in, kept in step with its truth.

use std::collections::HashMap;

use fastrand::Rng;

use super::host::{HostProject, HostRequest};
use super::model::*;
use super::oracle::Reading;

pub struct Track {
    pub request: Box<dyn HostRequest>,
    pub truth: Truth,
    /// Its place among the requests, which names its files.
    n: usize,
    /// Of each head that it has had, by the short id that a note shows.
    contents: HashMap<String, Content>,
    acceptances: Vec<(u64, String)>,
    /// Nothing has happened since a gate ran in peace.
    pub is_settled: bool,
    /// The truth at each request that the present gate had answered.
    pub readings: Vec<Reading>,
    /// How many calls to merge have been checked.
    pub asks: usize,
}

impl Track {
    pub fn open(project: &dyn HostProject, n: usize, rng: &mut Rng) -> Self {
        use Who::*;
        let (branch, content) = (format!("work-{n}"), Content::random(rng));
        let first =
            pick(rng, &[(12, None), (1, Some(Developer)), (1, Some(Owner)), (1, Some(Medic))]);
        let pushers: Vec<_> = first.into_iter().chain([Builder]).collect();
        let push = |by: &Who| project.commit(&branch, content.commit(n).by(project.login(*by)));
        let head = pushers.iter().map(push).collect::<Vec<_>>().pop().unwrap();
        let mut track = Self {
            request: project.open(&branch),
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
            n,
            acceptances: Vec::new(),
            is_settled: false,
            readings: Vec::new(),
            asks: 0,
        };
        track.request.run(Pipelines::random(rng), &mut track.truth);
        track
    }

    pub fn play(&mut self, project: &dyn HostProject, event: Event) {
        match event {
            Event::Push(by, content, pipelines) => {
                self.push(project, by, content);
                self.request.run(pipelines, &mut self.truth);
            }
            Event::PushOverDeveloper { is_blurred, content, pipelines } => {
                self.push(project, Who::Developer, content);
                if is_blurred {
                    self.request.blur_last_push();
                }
                self.play(project, Event::Push(Who::Builder, content, pipelines));
            }
            Event::Retarget(target) if target != self.truth.target => {
                self.request.retarget(target.branch(), &mut self.truth);
                self.truth.target = target;
                self.truth.accepted.iter_mut().for_each(|it| it.is_binding = false);
            }
            Event::NewPipeline(pipelines) => self.request.run(pipelines, &mut self.truth),
            Event::Accept => _ = self.accept(),
            Event::DeleteAcceptances => {
                self.acceptances.drain(..).for_each(|(id, _)| self.request.delete_comment(id));
                self.truth.accepted.clear();
            }
            Event::EditAcceptances => {
                let forged = self
                    .offered_line()
                    .and_then(|line| Some((self.request.comment_as_owner("Why?")?, line)));
                for (id, line) in self.acceptances.drain(..).chain(forged) {
                    self.request.edit_as_builder(id, &format!("{line}, really"));
                }
                self.truth.accepted.clear();
            }
            Event::Retarget(_) | Event::EditCharter(..) => {}
            _ => self.request.play(event, &mut self.truth),
        }
        let pipelines = &mut self.truth.pipelines;
        match (event, pipelines.jobs) {
            (Event::RetryChild(side), _) => pipelines.child = Some(side),
            (Event::RetryTwin(side), _) => pipelines.twin = Some(side),
            (Event::Finish, Jobs::Running | Jobs::Waking) => pipelines.jobs = Jobs::Green,
            _ => {}
        }
    }

    fn push(&mut self, project: &dyn HostProject, by: Who, content: Content) {
        let head = self.request.push(content.commit(self.n).by(project.login(by)));
        self.contents.insert(head[..8].to_owned(), content);
        self.truth.pushers.push(by);
        (self.truth.head, self.truth.content) = (head, content);
        (self.truth.pipelines, self.truth.train_failed) = (Pipelines::NONE, false);
    }

    fn offered_line(&self) -> Option<String> {
        let shown = self.request.shown();
        let line = shown.main_note()?.lines().find(|line| line.starts_with("charter accept"))?;
        Some(line.replace("<reason>", "fine"))
    }

    /// The owner goes by the commit in the gate's note, and by the target that the gate named last.
    fn accept(&mut self) -> Option<()> {
        let (shown, line) = (self.request.shown(), self.offered_line()?);
        let content = *self.contents.get(shown.main_note()?.split("Commit `").nth(1)?.get(..8)?)?;
        let (latest, _) = shown.notes.iter().max_by_key(|(_, at)| at)?;
        let is_named = |it: &Target| latest.contains(&format!("into `{}`", it.branch()));
        let target = Target::ALL.into_iter().find(is_named)?;
        let has_clean_reports =
            !matches!(self.truth.pipelines.jobs, Jobs::RedTests | Jobs::Missing);
        let is_binding = self.is_settled && has_clean_reports;
        self.acceptances.extend(self.request.comment_as_owner(&line).map(|id| (id, line)));
        self.truth.accepted.push(Accepted { content, target, is_binding });
        Some(())
    }
}
