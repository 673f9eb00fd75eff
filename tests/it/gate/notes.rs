//! The gate's note and labels, and what others write beside them.

use charter_testkit::*;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::rig::*;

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
    rig.project.set_charter(&CHARTER.replace("owners: [ada]", &format!("owners: [ada, {GATE}]")));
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

#[test]
fn the_first_line_of_the_log_is_what_the_gate_did() {
    let rig = Rig::new();
    rig.breaching().open();
    let run = rig.charter().run(&["gate", "--project", "acme/shop", "--mr", "1", "--wait", "0"]);
    assert!(run.exits(1).stdout.starts_with("acme/shop!1 escalated: It has "), "{run:#?}");
    assert!(run.stdout.contains("outside-allowed") && !run.stdout.contains("ESCALATE"), "{run:#?}");
}
