//! Requests that fail, and the network that the gate runs in.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use charter_testkit::*;

use crate::gate::rig::*;

#[test]
fn one_failure_of_each_request_is_ridden_out() {
    for status in [429, 502] {
        let rig = Rig::new();
        let mut failed = std::collections::HashSet::new();
        rig.gitlab.intercept(move |request| {
            let first = failed.insert((request.path.clone(), request.body.clone()));
            (first && request.path.contains("/api/")).then(|| Fault::status(status, Some(0)))
        });
        rig.expect(&rig.project.change().open(), "merged");
        let request = rig.breaching().open();
        rig.expect_breach(&request, "outside-allowed");
        assert_eq!((request.labels(), request.notes_by(GATE).len()), (vec![LABEL.into()], 1));
    }
}

#[test]
fn a_failed_fetch_is_tried_again() {
    let rig = Rig::new();
    rig.gitlab.on("POST */git-upload-pack").fail(503);
    rig.expect(&rig.project.change().open(), "merged");
}

#[test]
fn an_outage_is_an_error_and_no_verdict() {
    let rig = Rig::new();
    for route in
        ["GET */jobs", "GET */bridges", "GET */artifacts*", "POST */graphql", "GET */pipelines"]
    {
        let request = rig.project.change().open();
        rig.gitlab.on(route).always().fail_for(503, 0);
        let run = rig.gate(&request);
        assert_held(&request, &run);
        assert_eq!((run.code, request.labels()), (Some(2), vec![]), "{route}: {run:#?}");
        rig.gitlab.heal();
    }
}

#[test]
fn an_armed_merge_is_not_left_armed_under_a_charter_that_could_not_be_applied() {
    let rig = Rig::new();
    let request = rig.waking().open();
    rig.expect(&request, "armed");
    rig.project.set_charter(&tight_charter());
    rig.gitlab.on("GET */artifacts*").always().fail_for(503, 0);
    assert_held(&request, &rig.gate(&request));
}

#[test]
fn a_merge_is_cancelled_even_if_the_note_and_label_cannot_be_written() {
    let rig = Rig::new();
    let request = rig.waking().open();
    rig.expect(&request, "armed");
    rig.project.set_charter(&tight_charter());
    for route in ["POST */notes", "PUT *"] {
        rig.gitlab.on(route).always().fail(403);
    }
    assert_held(&request, rig.gate(&request).exits(2));
}

#[test]
fn retry_after_is_honoured() {
    let rig = Rig::new();
    let times = Arc::new(Mutex::new(Vec::new()));
    let log = times.clone();
    rig.gitlab.on("GET */jobs").times(2).before(move || log.lock().unwrap().push(Instant::now()));
    rig.gitlab.on("GET */jobs").fail_for(429, 1);
    rig.expect(&rig.project.change().open(), "merged");
    let times = times.lock().unwrap();
    assert!(times[1] - times[0] >= Duration::from_secs(1));
}

#[test]
fn a_request_that_hangs_is_given_up_and_sent_again() {
    let rig = Rig::new();
    let request = rig.project.change().open();
    rig.gitlab.on("PUT */merge").hang();
    let run = rig.gate_command().run(&["--mr", "1", "--api-timeout", "2"]);
    assert_eq!(request.state(), "merged", "{run:#?}");
}

#[test]
fn errors_name_the_token_scope_or_role_that_is_missing() {
    let rig = Rig::new();
    let request = rig.breaching().open();
    let expired = rig.gitlab.token(GATE, &["api"]);
    rig.gitlab.edit_token(&expired, |token| token.expires = "2020-01-01".parse().ok());
    rig.gitlab.bot("reporter-bot", Role::Reporter);
    for (token, words) in [
        (String::new(), "CHARTER_TOKEN"),
        ("wrong-token".to_owned(), "CHARTER_TOKEN"),
        (expired, "expired"),
        (rig.gitlab.token(GATE, &["read_api", "read_repository"]), "scope"),
        (rig.gitlab.token("reporter-bot", &["api"]), "role"),
    ] {
        let run = rig.gate_command().env("CHARTER_TOKEN", &token).run(&["--mr", "1"]);
        assert!(run.exits(2).stderr.contains(words), "{words}: {run:#?}");
        assert_held(&request, &run);
    }
}

