//! The other commands, each on a small and a large input. `spend`, `registry`, `gate --all`,
//! `backtest` and logs have benchmarks of their own.

use std::path::Path;
use std::process::Command;

use charter_testkit::{BUILDER, GATE, GitLab, OWNER, Repo, Response, Role, Settings};

use crate::hook::write_transcript;
use crate::inputs::{self, LARGE, SMALL, Size, clone_of, repository};
use crate::timing::{binary, command, first_ms, median_ms, shown};

/// The command, what it was given, and its time.
type Row = (&'static str, String, f64);

pub fn all() {
    let small =
        [offline(SMALL, 20, 200), session(SMALL, 20, 1), online(SMALL, 1, 100), group(1)].concat();
    let large = [
        offline(LARGE, 100_000, 2_000),
        session(LARGE, 100_000, 200),
        online(LARGE, 100, 10_000),
        group(100),
    ]
    .concat();
    println!("| Command | Small input | Time | Large input | Time |\n|---|---|--:|---|--:|");
    for ((name, small, small_ms), (_, large, large_ms)) in small.into_iter().zip(large) {
        println!(
            "| `{name}` | {small} | {} | {large} | {} |",
            shown(Some(small_ms), " ms"),
            shown(Some(large_ms), " ms")
        );
    }
}

fn charter(dir: &Path, words: &str) -> Command {
    command(&binary(), dir, &words.split(' ').collect::<Vec<_>>())
}

fn answered(mut command: Command) -> f64 {
    let (ms, output) = median_ms(&mut command);
    assert!(matches!(output.status.code(), Some(0 | 1)), "{command:?}: {output:?}");
    ms
}

fn offline(size: Size, existing: usize, history: usize) -> Vec<Row> {
    let repo = repository(size, existing, history);
    let time = |words: &str| answered(charter(repo.path(), words));
    for index in 0..size.files / 6 {
        repo.write(format!("flows/{index}.yml"), include_str!("../../flows/builder.yml"));
        repo.git(&["tag", &format!("v1.{index}.0"), &format!("main~{}", size.files / 6 - index)]);
    }
    let init_ms =
        first_ms(&mut charter(repo.path(), "init --image registry.example.com/charter:1"));
    repo.write("CHARTER.yml", inputs::CHARTER);
    let (files, last) = (format!("{existing} files"), history / 2);
    vec![
        (
            "estimate",
            format!("{} files", size.files),
            time(&format!(
                "estimate --calls 16 --model claude-sonnet-5.5 --files {} --added {}",
                size.files, size.added
            )),
        ),
        (
            "inspect",
            format!("{} tests, {} findings", size.tests, size.findings),
            time("inspect junit.xml gl-sast-report.json"),
        ),
        ("validate", files.clone(), time("validate")),
        ("init", files.clone(), init_ms),
        ("flows lint", format!("{} flows", size.files / 6), time("flows lint flows")),
        ("version", format!("{} tags", size.files / 6), time("version --title fix:it")),
        (
            "calibrate",
            format!("{last} changes, {files}"),
            time(&format!("calibrate --last {last}")),
        ),
    ]
}

/// `hook` has a table of its own.
fn session(size: Size, existing: usize, megabytes: usize) -> Vec<Row> {
    let (repo, folder) = (clone_of(size, existing, 0), tempfile::tempdir().expect("a folder"));
    repo.write(".git/info/exclude", "/junit.xml\n/gl-*\n");
    repo.write(inputs::path(0), "export {};\n");
    let transcript = folder.path().join("s.jsonl");
    write_transcript(&transcript, repo.path(), megabytes * 1_000_000);
    let mut run = charter(repo.path(), "run --started-by agent --logs");
    run.arg(folder.path().join("kept")).env("HOME", folder.path());
    let agent = "mkdir -p ~/.claude/projects/p && mv ~/s.jsonl ~/.claude/projects/p";
    let run_ms = first_ms(run.args(["--", "sh", "-c", agent]));
    assert!(folder.path().join("kept").is_dir(), "the transcript was not metered");
    let files = format!("{} of {existing} files", size.files);
    let time = |words: &str| answered(charter(repo.path(), words));
    vec![
        ("brief", files.clone(), time("brief --started-by agent")),
        ("check --working-tree", files, time("check --started-by agent --working-tree")),
        ("run", format!("a transcript of {megabytes} MB"), run_ms),
    ]
}

/// From projects that nobody has set up, on the stand-in.
fn group(projects: usize) -> Vec<Row> {
    let (gitlab, folder) = (GitLab::start(), Repo::new());
    gitlab.join("acme", OWNER, |member| member.role = Role::Owner);
    let start = |index| {
        let files = [(".gitlab-ci.yml", "test: {script: make test}\n")];
        let project = gitlab.project_with(&format!("acme/service-{index}"), &files);
        project.settings(|settings| *settings = Settings::untouched());
        project
    };
    let started = Vec::from_iter((0..projects).map(start));
    let token = gitlab.token(OWNER, &["api"]);
    let as_owner = |words: &str| {
        let mut command = charter(folder.path(), words);
        command.env("CI_API_V4_URL", gitlab.api_url()).env("CHARTER_TOKEN", &token);
        command
    };
    let setup =
        format!("setup --group acme --image registry.example.com/charter:1 --agent {BUILDER}");
    let input = format!("{projects} projects");
    let plan = answered(as_owner(&setup));
    let apply = first_ms(&mut as_owner(&format!("{setup} --apply")));
    started.iter().for_each(|project| drop(project.request(1).merge(OWNER)));
    vec![
        ("setup", input.clone(), plan),
        ("setup --apply", input.clone(), apply),
        ("doctor --group", input, answered(as_owner("doctor --group acme"))),
    ]
}

/// The stand-in shares the machine, so its work is in these times.
fn online(size: Size, merges: usize, requests: usize) -> Vec<Row> {
    let gitlab = GitLab::start();
    let (project, busy, folder) =
        (gitlab.project("acme/shop"), gitlab.project("acme/busy"), Repo::new());
    let time = |words: &str| {
        let mut command = charter(folder.path(), words);
        command.envs(gitlab.env());
        answered(command)
    };
    let request = inputs::request(&project, size);
    let gate = time("gate --project acme/shop --mr 1 --dry-run");
    request.merge(GATE);
    let receipt = time("receipt --project acme/shop --mr 1 --dry-run");
    time("receipt --project acme/shop --mr 1 --ledger ledger");

    let home = gitlab.project_with("acme/gate", &[]);
    folder.write("projects.txt", "acme/shop\n");
    let mut job = charter(folder.path(), "gate-job");
    job.envs(gitlab.env()).env("CI_PROJECT_ID", home.id.to_string()).env("CI_JOB_ID", "1");
    let gate_job = first_ms(&mut job);
    assert!(home.read("ledger", &format!("{}/1.json", project.id)).is_some());

    (0..merges).for_each(|_| drop(busy.change().open().merge(GATE)));
    let checkout = busy.checkout("main");
    let in_job = |words: &str| {
        let mut command = charter(checkout.path(), words);
        command.env("CI_API_V4_URL", gitlab.api_url()).env("CI_JOB_TOKEN", busy.job_token());
        command
            .env("CI_PROJECT_ID", busy.id.to_string())
            .env("CI_COMMIT_BRANCH", "main")
            .env("CI_COMMIT_SHA", busy.tip("main"));
        answered(command)
    };
    gitlab.on("GET */health").always().answer(Response::json(200, &"up".into()));
    vec![
        ("gate", size.name.to_owned(), gate),
        ("receipt", size.name.to_owned(), receipt),
        ("gate-job", format!("{}, merged", size.name), gate_job),
        ("verify", size.name.to_owned(), time(&format!("verify ledger/{}/1.json", project.id))),
        (
            "doctor",
            size.name.to_owned(),
            time("doctor --project acme/shop --gate-project acme/busy"),
        ),
        ("guard", format!("{merges} merges"), in_job("guard")),
        ("release", format!("{merges} merges"), in_job("release --dry-run")),
        (
            "canary",
            format!("{requests} requests"),
            time(&format!("canary {}/health --requests {requests}", gitlab.url())),
        ),
    ]
}
