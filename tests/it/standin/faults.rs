use std::time::Duration;

use charter_testkit::*;
use serde_json::json;

use super::{Scene, client, send};

#[test]
fn a_script_picks_its_requests() {
    let scene = Scene::new();
    scene.gitlab.on("GET */user").nth(2).times(2).fail_for(429, 7);
    let replies = [(); 4].map(|()| scene.get("/user"));
    assert_eq!(replies.each_ref().map(|reply| reply.status), [200, 429, 429, 200]);
    assert_eq!(replies[1].headers["retry-after"], "7");
    assert_eq!(scene.gitlab.count("GET */user"), 4);
}

#[test]
fn a_lost_answer_has_its_effect_and_a_hang_has_none() {
    let scene = Scene::new();
    let issue = scene.project.issue("Slow cart");
    scene.gitlab.on("POST */notes").containing("lost").lose_answer();
    scene.gitlab.on("POST */notes").containing("hung").hang();
    let post = |body: &str| {
        scene
            .anonymous("POST", "issues/1/notes")
            .bearer_auth(GATE_TOKEN)
            .json(&json!({"body": body}))
    };
    assert!(post("lost").send().is_err());
    assert!(post("hung").timeout(Duration::from_millis(100)).send().unwrap_err().is_timeout());
    assert_eq!(issue.notes().iter().map(|note| &*note.body).collect::<Vec<_>>(), ["lost"]);
}

#[test]
fn hooks_run_on_either_side_of_the_answer() {
    let scene = Scene::new();
    let request = scene.project.change().open();
    let (early, late) = (request.clone(), request.clone());
    scene.gitlab.on("GET */merge_requests/1").before(move || early.retarget("early"));
    scene.gitlab.on("GET */merge_requests/1").after(move || late.retarget("late"));
    assert_eq!(scene.get("merge_requests/1").json["target_branch"], "early");
    assert_eq!(request.record().target_branch, "late");
}

#[test]
fn tls_under_a_prefix_needs_the_authority() {
    let gitlab = GitLab::start_with(Options { prefix: "/gitlab", tls: true });
    let url = format!("{}/user", gitlab.api_url());
    assert!(url.starts_with("https://127.0.0.1:") && url.contains("/gitlab/api/v4/"));
    assert!(client(&[]).build().unwrap().get(&url).send().is_err());
    let authority =
        reqwest::Certificate::from_pem(&std::fs::read(gitlab.ca_file()).unwrap()).unwrap();
    let reply = send(client(&[authority]).build().unwrap().get(&url).bearer_auth(GATE_TOKEN));
    assert_eq!(reply.json["username"], GATE);
}
