//! GitLab's own rebase before a fast-forward without squash.

use charter_testkit::*;
use serde_json::json;

use super::Scene;
use crate::gate::{gate, job};

/// A request of two commits, which is behind `main`, and the tip of `main`.
fn behind(scene: &Scene) -> (MergeRequest, String) {
    scene.project.settings(|settings| settings.merge_method = MergeMethod::FastForward);
    let request = scene.project.change().open();
    request.push(Commit::new("docs: explain").file("docs/a.md", "A\n"));
    request.run(Ci::green());
    (request, scene.project.commit("main", Commit::new("docs: other").file("docs/b.md", "B\n")))
}

#[test]
fn copies_land_and_only_a_search_by_commit_finds_their_request() {
    let scene = Scene::new();
    let (request, before) = behind(&scene);
    let head = request.sha();
    let merge = || scene.call("PUT", "merge_requests/1/merge", json!({}));
    assert_eq!(merge().status, 405);
    scene.project.settings(|settings| settings.automatic_rebase = true);
    let (view, landed) = (merge().json, scene.project.tip("main"));
    assert_eq!((&view["state"], &view["sha"]), (&json!("merged"), &json!(head)));
    assert!(!view.to_string().contains(&landed));
    assert_eq!(request.landed().unwrap(), landed);
    let found = scene.get(&format!("repository/commits/{landed}/merge_requests"));
    assert_eq!(found.column("/iid"), json!([1]));

    let clone = scene.project.checkout("main");
    assert_eq!(clone.git(&["rev-parse", "main~2"]), before);
    assert_eq!(clone.git(&["diff", "--name-only", "main~", "main"]), "docs/a.md");
    assert_eq!(clone.git(&["diff", "--name-only", &head, "main"]), "docs/b.md");
}

#[test]
fn the_receipt_names_the_copy() {
    let scene = Scene::new();
    let (request, _) = behind(&scene);
    scene.project.settings(|settings| settings.automatic_rebase = true);
    assert_eq!(gate(&scene.gitlab, &scene.project, &request)["action"], "merged");
    let args = ["receipt", "--project", "acme/shop", "--mr", "1", "--format", "json"];
    let receipt = job(&scene.gitlab).run(&args).exits(0).json();
    assert_eq!(receipt["run"]["merge"]["commit"], scene.project.tip("main"));
    assert_eq!(receipt["verdict"]["outcome"], "pass");
}
