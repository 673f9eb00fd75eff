//! The script of `agent.yml`, in a checkout like that of Runner 18.6 and later.
#![cfg(unix)]

use std::process::Command;

use charter::base::yaml;
use charter_testkit::*;
use serde_json::Value;

#[test]
fn it_pushes_as_the_agent_though_the_checkout_holds_the_job_token() {
    let template = include_str!("../../../ci-templates/agent.yml");
    let jobs = template.split_once("\n---\n").unwrap().1;
    let jobs: Value =
        yaml::parse(&jobs.replace("$[[ inputs.email ]]", "a@agents.invalid")).unwrap();
    let lines = jobs["charter-agent"]["script"].as_array().unwrap();
    let script = Vec::from_iter(lines.iter().map(|line| line.as_str().unwrap())).join("\n");

    for [task, title] in [["TASK", "TITLE"], ["AGENT_TASK", "AGENT_TITLE"]] {
        let gitlab = GitLab::start();
        let shop = gitlab.project("acme/shop");
        let allow = ["config", "receive.advertisePushOptions", "true"];
        assert!(git_command(shop.git_dir().as_ref()).args(allow).status().unwrap().success());
        let (checkout, url) = (shop.checkout("main"), format!("{}/acme/shop.git", gitlab.url()));
        let with_token = url.replace("://", &format!("://gitlab-ci-token:{}@", shop.job_token()));
        checkout.git(&["config", &format!("url.{with_token}.insteadOf"), &url]);

        let mut shell = Command::new("sh");
        shell.args(["-ec", &script]).current_dir(checkout.path()).env_clear();
        shell.env("PATH", std::env::var_os("PATH").unwrap()).env("GIT_CONFIG_NOSYSTEM", "1");
        shell
            .env("CI_SERVER_URL", gitlab.url())
            .env("AGENT_TOKEN", gitlab.token(BUILDER, &["api"]));
        shell.envs([("CI_PROJECT_PATH", "acme/shop"), ("CI_JOB_ID", "77")]);
        shell.envs([(task, "say \"$HOME\""), (title, "docs: add the task")]);
        let output = shell.env("AGENT_COMMAND", "echo \"$TASK\" > task.md").output().unwrap();
        assert!(output.status.success(), "{output:?}");
        assert_eq!(shop.read("agent/77", "task.md").unwrap(), "say \"$HOME\"\n");
    }
}
