//! Where the note goes, that it stays text, and the chronicle.

use std::io::Write;
use std::process::{Command, Stdio};

use charter_testkit::{BUILDER, Ci, DEVELOPER, GATE, Job, OWNER};

use super::{Shop, note, plan};

const CHRONICLE: &str = "flows: {chronicler: {}}\nchronicle: {flow: chronicler}\n";

fn receipts(notes: Vec<charter_testkit::Note>) -> Vec<String> {
    let bodies = notes.into_iter().map(|note| note.body);
    bodies.filter(|body| body.starts_with("<!-- charter:receipt")).collect()
}

#[test]
fn a_second_run_writes_nothing() {
    let shop = Shop::new();
    let request = shop.project.change().no_issue().open();
    shop.gate(&request);
    shop.receipt(&request);
    let first = shop.bytes(&request);
    shop.gitlab.take_requests();
    shop.receipt(&request);
    assert_eq!((shop.gitlab.writes(), shop.bytes(&request)), (vec![], first));
    assert_eq!(receipts(request.notes()).len(), 1);
}

#[test]
fn a_dry_run_shows_the_receipt_and_writes_nothing() {
    let shop = Shop::under(CHRONICLE);
    let request = shop.merged();
    shop.gitlab.take_requests();
    let run = shop.job("receipt", &["--mr", "1", "--ledger", "ledger", "--dry-run"]);
    assert!(
        run.exits(0).stdout.starts_with("Merged automatically, inside the charter\n"),
        "{run:?}"
    );
    assert_eq!(shop.gitlab.writes(), [""; 0]);
    assert!(!shop.path(&request).parent().unwrap().exists());
}

#[test]
fn each_issue_has_one_note_for_each_request() {
    let shop = Shop::new();
    let (shared, second) = (shop.project.issue("One"), shop.project.issue("Two"));
    let foreign = shop.gitlab.project("acme/roadmap").issue("Three");
    let first = shop.project.change().closes(&[&shared, &second, &foreign]).open();
    let other = shop.project.change().closes(&[&shared]).open();
    shared.comment(DEVELOPER, &format!("<!-- charter:receipt {} 1 -->\nmine", shop.project.id));
    for request in [&first, &other, &first] {
        shop.gate(request);
        shop.receipt(request);
    }
    let counts =
        [&shared, &second, &foreign, &first].map(|topic| receipts(topic.notes_by(GATE)).len());
    assert_eq!(counts, [2, 1, 1, 0]);
    let abroad = &foreign.notes_by(GATE)[0].body;
    assert!(
        abroad.contains("| ✅ | Govern | passed |") && !abroad.contains("discount"),
        "{abroad}"
    );
}

#[test]
fn an_issue_that_is_closed_to_us_sends_the_note_to_the_request() {
    let shop = Shop::new();
    let request = shop.merged();
    shop.gitlab.on("*/issues/*").always().fail(403);
    shop.receipt(&request);
    assert_eq!(receipts(request.notes()).len(), 1);
}

#[test]
fn a_locked_discussion_does_not_cost_the_record() {
    let shop = Shop::new();
    let request = shop.merged();
    shop.gitlab.on("POST */notes").always().fail(403);
    let run = shop.on("receipt", &request, &["--ledger", "ledger"]);
    assert!(run.exits(0).stderr.contains("the note could not be posted"));
    assert_eq!(shop.record(&request)["run"]["ending"], "merged");
    shop.gitlab.heal();
    shop.sweep("receipt", &[]);
    note(&request);
}

