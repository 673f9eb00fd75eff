//! The agent's side: `brief`, `check --working-tree`, `hook`, `init --hooks` and `run`.
#![cfg(unix)]

mod brief;
mod hook_edits;
mod hook_finish;
mod install;
mod real;
mod run;
mod working_tree;

use std::io::{Seek, Write};
use std::path::Path;

use charter_testkit::{Repo, SONNET};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{Run, charter};

const PROGRAMS: [&str; 3] = ["claude", "codex", "gemini"];

const CHARTER: &str = "version: 1
humans: ['*@example.com']
agents: [{username: ai-builder-acme}]
paths: {allow: [/app/, /docs/], protect: [/app/billing/]}
";

/// On a branch off a `main` whose charter is [`CHARTER`] and `more`.
fn project(more: &str) -> Repo {
    project_under(&format!("{CHARTER}{more}"))
}

fn project_under(charter: &str) -> Repo {
    Repo::branched(&[
        ("CHARTER.yml", charter),
        (".gitignore", "/out/\n*.local.json\n"),
        ("app/main.py", "one = 1\n"),
        ("app/billing/tax.py", "rate = 19\n"),
        ("infra/notes.txt", "replicas\n"),
    ])
}

/// A line of a Claude Code transcript, for a call that costs one dollar.
fn dollar_call(session: &str, id: &str) -> Value {
    let usage = json!({"input_tokens": 0, "output_tokens": 100_000});
    let message = json!({"id": id, "model": SONNET, "stop_reason": "end_turn", "usage": usage});
    json!({"type": "assistant", "sessionId": session, "parentUuid": null, "message": message})
}

/// One session of a program, as its hooks see it.
struct Session {
    program: &'static str,
    /// Holds the transcript, and is the temporary folder.
    home: TempDir,
}

impl Session {
    fn of(program: &'static str) -> Self {
        Self { program, home: TempDir::new().unwrap() }
    }

    fn send(&self, cwd: &Path, input: &[u8]) -> Run {
        let mut stdin = tempfile::tempfile().unwrap();
        stdin.write_all(input).and_then(|()| stdin.rewind()).unwrap();
        let mut hook = charter(cwd).env("TMPDIR", self.home.path());
        hook.command.stdin(stdin);
        hook.run(&["hook", self.program])
    }

    /// `Null` if the hook says nothing.
    #[track_caller]
    fn event(&self, cwd: &Path, mut event: Value) -> Value {
        event["session_id"] = json!("s");
        event["cwd"] = json!(cwd);
        event["transcript_path"] = json!(self.home.path().join("s.jsonl"));
        // The event says where the agent works, wherever the hook is started.
        let run = self.send(self.home.path(), event.to_string().as_bytes());
        if run.exits(0).stdout.is_empty() { Value::Null } else { run.json() }
    }

    fn start(&self, cwd: &Path) -> Value {
        self.event(cwd, json!({"hook_event_name": "SessionStart", "source": "startup"}))
    }

    fn finish(&self, cwd: &Path) -> Value {
        let name = if self.program == "gemini" { "AfterAgent" } else { "Stop" };
        self.event(cwd, json!({"hook_event_name": name, "stop_hook_active": false}))
    }

    fn tool(&self, cwd: &Path, tool: &str, input: Value) -> Value {
        let name = if self.program == "gemini" { "BeforeTool" } else { "PreToolUse" };
        self.event(cwd, json!({"hook_event_name": name, "tool_name": tool, "tool_input": input}))
    }

    /// Why writing the file is denied, if it is.
    #[track_caller]
    fn denial(&self, cwd: &Path, path: impl AsRef<Path>) -> Option<String> {
        let path = path.as_ref().display();
        let (tool, input) = match self.program {
            "claude" => ("Write", json!({"file_path": path.to_string(), "content": "x"})),
            "gemini" => ("write_file", json!({"file_path": path.to_string(), "content": "x"})),
            _ => return self.patch_denial(cwd, &format!("*** Add File: {path}\n+x")),
        };
        self.reason(&self.tool(cwd, tool, input))
    }

    #[track_caller]
    fn patch_denial(&self, cwd: &Path, hunks: &str) -> Option<String> {
        let command = format!("*** Begin Patch\n{hunks}\n*** End Patch");
        self.reason(&self.tool(cwd, "apply_patch", json!({"command": command})))
    }

    #[track_caller]
    fn reason(&self, answer: &Value) -> Option<String> {
        let specific = &answer["hookSpecificOutput"];
        let (decision, reason) = match self.program {
            _ if answer.is_null() => return None,
            "gemini" => (&answer["decision"], &answer["reason"]),
            _ => (&specific["permissionDecision"], &specific["permissionDecisionReason"]),
        };
        assert_eq!(decision, "deny", "{answer}");
        Some(reason.as_str().unwrap().to_owned())
    }

    /// Adds calls of a dollar each to a log beside the transcript.
    fn spends(&self, log: &str, dollars: usize) {
        let path = self.home.path().join(log);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        let line = |n| format!("{}\n", dollar_call("s", &format!("{log}-{n}")));
        std::fs::write(path, (0..dollars).map(line).collect::<String>()).unwrap();
    }
}

#[track_caller]
fn says(text: &str, words: &[&str]) {
    for word in words {
        assert!(text.contains(word), "`{word}` is not in:\n{text}");
    }
}

/// The cost that the logs which `run` kept come to.
fn kept_cost(repo: &Repo) -> Value {
    let check = ["check", "--format", "json", "--usage", "charter-usage"];
    charter(repo.path()).run(&check).json()["cost"].take()
}

/// Each one's path in the folder, and its text.
fn kept_files(repo: &Repo) -> Vec<(String, String)> {
    let folder = repo.path().join("charter-usage");
    let entries = walkdir::WalkDir::new(&folder).sort_by_file_name().into_iter().flatten();
    let read = |path: &Path| {
        let text = std::fs::read_to_string(path).ok()?;
        Some((path.strip_prefix(&folder).ok()?.display().to_string(), text))
    };
    entries.filter_map(|entry| read(entry.path())).collect()
}
