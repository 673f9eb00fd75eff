use charter_testkit::*;
use serde_json::Value;

use super::gate;
use super::rig::{Rig, acceptance};
use crate::support::charter;

struct Scene {
    gitlab: GitLab,
    project: Project,
    request: MergeRequest,
    /// The line from the gate's note, with a reason filled in.
    line: String,
}

fn escalated(ci: Ci) -> Scene {
    let gitlab = GitLab::start();
    let project = gitlab.project("acme/shop");
    let request = project.change().file("infra/main.tf", "# new\n").ci(ci).open();
    assert_eq!(gate(&gitlab, &project, &request)["action"], "escalated");
    let note = request.notes().remove(0).body;
    let line = note
        .lines()
        .find(|line| line.starts_with("charter accept"))
        .unwrap()
        .replace("<reason>", "I read it");
    Scene { gitlab, project, request, line }
}

impl Scene {
    fn gate(&self) -> Value {
        gate(&self.gitlab, &self.project, &self.request)
    }
}

#[test]
fn an_owners_line_merges_it_and_survives_a_rebase() {
    let scene = escalated(Ci::green());
    scene.request.comment(OWNER, &scene.line);
    scene.project.commit("main", Commit::new("docs: more").file("docs/other.md", "more\n"));
    scene.request.rebase();
    scene.request.run(Ci::green());
    let report = scene.gate();
    assert_eq!(
        (&report["action"], &report["verdict"]["outcome"]),
        (&"merged".into(), &"accepted".into()),
        "{report:#}"
    );
    assert_eq!(report["verdict"]["accepted"]["reason"], "I read it");
    assert!(scene.request.labels().is_empty());
}

#[test]
fn it_lapses_with_the_cause_named() {
    let scene = escalated(Ci::green());
    scene.request.comment(OWNER, &scene.line);
    scene.request.add_session(Session::finished(500));
    assert!(
        scene.gate()["verdict"]["lapsed"]["cause"]
            .as_str()
            .unwrap()
            .starts_with("spend gives other breaches")
    );

    scene.request.push(Commit::new("feat: more").file("infra/main.tf", "# newer\n"));
    scene.request.run(Ci::green());
    assert_eq!(scene.gate()["action"], "escalated");
    assert!(
        scene.request.notes()[0].body.contains("the change is no longer the one that was accepted")
    );
}

#[test]
fn the_check_job_is_retried_once_and_turns_green_with_its_job_token() {
    let scene = escalated(Ci::green().job(Job::new("charter-check").status("failed")));
    let (pipeline, checkout) =
        (scene.request.pipeline(), scene.project.checkout(&scene.request.source_branch()));
    checkout
        .write("junit.xml", Junit::passing(40).to_string())
        .write("sast.json", Scan::sast().to_string());
    let check = || {
        charter(checkout.path())
            .env("CI_API_V4_URL", scene.gitlab.api_url())
            .env("CI_JOB_TOKEN", scene.project.job_token())
            .env("CI_MERGE_REQUEST_PROJECT_ID", scene.project.id.to_string())
            .env("CI_MERGE_REQUEST_IID", scene.request.iid.to_string())
            .env("GITLAB_USER_LOGIN", GATE)
            .run(&["check", "--defer", "spend", "--report", "junit.xml", "sast.json"])
    };
    assert!(check().exits(1).stdout.contains("charter accept "));

    scene.request.comment(OWNER, &scene.line);
    assert_eq!(scene.gate()["action"], "waiting");
    assert!(check().exits(0).stdout.contains("agent: ai-builder-acme"));

    pipeline.set_job("charter-check", "failed");
    assert_eq!(scene.gate()["action"], "escalated");
    assert_eq!(scene.gitlab.count("POST */retry"), 1);
    pipeline.set_job("charter-check", "success");
    assert_eq!(scene.gate()["action"], "merged");
}

/// Escalated on its way into `staging`, which the charter lists.
fn escalated_for_staging() -> (Rig, MergeRequest) {
    let rig = Rig::new();
    rig.project.set_charter(&format!("{CHARTER}branches: [staging]\n"));
    rig.project.branch("staging", "main");
    let request = rig.breaching().target("staging").open();
    rig.expect(&request, "escalated");
    (rig, request)
}

#[test]
fn a_line_that_was_offered_for_another_target_does_not_count() {
    for is_posted_first in [true, false] {
        let (rig, request) = escalated_for_staging();
        let line = acceptance(&request);
        if is_posted_first {
            request.comment(OWNER, &line);
        }
        request.retarget("main");
        if !is_posted_first {
            request.comment(OWNER, &line);
        }
        let report = rig.expect(&request, "escalated").json();
        assert!(report["verdict"]["lapsed"]["cause"].as_str().unwrap().contains("target branch"));
        request.comment(OWNER, &acceptance(&request));
        rig.expect(&request, "armed");
    }
}

#[test]
fn a_line_does_not_count_for_a_target_that_was_set_while_the_gate_was_reading() {
    let (rig, request) = escalated_for_staging();
    let moved = request.clone();
    rig.gitlab.on("GET */notes").before(move || moved.retarget("main"));
    rig.expect(&request, "escalated");
    assert!(request.notes().iter().all(|note| !note.body.contains("into `main`")));
    request.comment(OWNER, &acceptance(&request));
    rig.expect(&request, "escalated");
    request.comment(OWNER, &acceptance(&request));
    rig.expect(&request, "armed");
}

#[test]
fn a_line_that_is_deleted_while_the_gate_is_judging_does_not_count() {
    let (rig, request) = escalated_for_staging();
    let (note, owner) = (request.comment(OWNER, &acceptance(&request)).unwrap(), request.clone());
    rig.gitlab.on("GET */closes_issues").before(move || owner.delete_comment(note));
    rig.expect_no_ask(&request);
}
