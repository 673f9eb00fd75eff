//! When GitLab merges, arms or refuses, and the merge itself.

use serde_json::{Map, Value};

use super::World;
use super::records::{AutoMerge, MergeAttempt, MergeOutcome, Merged};
use super::settings::{ApprovalRule, MergeMethod, Settings, Version};
use crate::fixtures::ci::{Ci, Job};

pub struct Ask<'a> {
    pub user: &'a str,
    pub sha: Option<String>,
    pub auto_merge: bool,
    pub squash: bool,
    /// It came through the merge trains endpoint.
    pub train: bool,
    pub params: &'a Map<String, Value>,
}

impl World {
    pub fn ask_to_merge(&mut self, id: u64, mut ask: Ask) -> MergeOutcome {
        ask.sha.take_if(|_| self.server.ignore_pin);
        let outcome = self.answer(id, &ask);
        self.record_attempt(id, &ask, outcome);
        if matches!(outcome, MergeOutcome::Refused(_)) {
            return outcome;
        }
        if outcome == MergeOutcome::Merged && self.push_rule_rejects(id) {
            return MergeOutcome::Refused(422);
        }
        self.requests[id].squash |= ask.squash;
        if outcome == MergeOutcome::Merged {
            self.merge(id, ask.user);
        } else {
            let (user, sha) = (ask.user.to_owned(), self.requests[id].sha().to_owned());
            let train = self.joins_train(id, &ask);
            self.requests[id].auto_merge = Some(AutoMerge { user, sha, train });
            self.system_note(id, ask.user, "enabled an automatic merge");
            self.touch(id);
            if train && !ask.auto_merge {
                self.start_train(id, ask.user);
            }
        }
        outcome
    }

    fn push_rule_rejects(&mut self, id: u64) -> bool {
        self.requests[id].merge_error = self.settings_of(id).push_rule_refusal;
        self.requests[id].merge_error.is_some()
    }

    fn start_train(&mut self, id: u64, user: &str) {
        let jobs = self.pipeline_of_head(id).into_iter().flat_map(|id| self.current_jobs(id));
        let jobs: Vec<Job> = jobs.map(|each| each.job.clone().status("running")).collect();
        self.run_on_request(id, user, &Ci::of(jobs).train());
    }

    fn answer(&mut self, id: u64, ask: &Ask) -> MergeOutcome {
        let modern = self.server.version == Version::V19;
        let request = &self.requests[id];
        if modern && ask.sha.is_none() && self.settings_of(id).require_sha {
            return MergeOutcome::Refused(400);
        }
        if !self.may_merge_into(request.topic.project, &request.target_branch, ask.user) {
            return MergeOutcome::Refused(401);
        }
        let moved = ask.sha.as_ref().is_some_and(|sha| sha != request.sha());
        let lacks_squash =
            self.settings_of(id).squash_option == "always" && !ask.squash && !request.squash;
        match self.merge_table(id, ask) {
            refusal @ MergeOutcome::Refused(_) if !modern => refusal,
            _ if moved => MergeOutcome::Refused(409),
            MergeOutcome::Merged if lacks_squash => MergeOutcome::Refused(422),
            outcome => outcome,
        }
    }

    fn merge_table(&mut self, id: u64, ask: &Ask) -> MergeOutcome {
        use MergeOutcome::{Armed, Merged, Refused};
        match self.obstacle(id) {
            Some("conflict") if self.server.arms_conflicts && ask.auto_merge => return Armed,
            Some(_) => return Refused(405),
            None => {}
        }
        let modern = self.server.version == Version::V19;
        let must_succeed = self.settings_of(id).needs_green_pipeline();
        let (pipeline, held) = (self.head_status(id), self.hold(id).is_some());
        let green = pipeline == Some("success");
        if self.joins_train(id, ask) {
            let is_ready = (green || self.is_on_train(id)) && !held;
            return if ask.auto_merge || is_ready { Armed } else { Refused(405) };
        }
        if !ask.auto_merge {
            return if held || (must_succeed && !green) { Refused(405) } else { Merged };
        }
        match pipeline {
            _ if modern && self.requests[id].pipeline_being_created => Armed,
            Some("created" | "pending" | "running") => Armed,
            Some("success") if !held => Merged,
            Some("success") if modern => Armed,
            Some("success") => Refused(422),
            _ if must_succeed => Armed,
            None if modern && held => Armed,
            None if modern => Merged,
            _ => Refused(405),
        }
    }

