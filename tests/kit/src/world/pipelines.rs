//! Starting pipelines, and their status.

use super::World;
use super::records::{JobRecord, PipelineRecord};
use crate::fixtures::ci::{Checkout, Ci, Job};

impl World {
    /// Starts `ci` where `place` says, unless `ci` names its own user or source.
    pub fn add_pipeline(&mut self, place: &PipelineRecord, ci: &Ci) -> u64 {
        let (id, now) = (self.pipelines.next_id(), self.now());
        let user = self.user(ci.user.as_ref().unwrap_or(&place.user)).username.clone();
        let source = ci.source.as_ref().unwrap_or(&place.source).clone();
        let place =
            PipelineRecord { user, source, created_at: now, updated_at: now, ..place.clone() };
        self.pipelines.rows.push(PipelineRecord { id, ..place.clone() });
        for job in &ci.jobs {
            self.add_job(id, job.clone(), &place.user);
        }
        let place = PipelineRecord { source: "parent_pipeline".to_owned(), ..place };
        for (name, child) in &ci.children {
            if child.optional {
                self.pipelines[id].optional_bridges.push(name.clone());
            }
            let child = match child.project {
                Some(other) => {
                    self.run_on_ref(other, "main", &place.user, &child.clone().source("pipeline"))
                }
                None => self.add_pipeline(&place, child),
            };
            self.pipelines[id].bridges.push((name.clone(), child));
        }
        id
    }

    pub fn run_on_ref(&mut self, project: u64, git_ref: &str, user: &str, ci: &Ci) -> u64 {
        let sha = self.projects[project].git.resolve(git_ref).expect("the ref exists");
        let (git_ref, user, source) = (git_ref.to_owned(), user.to_owned(), "push".to_owned());
        let source_sha = sha.clone();
        let place = PipelineRecord {
            project,
            sha,
            source_sha,
            git_ref,
            user,
            source,
            ..Default::default()
        };
        self.add_pipeline(&place, ci)
    }

    /// Starts a pipeline for the merge request's head, and makes it the head pipeline.
    pub fn run_on_request(&mut self, id: u64, user: &str, ci: &Ci) -> u64 {
        let request = &self.requests[id];
        let (head, iid) = (request.sha().to_owned(), request.topic.iid);
        let mut place = PipelineRecord {
            project: request.source_project,
            sha: head.clone(),
            source_sha: head,
            git_ref: format!("refs/merge-requests/{iid}/head"),
            source: "merge_request_event".to_owned(),
            user: user.to_owned(),
            ..PipelineRecord::default()
        };
        match ci.checkout {
            Checkout::Detached => {}
            Checkout::Branch => {
                (place.git_ref, place.source) = (request.source_branch.clone(), "push".to_owned());
            }
            Checkout::MergedResult => self.merge_for_pipeline(id, "merge", &mut place),
            Checkout::Train => self.merge_for_pipeline(id, "train", &mut place),
        }
        let pipeline = self.add_pipeline(&place, ci);
        let request = &mut self.requests[id];
        request.pipelines.push(pipeline);
        request.head_pipeline = Some(pipeline);
        request.pipeline_being_created = false;
        pipeline
    }

    /// On a conflict the pipeline stays detached.
    fn merge_for_pipeline(&mut self, id: u64, kind: &str, place: &mut PipelineRecord) {
        let (target, email) = (self.target_tip(id), self.user(&place.user).email.clone());
        let topic = &self.requests[id].topic;
        let git = &mut self.projects[topic.project].git;
        let Some(files) = git.merge(&target, &place.sha) else { return };
        let message = format!("Merge {} into {target}", place.sha);
        place.sha = git.commit(files, vec![target, place.sha.clone()], &message, (&email, &email));
        place.git_ref = format!("refs/merge-requests/{}/{kind}", topic.iid);
        git.set_ref(&place.git_ref, &place.sha);
    }

    /// Adds a job. An earlier one of the same name counts as retried from now on.
    pub fn add_job(&mut self, pipeline: u64, job: Job, user: &str) -> u64 {
        for &earlier in &self.pipelines[pipeline].jobs {
            let earlier = &mut self.jobs[earlier];
            earlier.retried |= earlier.job.name == job.name;
        }
        let (id, created_at, user) = (self.jobs.next_id(), self.now(), user.to_owned());
        self.jobs.rows.push(JobRecord { id, pipeline, user, retried: false, created_at, job });
        self.pipelines[pipeline].jobs.push(id);
        self.pipelines[pipeline].updated_at = created_at;
        id
    }

    /// The jobs that were not retried.
    pub fn current_jobs(&self, pipeline: u64) -> impl Iterator<Item = &JobRecord> {
        self.pipelines[pipeline].jobs.iter().map(|&id| &self.jobs[id]).filter(|job| !job.retried)
    }

    pub fn pipeline_status(&self, id: u64) -> &'static str {
        let jobs: Vec<_> = self.current_jobs(id).map(|record| &record.job).collect();
        let all = |status: &str| !jobs.is_empty() && jobs.iter().all(|job| job.status == status);
        let blocks =
            |status: &&str| jobs.iter().any(|job| job.status == *status && !job.allow_failure);
        let active = |job: &&Job| {
            !job.has_ended() && !matches!(&*job.status, "skipped" | "manual" | "scheduled")
        };
        let own = self.pipelines[id].status;
        own.or(["created", "pending", "skipped"].into_iter().find(|status| all(status)))
            .or(jobs.iter().any(active).then_some("running"))
            .or(["manual", "scheduled", "failed", "canceled"].into_iter().find(blocks))
            .unwrap_or("success")
    }

    /// Oldest first. Of the branch's pipelines, only those of a commit that was once the head.
    pub fn pipelines_of(&self, request: u64) -> Vec<u64> {
        let request = &self.requests[request];
        let is_listed = |each: &&PipelineRecord| {
            request.pipelines.contains(&each.id)
                || each.project == request.source_project
                    && each.git_ref == request.source_branch
                    && each.source != "parent_pipeline"
                    && request.versions.iter().any(|version| version.head == each.sha)
        };
        self.pipelines.rows.iter().filter(is_listed).map(|each| each.id).collect()
    }

    /// The head pipeline, unless it belongs to an older commit.
    pub fn pipeline_of_head(&self, request: u64) -> Option<u64> {
        let request = &self.requests[request];
        request.head_pipeline.filter(|&id| self.pipelines[id].source_sha == request.sha())
    }
}
