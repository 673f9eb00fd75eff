//! `check` and `gate-job` as a workflow runs them.

use std::fs;

use charter_testkit::Repo;
use charter_testkit::github::*;
use serde_json::json;

use super::rig::*;
use crate::support::{Charter, charter};

/// In a checkout of the request's merge with its target.
fn check(rig: &Rig, request: &PullRequest) -> (Repo, Charter) {
    let repo = rig.project.checkout("main");
    repo.git(&["merge", "--quiet", "--no-ff", "-m", "Merge", &request.sha()]);
    let event = json!({"repository": {"default_branch": "main"}, "pull_request": {
        "number": request.number,
        "base": {"ref": "main", "sha": request.record().base_sha},
        "head": {"ref": request.source_branch(), "sha": request.sha()},
    }});
    fs::write(rig.dir.path().join("event.json"), event.to_string()).unwrap();
    let mut job = (charter(repo.path()).env("GITHUB_ACTOR", BUILDER))
        .env("GITHUB_EVENT_PATH", rig.dir.path().join("event.json"))
        .env("GITHUB_STEP_SUMMARY", rig.dir.path().join("summary.md"))
        .env("GITHUB_REF", format!("refs/pull/{}/merge", request.number))
        .env("GITHUB_SHA", repo.git(&["rev-parse", "HEAD"]).trim())
        .env("GITHUB_TOKEN", ACTIONS_TOKEN);
    job.command.envs(rig.project.workflow_env()).args(["check", "--defer", "spend,evidence"]);
    (repo, job)
}

#[test]
fn check_annotates_and_sums_up_and_heeds_an_acceptance() {
    let rig = Rig::new();
    let request = rig.project.change().commit(forbidden()).open();
    let (_repo, job) = check(&rig, &request);
    let run = job.run(&[]);
    let annotation = "\n::error file=tools/more.txt,line=1,title=charter outside-allowed::";
    assert!(run.exits(1).stdout.contains(annotation), "{run:#?}");
    assert!(
        fs::read_to_string(rig.dir.path().join("summary.md")).unwrap().contains("tools/more.txt")
    );
    rig.expect(&request, "escalated", "");
    request.comment(OWNER, &acceptance(&request));
    let (_repo, job) = check(&rig, &request);
    let verdict = job.run(&["--format", "json"]).exits(0).json();
    assert_eq!(
        (&verdict["outcome"], &verdict["head"]),
        (&json!("accepted"), &json!(request.sha()))
    );
}

#[test]
fn a_files_name_gives_the_runner_no_command() {
    let rig = Rig::new();
    let names = ["::add-mask::a", "##[error]b", "c,line=9::%0Ad\n::warning::e"];
    let commit = names.into_iter().fold(Commit::new("feat: odd"), |it, name| it.file(name, "x\n"));
    let request = rig.project.change().commit(commit).open();
    let (_repo, job) = check(&rig, &request);
    let run = job.run(&[]);
    let obeyed = |line: &&str| line.trim_start().starts_with("::") || line.contains("##[");
    let commands = Vec::from_iter(run.exits(1).stdout.lines().filter(obeyed));
    assert!(
        commands.len() == 3 && commands.iter().all(|it| it.starts_with("::error file=")),
        "{commands:#?}"
    );
    assert!(
        run.stdout.contains("file=c%2Cline=9%3A%3A%250Ad\\n%3A%3Awarning%3A%3Ae,line=1,"),
        "{run:#?}"
    );
    let (_repo, job) = check(&rig, &request);
    let run = job.run(&["--format", "json"]);
    assert!(!run.stdout.contains("##[") && run.json().to_string().contains("##[error]b"));
}

#[test]
fn check_refuses_an_event_that_it_cannot_read() {
    let rig = Rig::new();
    let (_repo, job) = check(&rig, &rig.project.change().open());
    fs::write(rig.dir.path().join("event.json"), "{").unwrap();
    assert!(job.run(&[]).exits(2).stderr.contains("event.json"));
}

fn gate_job(rig: &Rig, git_ref: &str) -> Charter {
    let mut job = rig.charter().env("GITHUB_REF", git_ref).env("GITHUB_RUN_ID", "7");
    job.command.envs(rig.project.workflow_env()).arg("gate-job");
    job
}

#[test]
fn the_gates_job_serves_its_own_repository_and_keeps_the_ledger_there() {
    let rig = Rig::new();
    let request = rig.project.change().open();
    let run = gate_job(&rig, "refs/heads/main").run(&[]);
    assert!(run.exits(0).stdout.contains("acme/shop#2 merged"), "{run:#?}");
    assert_eq!(request.issue().notes_by(GATE).len(), 1);
    let files = rig.project.checkout("ledger").git(&["ls-files"]);
    assert!(files.contains(&format!("github-{}/2.json", rig.project.id)), "{files}");
    assert!(rig.dir.path().join("public/index.html").exists());
}

#[test]
fn a_gate_repository_serves_its_list_alone() {
    let rig = Rig::new();
    let (own, listed) =
        (rig.project.change().open(), rig.github.project("acme/blog").change().open());
    fs::write(rig.dir.path().join("projects.txt"), "acme/blog\n").unwrap();
    gate_job(&rig, "refs/heads/main").run(&[]).exits(0);
    assert_eq!((own.state(), listed.state()), ("open", "merged"));
}

#[test]
fn the_gate_refuses_a_workflow_or_a_token_that_a_request_controls() {
    let rig = Rig::new();
    rig.project.change().open();
    for git_ref in ["refs/pull/2/merge", "refs/heads/change-2", "refs/tags/main"] {
        let run = gate_job(&rig, git_ref).run(&[]);
        assert!(run.exits(2).stderr.contains("does not come from the default branch"), "{run:#?}");
    }
    let run = gate_job(&rig, "refs/heads/main").env("CHARTER_TOKEN", ACTIONS_TOKEN).run(&[]);
    assert!(run.exits(2).stderr.contains("a workflow's own token"), "{run:#?}");
    assert!(rig.github.merge_attempts().is_empty());
}
