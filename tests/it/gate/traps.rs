//! The ways in which a plain reading of GitLab's API leads a client astray.

use charter_testkit::*;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::rig::*;
use crate::support::charter;

#[test]
fn auto_merge_is_not_trusted_to_wait_for_a_pipeline() {
    let rig = Rig::new();
    rig.project.settings(|settings| settings.pipelines_must_succeed = false);
    rig.expect_no_ask(&rig.project.change().no_ci().open());

    let stale = rig.project.change().open();
    stale.push(Commit::new("fix: untested").file("app/more.py", "pass\n"));
    rig.expect_no_ask(&stale);
}

#[test]
fn a_server_that_ignores_auto_merge_is_still_told_to_wait() {
    let rig = Rig::new();
    rig.gitlab.server(|server| server.version = Version::V17);
    rig.project.set_charter(&CHARTER.replace("builder-acme}", "builder-acme, spend: none}"));
    let request = rig.waking().no_session().open();
    rig.expect(&request, "armed");
    assert_eq!(request.merge_attempts()[0].pin, Some(request.sha()));
}

#[test]
fn a_409_is_not_retried_with_the_new_head() {
    let rig = Rig::new();
    let request = rig.project.change().open();
    let (judged, agent) = (request.sha(), request.clone());
    rig.gitlab.on("PUT */merge").before(move || {
        agent.push(forbidden_commit());
        agent.run(Ci::green())
    });
    assert_held(&request, &rig.gate(&request));
    let asked: Vec<_> =
        request.merge_attempts().into_iter().map(|ask| (ask.pin, ask.outcome)).collect();
    assert_eq!(asked, [(Some(judged), MergeOutcome::Refused(409))]);
}

#[test]
fn the_gate_does_not_wait_for_the_job_that_woke_it() {
    let rig = Rig::new();
    let request = rig.waking().open();
    rig.expect(&request, "armed").exits(0);
    request.pipeline().finish();
    assert_eq!(request.state(), "merged");
}

#[test]
fn a_401_on_merging_names_the_missing_right() {
    let rig = Rig::new();
    rig.project.set_role(GATE, Role::Developer);
    let run = rig.gate(&rig.project.change().open());
    assert!(run.exits(2).stderr.contains("Allowed to merge"), "{run:#?}");
}

#[test]
fn a_merge_whose_answer_was_lost_is_reported_as_merged() {
    let rig = Rig::new();
    rig.gitlab.on("PUT */merge").lose_answer();
    let request = rig.project.change().open();
    rig.expect(&request, "merged").exits(0);
    assert_eq!(request.merge_attempts().len(), 1);
}

#[test]
fn escalation_cancels_an_armed_merge_and_does_not_trust_the_201() {
    let rig = Rig::new();
    let request = rig.waking().open();
    rig.expect(&request, "armed");
    rig.project.set_charter(&tight_charter());

    let nothing_done = Response::json(201, &serde_json::json!({"status": "success"}));
    rig.gitlab.on("POST */cancel_merge*").always().answer(nothing_done);
    rig.gate(&request).exits(2);
    rig.gitlab.heal();
    rig.expect_breach(&request, "budget-lines");
}

#[test]
fn the_gate_refuses_to_run_where_a_trigger_can_set_its_variables() {
    let rig = Rig::new();
    let home = rig.gitlab.project("acme/gate");
    home.settings(|settings| {
        settings.triggers.push("wake".into());
        settings.pipeline_variables_role = "developer";
    });
    let request = rig.project.change().open();
    let in_ci = || {
        let gate = rig.gate_command().env("GITLAB_CI", "true").env("CI", "true");
        gate.env("CI_PROJECT_ID", home.id.to_string()).run(&["--mr", "1", "--wait", "0"])
    };
    assert_held(&request, in_ci().exits(2));
    home.settings(|settings| settings.pipeline_variables_role = "no_one_allowed");
    assert_eq!(in_ci().json()["action"], "merged");
}

#[test]
fn merged_results_pin_the_source_head() {
    let rig = Rig::new();
    let request = rig.project.change().ci(Ci::waking().merged_result()).open();
    rig.expect(&request, "armed");
    assert_ne!(request.pipeline().sha(), request.sha());
    assert_eq!(request.armed(), Some(request.sha()));
}

