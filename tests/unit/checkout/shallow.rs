//! Clones that lack history or content, and the scratch repository that starts with nothing.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use crate::change::{self, Change, CiHints, Remote, Span};
use charter_testkit::Repo;

use super::{hints, paths};

fn url(repo: &Repo) -> String {
    format!("file://{}/.git", repo.path().display())
}

fn pad(repo: &Repo, commits: usize) {
    for n in 0..commits {
        repo.git(&["commit", "-q", "--allow-empty", "-m", &n.to_string()]);
    }
}

/// `work` leaves `main` at the commit returned. `main` also reaches the commit before that by a
/// short path, so a shallow clone finds that one, and takes it for the merge base.
fn server() -> (Repo, String) {
    let repo = Repo::new();
    repo.git(&["config", "uploadpack.allowFilter", "true"]);
    repo.write("kept", "1\n").commit("root");
    repo.write("mine", "1\n").commit("start");
    repo.git(&["switch", "-qc", "side"]);
    repo.write("side", "1\n").commit("side");
    repo.git(&["switch", "-q", "main"]);
    let base = repo.write("theirs", "1\n").commit("base");
    repo.git(&["switch", "-qc", "work"]);
    repo.write("mine", "1\n2\n").commit("work");
    pad(&repo, 3);
    repo.git(&["switch", "-q", "main"]);
    pad(&repo, 40);
    repo.git(&["merge", "-q", "--no-edit", "side"]);
    (repo, base)
}

fn job_checkout(origin: &Repo, depth: &str) -> Repo {
    let job = Repo::new();
    job.git(&["remote", "add", "origin", &url(origin)]);
    job.git(&["fetch", "-q", depth, "origin", "+refs/heads/work:refs/pipelines/1"]);
    job.git(&["checkout", "-q", "--detach", "refs/pipelines/1"]);
    job
}

#[track_caller]
fn assert_exact(repo: &change::Repo, span: &Span, base: &str) -> Change {
    let (change, _) = repo.read_change(span, |_, _| ()).unwrap();
    assert_eq!((span.base.as_str(), paths(&change), change.commits.len()), (base, vec!["mine"], 4));
    change
}

