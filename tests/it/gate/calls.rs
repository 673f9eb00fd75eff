//! What the gate asks of the host, since each call costs a wait.

use charter_testkit::*;

use super::rig::*;

#[test]
fn the_charter_the_ci_file_and_the_change_come_in_one_fetch_after_the_commits() {
    let rig = Rig::new();
    let files = [("CHARTER.yml", CHARTER), (".gitlab-ci.yml", "test: {script: make}\n")];
    let project = rig.gitlab.project_with("acme/piped", &files);
    project.change().open();
    rig.gitlab.take_requests();
    rig.charter().run(&["gate", "--project", "acme/piped", "--mr", "1", "--dry-run"]).exits(0);
    assert_eq!(rig.gitlab.count("GET */info/refs"), 2);
}

#[test]
fn the_jobs_of_each_pipeline_of_a_commit_are_read_once() {
    let rig = Rig::new();
    let request = rig.project.change().open();
    let other = rig.project.run(&request.source_branch(), Ci::of([Job::new("e2e")]).by(BUILDER));
    rig.gitlab.take_requests();
    rig.gate_command().run(&["--mr", "1", "--dry-run"]).exits(0);
    for pipeline in [request.pipeline(), other] {
        assert_eq!(rig.gitlab.count(&format!("GET */pipelines/{}/jobs", pipeline.id)), 1);
    }
}
