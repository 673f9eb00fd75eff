use std::thread;

use charter_testkit::*;

use super::gate;

fn scene(more: &str) -> (GitLab, Project) {
    let gitlab = GitLab::start();
    let project = gitlab.project("acme/shop");
    project
        .set_charter(&format!("{CHARTER}flows: {{medic: {{}}}}\nrepair: {{flow: medic{more}}}\n"));
    project.enable_flow("Charter Medic", MEDIC);
    (gitlab, project)
}

fn medic_pushes(project: &Project, request: &MergeRequest, ci: Ci) {
    let attempts = project.started_flows();
    request.push(
        Commit::new("fix: it")
            .by(MEDIC)
            .file("app/fix.js", format!("let attempt = {};\n", attempts.len())),
    );
    request.run(ci.by(MEDIC));
    attempts.last().unwrap().finish(4);
}

#[test]
fn fail_repair_merge() {
    let (gitlab, project) = scene("");
    let request = project.change().ci(Ci::red()).open();
    for _ in 0..2 {
        assert_eq!(gate(&gitlab, &project, &request)["action"], "repairing");
    }
    assert_eq!((project.started_flows().len(), request.labels().len()), (1, 0));
    medic_pushes(&project, &request, Ci::green());
    let report = gate(&gitlab, &project, &request);
    assert_eq!(
        (&report["action"], &report["verdict"]["spend"]["calls"]),
        (&"merged".into(), &20.into()),
        "{report:#}"
    );
}

#[test]
fn fail_fail_fail_escalate() {
    let (gitlab, project) = scene("");
    let request = project.change().ci(Ci::red()).open();
    for _ in 0..2 {
        assert_eq!(gate(&gitlab, &project, &request)["action"], "repairing");
        medic_pushes(&project, &request, Ci::red());
    }
    let report = gate(&gitlab, &project, &request);
    assert_eq!((&report["action"], project.started_flows().len()), (&"escalated".into(), 2));
    assert!(report["reason"].as_str().unwrap().ends_with("The charter allows 2 repair attempts"));
}

#[test]
fn a_session_that_ends_without_a_commit_escalates() {
    let (gitlab, project) = scene("");
    let request = project.change().ci(Ci::red()).open();
    gate(&gitlab, &project, &request);
    project.started_flows()[0].finish(3);
    assert_eq!(gate(&gitlab, &project, &request)["action"], "escalated");
    assert_eq!(project.started_flows().len(), 1);
}

#[test]
fn it_is_never_started_around_another_refusal_or_without_budget() {
    let (gitlab, project) = scene("");
    for change in [
        project.change().file("infra/a.tf", "a\n"),
        project.change().session(Session::finished(80)),
    ] {
        assert_eq!(gate(&gitlab, &project, &change.ci(Ci::red()).open())["action"], "escalated");
    }
    assert!(project.started_flows().is_empty());
}

#[test]
fn neither_a_lost_answer_nor_a_second_gate_starts_a_second_session() {
    let (gitlab, project) = scene("");
    let request = project.change().ci(Ci::red()).open();
    gitlab.on("POST */workflows").lose_answer();
    gitlab.on("POST */notes").lose_answer();
    thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| gate(&gitlab, &project, &request));
        }
    });
    assert_eq!(gate(&gitlab, &project, &request)["action"], "repairing");
    let claims = request.notes().into_iter().filter(|note| note.body.contains("repair attempt"));
    assert_eq!((project.started_flows().len(), claims.count()), (1, 1));
}

#[test]
fn a_flow_that_gitlab_will_not_start_escalates_at_once() {
    let (gitlab, project) = scene("");
    let request = project.change().ci(Ci::red()).open();
    gitlab.on("POST */workflows").always().fail(400);
    assert_eq!(gate(&gitlab, &project, &request)["action"], "escalated");
    assert!(request.notes()[0].body.contains("could not be started"));
}
