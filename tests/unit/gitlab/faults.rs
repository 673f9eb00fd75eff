use std::time::{Duration, Instant};

use crate::forge::Forge;
use crate::gitlab::{GitLab, Settings, TokenKind};
use crate::http::Failure;
use charter_testkit::{self as kit, Response, Role};
use serde_json::json;

use super::{Scene, settings, shown};

#[test]
fn a_read_outlasts_every_passing_fault() {
    let Scene { server, client, id, .. } = Scene::new();
    server.on("*").fail(502);
    server.on("*").disconnect();
    server.on("*").fail_for(429, 0);
    server.on("*").fail(429);
    assert_eq!(client.merge_request(id).unwrap().id, id);
    assert_eq!(server.requests().len(), 5);
}

#[test]
fn retries_end() {
    let Scene { server, client, id, .. } = Scene::new();
    server.on("*").always().fail_for(503, 0);
    let error = client.merge_request(id).unwrap_err();
    assert_eq!((error.status(), server.requests().len()), (Some(503), 6));
    assert!(!shown(error).contains("<html>"));
}

#[test]
fn retry_after_is_waited_out_unless_it_is_too_long() {
    let Scene { server, client, id, .. } = Scene::new();
    server.on("*").fail_for(429, 1);
    let started = Instant::now();
    client.merge_request(id).unwrap();
    assert!(started.elapsed() >= Duration::from_secs(1));

    for far in ["86400", "18446744073709551615", "Fri, 01 Jan 2100 00:00:00 GMT"] {
        server.take_requests();
        server.on("*").answer(Response::error(429, "slow down").header("retry-after", far));
        assert!(shown(client.merge_request(id).unwrap_err()).contains("rate limit"));
        assert_eq!(server.requests().len(), 1);
    }
}

#[test]
fn a_silent_server_times_out_and_is_asked_again() {
    let Scene { server, id, .. } = Scene::new();
    let timeout = Duration::from_millis(500);
    let client = GitLab::new(Settings { timeout, ..settings(&server) }).unwrap();
    server.on("*").hang();
    assert_eq!(client.merge_request(id).unwrap().id, id);
}

#[test]
fn a_refusal_is_not_retried_and_names_what_is_missing() {
    let scene = Scene::new();
    let label = |client: GitLab| shown(client.set_label(scene.id.into(), "a", true).unwrap_err());

    let read_only = scene.server.token(kit::GATE, &["read_api"]);
    let said = label(scene.client_with(TokenKind::Access, &read_only));
    assert!(said.contains("give CHARTER_TOKEN the `api` scope"), "{said}");
    assert_eq!(scene.server.requests().len(), 1);

    let said = label(scene.client_with(TokenKind::Access, "not-a-token-of-anybody"));
    assert!(said.contains("401") && said.contains("CHARTER_TOKEN"), "{said}");

    let said = label(scene.client_with(TokenKind::Job, &scene.project.job_token()));
    assert!(said.contains("Job token permissions"), "{said}");

    scene.project.set_role(kit::GATE, Role::None);
    let said = shown(scene.client.merge_request(scene.id).unwrap_err());
    assert!(said.contains("404") && said.contains("Reporter role"), "{said}");
}

#[test]
fn an_answer_that_is_not_gitlabs_is_an_error_and_not_an_empty_list() {
    let Scene { server, client, id, .. } = Scene::new();
    for body in ["<html>Sign in</html>", "", "{}", "[{\"id\": 1}]", &"[".repeat(100_000)] {
        server.on("*").answer(Response::new(200, "text/html", body));
        assert_eq!(client.thread(id.into()).unwrap_err().failure, Some(Failure::Unusable));
    }
}

#[test]
fn a_list_that_never_ends_is_an_error() {
    let Scene { server, client, id, .. } = Scene::new();
    let mut page = 1;
    server.on("*").always().fault(move || {
        page += 1;
        Some(kit::Fault::Answer(Response::json(200, &json!([])).header("x-next-page", page)))
    });
    assert!(shown(client.thread(id.into()).unwrap_err()).contains("over the limit of 1000"));

    server.heal();
    server.on("*").always().answer(Response::json(200, &json!([])).header("x-next-page", 2));
    assert!(shown(client.thread(id.into()).unwrap_err()).contains("names itself"));
}

#[test]
fn a_private_authority_and_a_path_prefix_work() {
    let scene = Scene::on(kit::GitLab::start_with(kit::Options { prefix: "/gitlab", tls: true }));
    let project = scene.client.project(&"acme/shop".parse().unwrap()).unwrap();
    assert_eq!(scene.client.remote(&project).url, scene.project.git_url());

    let other = kit::GitLab::start_with(kit::Options { prefix: "", tls: true });
    let wrong = Settings { ca_file: Some(other.ca_file()), ..settings(&scene.server) };
    let said = shown(GitLab::new(wrong).unwrap().merge_request(scene.id).unwrap_err());
    assert!(said.contains("CI_SERVER_TLS_CA_FILE"), "{said}");

    std::fs::write(other.ca_file(), "not a certificate").unwrap();
    assert!(GitLab::new(settings(&other)).unwrap_err().to_string().contains("ca.pem"));
}