#[test]
fn sessions_that_the_token_cannot_see_are_not_free() {
    let rig = Rig::new();
    let request = rig.project.change().open();
    let run = rig.gate_command().env("CHARTER_DUO_TOKEN", "").run(&["--mr", "1", "--wait", "0"]);
    assert_held(&request, &run);
    assert!(format!("{run:?}").contains("CHARTER_DUO_TOKEN"), "{run:#?}");
}

#[test]
fn a_token_that_the_server_repeats_reaches_no_output_note_or_file() {
    let rig = Rig::new();
    let echo = format!("{GATE_TOKEN} {DUO_TOKEN}");
    let request = rig.breaching().title(&echo).open();
    let mut written = format!("{:?}", rig.sweep());
    for route in ["GET */jobs", "POST */graphql", "GET */info/refs"] {
        rig.gitlab.on(route).always().answer(Response::new(400, "text/plain", GATE_TOKEN));
        written += &format!("{:?}", rig.gate(&rig.waking().open()));
        rig.gitlab.heal();
    }
    written += &format!("{:?}", request.notes());
    for entry in walkdir::WalkDir::new(rig.dir.path()) {
        written +=
            &String::from_utf8_lossy(&std::fs::read(entry.unwrap().path()).unwrap_or_default());
    }
    assert!(!written.contains(GATE_TOKEN) && !written.contains(DUO_TOKEN), "{written}");
}

#[test]
fn a_private_authority_and_a_path_prefix_work() {
    let rig = Rig::on(GitLab::start_with(Options { prefix: "/gitlab", tls: true }));
    rig.gitlab.server(|server| server.cdn = true);
    let request = rig.project.change().open();
    let untrusting = rig.gate_command().env("CI_SERVER_TLS_CA_FILE", "").run(&["--mr", "1"]);
    assert!(untrusting.exits(2).stderr.contains("CI_SERVER_TLS_CA_FILE"), "{untrusting:#?}");
    rig.expect(&request, "merged");
}

#[test]
fn a_proxy_carries_both_the_api_and_git() {
    let rig = Rig::new();
    let request = rig.project.change().open();
    // The second host serves neither, so only the proxy can have answered.
    let api = format!("{}/api/v4", rig.gitlab.cdn_url());
    let gate = rig.gate_command().env("http_proxy", rig.gitlab.url());
    let run = gate.run(&["--mr", "1", "--api-url", &api]);
    assert_eq!((request.state(), rig.gitlab.cdn_requests().len()), ("merged", 0), "{run:#?}");
}

#[test]
fn an_archive_is_never_unpacked() {
    let rig = Rig::new();
    let tests =
        Job::tests(Junit::passing(3)).artifact("../escaped.xml", Junit::passing(1).to_string());
    rig.gate(&rig.project.change().ci(Ci::green().job(tests)).open());
    assert_eq!(std::fs::read_dir(&rig.dir).unwrap().count(), 0);
}

#[test]
fn a_note_with_too_much_to_say_is_cut_to_fit() {
    let rig = Rig::new();
    let title = "long ".repeat(2_500);
    let scan = (1..=100)
        .fold(Scan::sast(), |scan, line| scan.finding("Critical", &title, "app/a.py", line));
    let ci = Ci::green().job(Job::scan(scan));
    let request = rig.project.change().file("app/a.py", "pass\n".repeat(100)).ci(ci).open();
    rig.expect_breach(&request, "blocking-finding");
    assert!(request.notes_by(GATE)[0].body.contains("charter accept "));
}

#[test]
fn no_token_follows_a_redirect_or_a_link_to_another_host() {
    let rig = Rig::new();
    let other = rig.gitlab.cdn_url();
    rig.gitlab.server(|server| {
        (server.cdn, server.page_limit, server.link_origin) = (true, Some(1), Some(other.clone()));
    });
    rig.expect(&rig.waking().open(), "armed");
    for route in ["GET */jobs", "GET */info/refs", "POST */graphql", "PUT */merge"] {
        rig.gitlab
            .on(route)
            .always()
            .answer(Response::redirect(307, &format!("{other}/elsewhere")));
        rig.gate(&rig.waking().open());
        rig.gitlab.heal();
    }

    let seen = rig.gitlab.cdn_requests();
    assert!(!seen.is_empty());
    for Exchange { request, .. } in seen {
        let secrets =
            ["private-token", "authorization", "job-token"].map(|name| request.header(name));
        assert_eq!((secrets, request.query.contains("token")), ([None; 3], false), "{request:?}");
    }
}