/// The note of a run in which every text that a user controls is markup.
fn hostile_note() -> String {
    const MARKUP: &str = "@all <img src=x> [a](https://example.com) | `</details>` #1";
    let shop = Shop::new();
    let file = format!("infra/{}", MARKUP.replace('/', ""));
    let change = shop.project.change().title(&format!("{MARKUP}\n/close")).file(&file, "x\n");
    let request = change.ci(Ci::green().job(Job::new(&format!("build {MARKUP}")))).open();
    request.issue().comment(BUILDER, &plan(&["<b>@all</b>"]));
    let digest = shop.gate(&request)["verdict"]["change"]["digest"].clone();
    request.comment(OWNER, &format!("charter accept {} {MARKUP}", digest.as_str().unwrap()));
    shop.gate(&request);
    shop.receipt(&request);
    assert!(shop.gitlab.quick_actions().is_empty());
    note(&request)
}

#[track_caller]
fn assert_stays_text(html: &str) {
    let bare: String = html
        .split("<code>")
        .map(|part| part.split_once("</code>").map_or(part, |it| it.1))
        .collect();
    for markup in ["@all", "<img", "href=\"https://example.com", "#1", "<b>"] {
        assert!(!bare.contains(markup), "{markup} in {html}");
    }
    assert_eq!((html.matches("<details>").count(), html.matches("</details>").count()), (3, 3));
    assert_eq!(html.matches("<table>").count(), 5, "{html}");
}

#[test]
fn what_users_wrote_stays_text() {
    let (note, mut html) = (hostile_note(), String::new());
    let events = pulldown_cmark::Parser::new_ext(&note, pulldown_cmark::Options::ENABLE_TABLES);
    pulldown_cmark::html::push_html(&mut html, events);
    assert_stays_text(&html);
}

#[test]
#[ignore = "needs cmark-gfm"]
fn tool_cmark_gfm_renders_every_table_and_no_markup_of_users() {
    let mut renderer = Command::new("cmark-gfm");
    renderer.args(["--unsafe", "-e", "table", "-e", "autolink"]);
    let mut child = renderer.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(hostile_note().as_bytes()).unwrap();
    assert_stays_text(&String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap());
}

#[test]
fn the_chronicle_starts_once_after_the_merge_even_if_the_answer_is_lost() {
    let shop = Shop::under(CHRONICLE);
    shop.project.enable_flow("Chronicler", BUILDER);
    let request = shop.project.change().open();
    shop.receipt(&request);
    assert!(shop.project.started_flows().is_empty());
    shop.gate(&request);
    shop.gitlab.on("POST */workflows").lose_answer();
    shop.receipt(&request);
    let first = shop.bytes(&request);
    shop.receipt(&request);
    shop.sweep("receipt", &[]);
    let [session] = &shop.project.started_flows()[..] else { panic!("not exactly one session") };
    assert_eq!(session.record().params.unwrap()["goal"], "Merge request IID: 1");
    assert_eq!(String::from_utf8(shop.bytes(&request)), String::from_utf8(first));

    session.finish(16);
    assert_eq!(shop.sweep("receipt", &[])[0]["verdict"]["spend"]["calls"], 32);
}

#[test]
fn the_chronicle_is_off_until_the_charter_names_it() {
    let shop = Shop::under("flows: {chronicler: {}}\n");
    shop.project.enable_flow("Chronicler", BUILDER);
    shop.receipt(&shop.merged());
    assert!(shop.project.started_flows().is_empty());
}

#[test]
fn a_chronicle_that_cannot_start_says_why_once() {
    let shop = Shop::under(CHRONICLE);
    let request = shop.merged();
    let warnings = |receipt: serde_json::Value| receipt["warnings"].as_array().unwrap().len();
    assert_eq!([shop.receipt(&request), shop.receipt(&request)].map(warnings), [1, 0]);
    assert!(request.notes_by(GATE).last().unwrap().body.contains("could not be started"));
}

#[test]
fn a_clean_merge_reads_as_clean() {
    let shop = Shop::new();
    shop.merged();
    for format in ["text", "markdown"] {
        let run = shop.job("receipt", &["--mr", "1", "--dry-run", "--format", format]);
        assert!(run.exits(0).stdout.contains("gCO2e; no stage failed."), "{run:?}");
    }
}
