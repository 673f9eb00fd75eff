//! A whole `check`: beside its peers, as its input grows, and in a very large repository.

use std::process::{Command, Output};
use std::time::Instant;

use charter::base::limits;
use charter::change::{self, Remote};
use charter::policy::{Charter, FILE_NAME};
use charter_testkit::{GATE_TOKEN, GitLab, Repo};
use serde_json::Value;

use crate::inputs::{HUGE, LARGE, MEDIUM, SMALL, Size, clone_of};
use crate::timing::{binary, command, is_installed, median_ms, peak_mb, shown};

const REPORTS: [&str; 2] = ["junit.xml", "gl-sast-report.json"];

/// A job names its head, and so leaves the files alone.
fn time_as_in_ci(repo: &Repo) -> f64 {
    let (ms, output) = median_ms(check(repo).args(["--head", "work"]));
    assert!(output.status.success(), "{output:?}");
    ms
}

fn check(repo: &Repo) -> Command {
    command(
        &binary(),
        repo.path(),
        &["check", "--started-by", "agent", "--format", "json", "--report", REPORTS[0], REPORTS[1]],
    )
}

/// The time counts only if the verdict shows that everything was read.
fn time_check(repo: &Repo, size: Size) -> (f64, Option<f64>) {
    let (ms, output) = median_ms(&mut check(repo));
    let verdict: Value = serde_json::from_slice(&output.stdout).expect("a verdict");
    assert_eq!(verdict["outcome"], "pass", "{}", verdict["breaches"][0]);
    assert_eq!(
        [&verdict["change"]["added"], &verdict["evidence"]["tests"]["total"]],
        [size.added, size.tests]
    );
    let found = ["in_diff", "outside_diff"].map(|place| &verdict["evidence"]["findings"][place]);
    assert_eq!(found.into_iter().filter_map(Value::as_u64).sum::<u64>(), size.findings as u64);
    (ms, peak_mb(&check(repo)))
}

fn time_peer(program: &str, repo: &Repo, args: &[&str], expected: &[String]) -> Option<f64> {
    let said = |output: &Output| {
        String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).into_owned()
    };
    let (ms, output) =
        is_installed(program).then(|| median_ms(&mut command(program, repo.path(), args)))?;
    assert!(
        expected.iter().all(|words| said(&output).contains(words)),
        "{program}: {}",
        said(&output)
    );
    Some(ms)
}

pub fn beside_peers() {
    println!(
        "| Input | charter | With `--head` | Peak memory | Danger | conftest | `git diff` | Danger / charter | conftest / charter |\n|---|--:|--:|--:|--:|--:|--:|--:|--:|"
    );
    for size in [SMALL, MEDIUM, LARGE] {
        let repo = clone_of(size, size.files * 2, 0);
        repo.write("dangerfile.js", include_str!("peers/dangerfile.js"))
            .write("policy/reports.rego", include_str!("peers/reports.rego"));
        let counted = [format!("{} tests", size.tests), format!("{} findings", size.findings)];
        let (charter, memory) = time_check(&repo, size);
        let danger = (size.files < LARGE.files)
            .then(|| {
                time_peer(
                    "danger",
                    &repo,
                    &["local", "--base", "main"],
                    &[&counted[..], &[format!("{} added", size.added)]].concat(),
                )
            })
            .flatten();
        let conftest =
            time_peer("conftest", &repo, &["test", "--no-color", REPORTS[0], REPORTS[1]], &counted);
        let git = time_peer("git", &repo, &["diff", "main...work"], &[]);
        let times = [
            (Some(charter), " ms"),
            (Some(time_as_in_ci(&repo)), " ms"),
            (memory, " MB"),
            (danger, " ms"),
            (conftest, " ms"),
            (git, " ms"),
        ];
        let ratios = [danger, conftest].map(|peer| (peer.map(|ms| ms / charter), "×"));
        let cells: Vec<String> =
            times.into_iter().chain(ratios).map(|(figure, unit)| shown(figure, unit)).collect();
        println!("| {} | {} |", size.name, cells.join(" | "));
    }
}

pub fn growth() {
    println!("| Input | Time | Peak memory |\n|---|--:|--:|");
    for size in [LARGE, HUGE] {
        let (ms, memory) = time_check(&clone_of(size, size.files * 2, 0), size);
        println!("| {} | {} | {} |", size.name, shown(Some(ms), " ms"), shown(memory, " MB"));
    }
}

pub fn monorepo() {
    let repo = clone_of(SMALL, 100_000, 10_000);
    let (ms, memory) = time_check(&repo, SMALL);
    println!("check: {}, {}", shown(Some(ms), " ms"), shown(memory, " MB"));
    println!("check --head: {}", shown(Some(time_as_in_ci(&repo)), " ms"));
    println!("the gate's fetch: {}", shown(Some(time_fetch(&repo)), " ms"));
}

/// From an empty folder to the change's facts, over the stand-in's git server. Its API cannot hold
/// a repository of this size, so this calls what the gate calls.
fn time_fetch(source: &Repo) -> f64 {
    let gitlab = GitLab::start();
    let project = gitlab.project("acme/large");
    source.git(&[
        "push",
        "--quiet",
        &project.git_dir(),
        "main:refs/kept/main",
        "work:refs/kept/work",
    ]);
    let [target, head] = ["main", "work"].map(|branch| source.git(&["rev-parse", branch]));
    let once = |_| {
        let started = Instant::now();
        let remote =
            Remote { url: project.git_url(), token: Some(GATE_TOKEN.into()), ca_file: None };
        let repo = change::Repo::scratch(remote).expect("a scratch repository");
        let [target] = repo.fetch([&target]).expect("the target");
        let file = repo.read_file(&target, &FILE_NAME.into(), limits::YAML_FILE).expect("read");
        Charter::parse(FILE_NAME, &file.expect("a charter")).expect("a valid charter");
        let [head] = repo.fetch([&head]).expect("the head");
        let span = repo.span("main", target, head).expect("a merge base");
        let facts =
            charter::gather::change_facts(&repo, &span, ".gitlab-ci.yml").expect("the change");
        assert_eq!(facts.change.files.len(), SMALL.files);
        started.elapsed()
    };
    let mut times: Vec<_> = (0..5).map(once).collect();
    times.sort();
    times[2].as_secs_f64() * 1000.0
}
