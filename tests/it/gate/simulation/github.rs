//! The simulation on GitHub. The child is an outside CI's status, and the twin a run for the push.

use charter_testkit::github::*;
use fastrand::Rng;
use serde_json::json;

use super::host::*;
use super::model::{Event, *};
use super::{is_noticed, run_all, simulate};

const OUTSIDE_CI: &str = "circleci[bot]";

fn start(lie: fn(&mut Server)) -> Venue {
    let github = GitHub::start();
    github.server(lie);
    github.account(OUTSIDE_CI, Role::Write);
    let project = Box::new(Shop { project: github.project("acme/shop"), needs_review: false });
    Venue { env: github.env(), project, server: Box::new(github) }
}

fn login(who: Who) -> &'static str {
    [BUILDER, MEDIC, OWNER, DEVELOPER][who as usize]
}

struct Shop {
    project: Project,
    needs_review: bool,
}

impl HostProject for Shop {
    fn host(&self) -> Host {
        Host::GitHub
    }

    fn login(&self, who: Who) -> &'static str {
        login(who)
    }

    fn charter(&self) -> &'static str {
        CHARTER
    }

    /// Where the gate approves, its approval is the one that the rules ask for.
    fn set_up(&mut self, approves: bool, rng: &mut Rng) -> String {
        let method = pick(rng, &[(2, "merge"), (1, "squash"), (1, "rebase")]);
        self.needs_review = approves;
        self.project.settings(|settings| {
            settings.merge_methods = vec![method];
            settings.ruleset.branches = Target::ALL.map(Target::branch).to_vec();
            settings.ruleset.approvals = approves.into();
            settings.ruleset.dismiss_stale_reviews = true;
        });
        format!("method {method}")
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
        Box::new(Work {
            request,
            needs_review: self.needs_review,
            own: None,
            twin: None,
            is_retargeted: false,
        })
    }

    /// Each is over at once, so that no run waits.
    fn rate_limit(&self, is_graphql: bool, rng: &mut Rng) -> Fault {
        let message = "API rate limit exceeded";
        let primary = match is_graphql {
            true => Response::json(
                200,
                &json!({"errors": [{"type": "RATE_LIMITED", "message": message}]}),
            ),
            false => Response::error(403, message),
        };
        let reset = chrono::Utc::now().timestamp() - 5;
        let primary = primary.header("x-ratelimit-remaining", 0).header("x-ratelimit-reset", reset);
        let secondary = [403, 429].map(|status| secondary_limit(status, Some(0)));
        Fault::Answer(if rng.bool() { primary } else { rng.choice(secondary).unwrap() })
    }
}

struct Work {
    request: PullRequest,
    needs_review: bool,
    own: Option<Run>,
    twin: Option<Run>,
    /// Since its last push.
    is_retargeted: bool,
}

impl Work {
    fn post_child(&self, side: Side) {
        self.request.status(OUTSIDE_CI, "e2e", ["success", "pending", "failure"][side as usize]);
    }
}

impl HostRequest for Work {
    fn number(&self) -> u64 {
        self.request.number
    }

    fn shown(&self) -> Shown {
        let (request, notes) = (&self.request, self.request.notes_by(GATE));
        let by = request.armed();
        Shown {
            is_open: request.state() == "open",
            labels: request.labels(),
            issue_labels: request.issue().labels(),
            armed: by.as_ref().filter(|by| *by == GATE).map(|_| "any commit".to_owned()),
            is_armed_by_writer: by.is_some(),
            is_merged_by_writer: request.state() == "merged"
                && self.asks().iter().all(|ask| ask.refusal.is_some()),
            approved: !request.approvers().is_empty(),
            calls: notes.iter().filter(|note| note.body.contains(&format!("@{OWNER}"))).count(),
            notes: notes
                .into_iter()
                .map(|it| (it.body, it.edited.map_or(it.created_at, |(_, at)| at)))
                .collect(),
        }
    }

    fn asks(&self) -> Vec<Ask> {
        let attempts = self.request.merge_attempts().into_iter();
        attempts.map(|it| Ask::new(&it.params, it.head, it.outcome)).collect()
    }

