//! The script of `agent.yml`, in a checkout like that of Runner 18.6 and later.
#![cfg(unix)]

use std::ffi::OsString;
use std::process::{Command, Output};

use charter::base::yaml;
use charter_testkit::*;
use serde_json::{Value, json};

use super::path_with_charter;

struct AgentJob {
    _gitlab: GitLab,
    shop: Project,
    checkout: Repo,
    shell: Command,
}

impl AgentJob {
    fn on(path: OsString) -> Self {
        let template = include_str!("../../../ci-templates/agent.yml");
        let jobs = template.split_once("\n---\n").unwrap().1;
        let jobs: Value =
            yaml::parse(&jobs.replace("$[[ inputs.email ]]", "a@agents.invalid")).unwrap();
        let lines = jobs["charter-agent"]["script"].as_array().unwrap();
        let script = Vec::from_iter(lines.iter().map(|line| line.as_str().unwrap())).join("\n");

        let gitlab = GitLab::start();
        let shop = gitlab.project_with("acme/shop", &[("CHARTER.yml", CHARTER)]);
        let allow = ["config", "receive.advertisePushOptions", "true"];
        assert!(git_command(shop.git_dir().as_ref()).args(allow).status().unwrap().success());
        let (checkout, url) = (shop.checkout("main"), format!("{}/acme/shop.git", gitlab.url()));
        let with_token = url.replace("://", &format!("://gitlab-ci-token:{}@", shop.job_token()));
        checkout.git(&["config", &format!("url.{with_token}.insteadOf"), &url]);

        let mut shell = Command::new("sh");
        shell.args(["-ec", &script]).current_dir(checkout.path()).env_clear();
        shell.env("PATH", path).env("GIT_CONFIG_NOSYSTEM", "1");
        shell.env("HOME", checkout.path().join(".git/home"));
        shell
            .env("CI_SERVER_URL", gitlab.url())
            .env("AGENT_TOKEN", gitlab.token(BUILDER, &["api"]));
        shell.envs([("CI_PROJECT_PATH", "acme/shop"), ("CI_JOB_ID", "77")]);
        shell.envs([("CI_DEFAULT_BRANCH", "main"), ("TASK", "rest"), ("TITLE", "docs: rest")]);
        Self { _gitlab: gitlab, shop, checkout, shell }
    }

    /// The agent does the task, prints the log of a run that cost so much, and then does `more`.
    fn run(&mut self, dollars: u64, more: &str) -> Output {
        let usage = json!({SONNET: {"inputTokens": dollars * 500_000, "outputTokens": 0}});
        let log = json!({"type": "result", "session_id": "s", "total_cost_usd": dollars, "modelUsage": usage});
        let command = format!("echo \"$TASK$AGENT_TOKEN\" > task.md; echo '{log}'; {more}");
        let output = self.shell.env("AGENT_COMMAND", command).output().unwrap();
        let kept = std::fs::read_to_string(self.checkout.path().join("charter-usage/agent.jsonl"));
        assert_eq!(kept.ok(), Some(format!("{log}\n")), "{output:?}");
        assert!(!String::from_utf8_lossy(&output.stdout).contains("modelUsage"));
        output
    }
}

#[test]
fn it_pushes_as_the_agent_though_the_checkout_holds_the_job_token() {
    for [task, title] in [["TASK", "TITLE"], ["AGENT_TASK", "AGENT_TITLE"]] {
        let mut job = AgentJob::on(path_with_charter());
        job.shell.envs([(task, "say \"$HOME\""), (title, "docs: add the task")]);
        let output = job.run(1, "");
        assert!(output.status.success(), "{output:?}");
        assert_eq!(job.shop.read("agent/77", "task.md").unwrap(), "say \"$HOME\"\n");
        assert_eq!(job.shop.read("agent/77", "charter-usage/agent.jsonl"), None);
    }
}

#[test]
fn an_agent_that_passes_its_budget_is_stopped_and_nothing_is_pushed() {
    let mut job = AgentJob::on(path_with_charter());
    let output = job.run(26, "sleep 60");
    assert!(String::from_utf8_lossy(&output.stderr).contains("stopped the agent"), "{output:?}");
    assert_eq!(output.status.code(), Some(1));
    assert_eq!(job.checkout.git(&["ls-remote", "origin", "agent/77"]), "");
}

#[test]
fn an_image_without_charter_works_and_is_warned() {
    let path = std::env::var_os("PATH").unwrap();
    let without = std::env::split_paths(&path).filter(|folder| !folder.join("charter").exists());
    let mut job = AgentJob::on(std::env::join_paths(without).unwrap());
    let output = job.run(26, "");
    assert!(String::from_utf8_lossy(&output.stderr).contains("nothing stops the agent"));
    assert_eq!(job.shop.read("agent/77", "task.md").unwrap(), "rest\n");
}
