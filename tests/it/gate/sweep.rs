use charter_testkit::*;

use super::job;
use crate::support::{Charter, Run};

fn sweep(job: Charter, scope: &[&str]) -> Run {
    job.run(&[&["gate", "--all", "--format", "json"], scope].concat())
}

fn actions(run: &Run) -> Vec<String> {
    run.json()
        .as_array()
        .unwrap()
        .iter()
        .map(|report| report["action"].as_str().unwrap_or("error").to_owned())
        .collect()
}

#[test]
fn a_group_is_swept_oldest_first_and_one_bad_request_stops_nothing() {
    let gitlab = GitLab::start();
    let (shop, broken) = (gitlab.project("acme/shop"), gitlab.project("acme/broken"));
    broken.set_charter("version: 2\n");
    shop.change().file("infra/a.tf", "a\n").open();
    broken.change().open();
    shop.change().open();
    assert_eq!(
        actions(sweep(job(&gitlab), &["--group", "acme"]).exits(2)),
        ["escalated", "error", "merged"]
    );
}

#[test]
fn an_unchanged_request_costs_at_most_three_requests_and_a_changed_one_is_judged() {
    let gitlab = GitLab::start();
    let project = gitlab.project("acme/shop");
    let requests_of_a_second_sweep = || {
        project.change().file("infra/a.tf", "a\n").open();
        project.change().human().open();
        project.change().ci(Ci::waking()).open();
        project.change().ci(Ci::waking()).draft().open();
        let conflicting = project.change().file("app/cart.py", "mine = 1\n").open();
        let theirs = format!("theirs = {}\n", conflicting.iid);
        project.commit("main", Commit::new("fix: cart").file("app/cart.py", theirs));
        sweep(job(&gitlab), &["--project", "acme/shop"]).exits(0);
        gitlab.take_requests();
        sweep(job(&gitlab), &["--project", "acme/shop"]).exits(0);
        assert_eq!(gitlab.writes(), [""; 0]);
        gitlab.take_requests().len()
    };
    let (five, ten) = (requests_of_a_second_sweep(), requests_of_a_second_sweep());
    assert_eq!(ten - five, 2 + 3 + 3 + 2 + 2);

    project.set_charter(&CHARTER.replace("lines: 400", "lines: 1"));
    assert_eq!(
        actions(&sweep(job(&gitlab), &["--project", "acme/shop"]))[..3],
        ["escalated", "left", "escalated"]
    );
    assert_eq!(project.request(3).armed(), None);
}

#[test]
fn parallel_jobs_share_the_requests_between_them() {
    let gitlab = GitLab::start();
    let project = gitlab.project("acme/shop");
    (0..4).for_each(|_| drop(project.change().ci(Ci::waking()).open()));
    for index in ["1", "2"] {
        let node = job(&gitlab).env("CI_NODE_INDEX", index).env("CI_NODE_TOTAL", "2");
        assert_eq!(actions(&sweep(node, &["--project", "acme/shop"])), ["armed", "armed"]);
    }
    assert_eq!(gitlab.merge_attempts().len(), 4);
}

#[test]
fn only_listed_projects_are_served() {
    let gitlab = GitLab::start();
    let (shop, other) = (gitlab.project("acme/shop"), gitlab.project("acme/other"));
    let (served, stranger) = (shop.change().open(), other.change().open());
    let folder = tempfile::tempdir().unwrap();
    let list = folder.path().join("projects.txt");
    std::fs::write(&list, "\u{feff}# served\r\n\r\nAcme/Shop\r\n").unwrap();
    let list = ["--projects", list.to_str().unwrap()];
    assert!(
        super::run(job(&gitlab), &other, &stranger, &list)
            .exits(2)
            .stderr
            .contains("is not on this list")
    );
    sweep(job(&gitlab), &list).exits(0);
    assert_eq!((served.state(), stranger.state()), ("merged", "opened"));
}

#[test]
fn a_group_named_by_its_id_is_served_by_one_request_as_by_a_sweep() {
    let gitlab = GitLab::start();
    let id = gitlab.group_id("acme");
    let (inside, namesake) =
        (gitlab.project("acme/web/shop"), gitlab.project(&format!("{id}/shop")));
    let folder = tempfile::tempdir().unwrap();
    let list = folder.path().join("projects.txt");
    std::fs::write(&list, format!("{id}/*\n")).unwrap();
    let list = ["--projects", list.to_str().unwrap()];
    super::run(job(&gitlab), &inside, &inside.change().open(), &list).exits(0);
    super::run(job(&gitlab), &namesake, &namesake.change().open(), &list).exits(2);
}

#[test]
fn a_stacked_request_is_judged_again_once_its_base_has_merged() {
    let gitlab = GitLab::start();
    let project = gitlab.project("acme/shop");
    let base = project.change().file("infra/a.tf", "a\n").open();
    let on_top = Commit::new("feat: more").by(BUILDER).file("app/a.py", "a = 1\n");
    project.branch_off("stacked", &base.source_branch(), on_top);
    project.change().branch("stacked").open();
    let swept = || actions(&sweep(job(&gitlab), &["--project", "acme/shop"]));
    assert_eq!(swept(), ["escalated", "escalated"]);
    base.merge(OWNER);
    assert_eq!(swept(), ["merged"]);
}

#[test]
fn a_new_session_on_the_issue_is_seen_where_the_issue_names_the_sessions() {
    let gitlab = GitLab::start();
    let project = gitlab.project("acme/shop");
    let issue = project.change().no_session().ci(Ci::waking()).open().issue();
    issue.add_session(Session::finished(3).link(Link::Source));
    let swept = || actions(&sweep(job(&gitlab), &["--project", "acme/shop"]));
    assert_eq!(swept(), ["armed"]);
    issue.add_session(Session::finished(500).link(Link::Source));
    assert_eq!(swept(), ["escalated"]);
}

#[test]
fn a_report_of_the_target_that_comes_after_the_verdict_is_compared() {
    let gitlab = GitLab::start();
    let project = gitlab.project("acme/shop");
    project.change().ci(Ci::waking()).open();
    let swept = || actions(&sweep(job(&gitlab), &["--project", "acme/shop"]));
    assert_eq!(swept(), ["armed"]);
    project.run("main", Ci::green().job(Job::tests(Junit::passing(45))));
    assert_eq!(swept(), ["escalated"]);
}

#[test]
fn a_list_that_names_no_project_says_so_and_any_line_end_ends_a_comment() {
    let gitlab = GitLab::start();
    let request = gitlab.project("acme/shop").change().open();
    let folder = tempfile::tempdir().unwrap();
    let list = folder.path().join("projects.txt");
    for (text, is_served) in [("# acme/shop\n", false), ("# served\racme/shop\r", true)] {
        std::fs::write(&list, text).unwrap();
        let run = sweep(job(&gitlab), &["--projects", list.to_str().unwrap()]);
        assert_eq!(run.exits(0).stderr.contains("lists no project"), !is_served, "{run:?}");
        assert_eq!(request.state() == "merged", is_served);
    }
}