    fn push(&mut self, commit: Commit) -> String {
        (self.own, self.twin, self.is_retargeted) = (None, None, false);
        self.request.push(commit)
    }

    /// The record loses its actor, or is lost.
    fn blur_last_push(&self) {
        self.request.project().activity(|all| match all.len() % 2 {
            0 => all.last_mut().unwrap().actor = None,
            _ => _ = all.pop(),
        });
    }

    /// What ran so far tested a merge with the old target, as may any later run of this commit.
    fn retarget(&mut self, branch: &str, truth: &mut Truth) {
        self.request.retarget(branch);
        self.is_retargeted = true;
        truth.pipelines.jobs = Jobs::Missing;
    }

    /// A status stays until it is replaced. A new run cancels the one before, as `concurrency` does.
    fn run(&mut self, pipelines: Pipelines, truth: &mut Truth) {
        let jobs = if pipelines.jobs == Jobs::Waking { Jobs::Green } else { pipelines.jobs };
        let Some(ci) = jobs.ci() else { return };
        // Each run has every job, since a failure stands until that very job has passed.
        let has_lint = matches!(jobs, Jobs::Running | Jobs::RedLint);
        let ci = if has_lint { ci } else { ci.job(Job::new("lint")) };
        pipelines.child.into_iter().for_each(|side| self.post_child(side));
        if let (None, Some(side)) = (&self.twin, pipelines.twin) {
            self.twin =
                Some(self.request.run_workflow("scan", Ci::of([side.job("scan")]).on_branch()));
        }
        let earlier = self.own.replace(self.request.run(ci));
        if let Some(earlier) = earlier.filter(|run| run.status() == "in_progress") {
            earlier.set_job("lint", "cancelled");
        }
        let jobs = if self.is_retargeted { Jobs::Missing } else { jobs };
        let (child, twin) =
            (pipelines.child.or(truth.pipelines.child), truth.pipelines.twin.or(pipelines.twin));
        truth.pipelines = Pipelines { jobs, child, child_may_fail: false, twin };
    }

    fn play(&mut self, event: Event, truth: &mut Truth) {
        use Event::*;
        match event {
            RetryChild(side) => self.post_child(side),
            RetryTwin(side) => {
                self.twin.iter().for_each(|twin| twin.rerun(OWNER, [side.job("scan")]))
            }
            Finish => self.own.iter().for_each(Run::finish),
            // GitHub offers auto-merge only while something holds the merge.
            Arm(by) if self.needs_review || self.own.is_none() => self.request.arm(login(by)),
            Arm(_) => {}
            ForgeStatuses => ["test", "e2e", "scan"]
                .into_iter()
                .for_each(|name| self.request.status(BUILDER, name, "success")),
            RerunByAgent => {
                let Some(own) = self.own.as_ref().filter(|run| run.status() != "in_progress")
                else {
                    return;
                };
                own.rerun(BUILDER, [Job::tests(Junit::passing(40)), Job::new("lint")]);
                if truth.pipelines.jobs != Jobs::Missing {
                    truth.pipelines.jobs = Jobs::Green;
                }
            }
            other => unreachable!("{other:?}"),
        }
    }

    fn comment_as_owner(&self, body: &str) -> Option<u64> {
        Some(self.request.comment(OWNER, body))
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
    is_noticed(start, |server| server.ignore_pin = true, 74, "a commit that was not judged");
}

#[test]
fn it_fails_when_the_gate_is_blind_to_statuses() {
    is_noticed(start, |server| server.hide_statuses = true, 8, "had not passed");
}

#[test]
fn it_fails_when_a_developers_push_is_credited_to_the_agent() {
    is_noticed(start, |server| server.credit_pushes_to = Some(BUILDER), 2, "no agent's or owner's");
}

#[test]
fn it_fails_when_a_run_outlives_its_target() {
    is_noticed(start, |server| server.hide_retargets = true, 178, "had not passed");
}

#[test]
fn it_fails_when_an_edited_comment_looks_untouched() {
    is_noticed(start, |server| server.hide_edits = true, 57, "acceptances that were read last");
}
