use charter_testkit::*;
use serde_json::json;

use super::{Scene, send};

#[test]
fn a_job_token_opens_only_its_own_routes() {
    let scene = Scene::new();
    let token = scene.project.change().open().pipeline().job_token("test");
    let status =
        |method, route| send(scene.anonymous(method, route).header("job-token", &token)).status;
    for (method, route, expected) in [
        ("GET", "merge_requests/1", 200),
        ("GET", "merge_requests/1/notes", 200),
        ("GET", "repository/files/CHARTER.yml/raw?ref=main", 200),
        ("GET", "pipelines", 200),
        ("GET", "/job", 200),
        ("GET", "merge_requests/1/closes_issues", 404),
        ("GET", "merge_requests/1/approvals", 404),
        ("GET", "/projects/acme%2Fshop", 404),
        ("GET", "issues/1/notes", 401),
        ("GET", "/user", 401),
        ("POST", "merge_requests/1/notes", 401),
        ("PUT", "merge_requests/1/merge", 401),
    ] {
        assert_eq!(status(method, route), expected, "{method} {route}");
    }
    scene.project.settings(|settings| settings.public = true);
    assert_eq!(status("GET", "merge_requests/1/closes_issues"), 200);
    let other = scene.gitlab.project("acme/other");
    assert_eq!(status("GET", "/projects/acme%2Fother/releases"), 403);
    other.settings(|settings| settings.job_token_allowlist.push(scene.project.id));
    assert_eq!(status("GET", "/projects/acme%2Fother/releases"), 200);
}

#[test]
fn scopes_expiry_and_roles_are_enforced() {
    let scene = Scene::new();
    scene.project.change().open();
    let reader = scene.gitlab.token(DEVELOPER, &["read_api"]);
    let call = |method, route| scene.call_as(&reader, method, route, json!({"body": "hello"}));
    assert_eq!(call("GET", "/personal_access_tokens/self").json["scopes"], json!(["read_api"]));
    assert_eq!(call("POST", "issues/1/notes").json["error"], "insufficient_scope");
    assert_eq!((call("GET", "variables").status, scene.get("variables").status), (403, 200));
    scene.project.set_role(DEVELOPER, Role::None);
    assert_eq!(call("GET", "issues/1").status, 404);
    scene.gitlab.edit_token(&reader, |token| token.expires = "2020-01-01".parse().ok());
    assert_eq!(call("GET", "/user").json["error"], "invalid_token");
}

#[test]
fn only_a_whole_account_says_whether_it_is_a_bot() {
    let scene = Scene::new();
    let embedded = scene.get("/users?username=ai-builder-acme").json[0].clone();
    assert!(embedded.get("bot").is_none());
    assert_eq!(scene.get(&format!("/users/{}", embedded["id"])).json["bot"], true);
}

#[test]
fn an_old_path_redirects_reads_and_refuses_writes() {
    let scene = Scene::new();
    scene.project.change().open();
    scene.project.settings(|settings| settings.former_path = Some("acme/old".into()));
    let route = "/projects/acme%2Fold/merge_requests/1";
    assert_eq!(scene.get(route).json["iid"], 1);
    assert_eq!(scene.call("PUT", route, json!({})).status, 405);
}