    /// Before 19.1 the merge endpoint goes around the train.
    fn joins_train(&self, id: u64, ask: &Ask) -> bool {
        let by_default = ask.auto_merge && self.server.version == Version::V19;
        ask.train || (by_default && self.settings_of(id).merge_trains)
    }

    fn record_attempt(&mut self, id: u64, ask: &Ask, outcome: MergeOutcome) {
        let request = &self.requests[id];
        let charter = self.git_of(id).read(&self.target_tip(id), "CHARTER.yml");
        let jobs = self.pipeline_of_head(id).into_iter().flat_map(|id| self.current_jobs(id));
        let unfinished = jobs.map(|record| &record.job).filter(|job| !job.has_ended());
        let attempt = MergeAttempt {
            project: request.topic.project,
            iid: request.topic.iid,
            user: ask.user.to_owned(),
            params: ask.params.clone(),
            pin: ask.sha.clone(),
            head: request.sha().to_owned(),
            target_branch: request.target_branch.clone(),
            charter: charter.map(|bytes| String::from_utf8_lossy(bytes).into_owned()),
            pipeline: self.head_status(id),
            unfinished_jobs: unfinished.map(|job| job.name.clone()).collect(),
            outcome,
        };
        self.merge_attempts.push(attempt);
    }

    pub fn settings_of(&self, request: u64) -> &Settings {
        &self.projects[self.requests[request].topic.project].settings
    }

