use crate::base::limits;
use crate::forge::{Deliveries, Forge, RequestFilter, RequestState, Scope, Status};
use crate::gitlab::TokenKind;
use charter_testkit::{self as kit, Ci, Commit, Job, Response};
use serde_json::json;

use super::Scene;

#[test]
fn a_short_or_empty_page_is_not_the_last() {
    let Scene { server, client, id, request, .. } = Scene::new();
    server.server(|server| (server.page_limit, server.hide_totals) = (Some(2), true));
    request.comment(kit::OWNER, "first");
    request.hidden_notes(5);
    request.comment(kit::OWNER, "last");
    let notes = client.thread(id.into()).unwrap().comments.into_iter();
    assert_eq!(notes.map(|note| note.body).collect::<Vec<_>>(), ["first", "last"]);
}

#[test]
fn a_full_page_without_headers_is_not_the_last() {
    let Scene { server, client, id, .. } = Scene::new();
    let page = |count| Response::json(200, &json!(vec![json!({"name": "review"}); count]));
    server.on("*").answer(page(100));
    server.on("*").containing("page=2").answer(page(3));
    assert_eq!(client.environments(id.project).unwrap().len(), 103);
}

#[test]
fn a_moved_project_is_found_by_its_old_path() {
    let Scene { server: _server, client, id, project, .. } = Scene::new();
    project.settings(|settings| settings.former_path = Some("old/shop".into()));
    assert_eq!(client.project_id(&"old/shop".parse().unwrap()).unwrap(), id.project);
}

#[test]
fn a_groups_requests_come_oldest_first() {
    let Scene { server, client, project, .. } = Scene::new();
    server.project("acme/site").change().title("feat: second").open();
    project.change().title("feat: merged").open().merge(kit::OWNER);
    server.project("other/site").change().open();
    let open = RequestFilter { state: Some(RequestState::Opened), ..RequestFilter::default() };
    let requests = client.merge_requests(Scope::Group(&"acme".parse().unwrap()), open).unwrap();
    let titles: Vec<_> = requests.iter().map(|request| request.title.as_str()).collect();
    assert_eq!(titles, ["feat: add a discount to the cart", "feat: second"]);
}

#[test]
fn a_pipelines_tree_has_retried_and_child_jobs() {
    let Scene { server: _server, client, id, request, .. } = Scene::new();
    let child = Ci::of([Job::new("child")]).child("deeper", Ci::of([Job::new("grandchild")]));
    let pipeline = request.run(Ci::of([Job::new("test").status("failed")]).child("more", child));
    pipeline.add_job(Job::new("test"));
    let head = client.merge_request(id).unwrap().head_pipeline.unwrap();
    assert_eq!(head.user.as_ref().unwrap().username.as_str(), kit::BUILDER);
    let ran = client.jobs_of(&head).unwrap();
    let names = |jobs: &[crate::forge::Job]| Vec::from_iter(jobs.iter().map(|it| it.name.clone()));
    assert_eq!(names(&ran.jobs), ["test", "child", "grandchild"]);
    assert_eq!(names(&ran.earlier_attempts), ["test"]);
    assert!(ran.earlier_attempts[0].id < ran.jobs[0].id);
}

#[test]
fn a_job_token_finds_the_same_pipelines_or_at_least_the_head_one() {
    let scene = Scene::new();
    scene.request.push(Commit::new("fix: more").file("app/more.py", "x = 1\n"));
    scene.request.run(Ci::green().on_branch());
    scene.request.run(Ci::green().merged_result());
    let as_job = scene.client_with(TokenKind::Job, &scene.project.job_token());
    let ids = |client: &crate::gitlab::GitLab| -> Vec<_> {
        let pipelines = client.merge_request_pipelines(&client.merge_request(scene.id).unwrap());
        pipelines.unwrap().iter().map(|pipeline| pipeline.id).collect()
    };
    let all = ids(&scene.client);
    assert_eq!((all.len(), &ids(&as_job)), (3, &all));
    scene.server.server(|server| server.documented_job_routes_only = true);
    assert_eq!(ids(&as_job), all[..1]);
}

#[test]
fn an_unknown_status_is_neither_success_nor_finished() {
    let status: Status = serde_json::from_value(json!("success_with_doubts")).unwrap();
    assert!(!status.is_success() && !status.is_finished());
}

#[test]
fn only_a_missing_file_is_none() {
    let Scene { server: _server, client, id, project, .. } = Scene::new();
    let read = |at: &str, path| client.raw_file(id.project, at, path, limits::YAML_FILE);
    assert!(read(&project.tip("main"), "app/cart.py").unwrap().unwrap().starts_with(b"def total"));
    assert_eq!(read(&project.tip("main"), "app/gone.py").unwrap(), None);
    assert!(read(&"1".repeat(40), "app/cart.py").is_err());

    let large = project.commit("main", Commit::new("big").file("big", vec![b'a'; (1 << 20) + 1]));
    assert!(read(&large, "big").unwrap_err().detail.contains("over the limit of 1 MiB"));
}

#[test]
fn issues_of_an_external_tracker_are_left_out() {
    let Scene { server, client, id, request, .. } = Scene::new();
    assert_eq!(client.closed_issues(id).unwrap()[0].id.number.0, request.issue().iid);
    server.on("*").answer(Response::json(200, &json!([{"id": "SHOP-1", "title": "External"}])));
    assert!(client.closed_issues(id).unwrap().is_empty());
}
