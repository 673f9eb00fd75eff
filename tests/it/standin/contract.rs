//! The check of requests and answers against GitLab's description of its API.

use std::panic::{AssertUnwindSafe, catch_unwind};

use charter_testkit::*;
use serde_json::{Value, json};

use super::{Scene, send};
use crate::gate::gate;

/// What the stand-in holds against one request that claims to be charter's.
fn violations(scene: &Scene, method: &str, route: &str, body: Value) -> Vec<String> {
    let request = scene.anonymous(method, route).header("user-agent", "charter/1");
    send(request.bearer_auth(GATE_TOKEN).json(&body));
    scene.gitlab.take_violations()
}

fn set_project_field(scene: &Scene, name: &str, value: Value) {
    scene
        .project
        .settings(|settings| settings.extra = [(name.to_owned(), value)].into_iter().collect());
}

#[test]
#[ignore = "needs CHARTER_CORPUS"]
fn corpus_a_wrong_method_route_parameter_or_value_is_a_violation() {
    let scene = Scene::new();
    for (method, route, body, expected) in [
        ("GET", "pipelinez", json!({}), "pipelinez: GitLab has no such route"),
        ("PATCH", "pipelines", json!({}), "pipelines: GitLab has no such route"),
        ("GET", "pipelines/newest", json!({}), "newest: GitLab has no such route"),
        ("GET", "pipelines?branch=main", json!({}), "unknown parameter `branch`"),
        ("GET", "pipelines?sort=up", json!({}), "`sort=up`, which is none of asc, desc"),
        ("GET", "pipelines/1/jobs?scope[]=red", json!({}), "`scope=red`"),
        ("PUT", "merge_requests/1/merge", json!({"commit": "a"}), "unknown parameter `commit`"),
        ("PUT", "merge_requests/1", json!({"state_event": "shut"}), "`state_event=shut`"),
        ("POST", "releases", json!({"assets": {"link": []}}), "parameter `assets.link`"),
    ] {
        let found = violations(&scene, method, route, body);
        assert!(matches!(&found[..], [only] if only.contains(expected)), "{route}: {found:?}");
    }
    assert_eq!(violations(&scene, "GET", "pipelines?ref=main&sort=asc", json!({})), [""; 0]);
}

#[test]
#[ignore = "needs CHARTER_CORPUS"]
fn corpus_a_wrong_field_at_any_depth_is_a_violation() {
    let scene = Scene::new();
    for (name, value, field) in [
        ("trains", json!(true), "trains"),
        ("namespace", json!({"id": 1, "title": "a"}), "namespace.title"),
        ("topics", json!([{"name": "a"}]), "topics.name"),
    ] {
        set_project_field(&scene, name, value);
        let expected =
            format!("GET projects/{{id}}: the stand-in answers the unknown field `{field}`");
        assert_eq!(violations(&scene, "GET", "/projects/acme%2Fshop", json!({})), [expected]);
    }
}

#[test]
#[ignore = "needs CHARTER_CORPUS"]
fn corpus_a_violation_that_is_not_taken_fails_the_test() {
    let scene = Scene::new();
    set_project_field(&scene, "trains", json!(true));
    gate(&scene.gitlab, &scene.project, &scene.project.change().open());
    let panic = catch_unwind(AssertUnwindSafe(|| drop(scene))).unwrap_err();
    assert!(panic.downcast_ref::<String>().unwrap().contains("unknown field `trains`"));
}

#[test]
#[ignore = "needs CHARTER_CORPUS"]
fn corpus_other_clients_and_scripted_answers_go_free_but_a_scripted_request_does_not() {
    let scene = Scene::new();
    scene.get("pipelines?branch=main");
    scene.gitlab.on("GET */pipelines").always().answer(Response::json(200, &json!([{"odd": 1}])));
    assert_eq!(violations(&scene, "GET", "pipelines", json!({})), [""; 0]);
    assert_eq!(violations(&scene, "GET", "pipelines?branch=main", json!({})).len(), 1);
}

#[test]
#[ignore = "needs CHARTER_CORPUS"]
fn corpus_every_exception_is_needed() {
    let scene = Scene::new();
    assert!(!scene.gitlab.unused_exceptions().is_empty());
    // Only charter can show that it still sends a parameter.
    for trains in [false, true] {
        scene.project.settings(|settings| settings.merge_trains = trains);
        let request = scene.project.change().file("app/b.py", format!("b = '{trains}'\n")).open();
        gate(&scene.gitlab, &scene.project, &request);
    }
    for route in ["closes_issues", "related_issues", "approvals"] {
        scene.get(&format!("merge_requests/2/{route}"));
    }
    for route in ["cancel_merge_when_pipeline_succeeds", "approve", "unapprove"] {
        scene.call("POST", &format!("merge_requests/2/{route}"), json!({}));
    }
    assert_eq!(scene.gitlab.unused_exceptions(), [""; 0], "delete these, or use them above");
}
