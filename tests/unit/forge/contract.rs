//! What the gate relies on from every host. Each test runs on each of [`hosts`].

use std::time::Duration;

use crate::base::Oid;
use crate::forge::*;
use crate::github::{self, GitHub};
use crate::gitlab::GitLab;
use crate::http::Secret;
use charter_testkit as kit;

use super::memory::{self, Memory};

const MARKER: &str = "<!-- charter:test -->";

/// A host with an agent's green request, and what others can do to that request.
trait Scene {
    fn forge(&self) -> &dyn Forge;
    /// With a green pipeline.
    fn push(&self);
    fn keep_a_job_running(&self);
    fn comment_as_a_person(&self, body: &str);

    /// Leaves the request waiting to be merged by the host.
    fn arm(&self, project: &Project, request: &Request) {
        match self.forge().merge(project, request, pin(request)).unwrap() {
            MergeOutcome::Armed(after) => {
                assert!(after.is_armed_by(self.forge().account().unwrap().id))
            }
            other => panic!("{other:?}"),
        }
    }
}

impl Scene for Memory {
    fn forge(&self) -> &dyn Forge {
        self
    }

    fn push(&self) {
        self.push("app/more.py");
    }

    fn keep_a_job_running(&self) {
        self.rerun(&memory::job("test", "success")).unwrap();
    }

    fn comment_as_a_person(&self, body: &str) {
        self.state.lock().unwrap().comment(memory::user(4, "ada"), body);
    }
}

struct OnGitLab {
    _server: kit::GitLab,
    request: kit::MergeRequest,
    client: GitLab,
}

impl Scene for OnGitLab {
    fn forge(&self) -> &dyn Forge {
        &self.client
    }

    fn push(&self) {
        self.request.push(kit::Commit::new("fix: more").file("app/more.py", "x = 1\n"));
        self.request.run(kit::Ci::green());
    }

    fn keep_a_job_running(&self) {
        self.request.run(kit::Ci::running());
    }

    fn comment_as_a_person(&self, body: &str) {
        self.request.comment(kit::OWNER, body);
    }
}

struct OnGitHub {
    _server: kit::github::GitHub,
    request: kit::github::PullRequest,
    client: GitHub,
}

impl Scene for OnGitHub {
    fn forge(&self) -> &dyn Forge {
        &self.client
    }

    fn push(&self) {
        self.request.push(kit::Commit::new("fix: more").file("app/more.py", "x = 1\n"));
        self.request.run(kit::Ci::green());
    }

    fn keep_a_job_running(&self) {
        self.request.run(kit::Ci::running());
    }

    fn comment_as_a_person(&self, body: &str) {
        self.request.comment(kit::OWNER, body);
    }

    /// The gate never arms a request here.
    fn arm(&self, _: &Project, _: &Request) {
        self.request.arm(kit::DEVELOPER);
    }
}

fn on_gitlab() -> OnGitLab {
    let server = kit::GitLab::start();
    let request = server.project("acme/shop").change().open();
    let client = GitLab::new(super::super::gitlab::settings(&server)).unwrap();
    OnGitLab { _server: server, request, client }
}

fn on_github() -> OnGitHub {
    let server = kit::github::GitHub::start();
    let request = server.project("acme/shop").change().open();
    let settings = github::Settings {
        api_url: server.api_url().parse().unwrap(),
        token: github::Token::new(Secret::new("CHARTER_TOKEN", kit::GATE_TOKEN).unwrap()).unwrap(),
        timeout: Duration::from_secs(60),
    };
    OnGitHub { _server: server, request, client: GitHub::new(settings).unwrap() }
}

fn hosts() -> [Box<dyn Scene>; 3] {
    [
        Box::new(Memory::new(memory::CHARTER, "app/a.py")),
        Box::new(on_gitlab()),
        Box::new(on_github()),
    ]
}

fn on_each_host(test: fn(&dyn Scene, &dyn Forge, &Project, &Request)) {
    for scene in hosts() {
        let forge = scene.forge();
        println!("on {}", forge.host());
        let project = forge.project(&"acme/shop".parse().unwrap()).unwrap();
        let open = RequestFilter { state: Some(RequestState::Opened), ..RequestFilter::default() };
        let listed = forge.requests(Scope::Project(project.id), open).unwrap().remove(0);
        assert_eq!(listed.id.host, forge.host());
        test(&*scene, forge, &project, &forge.request(listed.id).unwrap());
    }
}

fn pin(request: &Request) -> Pin<'_> {
    Pin { sha: request.head.as_ref().unwrap(), squash: false }
}

