use charter_testkit::github::*;

use super::rig::*;
use crate::support::{self, charter};

/// In a job for the last push to `main`.
fn job(rig: &Rig, token: &str, command: &str) -> support::Run {
    let repo = rig.project.checkout("main");
    let mut job = (charter(repo.path()).env("GITHUB_TOKEN", token))
        .env("GITHUB_REF", "refs/heads/main")
        .env("GITHUB_SHA", rig.project.tip("main"));
    job.command.envs(rig.project.workflow_env());
    job.run(&[command])
}

#[test]
fn guard_passes_githubs_own_merges_and_refuses_a_pushed_one() {
    let rig = Rig::new();
    for method in ["merge", "squash", "rebase"] {
        rig.project.settings(|it| it.merge_methods = vec![method]);
        let request = rig.project.change().open();
        request.push(Commit::new("fix: second").file(&format!("app/{method}.py"), "x = 1\n"));
        request.merge(OWNER);
    }
    assert!(job(&rig, ACTIONS_TOKEN, "guard").exits(0).stdout.contains("3 changes"));

    let request = rig.project.change().commit(forbidden()).open();
    let repo = rig.project.checkout("main");
    let message =
        format!("Merge pull request #{} from acme/{}", request.number, request.source_branch());
    repo.git(&["merge", "--quiet", "--no-ff", "-m", &message, &request.sha()]);
    rig.project.push_from(&repo, "main", DEVELOPER);
    assert!(job(&rig, ACTIONS_TOKEN, "guard").exits(1).stdout.contains("pushed"));
}

#[test]
fn only_a_jobs_deployment_clears_what_came_before_it() {
    let rig = Rig::new();
    rig.project.commit("main", more().by(DEVELOPER));
    rig.project.deploy("main", "Production", "success");
    job(&rig, ACTIONS_TOKEN, "guard").exits(1);
    rig.project.run("main", Ci::of([Job::new("deploy")])).deploy("deploy", "Production", "success");
    rig.project.change().open().merge(OWNER);
    assert!(job(&rig, ACTIONS_TOKEN, "guard").exits(0).stdout.contains("1 change"));
}

#[test]
fn a_release_is_made_once_with_the_titles_since_the_last() {
    let rig = Rig::new();
    rig.project.release("v1.2.0", "main");
    for title in ["feat: wish lists", "fix: rounding"] {
        rig.project.change().title(title).no_issue().open().merge(OWNER);
    }
    assert_eq!(job(&rig, ACTIONS_TOKEN, "version").exits(0).stdout, "v1.3.0\n");
    rig.github.on("POST */releases").lose_answer();
    (0..2).for_each(|_| _ = job(&rig, GATE_TOKEN, "release").exits(0));
    assert_eq!(
        (rig.project.releases().len(), rig.project.tip("v1.3.0")),
        (2, rig.project.tip("main"))
    );
    assert!(format!("{:?}", rig.project.releases()).contains("`feat: wish lists` (#1)"));
}