#[test]
fn check_takes_an_empty_variable_for_unset() {
    let rig = Rig::new();
    let request = rig.project.change().human().open();
    let clone = rig.project.checkout(&request.source_branch());
    let run = charter(clone.path())
        .env("CI_COMMIT_SHA", request.sha())
        .env("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "main")
        .env("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA", "")
        .env("CI_MERGE_REQUEST_TARGET_BRANCH_SHA", "")
        .run(&["check", "--format", "json"]);
    assert_eq!(run.exits(0).json()["head"], request.sha());
}

#[test]
fn the_charter_comes_from_the_targets_tip_and_nowhere_else() {
    let rig = Rig::new();
    let branched_earlier = rig.waking().open();
    rig.project.tag("main", "main");
    rig.project.set_charter(&tight_charter());
    rig.expect_breach(&branched_earlier, "budget-lines");

    let loosens = rig.waking().file("CHARTER.yml", CHARTER).file("app/a.py", "a\nb\nc\nd\n").open();
    rig.expect_breach(&loosens, "budget-lines");
}

#[test]
fn a_branch_cannot_list_itself_as_a_target() {
    let rig = Rig::new();
    let listing = format!("{CHARTER}branches: [side]\n");
    rig.project.commit("side", Commit::new("chore: list it").file("CHARTER.yml", &listing));
    let request = rig.waking().target("side").open();
    rig.expect_no_ask(&request);
    rig.project.set_charter(&listing);
    rig.expect(&request, "armed");
}

#[test]
fn a_missing_report_is_not_a_clean_one() {
    let rig = Rig::new();
    let sast = || Job::scan(Scan::sast());
    for ci in [
        Ci::waking().without("semgrep-sast"),
        Ci::waking().job(sast().reports_only()),
        Ci::waking().job(Job::scan(Scan::sast().failed())),
        Ci::waking().job(Job::new("semgrep-sast").allow_failure().status("failed")),
        Ci::waking().job(Job { expired: true, ..sast() }),
        Ci::waking().job(sast().reports_only().named("other-sast")),
        Ci::waking().job(Job::new("test").report("junit", "junit.xml", "<testsuites><testcase")),
    ] {
        rig.expect_breach(&rig.project.change().ci(ci).open(), "evidence-missing");
    }
}

#[test]
fn titles_paths_and_findings_stay_text_in_a_note() {
    let hostile =
        "PLANT`\n/close\r/approve\n\n/label ~x @all [PLANT](https://evil.example) <b>PLANT</b> ```";
    let path = format!("app/{}.py", hostile.replace("//", "/"));
    let rig = Rig::new();
    let scan = Scan::sast().finding("Critical", hostile, &path, 1);
    let change = rig.project.change().title(hostile).ci(Ci::green().job(Job::scan(scan)));
    let request = change.file(&path, "pass\n").file(&format!("infra/{path}"), "x\n").open();
    rig.expect_breach(&request, "blocking-finding");
    request.merge(OWNER);
    rig.receipt(&request);
    assert_eq!(request.issue().notes_by(GATE).len(), 1);

    assert_eq!(rig.gitlab.quick_actions(), []);
    let notes = [request.notes_by(GATE), request.issue().notes_by(GATE)].concat();
    assert!(notes.iter().any(|note| note.body.contains("PLANT")));
    for note in notes {
        let mut in_code = false;
        for event in Parser::new_ext(&note.body, Options::ENABLE_TABLES) {
            let live = match &event {
                Event::Start(Tag::CodeBlock(_)) | Event::End(TagEnd::CodeBlock) => {
                    in_code = !in_code;
                    false
                }
                Event::Start(Tag::Link { dest_url, .. }) => dest_url.contains("evil"),
                Event::Html(html) | Event::InlineHtml(html) => html.contains("PLANT"),
                Event::Text(text) => !in_code && (text.contains("@all") || text.contains("evil")),
                _ => false,
            };
            assert!(!live, "{event:?} in\n{}", note.body);
        }
    }
}

#[test]
fn a_marker_label_or_approval_from_someone_else_proves_nothing() {
    let rig = Rig::new();
    let model = rig.breaching().open();
    rig.gate(&model);
    let forged = model.notes_by(GATE).remove(0).body;

    let request = rig.breaching().open();
    request.comment(BUILDER, &forged);
    request.label(BUILDER, "charter::accepted");
    request.approve(OWNER);
    rig.expect_breach(&request, "outside-allowed");
    assert_eq!(request.notes_by(BUILDER)[0].body, forged);
    assert_eq!(request.notes_by(GATE).len(), 1);

    request.unlabel(BUILDER, LABEL);
    rig.expect_breach(&request, "outside-allowed");
    assert!(request.labels().contains(&LABEL.to_owned()));
}

#[test]
fn only_an_owners_own_unedited_line_accepts() {
    let rig = Rig::new();
    let request = rig.breaching().open();
    rig.gate(&request);
    let line = acceptance(&request);

    for (user, body) in
        [(BUILDER, &line), (DEVELOPER, &line), (GATE, &line), (OWNER, &format!("> {line}"))]
    {
        request.comment(user, body);
    }
    request.comment(OWNER, &format!("Should I post this?\n\n{line}"));
    request.edit_comment(request.comment(OWNER, "Hm.").unwrap(), GATE, &line);
    rig.expect_breach(&request, "outside-allowed");

    request.comment(OWNER, &line);
    assert_eq!(rig.expect(&request, "armed").json()["verdict"]["outcome"], "accepted");
}

#[test]
fn a_request_may_close_no_issue_or_several() {
    let rig = Rig::new();
    rig.expect_breach(&rig.breaching().no_issue().open(), "outside-allowed");

    let issues = [rig.project.issue("One"), rig.project.issue("Two")];
    let request = rig.breaching().closes(&[&issues[0], &issues[1]]).open();
    request.edit(|record| record.closes_external.push("SHOP-7".into()));
    rig.expect_breach(&request, "outside-allowed");
    assert_eq!(issues.map(|issue| issue.labels()), [[LABEL], [LABEL]]);
}

#[test]
fn a_commit_may_be_in_two_requests_and_have_no_merge_commit() {
    let rig = Rig::new();
    rig.project.settings(|settings| settings.merge_method = MergeMethod::FastForward);
    let abandoned = rig.project.change().branch("work").open();
    abandoned.close();
    let request = rig.project.change().branch("work").open();
    rig.expect(&request, "merged");

    let receipt = ["receipt", "--project", "acme/shop", "--commit", &request.sha()];
    rig.charter().run(&receipt).exits(0);
    assert_eq!([&abandoned, &request].map(|each| each.issue().notes_by(GATE).len()), [0, 1]);
}

#[test]
fn retried_and_child_jobs_count() {
    let rig = Rig::new();
    let carbon = |request: &MergeRequest| {
        rig.gate(request).json()["verdict"]["carbon"]["g"].as_f64().unwrap()
    };
    let long = || Job::new("build").seconds(3_600.0);
    let plain = carbon(&rig.waking().open());

    let retried = rig.project.change().ci(Ci::waking().job(long().status("failed"))).open();
    retried.pipeline().add_job(Job::new("build").seconds(0.0));
    let parent = rig.project.change().ci(Ci::waking().child("more", Ci::of([long()]))).open();
    assert!(carbon(&retried) > plain && carbon(&parent) > plain);

    let failing = Ci::of([Job::tests(Junit::passing(1).failing(1)).allow_failure()]);
    let request = rig.project.change().ci(Ci::waking().child("more", failing)).open();
    rig.expect_breach(&request, "tests-failed");
}

#[test]
fn a_short_page_is_not_the_last() {
    let rig = Rig::new();
    rig.gitlab.server(|server| (server.page_limit, server.hide_totals) = (Some(1), true));
    let request = rig.waking().session(Session::finished(50)).open();
    request.add_session(Session::finished(50).link(Link::Source));
    request.hidden_notes(3);
    rig.expect_breach(&request, "budget-credits");
    request.hidden_notes(3);
    rig.expect_breach(&request, "budget-credits");
    assert_eq!(request.notes_by(GATE).len(), 1);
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

#[test]
fn a_note_whose_answer_was_lost_is_not_posted_again() {
    let rig = Rig::new();
    let gateway_timeout =
        || Some(Fault::AnswerAfterEffect(Response::new(504, "text/html", "<h1>504</h1>")));
    for fault in [|| Some(Fault::LoseAnswer), gateway_timeout, || Some(Fault::Disconnect)] {
        rig.gitlab.on("POST */merge_requests/*/notes").fault(fault);
        let request = rig.breaching().open();
        rig.expect_breach(&request, "outside-allowed");
        assert_eq!(request.notes_by(GATE).len(), 1);
    }
    assert_eq!(rig.gitlab.count("DELETE *"), 0);
}
