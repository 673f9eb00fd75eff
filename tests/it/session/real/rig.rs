//! A real agent program with a scratch home, a dummy key, no inherited variables, and a scripted
//! model as its only server.

use std::fs;
use std::process::{Command, Stdio};

use charter_testkit::{MAIN_TASK, Model, Repo, SUB_TASK, Turn};
use serde_json::json;
use tempfile::TempDir;

use crate::session::project;
use crate::setup::path_with_charter;
use crate::support::{Run, charter};

const ISOLATED: &str = "CHARTER_TEST_IS_ISOLATED";

/// Runs the calling test again where the only network is loopback. A container may forbid that; the
/// test then runs in place, where the proxy variables alone keep the programs from the network.
pub fn isolated(test: impl FnOnce()) {
    let in_namespace = |command: &[&str]| {
        let mut unshare = Command::new("unshare");
        unshare.args(["--net", "--map-root-user", "sh", "-c"]);
        unshare.args(["PATH=$PATH:/usr/sbin ip link set lo up && exec \"$@\"", "sh"]);
        unshare.args(command).env(ISOLATED, "1").output().ok()
    };
    if std::env::var_os(ISOLATED).is_some()
        || !in_namespace(&["true"]).is_some_and(|probe| probe.status.success())
    {
        return test();
    }
    let (tests, thread) = (std::env::current_exe().unwrap(), std::thread::current());
    let again = [tests.to_str().unwrap(), "--ignored", "--exact", thread.name().unwrap()];
    let printed = String::from_utf8(in_namespace(&again).unwrap().stdout).unwrap();
    assert!(printed.contains("ok. 1 passed"), "{printed}");
}

pub struct Rig {
    pub program: &'static str,
    pub repo: Repo,
    pub model: Model,
    home: TempDir,
}

impl Rig {
    /// In a project whose charter has `more`, with the hooks installed.
    pub fn new(program: &'static str, more: &str) -> Self {
        let (repo, model, home) = (project(more), Model::start(), TempDir::new().unwrap());
        charter(repo.path()).run(&["init", "--hooks", program]).exits(0);
        let rig = Self { program, repo, model, home };
        rig.configure();
        rig
    }

    fn configure(&self) {
        let (url, project) = (self.model.url(), self.repo.path().display());
        let codex = format!(
            "model_provider = 'scripted'\ncheck_for_update_on_startup = false\nweb_search = 'disabled'\n\
             analytics.enabled = false\nfeedback.enabled = false\n\
             otel = {{exporter = 'none', trace_exporter = 'none', metrics_exporter = 'none'}}\n\
             features = {{plugins = false, apps = false}}\n\
             projects.'{project}'.trust_level = 'trusted'\n\
             model_providers.scripted = {{name = 'scripted', base_url = '{url}/v1', env_key = 'OPENAI_API_KEY'}}\n"
        );
        let gemini = json!({
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
            "privacy": {"usageStatisticsEnabled": false},
            "telemetry": {"enabled": false},
            // It would download the program.
            "tools": {"useRipgrep": false},
        });
        for (path, text) in
            [(".codex/config.toml", codex), (".gemini/settings.json", gemini.to_string())]
        {
            let path = self.home.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
    }

    /// Runs the program under `charter run`. It prints its usage log if `as_json`, and else text.
    pub fn run(&self, as_json: bool) -> Run {
        let (flags, json) = match self.program {
            "claude" => (
                "--allowedTools Bash --permission-mode acceptEdits -p",
                "--output-format stream-json --verbose",
            ),
            "codex" => (
                "exec --dangerously-bypass-hook-trust --dangerously-bypass-approvals-and-sandbox",
                "--json",
            ),
            _ => ("--yolo -p", "--output-format stream-json"),
        };
        let json = if as_json { json } else { "" };
        let words = format!("run --log-wait 10m -- {} {flags} {MAIN_TASK} {json}", self.program);

        let (mut run, url) = (charter(self.repo.path()), self.model.url());
        let variables = [
            ("ANTHROPIC_BASE_URL GOOGLE_GEMINI_BASE_URL https_proxy HTTPS_PROXY", url.as_str()),
            ("no_proxy NO_PROXY", "127.0.0.1"),
            ("ANTHROPIC_API_KEY OPENAI_API_KEY GEMINI_API_KEY", "dummy-key-for-tests"),
            ("HOME TMPDIR", self.home.path().to_str().unwrap()),
            ("SHELL", "/bin/bash"),
            ("GEMINI_CLI_TRUST_WORKSPACE", "true"),
            ("DISABLE_AUTOUPDATER DISABLE_TELEMETRY DISABLE_ERROR_REPORTING DO_NOT_TRACK", "1"),
            ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
            ("CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL", "1"),
        ];
        for (names, value) in variables {
            run.command.envs(names.split(' ').map(|name| (name, value)));
        }
        run.command.env("PATH", path_with_charter()).stdin(Stdio::null());
        run.run(&words.split_whitespace().collect::<Vec<_>>())
    }

    /// Writes a new file with the program's own tool for that.
    pub fn write(&self, path: &str) -> Turn {
        let patch = json!(format!("*** Begin Patch\n*** Add File: {path}\n+x = 1\n*** End Patch"));
        let input = json!({"file_path": path, "content": "x = 1\n"});
        match self.program {
            "claude" => Turn::tool("Write", input),
            "codex" => Turn::tool("exec", json!(format!("text(await tools.apply_patch({patch}))"))),
            _ => Turn::tool("write_file", input),
        }
    }

    pub fn shell(&self, command: &str) -> Turn {
        let script = format!("text(await tools.exec_command({}))", json!({"cmd": command}));
        match self.program {
            "claude" => Turn::tool("Bash", json!({"command": command})),
            "codex" => Turn::tool("exec", json!(script)),
            _ => Turn::tool("run_shell_command", json!({"command": command})),
        }
    }

    /// Has a sub-agent take these turns, and waits for it.
    pub fn delegate(&self, mut turns: Vec<Turn>) {
        let main = match self.program {
            "claude" => {
                let task =
                    json!({"description": "help", "prompt": SUB_TASK, "run_in_background": false});
                vec![Turn::tool("Agent", task)]
            }
            "codex" => {
                let task = json!({"task_name": "help", "message": SUB_TASK, "fork_turns": "none"});
                let wait = Turn::tool("collaboration.wait_agent", json!({"timeout_ms": 300_000}));
                vec![Turn::tool("collaboration.spawn_agent", task), wait]
            }
            _ => {
                turns.push(Turn::tool("complete_task", json!({"result": {"response": "done"}})));
                vec![Turn::tool(
                    "invoke_agent",
                    json!({"agent_name": "generalist", "prompt": SUB_TASK}),
                )]
            }
        };
        self.model.script(main, turns);
    }
}
