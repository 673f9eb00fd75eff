use charter_testkit::github::*;

use super::rig::*;

fn finding(severity: &str, file: &str, line: u32) -> Ci {
    Ci::green().job(Job::scan(Scan::sast().finding(severity, "SQL injection", file, line)))
}

#[test]
fn an_expired_artifact_is_a_breach() {
    let rig = Rig::new();
    let request = rig.project.change().open();
    request.pipeline().upload("more", "notes.txt", "x");
    request.pipeline().expire("more");
    rig.expect(&request, "escalated", "has expired");
}

#[test]
fn an_artifact_that_is_no_zip_is_read_as_itself() {
    let rig = Rig::new();
    let (built, failed) = (rig.project.change().open(), rig.project.change().open());
    built.pipeline().upload_unzipped("app.bin", [0, 1, 2, 3]);
    rig.merges(&built);
    let report = r#"<testsuite><testcase name="a"><failure/></testcase></testsuite>"#;
    failed.pipeline().upload_unzipped("e2e.xml", report);
    rig.expect(&failed, "escalated", "tests-failed");
}

#[test]
fn the_token_does_not_follow_a_download() {
    let rig = Rig::new();
    rig.merges(&rig.project.change().open());
    let downloads = rig.github.storage().requests();
    assert!(!downloads.is_empty() && !format!("{downloads:?}").contains(GATE_TOKEN));
}

#[test]
fn a_workflow_that_runs_for_the_push_too_counts_once() {
    let rig = Rig::new();
    let request = rig.project.change().open();
    request.run(Ci::green().on_branch());
    assert_eq!(rig.merges(&request)["verdict"]["evidence"]["tests"]["total"], 40);
}

#[test]
fn a_finding_that_the_targets_run_has_too_is_inherited() {
    let rig = Rig::new();
    rig.project.commit("main", Commit::new("feat: old").file("app/old.py", "a = 1\n"));
    rig.project.run("main", finding("Critical", "app/old.py", 1));
    let new = rig.project.change().commit(more()).ci(finding("Critical", "app/more.py", 1)).open();
    rig.expect(&new, "escalated", "blocking-finding");
    let old = rig.project.change().file("app/old.py", "a = 1\nb = 2\n").ci(finding(
        "Critical",
        "app/old.py",
        1,
    ));
    assert_eq!(rig.merges(&old.open())["verdict"]["evidence"]["findings"]["inherited"], 1);
}

#[test]
fn a_finding_counts_where_a_merge_with_the_target_has_moved_its_line() {
    let rig = Rig::new();
    let old: String = (0..30).map(|n| format!("a{n} = 1\n")).collect();
    rig.project.commit("main", Commit::new("feat: old").file("app/old.py", &old));
    let change = |line| {
        let change = rig.project.change().file("app/old.py", format!("{old}b = 2\n"));
        change.ci(finding("Low", "app/old.py", line)).open()
    };
    let requests = [(change(34), 1), (change(9), 0)];
    rig.project
        .commit("main", Commit::new("feat: above").file("app/old.py", format!("x\ny\nz\n{old}")));
    for (request, in_diff) in requests {
        let report = rig.json(&["gate", "--dry-run", "--pr", &request.number.to_string()]);
        assert_eq!(report["verdict"]["evidence"]["findings"]["in_diff"], in_diff);
    }
}

#[test]
fn an_agents_log_is_found_by_its_trailer_and_held_to_the_budget() {
    let rig = Rig::new();
    for (calls, action, words) in [
        (0, "escalated", "hold no agent's log"),
        (9_000, "escalated", "credits"),
        (4, "merged", ""),
    ] {
        let run = rig.project.run("main", Ci::of([Job::new("agent")]).source("issue_comment"));
        run.upload("patch", "notes.md", "# done\n");
        if calls > 0 {
            run.upload("usage", "session.jsonl", agent_log("s", calls));
        }
        let message = format!(
            "fix: more\n\nCharter-Usage: {}/actions/runs/{}",
            rig.project.web_url(),
            run.id
        );
        let change = rig
            .project
            .change()
            .no_log()
            .commit(Commit::new(&message).file("app/more.py", "x = 1\n"));
        rig.expect(&change.open(), action, words);
    }
}

#[test]
fn carbon_counts_each_job_of_each_push_and_attempt_once() {
    let rig = Rig::new();
    let request = rig.project.change().open();
    request.push(more());
    request.run(Ci::red()).rerun(OWNER, [Job::tests(Junit::passing(40))]);
    let parts = rig.merges(&request)["verdict"]["cost"]["carbon"]["parts"].to_string();
    assert!(parts.contains(r#""count":5"#), "{parts}");
}