#[test]
fn only_the_pinned_commit_is_merged() {
    on_each_host(|scene, forge, project, judged| {
        scene.push();
        assert!(matches!(forge.merge(project, judged, pin(judged)), Ok(MergeOutcome::HeadMoved)));
        let latest = &forge.request(judged.id).unwrap();
        assert_eq!((latest.state, latest.armed), (RequestState::Opened, false));
        for _ in 0..2 {
            assert!(matches!(
                forge.merge(project, latest, pin(latest)),
                Ok(MergeOutcome::Merged(_))
            ));
        }
        assert!(forge.request(judged.id).unwrap().is_merged_by(forge.account().unwrap().id));
    });
}

/// A host may arm the request or refuse. Neither may merge a commit that comes later.
#[test]
fn asking_too_early_merges_no_later_push() {
    on_each_host(|scene, forge, project, request| {
        scene.keep_a_job_running();
        match forge.merge(project, request, pin(request)).unwrap() {
            MergeOutcome::Armed(after) => assert!(after.is_armed_by(forge.account().unwrap().id)),
            MergeOutcome::Refused(after) => assert!(!after.armed),
            other => panic!("{other:?}"),
        }
        scene.push();
        let after = forge.request(request.id).unwrap();
        assert_eq!((after.state, after.armed), (RequestState::Opened, false));
    });
}

#[test]
fn an_armed_merge_is_cancelled_however_often_that_is_asked_for() {
    on_each_host(|scene, forge, project, request| {
        scene.keep_a_job_running();
        scene.arm(project, request);
        assert!(forge.request(request.id).unwrap().armed);
        (0..2).for_each(|_| assert!(!forge.cancel_merge(request.id).unwrap().armed));
    });
}

#[test]
fn an_approval_is_for_the_head_alone_and_can_be_withdrawn() {
    on_each_host(|_, forge, _, request| {
        let other: Oid = "1".repeat(40).parse().unwrap();
        for (commit, is_head) in
            [(&other, false), (pin(request).sha, true), (pin(request).sha, true)]
        {
            assert_eq!(forge.approve(request.id, commit).unwrap(), is_head);
            assert_eq!(forge.has_approved(request.id).unwrap(), is_head);
        }
        (0..2).for_each(|_| forge.withdraw_approval(request.id).unwrap());
        assert!(!forge.has_approved(request.id).unwrap());
    });
}

#[test]
fn a_label_is_set_or_cleared_however_often_it_is_asked_for() {
    on_each_host(|_, forge, _, request| {
        for wanted in [true, true, false, false] {
            forge.set_label(request.id.into(), LABEL, wanted).unwrap();
            assert_eq!(forge.request(request.id).unwrap().labels.len(), usize::from(wanted));
        }
    });
}

#[test]
fn one_comment_is_ours_whoever_else_posts_its_marker() {
    on_each_host(|scene, forge, _, request| {
        scene.comment_as_a_person(MARKER);
        let ids =
            ["one", "two"].map(|it| forge.upsert_comment(request.id.into(), MARKER, it).unwrap());
        let thread = forge.thread(request.id.into()).unwrap();
        let ours = thread.marked(MARKER, forge.account().unwrap().id).unwrap();
        assert_eq!((ids, thread.comments.len()), ([ours.id; 2], 2));
        assert!(ours.body.ends_with("two") && !thread.comments[0].is_edited());
    });
}

#[test]
fn checks_and_the_revision_stand_until_something_runs() {
    on_each_host(|scene, forge, project, request| {
        let pipelines = forge.pipelines(request).unwrap();
        let checks = forge.checks(request, &pipelines, &[]).unwrap().unwrap();
        assert_eq!((&checks.state, &pipelines[0].commit), (&CheckState::Green, &request.head));
        let revision = forge.revision(&pipelines, Some(&checks), &Sessions::default());
        let stand = || {
            // A sweep goes by the request's head pipeline, and by the index for all that this omits.
            let head = |it: &Request| it.head_pipeline.as_ref().map(|it| it.id);
            let is_at = head(&forge.request(request.id).unwrap()) == head(request)
                && forge.sweep_index(project, &[request.id]).is_at(request, &revision).unwrap();
            [forge.checks_stand(request, &pipelines, &checks).unwrap(), is_at]
        };
        assert_eq!(stand(), [true; 2]);
        scene.push();
        assert_eq!(stand(), [false; 2]);

        scene.keep_a_job_running();
        let request = &forge.request(request.id).unwrap();
        let checks =
            forge.checks(request, &forge.pipelines(request).unwrap(), &[]).unwrap().unwrap();
        assert!(matches!(checks.state, CheckState::Pending(Awaited::Jobs(_))), "{checks:?}");
    });
}
