//! The push rule that refuses a commit whose email is no member's.

use charter_testkit::*;
use tempfile::TempDir;

use super::git::git_as;
use crate::support::charter;

#[test]
fn a_push_is_refused_for_a_stranger_in_any_new_commit() {
    let gitlab = GitLab::start();
    let project = gitlab.project("acme/shop");
    project.settings(|settings| settings.push_rule_members_only = true);
    let (member, stranger) = (gitlab.user(GATE).email, "nobody@example.com".to_owned());
    for (author, committer, is_taken) in
        [(&stranger, &member, false), (&member, &stranger, false), (&member, &member, true)]
    {
        let repo = project.checkout("main");
        for (author, committer) in [(author, committer), (&member, &member)] {
            let mut git = git_command(repo.path());
            git.env("GIT_AUTHOR_EMAIL", author).env("GIT_COMMITTER_EMAIL", committer);
            assert!(git.args(["commit", "-qm", "a", "--allow-empty"]).status().unwrap().success());
        }
        let push = ["push", &project.git_url(), "HEAD:refs/heads/work"];
        assert_eq!(git_as(&repo, &gitlab, GATE_TOKEN, &push), is_taken, "{author} {committer}");
        assert_eq!(project.checkout("main").git(&["branch", "-r"]).contains("work"), is_taken);
    }
}

#[test]
fn the_gate_job_pushes_its_ledger_under_the_rule() {
    let gitlab = GitLab::start();
    let (shop, gate) = (gitlab.project("acme/shop"), gitlab.project_with("acme/gate", &[]));
    gate.settings(|settings| settings.push_rule_members_only = true);
    let request = shop.change().open();
    let checkout = TempDir::new().unwrap();
    std::fs::write(checkout.path().join("projects.txt"), "acme/shop\n").unwrap();
    let mut job = charter(&checkout).env("CI_PROJECT_ID", gate.id.to_string());
    job.command.envs(gitlab.env()).env("CI_JOB_ID", "1");
    job.run(&["gate-job"]).exits(0);
    assert!(gate.read("ledger", &format!("{}/{}.json", shop.id, request.iid)).is_some());
}
