use charter_testkit::*;
use serde_json::{Value, json};

use super::Scene;

fn merge(scene: &Scene, request: &MergeRequest, params: Value) -> String {
    let reply = scene.call("PUT", &format!("merge_requests/{}/merge", request.iid), params);
    match (reply.status, reply.json["state"].as_str()) {
        (200, Some("merged")) => "merged".to_owned(),
        (200, _) if reply.json["merge_when_pipeline_succeeds"] == true => "armed".to_owned(),
        (status, _) => status.to_string(),
    }
}

fn arm(scene: &Scene, request: &MergeRequest) -> String {
    merge(scene, request, json!({"sha": request.sha(), "auto_merge": true}))
}

#[test]
fn the_merge_table() {
    let scene = Scene::new();
    // For each pipeline: 19.x without and with "Pipelines must succeed", then 18.x likewise.
    for (row, expected) in [
        ("running", ["armed", "armed", "armed", "armed"]),
        ("green", ["merged", "merged", "merged", "merged"]),
        ("green draft", ["armed", "armed", "422", "422"]),
        ("red", ["405", "armed", "405", "armed"]),
        ("none", ["merged", "armed", "405", "armed"]),
        ("stale", ["merged", "armed", "405", "armed"]),
        ("being created", ["armed", "armed", "405", "armed"]),
    ] {
        let columns =
            [Version::V19, Version::V18].map(|version| [(version, false), (version, true)]);
        let seen = columns.concat().into_iter().map(|(version, must_succeed)| {
            scene.gitlab.server(|server| server.version = version);
            scene.project.settings(|settings| settings.pipelines_must_succeed = must_succeed);
            let change = scene.project.change();
            let request = match row {
                "running" => change.ci(Ci::running()),
                "green draft" => change.draft(),
                "red" => change.ci(Ci::red()),
                "none" | "being created" => change.no_ci(),
                _ => change,
            }
            .open();
            request.edit(|record| record.pipeline_being_created = row == "being created");
            if row == "stale" {
                request.push(Commit::new("fix: more"));
            }
            let outcome = arm(&scene, &request);
            request.close();
            outcome
        });
        assert_eq!(seen.collect::<Vec<_>>(), expected, "{row}");
    }
}

#[test]
fn an_old_server_ignores_auto_merge_and_merges_a_running_pipeline() {
    let scene = Scene::new();
    scene.gitlab.server(|server| server.version = Version::V17);
    scene.project.settings(|settings| settings.pipelines_must_succeed = false);
    let [first, second] = [(); 2].map(|()| scene.project.change().ci(Ci::running()).open());
    assert_eq!(arm(&scene, &first), "merged");
    assert_eq!(merge(&scene, &second, json!({"merge_when_pipeline_succeeds": true})), "armed");
}

#[test]
fn refusals_come_in_each_versions_order() {
    let scene = Scene::new();
    let request = scene.project.change().open();
    let stale = json!({"sha": request.sha()});
    request.push(Commit::new("fix: more"));
    assert_eq!(merge(&scene, &request, stale.clone()), "409");
    scene.gitlab.server(|server| server.version = Version::V18);
    assert_eq!(merge(&scene, &request, stale.clone()), "405");
    scene.project.set_role(GATE, Role::Developer);
    assert_eq!(merge(&scene, &request, stale), "401");
    scene.gitlab.server(|server| server.version = Version::V19);
    scene.project.settings(|settings| settings.require_sha = true);
    assert_eq!(merge(&scene, &request, json!({})), "400");
    assert_eq!(request.merge_attempts().len(), 4);
}

#[test]
fn auto_merge_is_dropped_by_a_push_or_a_retarget_and_survives_the_rest() {
    let scene = Scene::new();
    let [pushed, retargeted, kept] = [(); 3].map(|()| {
        let request = scene.project.change().ci(Ci::running()).open();
        assert_eq!(arm(&scene, &request), "armed");
        request
    });
    pushed.push(Commit::new("fix: more"));
    retargeted.retarget("stable");
    kept.label(OWNER, "later");
    kept.pipeline().set_job("test", "failed");
    scene.project.set_charter("version: 1\n");
    assert_eq!((pushed.armed(), retargeted.armed(), kept.armed()), (None, None, Some(kept.sha())));

    kept.pipeline().add_job(Job::new("test"));
    assert_eq!((kept.state(), kept.issue().state()), ("merged", "closed"));
    assert_eq!(kept.merge_attempts()[0].charter.as_deref(), Some(CHARTER));
}

#[test]
fn cancel_answers_201_either_way() {
    let scene = Scene::new();
    arm(&scene, &scene.project.change().ci(Ci::running()).open());
    for status in ["success", "error"] {
        let reply =
            scene.call("POST", "merge_requests/1/cancel_merge_when_pipeline_succeeds", json!({}));
        assert_eq!((reply.status, reply.json["status"].as_str()), (201, Some(status)));
    }
}

