use std::io::Read;

use base64::prelude::{BASE64_STANDARD, Engine};
use charter_testkit::*;
use serde_json::{Value, json};

use super::{Scene, send};

const LINKS: &str = r#"{ project(fullPath: "acme/shop") { request: mergeRequest(iid: "1") {
    duoWorkflowLinks { nodes { linkType workflow { ...named } } } } } }
    fragment named on DuoWorkflow { agentName }"#;

fn query(scene: &Scene, token: &str, query: &str, variables: Value) -> Value {
    let post = scene.client.post(format!("{}/api/graphql", scene.gitlab.url())).bearer_auth(token);
    send(post.json(&json!({"query": query, "variables": variables}))).json
}

#[test]
fn links_are_empty_without_access_and_unknown_to_an_older_server() {
    let scene = Scene::new();
    scene.project.change().open();
    let answer = |nodes: Value| json!({"data": {"project": {"request": {"duoWorkflowLinks": {"nodes": nodes}}}}});
    let link = json!([{"linkType": "CREATED", "workflow": {"agentName": "Builder"}}]);
    assert_eq!(query(&scene, DUO_TOKEN, LINKS, json!({})), answer(link));
    assert_eq!(query(&scene, GATE_TOKEN, LINKS, json!({})), answer(json!([])));
    scene.gitlab.server(|server| server.version = Version::V18);
    assert_eq!(
        query(&scene, DUO_TOKEN, LINKS, json!({}))["errors"][0]["message"],
        "Field 'duoWorkflowLinks' doesn't exist on type 'MergeRequest'"
    );
}

#[test]
fn events_come_newest_first_and_five_at_most() {
    let scene = Scene::new();
    let checkpoints = (1..=7).map(|calls| Checkpoint::new().calls("builder", calls, SONNET));
    let id = scene.project.session(Session::of(checkpoints)).id;
    let events = |after: &Value| {
        let text = "query($id: AiDuoWorkflowsWorkflowID!, $after: String) {
            duoWorkflowEvents(workflowId: $id, first: 100, after: $after) {
            nodes { compressedCheckpoint } pageInfo { hasNextPage endCursor } } }";
        let variables =
            json!({"id": format!("gid://gitlab/Ai::DuoWorkflows::Workflow/{id}"), "after": after});
        query(&scene, DUO_TOKEN, text, variables)["data"]["duoWorkflowEvents"].clone()
    };
    let calls = |page: &Value| -> Vec<usize> {
        let count = |node: &Value| {
            let packed =
                BASE64_STANDARD.decode(node["compressedCheckpoint"].as_str().unwrap()).unwrap();
            let mut text = String::new();
            flate2::read::ZlibDecoder::new(&*packed).read_to_string(&mut text).unwrap();
            text.matches("AIMessage").count()
        };
        page["nodes"].as_array().unwrap().iter().map(count).collect()
    };
    let first = events(&Value::Null);
    assert_eq!(calls(&first), [7, 6, 5, 4, 3]);
    assert_eq!(calls(&events(&first["pageInfo"]["endCursor"])), [2, 1]);
}

#[test]
fn the_flows_api_starts_a_session_each_time_and_none_for_a_bot() {
    let scene = Scene::new();
    let request = scene.project.change().no_session().open();
    let body = json!({
        "project_id": "acme/shop", "start_workflow": true, "merge_request_id": 1,
        "ai_catalog_item_consumer_id": scene.project.enable_flow("Medic", MEDIC),
    });
    let start =
        |token| scene.call_as(token, "POST", "/ai/duo_workflows/workflows", body.clone()).status;
    assert_eq!([DUO_TOKEN, DUO_TOKEN, GATE_TOKEN].map(start), [201, 201, 400]);
    assert_eq!((scene.project.started_flows().len(), request.sessions().len()), (2, 2));
}