#[test]
fn a_shallow_job_is_deepened_until_the_base_is_sure() {
    let (server, base) = server();
    let ci = hints(&[("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "main")]);
    for (depth, target, ci) in [
        ("--depth=1", None, &ci),
        ("--depth=20", None, &ci),
        ("--depth=1", Some("origin/main"), &CiHints::default()),
        ("--depth=1", None, &CiHints::default()),
    ] {
        let job = job_checkout(&server, depth);
        let repo = change::Repo::open(job.path()).unwrap();
        assert_exact(&repo, &repo.locate(target, None, ci).unwrap(), &base);
    }
}

#[test]
fn a_shallow_clone_that_cannot_be_deepened_is_refused_with_the_remedy() {
    let (server, _) = server();
    let job = job_checkout(&server, "--depth=20");
    let ci = hints(&[("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "main")]);
    let refusal = || change::Repo::open(job.path()).unwrap().locate(None, None, &ci).unwrap_err();
    job.git(&["remote", "remove", "origin"]);
    job.git(&["fetch", "-q", "--depth=1", &url(&server), "work"]);
    assert!(refusal().remedy.unwrap().contains("GIT_DEPTH: 0"));

    job.git(&["fetch", "-q", "--depth=20", &url(&server), "work", "main:refs/remotes/origin/main"]);
    assert!(!job.git(&["merge-base", "HEAD", "origin/main"]).is_empty());
    assert!(refusal().remedy.unwrap().contains("GIT_DEPTH: 0"));
}

#[test]
fn a_fork_is_judged_against_the_target_project() {
    let (server, base) = server();
    let job = job_checkout(&server, "--depth=1");
    job.git(&["update-ref", "refs/remotes/origin/main", "HEAD"]);
    let ci = hints(&[
        ("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "main"),
        ("CI_MERGE_REQUEST_PROJECT_URL", url(&server).strip_suffix(".git").unwrap()),
        ("CI_MERGE_REQUEST_PROJECT_ID", "1"),
        ("CI_PROJECT_ID", "2"),
    ]);
    let repo = change::Repo::open(job.path()).unwrap();
    assert_exact(&repo, &repo.locate(None, None, &ci).unwrap(), &base);
}

#[test]
fn a_clone_without_content_gets_what_the_change_needs() {
    let (server, base) = server();
    let outer = Repo::new();
    outer.git(&["clone", "-q", "--filter=blob:none", "--no-checkout", &url(&server), "clone"]);
    let repo = change::Repo::open(outer.path().join("clone")).unwrap();
    let span = repo.locate(None, Some("origin/work"), &CiHints::default()).unwrap();
    assert_eq!(assert_exact(&repo, &span, &base).files[0].added, 1);
}

#[test]
fn a_scratch_repository_fetches_only_what_it_needs_and_follows_the_target() {
    let (server, base) = server();
    let repo =
        change::Repo::scratch(Remote { url: url(&server), token: None, ca_file: None }).unwrap();
    let head = server.git(&["rev-parse", "work"]);
    for charter in ["one", "two"] {
        let tip = server.write("CHARTER.yml", charter).commit("charter");
        let [target, head] = repo.fetch(["refs/heads/main", &head]).unwrap();
        assert_eq!(target.as_str(), tip);
        let read = repo.read_file(&target, &"CHARTER.yml".into(), crate::base::limits::YAML_FILE);
        assert_eq!(read.unwrap().unwrap(), charter.as_bytes());
        assert_exact(&repo, &repo.span("main", target, head).unwrap(), &base);
    }
    let held = server.git(&[
        "-C",
        repo.root().to_str().unwrap(),
        "cat-file",
        "--batch-all-objects",
        "--batch-check",
    ]);
    assert_eq!(held.matches(" blob ").count(), 4, "two charters, and `mine` before and after");
    assert!(repo.fetch(["refs/heads/absent"]).is_err());
    assert!(repo.fetch(["refs/heads/*"]).is_err());
}

#[test]
fn the_token_follows_no_redirect_and_stays_out_of_errors_and_files() {
    let elsewhere = TcpListener::bind("127.0.0.1:0").unwrap();
    let redirect = format!("302 Found\r\nLocation: http://{}/", elsewhere.local_addr().unwrap());
    for status in [redirect, "403 Forbidden\r\nContent-Type: text/plain".to_owned()] {
        let server = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/group/app.git", server.local_addr().unwrap());
        let request = std::thread::spawn(move || {
            let (mut socket, _) = server.accept().unwrap();
            let lines = BufReader::new(&socket).lines().map(Result::unwrap);
            let headers: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            write!(socket, "HTTP/1.1 {status}\r\nContent-Length: 10\r\n\r\nbad s3cret").unwrap();
            headers
        });
        let remote = Remote { url, token: Some("s3cret".into()), ca_file: None };
        let repo = change::Repo::scratch(remote).unwrap();
        let error = repo.fetch(["refs/heads/main"]).unwrap_err();
        assert!(
            request.join().unwrap().contains(&"Authorization: Basic b2F1dGgyOnMzY3JldA==".into())
        );
        let config = std::fs::read_to_string(repo.root().join("config")).unwrap();
        let shown = format!("{error:?} {repo:?} {config}");
        assert!(!shown.contains("s3cret") && !shown.contains("b2F1"), "{shown}");
    }
    elsewhere.set_nonblocking(true).unwrap();
    assert!(elsewhere.accept().is_err());
}

#[test]
fn the_history_of_a_file_reaches_past_a_shallow_boundary() {
    let (server, _) = server();
    let job = job_checkout(&server, "--depth=1");
    let repo = change::Repo::open(job.path()).unwrap();
    let commits = repo.file_history(&repo.resolve("HEAD").unwrap().unwrap(), &"mine".into());
    let messages: Vec<_> = commits.unwrap().iter().map(|id| repo.message(id).unwrap()).collect();
    assert_eq!(messages, ["work\n", "start\n"]);
}
