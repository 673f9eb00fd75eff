use std::io::Cursor;

use charter_testkit::*;
use serde_json::json;

use super::Scene;

#[test]
fn retried_jobs_and_child_pipelines_are_hidden_until_asked_for() {
    let scene = Scene::new();
    let ci = Ci::red().child("more", Ci::of([Job::new("lint")])).merged_result();
    let request = scene.project.change().ci(ci).open();
    let (pipeline, id) = (request.pipeline(), request.pipeline().id);
    assert_ne!(pipeline.sha(), request.sha());
    let retry = format!("jobs/{}/retry", pipeline.job("test").id);
    assert_eq!([(); 2].map(|()| scene.call("POST", &retry, json!({})).status), [201, 403]);

    let statuses =
        |query: &str| scene.get(&format!("pipelines/{id}/jobs{query}")).column("/status");
    assert_eq!(statuses(""), json!(["pending", "success"]));
    assert_eq!(statuses("?include_retried=true"), json!(["pending", "failed", "success"]));
    let child = json!([pipeline.child("more").id]);
    assert_eq!(scene.get("pipelines").column("/id"), json!([id]));
    assert_eq!(scene.get("pipelines?source=parent_pipeline").column("/id"), child);
    assert_eq!(
        scene.get(&format!("pipelines/{id}/bridges")).column("/downstream_pipeline/id"),
        child
    );
    assert_eq!(scene.get(&format!("pipelines/{id}")).json["user"]["username"], BUILDER);
}

#[test]
fn a_report_without_paths_is_listed_but_cannot_be_had() {
    let scene = Scene::new();
    let pipeline =
        scene.project.run("main", Ci::green().job(Job::scan(Scan::sast()).reports_only()));
    let job = format!("jobs/{}", pipeline.job("semgrep-sast").id);
    assert_eq!(scene.get(&job).json["artifacts"][1]["file_type"], "sast");
    for route in ["artifacts", "artifacts/gl-sast-report.json"] {
        assert_eq!(scene.get(&format!("{job}/{route}")).status, 404);
    }
}

#[test]
fn the_second_host_records_what_a_careless_client_sends_it() {
    let scene = Scene::new();
    scene.gitlab.server(|server| server.cdn = true);
    let job = scene.project.run("main", Ci::green()).job("test").id;
    let bytes = scene.get(&format!("jobs/{job}/artifacts")).bytes;
    assert!(zip::ZipArchive::new(Cursor::new(bytes)).unwrap().by_name("junit.xml").is_ok());
    assert_eq!(scene.gitlab.cdn_requests()[0].request.header("private-token"), Some(GATE_TOKEN));
}

#[test]
fn releases_are_made_once_and_deployments_come_oldest_first() {
    let scene = Scene::new();
    let release =
        || scene.call("POST", "releases", json!({"tag_name": "v1.0.0", "ref": "main"})).status;
    assert_eq!([release(), release()], [201, 409]);
    let pipeline = scene.project.run("main", Ci::of([Job::new("deploy")]));
    let holding = scene.get(&format!("repository/commits/{}/refs?type=tag", pipeline.sha()));
    assert_eq!(holding.column("/name"), json!(["v1.0.0"]));

    pipeline.deploy("deploy", "staging", "success");
    pipeline.deploy("deploy", "production", "failed");
    assert_eq!(
        scene.get("deployments").column("/environment/name"),
        json!(["staging", "production"])
    );
    assert_eq!(
        scene.get("deployments?status=failed").column("/deployable/name"),
        json!(["deploy"])
    );
    scene.project.image("", &["v1"]);
    assert!(scene.get("registry/repositories/1/tags").json[0]["digest"].is_null());
    assert!(scene.get("registry/repositories/1/tags/v1").json["digest"].is_string());
}
