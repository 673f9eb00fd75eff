//! The stand-in GitHub, where it must be as awkward as GitHub, and its check of the contract.

use std::process::Command;
use std::time::Duration;

use charter_testkit::github::*;
use serde_json::{Value, json};

use super::{Reply, client, send};
use crate::support::charter;

fn call(github: &GitHub, method: &str, url: &str, headers: &[(&str, &str)], body: Value) -> Reply {
    let url = if url.starts_with("http") {
        url.to_owned()
    } else {
        format!("{}/repos/acme/shop/{url}", github.api_url())
    };
    let client =
        client(&[]).user_agent("test").redirect(reqwest::redirect::Policy::none()).build().unwrap();
    let request = client.request(method.parse().unwrap(), url).bearer_auth(GATE_TOKEN);
    let request =
        headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
    send(if body.is_null() { request } else { request.json(&body) })
}

fn get(github: &GitHub, url: &str) -> Reply {
    call(github, "GET", url, &[], Value::Null)
}

#[test]
fn a_merge_is_pinned_and_an_auto_merge_is_not() {
    let github = GitHub::start();
    let request = github.project("acme/shop").change().ci(Ci::red()).open();
    let (judged, route) = (request.sha(), format!("pulls/{}/merge", request.number));
    let merge = || call(&github, "PUT", &route, &[], json!({"sha": judged})).status;
    assert_eq!(merge(), 405);
    request.arm(OWNER);
    request.push(Commit::new("feat: more").file("app/more.py", "x = 1\n"));
    assert_eq!((merge(), request.state()), (409, "open"));
    request.status(BUILDER, "test", "success");
    assert_eq!(request.state(), "merged");
}

#[test]
fn an_unchanged_answer_is_free_and_the_allowances_run_out() {
    let github = GitHub::start();
    github.project("acme/shop");
    let first = get(&github, "activity");
    let known = [("if-none-match", first.headers["etag"].to_str().unwrap())];
    assert_eq!(call(&github, "GET", "activity", &known, Value::Null).status, 304);
    assert_eq!(github.take_cost(), (1, 0));

    github.leave_allowance(0, 0, Duration::from_secs(600));
    let refused = get(&github, "activity");
    assert_eq!((refused.status, &refused.headers["x-ratelimit-remaining"]), (403, &0.into()));
    let refused =
        call(&github, "POST", &github.graphql_url(), &[], json!({"query": "{viewer{login}}"}));
    assert_eq!((refused.status, &refused.json["errors"][0]["type"]), (200, &json!("RATE_LIMITED")));
}

#[test]
fn the_storage_of_artifacts_refuses_the_token() {
    let github = GitHub::start();
    let run = github.project("acme/shop").change().open().pipeline();
    let listed = get(&github, &format!("actions/runs/{}/artifacts?name=test", run.id)).json;
    let url = listed["artifacts"][0]["archive_download_url"].as_str().unwrap();
    let moved = get(&github, url);
    let location = moved.headers["location"].to_str().unwrap();
    assert_eq!(get(&github, location).status, 403);
    assert!(send(client(&[]).build().unwrap().get(location)).bytes.starts_with(b"PK"));
    run.expire("test");
    assert_eq!(get(&github, url).status, 410);
}

#[test]
#[ignore = "needs CHARTER_OCTOKIT, which .ci/run sets"]
fn tool_octokit_descriptions_catch_a_wrong_request() {
    let github = GitHub::start();
    github.project("acme/shop").change().open();
    let said = |method, url: &str, body| {
        call(&github, method, url, &[("user-agent", "charter/0")], body);
        github.take_violations().join("\n")
    };
    let query = |text: &str| said("POST", &github.graphql_url(), json!({"query": text}));
    let within =
        |text| query(&format!("{{repository(owner: \"acme\", name: \"shop\") {{ {text} }} }}"));
    for (violations, expected) in [
        (said("GET", "activity?page=2", Value::Null), "unknown parameter `page`"),
        (said("GET", "commits/main/check-runs?filter=new", Value::Null), "none of"),
        (said("POST", "issues/1/comments", json!({})), "no `body.body`"),
        (query("query($unused: Int) {viewer{login}}"), "not used"),
        (within("colour"), "unknown field `Repository.colour`"),
        (within("pullRequests(first: 1, states: [OPENED]) {totalCount}"), "OPENED"),
        (within("pullRequests {nodes{id}}"), "without a `first`"),
        (
            within("issueOrPullRequest(number: 1) {...on Issue{state} ...on PullRequest{state}}"),
            "alias",
        ),
    ] {
        assert!(violations.contains(expected), "{expected}: {violations}");
    }
    assert_eq!(within("pullRequests(first: 1, states: OPEN) {nodes{id state}}"), "");
}

#[test]
#[ignore = "needs gh"]
fn tool_gh_views_a_pull_request_with_the_gates_comment_and_label() {
    let github = GitHub::start_with_tls();
    let request = github.project("acme/shop").change().file("infra/main.tf", "# more\n").open();
    let (home, number) = (tempfile::tempdir().unwrap(), request.number.to_string());
    let mut gate = charter(&home).env("SSL_CERT_FILE", github.ca_file());
    gate.command.envs(github.env());
    gate.run(&["gate", "--project", "acme/shop", "--pr", &number, "--wait", "0"]).exits(1);

    let gh = |args: &[&str]| {
        let mut gh = Command::new("gh");
        gh.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).current_dir(&home);
        gh.env("HOME", home.path()).env("SSL_CERT_FILE", github.ca_file());
        gh.env("GH_HOST", github.url().replace("https://", ""))
            .env("GH_ENTERPRISE_TOKEN", GATE_TOKEN);
        gh.envs(
            ["GH_NO_UPDATE_NOTIFIER", "GH_NO_EXTENSION_UPDATE_NOTIFIER", "DO_NOT_TRACK"]
                .map(|name| (name, "1")),
        );
        gh.env("GH_TELEMETRY", "false").args(["pr", "view", &number, "--repo", "acme/shop"]);
        let output = gh.args(args).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    };
    let fields = "title,state,headRefOid,author,labels,comments";
    let seen: Value = serde_json::from_str(&gh(&["--json", fields])).unwrap();
    assert_eq!((&seen["state"], &seen["headRefOid"]), (&json!("OPEN"), &json!(request.sha())));
    assert_eq!(
        (&seen["title"], &seen["labels"][0]["name"]),
        (&json!(request.topic().title), &json!("charter::escalated"))
    );
    let comment = &seen["comments"][0];
    assert_eq!(comment["author"]["login"], "charter-gate");
    assert_eq!(comment["body"], request.notes_by(GATE)[0].body);
}
