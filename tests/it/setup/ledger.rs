//! The gate project's `run.sh`, with a script in charter's place that writes what each test needs.
#![cfg(unix)]

use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Command, Stdio};

use charter_testkit::*;

struct Job {
    shell: Child,
    _folder: tempfile::TempDir,
}

/// In `body`, `$4` is the ledger's folder.
fn start(gitlab: &GitLab, merge_request: &str, body: &str) -> Job {
    let folder = tempfile::tempdir().unwrap();
    let script = folder.path().join("charter");
    std::fs::write(&script, format!("#!/bin/sh\nshift\n{body}\n")).unwrap();
    std::fs::set_permissions(&script, PermissionsExt::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", folder.path().display(), std::env::var("PATH").unwrap());
    let shell = Command::new("sh")
        .args([concat!(env!("CARGO_MANIFEST_DIR"), "/ci-templates/gate/run.sh"), "gate"])
        .current_dir(&folder)
        .env_clear()
        .envs([
            ("PATH", &*path),
            ("CI_SERVER_URL", &gitlab.url()),
            ("CI_PROJECT_PATH", "acme/gate"),
        ])
        .envs([("CI_JOB_ID", "1"), ("CHARTER_TOKEN", GATE_TOKEN), ("GIT_CONFIG_NOSYSTEM", "1")])
        .envs([("WOKEN_FOR_PROJECT", "0"), ("WOKEN_FOR_MERGE_REQUEST", merge_request)])
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    Job { shell, _folder: folder }
}

impl Job {
    #[track_caller]
    fn exits(self, code: i32) {
        let output = self.shell.wait_with_output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(code) && !said.contains(GATE_TOKEN), "{said}");
    }
}

fn gate() -> (GitLab, Project) {
    let gitlab = GitLab::start();
    let project = gitlab.project_with("acme/gate", &[]);
    (gitlab, project)
}

#[test]
fn concurrent_jobs_lose_no_record() {
    let (gitlab, project) = gate();
    // Each writes a record of its own, and all add to one more.
    let job = |n| start(&gitlab, "0", &format!(r#"echo {n} > "$4/{n}"; echo {n} >> "$4/all""#));
    ["a", "b", "c", "d"].map(job).into_iter().for_each(|job| job.exits(0));
    let files = project.checkout("ledger").git(&["ls-files"]);
    assert_eq!(files.split_whitespace().collect::<Vec<_>>(), ["a", "all", "b", "c", "d"]);
    let mut shared: Vec<_> = project.read("ledger", "all").unwrap().chars().collect();
    shared.sort();
    assert_eq!(String::from_iter(shared), "\n\n\n\nabcd");
}

#[test]
fn an_escalation_is_no_failure_and_a_failure_keeps_its_records() {
    let (gitlab, project) = gate();
    start(&gitlab, "7", r#"echo "$5 $6" > "$4/first"; exit 1"#).exits(0);
    start(&gitlab, "0", r#"echo "$5" > "$4/second"; exit 2"#).exits(2);
    let read = |name| project.read("ledger", name).unwrap();
    assert_eq!([read("first"), read("second")], ["--mr 7\n", "--all\n"]);
    let tip = project.tip("ledger");
    start(&gitlab, "0", "true").exits(0);
    assert_eq!(project.tip("ledger"), tip);
}

#[test]
fn a_job_fails_on_an_input_that_is_no_number_and_on_a_ledger_it_cannot_push() {
    let (gitlab, _project) = gate();
    for input in ["", "-1", "1.5", "1 --dry-run"] {
        start(&gitlab, input, "true").exits(2);
    }
    gitlab.on("POST */git-receive-pack").always().fail(403);
    start(&gitlab, "0", r#"echo > "$4/record""#).exits(2);
}