#[test]
fn each_merge_method_leaves_its_own_commits() {
    for (method, squash, has_merge, new_commits) in [
        (MergeMethod::MergeCommit, false, true, "3"),
        (MergeMethod::MergeCommit, true, true, "2"),
        (MergeMethod::FastForward, false, false, "2"),
        (MergeMethod::FastForward, true, false, "1"),
    ] {
        let scene = Scene::new();
        scene.project.settings(|settings| settings.merge_method = method);
        let start = scene.project.tip("main");
        let request = scene.project.change().open();
        request.push(Commit::new("docs: explain").file("docs/a.md", "A\n"));
        request.run(Ci::green());
        assert_eq!(merge(&scene, &request, json!({"squash": squash})), "merged");

        let view = scene.get("merge_requests/1").json;
        assert_eq!(view["merge_commit_sha"].is_string(), has_merge);
        assert_eq!(view["squash_commit_sha"].is_string(), squash);
        let clone = scene.project.checkout("main");
        clone.git(&["fsck", "--strict"]);
        assert_eq!(clone.git(&["rev-list", "--count", &format!("{start}..main")]), new_commits);
        assert_eq!(clone.git(&["diff", "main", &request.sha()]), "");
        let of = |commit: &str| {
            scene.get(&format!("repository/commits/{commit}/merge_requests")).column("/iid")
        };
        assert_eq!((of(&request.landed().unwrap()), of(&start)), (json!([1]), json!([])));
    }
}

#[test]
fn edits_to_one_file_merge_by_line_or_conflict() {
    let scene = Scene::new();
    scene.project.commit("main", Commit::new("add").file("list", "a\nb\nc\nd\n"));
    let requests = ["A\nb\nc\nd\n", "a\nb\nc\nD\n", "X\nb\nc\nd\n"]
        .map(|text| scene.project.change().file("list", text).open());
    assert_eq!(requests.map(|request| arm(&scene, &request)), ["merged", "merged", "405"]);
    assert_eq!(scene.project.read("main", "list").unwrap(), "A\nb\nc\nD\n");
    assert_eq!(scene.get("merge_requests/3").json["detailed_merge_status"], "conflict");
}

#[test]
fn a_pushed_merge_marks_the_request_merged() {
    let scene = Scene::new();
    let landed = scene.project.change().open().merge_by_push(OWNER);
    let view = scene.get("merge_requests/1").json;
    assert_eq!(
        (&view["merge_commit_sha"], &view["merge_user"]["username"]),
        (&json!(landed), &json!(OWNER))
    );
}

#[test]
fn a_train_runs_its_own_pipeline_before_it_merges() {
    let scene = Scene::new();
    scene.project.settings(|settings| settings.merge_trains = true);
    let request = scene.project.change().ci(Ci::running()).open();
    let params = json!({"sha": request.sha(), "auto_merge": true});
    assert_eq!(scene.call("POST", "merge_trains/merge_requests/1", params).status, 202);
    request.pipeline().finish();
    let train = request.pipeline().record();
    assert_eq!((&*train.git_ref, &*train.user), ("refs/merge-requests/1/train", GATE));
    assert_eq!(request.state(), "opened");
    request.pipeline().finish();
    assert_eq!(request.state(), "merged");
}

#[test]
fn an_approval_is_pinned_and_a_rule_holds_the_merge() {
    let scene = Scene::new();
    scene
        .project
        .settings(|settings| settings.approval_rules.push(ApprovalRule::new("Leads", 1, &[OWNER])));
    let request = scene.project.change().open();
    let approve =
        |sha: &str| scene.call("POST", "merge_requests/1/approve", json!({"sha": sha})).status;
    assert_eq!(
        [approve(&"0".repeat(40)), approve(&request.sha()), approve(&request.sha())],
        [409, 201, 401]
    );
    assert_eq!(arm(&scene, &request), "armed");
    assert_eq!(scene.get("merge_requests/1/approval_state").json["rules"][0]["approved"], false);
    request.approve(OWNER);
    assert_eq!(request.state(), "merged");
}

#[test]
fn lists_know_less_and_sha_lags_a_push() {
    let scene = Scene::new();
    let request = scene.project.change().open();
    let listed = scene.get("/groups/acme/merge_requests?state=opened").json[0].clone();
    assert!(listed.get("head_pipeline").is_none() && listed.get("diff_refs").is_none());
    request.pipeline().set_job("test", "failed");
    let head = request.push_unnoticed(Commit::new("fix: more"));
    let view = scene.get("merge_requests/1").json;
    assert_eq!((&view["sha"], &view["updated_at"]), (&listed["sha"], &listed["updated_at"]));
    request.catch_up();
    let versions = scene.get("merge_requests/1/versions").column("/head_commit_sha");
    assert_eq!(versions, json!([head, listed["sha"]]));

    assert_eq!(scene.get("merge_requests/1/closes_issues").column("/iid"), json!([1]));
    request.retarget("stable");
    assert_eq!(scene.get("merge_requests/1/closes_issues").json, json!([]));
}
