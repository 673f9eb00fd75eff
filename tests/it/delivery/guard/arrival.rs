//! How commits reached the branch.

use super::*;

#[test]
fn a_pushed_commit_does_not_ride_out_with_the_next_merge() {
    let shop = Shop::new();
    shop.deploy("main", "production", "success");
    let pushed = shop.push("app/direct.py");
    shop.deploy("main", "production", "failed");
    let later = shop.merge();
    assert_eq!(shop.verdicts(), ["refused pushed", "pass"]);

    let line = shop.line_to_accept(0);
    let text = shop.run_at(&shop.project.tip("main"), &[]).exits(1).stdout.clone();
    assert!(text.contains(&format!("{} was pushed", &pushed[..8])), "{text}");
    assert!(text.contains(line.trim_end_matches("read it")), "{text}");
    later.comment(DEVELOPER, &line);
    assert_eq!(shop.verdicts(), ["refused pushed", "pass"]);
    later.comment(OWNER, &line);
    assert_eq!(shop.verdicts(), ["accepted pushed", "pass"]);
}

#[test]
fn a_local_merge_is_refused_although_gitlab_marks_the_request_merged() {
    let ways: [&[&str]; 3] =
        [&["--no-ff", "--no-edit"], &["--no-ff", "-m", "Ship it"], &["--ff-only"]];
    for options in ways {
        let shop = Shop::new();
        shop.merge_locally(&shop.project.change().open(), options, |_| ());
        assert_eq!(shop.verdicts(), ["refused merged_locally"], "{options:?}");
    }
}

#[test]
fn a_merge_worded_like_gitlabs_may_carry_nothing_extra() {
    let shop = Shop::new();
    let options = ["--no-ff", "-m", "See merge request acme/shop!1"];
    shop.merge_locally(&shop.project.change().human().open(), &options, |repo| {
        repo.write("app/extra.py", "x = 1\n").git(&["add", "."]);
        repo.git(&["commit", "--quiet", "--amend", "--no-edit"]);
    });
    assert_eq!(shop.verdicts(), ["refused merged_locally"]);
}

#[test]
fn a_projects_own_merge_template_passes() {
    for message in ["Discounts (!1)", "feat: add a discount to the cart"] {
        let shop = Shop::new();
        let request = shop.project.change().open();
        let made_when_merged = |repo: &Repo| {
            let now = request.record().topic.updated_at.to_rfc3339();
            let mut git = charter_testkit::git_command(repo.path());
            git.env("GIT_COMMITTER_DATE", now).args(["commit", "--quiet", "--amend", "--no-edit"]);
            assert!(git.status().unwrap().success());
        };
        shop.merge_locally(&request, &["--no-ff", "-m", message], made_when_merged);
        assert_eq!(shop.verdicts(), ["pass"], "{message}");
    }
}

#[test]
fn a_commit_that_a_merged_request_merely_contains_is_refused() {
    let shop = Shop::new();
    let request = shop.project.change().open();
    let first = request.sha();
    request.push(Commit::new("fix: more").file("app/more.py", "x = 1\n"));
    shop.project.branch("main", &first);
    request.merge(GATE);
    assert_eq!(shop.verdicts(), ["refused pushed", "pass"]);
}

#[test]
fn a_merge_into_another_branch_is_not_a_merge_into_this_one() {
    let shop = Shop::new();
    shop.project.branch("side", "main");
    shop.project.change().target("side").open().merge(DEVELOPER);
    shop.project.branch("main", "side");
    assert_eq!(shop.verdicts(), ["refused pushed"]);
}

#[test]
fn what_cannot_be_read_is_not_a_pass() {
    let shop = Shop::new();
    let tip = shop.merge().landed().unwrap();
    for route in ["GET */commits/*/merge_requests", "GET */merge_requests/1"] {
        shop.gitlab.on(route).fail(403);
        shop.run_at(&tip, &[]).exits(2);
    }
    let never_valid = Shop::under("version: 1\nbudgts: {}\n");
    never_valid.run_at(&never_valid.project.tip("main"), &[]).exits(2);
}

#[test]
fn a_merge_that_gitlab_is_still_recording_is_waited_for() {
    let shop = Shop::new();
    let request = shop.merge();
    request.edit(|record| record.topic.state = "locked");
    let recorded = move || request.edit(|record| record.topic.state = "merged");
    shop.gitlab.on("GET */commits/*/merge_requests").nth(2).before(recorded);
    assert_eq!(shop.verdicts(), ["pass"]);
}

#[test]
fn copies_that_gitlab_rebased_are_judged_as_their_request() {
    let shop = Shop::new();
    let request = shop.project.change().file("app/a.py", "a = 1\n".repeat(300)).open();
    request.push(Commit::new("feat: more").file("app/b.py", "b = 1\n".repeat(300)));
    request.run(Ci::green());
    shop.push("app/direct.py");
    let repo = shop.project.checkout("main");
    repo.git(&["cherry-pick", &format!("..origin/{}", request.source_branch())]);
    let tip = shop.project.push_from(&repo, "main");
    // GitLab finds the request by the copy at the tip, but has no field that names it.
    let answer = serde_json::json!([{
        "iid": request.iid, "project_id": shop.project.id, "title": "", "web_url": "",
        "state": "merged", "draft": false, "labels": [], "source_branch": "a",
        "target_branch": "main", "merge_when_pipeline_succeeds": false,
        "created_at": "2026-01-01T00:00:00Z", "updated_at": "2026-01-01T00:00:00Z",
    }]);
    let route = format!("GET */commits/{tip}/merge_requests");
    shop.gitlab.on(&route).always().answer(charter_testkit::Response::json(200, &answer));
    assert_eq!(shop.verdicts(), ["refused pushed", "refused budget-lines"]);
}
