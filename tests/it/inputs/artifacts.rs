//! The same fates for what a job uploads, through `gate` and `receipt`.

use charter_testkit::*;
use serde_json::Value;

use super::{FAILING, gzip, log};
use crate::gate::{gate, job, rules};

fn verdict_with(more: Job) -> Value {
    let gitlab = GitLab::start();
    let project = gitlab.project("acme/shop");
    gate(&gitlab, &project, &project.change().ci(Ci::green().job(more)).open())
}

#[track_caller]
fn breaches(more: Job, rule: &str, words: &str) {
    let report = verdict_with(more);
    assert_eq!(rules(&report), [rule], "{report}");
    assert!(
        report["verdict"]["breaches"][0]["message"].as_str().unwrap().contains(words),
        "{report}"
    );
}

fn leak() -> Scan {
    Scan::secrets().finding("Critical", "AWS key", "app/discount_1.py", 1)
}

#[test]
fn packed_reports_and_logs_are_read() {
    breaches(Job::new("e2e").artifact("a.xml.gz", gzip(FAILING)), "tests-failed", "rounds");
    let report = verdict_with(Job::new("review").artifact("a.gz", gzip(log("dear", 10))));
    assert!(rules(&report).contains(&"budget-usd"), "{report}");
}

#[test]
fn much_build_output_hides_nothing() {
    let build = Job::new("build").artifact("dist/app", vec![0; 65 << 20]);
    let report = verdict_with(build.artifact("scan.json", leak().to_string()));
    assert_eq!(rules(&report), ["budget-risk", "blocking-finding"]);
}

#[test]
fn a_declared_report_must_be_delivered_even_if_it_is_not_required() {
    breaches(Job::scan(leak()).reports_only(), "evidence-missing", "`secrets` report is not among");
    breaches(Job::new("dast").report("dast", "a.json", "{}"), "evidence-missing", "`dast` report");
    breaches(
        Job::new("secret_detection").status("failed").allow_failure(),
        "evidence-missing",
        "ended without",
    );
    for quiet in [
        Job::new("cover").report("cobertura", "c.xml", "<coverage/>").reports_only(),
        Job::new("disaster-drill").status("failed").allow_failure(),
    ] {
        assert_eq!(verdict_with(quiet)["action"], "merged");
    }
}

#[test]
fn artifacts_that_cannot_be_had_are_unreadable() {
    let build = || Job::new("build").artifact("a.xml", FAILING);
    breaches(Job { locked: true, ..build() }, "evidence-missing", "may not be downloaded");
    breaches(Job { expired: true, ..build() }, "evidence-missing", "have expired");
}

#[test]
fn the_charter_can_set_aside_a_job_whose_artifacts_are_locked() {
    let gitlab = GitLab::start();
    let project = gitlab.project("acme/shop");
    project.set_charter(&format!("{CHARTER}  ignore: [{{paths: [sign], reason: holds a key}}]\n"));
    let sign = Job { locked: true, ..Job::new("sign").artifact("key", "k") };
    let request = project.change().ci(Ci::green().job(sign)).open();
    assert_eq!(gate(&gitlab, &project, &request)["action"], "merged");
}

#[test]
fn a_link_is_unreadable_unless_the_archive_has_what_it_points_at() {
    let build = || Job::new("build").artifact("runs/1/a.txt", "fine");
    breaches(build().link("junit.xml", "/tmp/junit.xml"), "evidence-missing", "is a link");
    breaches(build().link("runs/latest", "../../out"), "evidence-missing", "is a link");
    breaches(build().link("agent.jsonl", "/root/a.jsonl"), "spend-unknown", "is a link");
    let quiet = build().link("runs/latest", "1").link("node_modules/ui", "../packages/ui");
    assert_eq!(verdict_with(quiet)["action"], "merged");
}

#[test]
fn a_receipt_gives_the_same_fates_and_keeps_no_credential() {
    let gitlab = GitLab::start();
    let project = gitlab.project("acme/shop");
    let failing = FAILING.replace("rounds", "connects[postgres://ada:hunter-two@db/shop]");
    let more = Job::new("e2e").artifact("a.xml", failing).artifact("b.xml", "");
    let request = project.change().ci(Ci::green().job(more)).open();
    let by_gate = gate(&gitlab, &project, &request);
    request.close();
    let ledger = tempfile::tempdir().unwrap();
    let args = ["receipt", "--project", "acme/shop", "--mr", "1", "--format", "json", "--ledger"];
    let receipt =
        job(&gitlab).run(&[&args[..], &[ledger.path().to_str().unwrap()]].concat()).json();
    assert_eq!(receipt["verdict"]["inputs"], by_gate["verdict"]["inputs"]);
    assert_eq!(receipt["verdict"]["inputs"]["unreadable"][0]["source"], "e2e/b.xml");
    let record = std::fs::read_to_string(receipt["record"].as_str().unwrap()).unwrap();
    let written = format!("{record}{by_gate}{:?}", request.notes());
    assert!(written.contains("postgres://") && !written.contains("hunter"), "{written}");
}

#[test]
fn an_acceptance_does_not_outlive_its_cause() {
    let other_failure = FAILING.replace("rounds", "charges once");
    for (name, first, second) in [
        ("a.xml", FAILING.to_owned(), other_failure),
        ("a.xml", String::new(), "<testsuite>".to_owned()),
        ("a.jsonl", String::new(), format!("12:00 {}", log("dear", 10))),
    ] {
        let gitlab = GitLab::start();
        let project = gitlab.project("acme/shop");
        let ci = |content: &str| Ci::waking().job(Job::new("e2e").artifact(name, content));
        let request = project.change().ci(ci(&first)).open();
        let digest = gate(&gitlab, &project, &request)["verdict"]["change"]["digest"].clone();
        request.comment(OWNER, &format!("charter accept {} known", digest.as_str().unwrap()));
        // Running an agent's job again adds to a spend that is unknown.
        if name == "a.xml" {
            request.run(ci(&first));
        }
        assert_eq!(gate(&gitlab, &project, &request)["action"], "armed");
        request.run(ci(&second));
        assert_eq!(gate(&gitlab, &project, &request)["action"], "escalated", "{second}");
    }
}
