use std::thread::sleep;
use std::time::Duration;

use charter_testkit::{GitLab, Repo, Response};
use serde_json::Value;

use crate::support::{Run, charter};

/// The stand-in's listener, scripted to be somebody's web service.
struct Service {
    server: GitLab,
    repo: Repo,
}

impl Service {
    fn with(limits: &str) -> Self {
        let repo = Repo::new();
        repo.write("CHARTER.yml", format!("version: 1\ncanary: {{{limits}}}\n"));
        Self { server: GitLab::start(), repo }
    }

    /// Whatever no script has claimed is answered well.
    fn check(&self, args: &[&str]) -> Run {
        self.server.on("*").always().answer(Response::new(200, "text/plain", "ok"));
        let url = format!("{}/health?key=secret", self.server.url());
        (charter(self.repo.path()).env("CHARTER_TOKEN", "standin-secret-token"))
            .run(&[&["canary", &url, "--format", "json"], args].concat())
    }
}

fn counts(report: &Value) -> (u64, u64) {
    (report["errors"].as_u64().unwrap(), report["requests"].as_u64().unwrap())
}

#[test]
fn errors_before_readiness_do_not_count_and_no_secret_travels() {
    let service = Service::with("error_rate: 0, p95_ms: 60s");
    service.server.on("*").times(2).fail(503);
    let run = service.check(&["--requests", "20"]);
    assert_eq!(counts(&run.exits(0).json()), (0, 20));
    assert_eq!(service.server.requests().len(), 23);
    assert!(!run.stdout.contains("secret"));
    assert!(!format!("{:?}", service.server.requests()).contains("standin-secret"));
}

#[test]
fn an_error_rate_equal_to_its_limit_passes() {
    for (failures, code) in [(7, 0), (8, 1)] {
        let service = Service::with("error_rate: 7%, p95_ms: 60s");
        service.server.on("*").nth(2).times(failures - 1).fail(500);
        service.server.on("*").nth(30).disconnect();
        assert_eq!(counts(&service.check(&[]).exits(code).json()), (failures as u64, 100));
    }
}

#[test]
fn the_95th_percentile_forgives_one_slow_response_in_twenty() {
    for (slow, code) in [(1, 0), (2, 1)] {
        let service = Service::with("p95_ms: 900");
        service.server.on("*").nth(2).times(slow).before(|| sleep(Duration::from_secs(1)));
        service.check(&["--requests", "20", "--concurrency", "1"]).exits(code);
    }
}

#[test]
fn timeouts_are_errors_and_end_the_run_once_they_decide_it() {
    let service = Service::with("error_rate: 0");
    service.server.on("*").nth(2).always().hang();
    let report = service.check(&["--timeout", "1", "--requests", "10000"]).exits(1).json();
    assert_eq!((counts(&report), &report["causes"]["timed out"]), ((4, 4), &4.into()));
}

#[test]
fn a_refused_connection_is_a_no_and_not_a_failure_to_answer() {
    let service = Service::with("");
    let url = {
        let socket = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        format!("http://{}", socket.local_addr().unwrap())
    };
    let run = charter(service.repo.path()).run(&["canary", &url, "--wait", "0"]);
    assert!(run.exits(1).stdout.starts_with("NEVER READY"), "{}", run.stdout);
}

#[test]
fn only_the_service_itself_can_answer_for_it() {
    for (on_same_host, code) in [(true, 0), (false, 1)] {
        let service = Service::with("p95_ms: 60s");
        let host = if on_same_host { service.server.url() } else { service.server.cdn_url() };
        service.server.on("GET /health").always().answer(Response::redirect(302, &(host + "/in")));
        service.check(&["--wait", "0", "--requests", "3"]).exits(code);
        assert!(service.server.cdn_requests().is_empty());
    }
}

#[test]
fn bad_input_sends_nothing() {
    let service = Service::with("error_rate: 5");
    assert!(service.check(&[]).exits(2).stderr.contains("CHARTER.yml:2"));
    let service = Service::with("");
    for args in [["--requests", "0"], ["--timeout", "0"], ["--charter", "missing"]] {
        service.check(&args).exits(2);
    }
    charter(service.repo.path()).run(&["canary", "shop.example.com:80"]).exits(2);
    assert!(service.server.requests().is_empty());
}
