use std::fs::File;
use std::process::Stdio;

use charter_testkit::{Ci, Commit, GATE_TOKEN, GitLab, Job, Response, Variable};

use crate::support::charter;

fn closed_pipe() -> Stdio {
    std::io::pipe().unwrap().1.into()
}

fn full_disk() -> Stdio {
    File::create("/dev/full").unwrap().into()
}

#[test]
fn no_command_says_yes_because_it_could_not_say_no() {
    let gitlab = GitLab::start();
    let project = gitlab.project("acme/shop");
    let request = project.change().file("infra/main.tf", "# new\n").open();
    project.run("main", Ci::of([Job::new("deploy")])).deploy("deploy", "production", "success");
    project
        .settings(|settings| settings.variables.push(Variable::new("CHARTER_TOKEN", GATE_TOKEN)));
    project.commit("main", Commit::new("feat: skip the gate").file("app/a.js", "eval(input)\n"));
    gitlab.on("GET */health").always().answer(Response::error(500, "down"));
    let repo = project.checkout("main");
    repo.write("bad.yml", "components: 1\n");
    let record = include_str!("../receipt/fixtures/format-1.json");
    repo.write("forged.json", record.replacen("acme/shop", "acme/shoe", 1));

    let commands = [
        "check --target HEAD~1".to_owned(),
        "estimate --files 1000".to_owned(),
        "validate bad.yml".to_owned(),
        "flows lint bad.yml".to_owned(),
        "verify forged.json".to_owned(),
        "doctor --project acme/shop".to_owned(),
        format!("guard --project {}", project.id),
        format!("gate --project acme/shop --mr {} --wait 0", request.iid),
        format!("canary {}/health --requests 2 --wait 0", gitlab.url()),
    ];
    let is_wrong = |command: &&String| {
        let code = |output: fn() -> Stdio| {
            let mut run = charter(repo.path()).command;
            run.envs(gitlab.env()).env("CI_JOB_TOKEN", project.job_token());
            run.args(command.split(' ')).stdout(output()).stderr(output());
            run.status().unwrap().code()
        };
        [code(closed_pipe), code(full_disk)] != [Some(1), Some(2)]
    };
    assert_eq!(commands.iter().filter(is_wrong).collect::<Vec<_>>(), [""; 0]);
}