    fn head_status(&self, id: u64) -> Option<&'static str> {
        self.pipeline_of_head(id).map(|pipeline| self.pipeline_status(pipeline))
    }

    /// What no amount of waiting would cure.
    fn obstacle(&mut self, id: u64) -> Option<&'static str> {
        if self.requests[id].topic.state != "opened" {
            return Some("not_open");
        }
        let (target, head) = (self.target_tip(id), self.requests[id].sha().to_owned());
        let project = &mut self.projects[self.requests[id].topic.project];
        if project.git.merge(&target, &head).is_none() {
            return Some("conflict");
        }
        let linear = project.settings.merge_method == MergeMethod::FastForward;
        let rebases = project.settings.merge_trains || project.settings.automatic_rebase;
        (linear && !rebases && !project.git.contains(&head, &target)).then_some("need_rebase")
    }

    /// A check other than the pipeline that an automatic merge waits for.
    fn hold(&self, id: u64) -> Option<&'static str> {
        let request = &self.requests[id];
        let unapproved = self.approvals_left(id) > 0;
        let draft = request.draft.then_some("draft_status");
        draft.or(unapproved.then_some("not_approved")).or(request.blocked_by)
    }

    pub fn merge_status(&mut self, id: u64) -> &'static str {
        let needs_ci =
            self.settings_of(id).needs_green_pipeline() || self.requests[id].auto_merge.is_some();
        let ci = match self.head_status(id) {
            Some("success") => None,
            Some("created" | "pending" | "running") => Some("ci_still_running"),
            _ => Some("ci_must_pass"),
        };
        self.obstacle(id).or(self.hold(id)).or(ci.filter(|_| needs_ci)).unwrap_or("mergeable")
    }

    /// Each rule, with those who approved under it.
    pub fn approval_state(&self, id: u64) -> Vec<(&ApprovalRule, Vec<&str>)> {
        let rules = self.settings_of(id).approval_rules.iter().filter(|_| !self.server.free_tier);
        let approvers = |rule: &ApprovalRule| {
            let all = self.requests[id].approvals.iter().map(|(user, _)| user);
            let eligible =
                all.filter(|user| rule.approvers.is_empty() || rule.approvers.contains(user));
            eligible.map(String::as_str).collect()
        };
        rules.map(|rule| (rule, approvers(rule))).collect()
    }

    pub fn approvals_left(&self, id: u64) -> usize {
        self.approval_state(id)
            .iter()
            .map(|(rule, by)| rule.required.saturating_sub(by.len()))
            .sum()
    }

    /// Gives or withdraws an approval, and says whether that changed anything.
    pub fn set_approval(&mut self, id: u64, user: &str, approved: bool) -> bool {
        let now = self.now();
        let approvals = &mut self.requests[id].approvals;
        if approvals.iter().any(|(by, _)| by == user) == approved {
            return false;
        }
        approvals.retain(|(by, _)| by != user);
        approvals.extend(approved.then(|| (user.to_owned(), now)));
        let verb = if approved { "approved" } else { "unapproved" };
        self.system_note(id, user, &format!("{verb} this merge request"));
        true
    }

    /// Says whether it was armed.
    pub fn disarm(&mut self, id: u64, user: &str) -> bool {
        let was_armed = self.requests[id].auto_merge.take().is_some();
        if was_armed {
            self.cancel_train_pipeline(id);
            self.system_note(id, user, "canceled the automatic merge");
            self.touch(id);
        }
        was_armed
    }

    /// It stays the head pipeline.
    fn cancel_train_pipeline(&mut self, id: u64) {
        let Some(pipeline) = self.pipeline_of_head(id).filter(|_| self.is_on_train(id)) else {
            return;
        };
        for job in self.pipelines[pipeline].jobs.clone() {
            if !self.jobs[job].job.has_ended() {
                self.jobs[job].job.status = "canceled".to_owned();
                self.pipelines[pipeline].updated_at = self.now();
            }
        }
    }

    /// GitLab's background work: carries out the automatic merges whose time has come.
    pub fn settle(&mut self) {
        let armed = self.requests.rows.iter().filter(|request| request.auto_merge.is_some());
        for id in armed.map(|request| request.topic.id).collect::<Vec<_>>() {
            let Some(armed) = self.requests[id].auto_merge.clone() else { continue };
            let on_train = armed.train && self.is_on_train(id);
            let ready = match self.head_status(id) {
                Some("failed") if on_train => !self.disarm(id, &armed.user),
                Some(status) => status == "success",
                None => {
                    let has_ci = !self.requests[id].pipelines.is_empty();
                    !has_ci && !self.settings_of(id).needs_green_pipeline()
                }
            };
            let waiting = self.requests[id].pipeline_being_created || self.hold(id).is_some();
            if !ready || waiting || self.obstacle(id).is_some() {
                continue;
            }
            if armed.train && !on_train {
                self.start_train(id, &armed.user);
            } else if self.settings_of(id).squash_option == "always" && !self.requests[id].squash
                || self.push_rule_rejects(id)
            {
                self.disarm(id, &armed.user);
            } else {
                self.merge(id, &armed.user);
            }
        }
    }

    pub fn is_on_train(&self, id: u64) -> bool {
        self.pipeline_of_head(id).is_some_and(|id| self.pipelines[id].git_ref.ends_with("/train"))
    }

    /// Merges whatever the checks say.
    pub fn merge(&mut self, id: u64, user: &str) {
        let target = self.target_tip(id);
        let request = self.requests[id].clone();
        let (topic, head) = (&request.topic, request.sha());
        let (merger, author) =
            (self.user(user).email.clone(), self.user(&topic.author).email.clone());
        let project = &mut self.projects[topic.project];
        let (git, settings) = (&mut project.git, &project.settings);
        let files = git.merge(&target, head).expect("the merge request has no conflict");
        let linear = settings.merge_method == MergeMethod::FastForward;

        let squash = request.squash && settings.squash_option != "never";
        if linear && !squash && !git.contains(head, &target) {
            self.requests[id].rebased = git.rebase(&target, head, &merger);
        }
        let squash_commit = squash.then(|| {
            let (files, parent) = match linear {
                true => (files.clone(), target.clone()),
                false => ((*git.get(head).files).clone(), git.merge_base(&target, head)),
            };
            git.commit(files, vec![parent], &topic.title, (&author, &merger))
        });
        let merge_commit = (!linear).then(|| {
            let message = format!(
                "Merge branch '{}' into '{}'\n\n{}\n\nSee merge request {}!{}",
                request.source_branch, request.target_branch, topic.title, project.path, topic.iid
            );
            let source = squash_commit.clone().unwrap_or(head.to_owned());
            git.commit(files, vec![target, source], &message, (&merger, &merger))
        });

        self.mark_merged(id, user, merge_commit, squash_commit);
        let landed = self.requests[id].landed().expect("it is merged").to_owned();
        self.move_branch(topic.project, &request.target_branch, &landed, user);
    }

    pub fn mark_merged(
        &mut self,
        id: u64,
        user: &str,
        merge_commit: Option<String>,
        squash_commit: Option<String>,
    ) {
        let at = self.now();
        let request = &mut self.requests[id];
        let automatic = request.auto_merge.take().is_some();
        request.merged =
            Some(Merged { user: user.to_owned(), at, automatic, merge_commit, squash_commit });
        (request.topic.state, request.topic.updated_at) = ("merged", at);
        for issue in self.closed_by(id).to_vec() {
            self.set_state(issue, "closed", user);
        }
    }

    /// Only a merge into the default branch closes issues.
    pub fn closed_by(&self, id: u64) -> &[u64] {
        let (request, settings) = (&self.requests[id], self.settings_of(id));
        let closes = settings.close_issues && request.target_branch == settings.default_branch;
        if closes { &request.closes } else { &[] }
    }
}
