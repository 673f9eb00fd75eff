use charter_testkit::*;
use serde_json::json;

use super::Scene;

const NOTES: &str = "merge_requests/1/notes";

#[test]
fn a_quick_action_runs_only_at_the_start_of_a_paragraphs_line() {
    let scene = Scene::new();
    let request = scene.project.change().open();
    for (body, runs) in [
        ("text\n/close", true),
        ("text\n/CLOSE", true),
        ("text\n\r/cl\rose", true),
        ("<!-- marker -->\n/close", true),
        ("```\ncode\n```\n/close", true),
        ("<details>\n\n/close", true),
        ("text /close", false),
        ("text\n /close", false),
        ("text\n/closet", false),
        ("````\n```\n/close\n````", false),
        ("> quoted\n/close", false),
        ("<details>\n/close", false),
        ("<!--\n/close\n-->", false),
    ] {
        request.reopen();
        let reply = scene.call("POST", NOTES, json!({"body": body}));
        assert_eq!((reply.status, request.state() == "closed"), (201, runs), "{body:?}");
        assert_eq!(reply.json["body"] == body, !runs, "{body:?}");
    }
}

#[test]
fn an_edit_runs_quick_actions_too_and_a_bare_command_leaves_no_note() {
    let scene = Scene::new();
    let request = scene.project.change().open();
    assert_eq!(scene.call("POST", NOTES, json!({"body": "/label ~\"a b\" ~c"})).status, 202);
    assert_eq!((request.notes().len(), request.labels()), (0, vec!["a b".into(), "c".into()]));
    let id = scene.call("POST", NOTES, json!({"body": "first \n"})).json["id"].clone();
    let edited =
        scene.call("PUT", &format!("{NOTES}/{id}"), json!({"body": "second\n/approve"})).json;
    assert_eq!((&edited["body"], request.approvers()), (&json!("second"), vec![GATE.to_owned()]));
    assert_ne!(edited["created_at"], edited["updated_at"]);
    assert_eq!(scene.gitlab.quick_actions().len(), 2);
}

#[test]
fn a_note_holds_a_million_characters() {
    let scene = Scene::new();
    scene.project.change().open();
    let post = |length| scene.call("POST", NOTES, json!({"body": "é".repeat(length)})).status;
    assert_eq!([post(1_000_000), post(1_000_001)], [201, 400]);
}

#[test]
fn an_empty_page_is_not_the_last() {
    let scene = Scene::new();
    let request = scene.project.change().open();
    request.comment(OWNER, "oldest");
    request.hidden_notes(20);
    let first = scene.get(NOTES);
    assert_eq!((&first.json, first.headers["x-next-page"].to_str().unwrap()), (&json!([]), "2"));
    assert!(first.headers["link"].to_str().unwrap().contains("notes?page=2>; rel=\"next\""));
    let second = scene.get(&format!("{NOTES}?page=2"));
    assert_eq!(
        (second.column("/body"), second.headers["x-next-page"].len()),
        (json!(["oldest"]), 0)
    );
}

#[test]
fn labels_are_skipped_in_silence_without_the_role() {
    let scene = Scene::new();
    scene.project.change().open();
    let label = |name: &str| scene.call("PUT", "merge_requests/1", json!({"add_labels": name}));
    label("a::old");
    assert_eq!(label("a::new").json["labels"], json!(["a::new"]));
    scene.project.set_role(GATE, Role::Reporter);
    let skipped = label("b");
    assert_eq!((skipped.status, &skipped.json["labels"]), (200, &json!(["a::new"])));
}
