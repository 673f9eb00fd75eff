//! `charter run`, with shell scripts for agents.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use charter_testkit::{Repo, SONNET};
use serde_json::json;
use tempfile::TempDir;

use super::{CHARTER, dollar_call, kept_cost, kept_files, project, project_under, says};
use crate::support::{Charter, Run, charter};

struct Machine {
    repo: Repo,
    home: TempDir,
}

impl Machine {
    fn under(more: &str) -> Self {
        Self { repo: project(more), home: TempDir::new().unwrap() }
    }

    /// The script has `claude SESSION ID`, `codex THREAD N` and `gemini SESSION ID`, each of which
    /// logs a call of one dollar, and `wait_to_be_killed`.
    fn command(&self, flags: &[&str], script: &str) -> Charter {
        let mut claude = dollar_call("%s", "%s");
        claude["cwd"] = json!("%s");
        let codex = |thread: &str| {
            let usage = |output| format!(r#"{{"input_tokens":0,"output_tokens":{output}}}"#);
            format!(
                r#"{{"type":"session_meta","payload":{{"id":"{thread}","cwd":"%s"}}}}\n{{"type":"turn_context","payload":{{"model":"gpt-6-sol"}}}}\n{{"type":"event_msg","payload":{{"type":"token_count","info":{{"total_token_usage":{0},"last_token_usage":{0}}}}}}}"#,
                usage("%s00000")
            )
        };
        let codex = codex("%s");
        let tokens = json!({"input": 0, "output": 100_000, "cached": 0, "total": 100_000});
        let gemini =
            json!({"id": "%s", "type": "gemini", "model": "gemini-2.5-pro", "tokens": tokens});
        let functions = format!(
            r#"append() {{ mkdir -p "${{1%/*}}"; cat >> "$1"; }}
            line() {{ printf '{claude}\n' "$PWD" "$2" "$1"; }}
            claude() {{ line "$@" | append "${{CLAUDE_CONFIG_DIR:-$HOME/.claude}}/projects/p/${{3:-$1}}.jsonl"; }}
            codex() {{ printf '{codex}\n' "$1" "$PWD" "$2" "$2" | append "${{CODEX_HOME:-$HOME/.codex}}/sessions/1/2/3/rollout-$1.jsonl"; }}
            gemini() {{
                mkdir -p ~/.gemini/tmp/$1; echo "$PWD" > ~/.gemini/tmp/$1/.project_root
                printf '{{"sessionId":"%s","projectHash":"h"}}\n{gemini}\n' "$1" "$2" | append ~/.gemini/tmp/$1/chats/session.jsonl
            }}
            wait_to_be_killed() {{ sleep 60; echo outlived; }}
            "#
        );
        let mut run = charter(self.repo.path()).env("HOME", self.home.path());
        run.command.arg("run").args(flags).args(["--", "sh", "-c", &(functions + script)]);
        run
    }

    fn run(&self, script: &str) -> Run {
        self.command(&["--log-wait", "10m"], script).run(&[])
    }

    fn usd(&self) -> f64 {
        let cost = kept_cost(&self.repo);
        cost["usd"].as_str().unwrap_or_else(|| panic!("{cost}")).parse().unwrap()
    }

    fn kept_names(&self) -> Vec<String> {
        kept_files(&self.repo).into_iter().map(|(name, _)| name).collect()
    }
}

#[track_caller]
fn is_stopped(run: &Run, words: &[&str]) {
    says(&run.exits(1).stderr, &[&["stopped the agent"], words].concat());
    assert!(!run.stdout.contains("outlived"));
}

fn is_running(id: &str) -> bool {
    let probe = Command::new("sh").args(["-c", "kill -0 $0", id]).output().unwrap();
    probe.status.success()
}

#[test]
fn input_output_and_the_exit_code_pass_through() {
    let machine = Machine::under("");
    let mut run = machine.command(&[], "cat; echo said >&2; exit 7");
    let pipes = run.command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = pipes.spawn().unwrap();
    let bytes: Vec<u8> = (0..3_000_000_u32).map(|n| (n % 251) as u8).collect();
    let (mut stdin, input) = (child.stdin.take().unwrap(), bytes.clone());
    std::thread::spawn(move || stdin.write_all(&input));
    let output = child.wait_with_output().unwrap();
    assert!(output.stdout == bytes && output.stderr.starts_with(b"said\n"));
    assert_eq!(output.status.code(), Some(7));

    machine.run("kill -TERM $$").exits(128 + 15);
    says(
        &charter(machine.repo.path()).run(&["run", "--", "no-such"]).exits(2).stderr,
        &["no-such"],
    );
}

#[test]
fn a_signal_reaches_the_command_and_the_logs_are_still_kept() {
    for signal in ["TERM", "USR1"] {
        let machine = Machine::under("budgets: {usd: 5}\n");
        let script =
            format!("trap 'claude s 2; exit 9' {signal}; claude s 1; echo ready; sleep 60 & wait");
        let mut run = machine.command(&[], &script);
        let mut child = run.command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let mut stdout = BufReader::new(child.stdout.take().unwrap());
        stdout.read_line(&mut String::new()).unwrap();
        let kill = format!("kill -{signal} {}", child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        assert_eq!((child.wait().unwrap().code(), machine.usd()), (Some(9), 2.0));
    }
}

#[test]
fn a_reader_that_goes_away_ends_the_command_as_it_would_without_charter() {
    let machine = Machine::under("");
    let mut run = machine.command(&[], "exec yes");
    let mut child = run.command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    drop(child.stdout.take());
    assert_eq!(child.wait().unwrap().code(), Some(128 + 13));
}

#[test]
fn each_program_is_stopped_at_each_kind_of_limit() {
    let cases = [
        ("usd: 1.5", "claude s 1; claude s 2", "budget-usd"),
        ("credits: 1.5", "codex t 2", "budget-credits"),
        ("carbon_g: 0.1", "gemini g 1", "budget-carbon"),
        ("usd: 3.5", "claude s 1; claude s 2 s/subagents/agent-a; codex t 1; gemini g 1", "$4"),
    ];
    for (budget, calls, words) in cases {
        let machine = Machine::under(&format!("budgets: {{{budget}}}\n"));
        is_stopped(&machine.run(&format!("{calls}; wait_to_be_killed")), &[words, "CHARTER.yml:5"]);
        assert!(machine.usd() >= 1.0);
    }
}

#[test]
fn a_run_that_ends_at_its_limit_passes_and_one_that_ends_over_it_does_not() {
    let machine = Machine::under("budgets: {usd: 2}\n");
    says(
        &machine.run("claude a 1; claude a 2").exits(0).stderr,
        &["2 model calls", "of 2 dollars"],
    );
    says(&machine.run("codex t 3").exits(1).stderr, &["over the limit of $2"]);
}

#[test]
#[cfg(target_os = "linux")]
fn every_process_ends_though_it_ignores_signals_or_has_left_its_session_and_parent() {
    let machine = Machine::under("budgets: {usd: 0.5}\n");
    let stubborn = r#"sh -c 'trap "" TERM HUP INT; echo $$ >> ~/ids; exec sleep 60'"#;
    let run = machine.run(&format!(
        "touch ~/ids; {stubborn} & setsid {stubborn} & (setsid {stubborn} >/dev/null 2>&1 &)
        until [ $(wc -l < ~/ids) = 3 ]; do sleep 0.05; done; claude s 1; wait_to_be_killed"
    ));
    is_stopped(&run, &[]);
    let ids = std::fs::read_to_string(machine.home.path().join("ids")).unwrap();
    assert_eq!(ids.lines().map(is_running).collect::<Vec<_>>(), [false; 3]);

    let left_behind = machine.run("sleep 60 & echo $!; exit 3");
    assert!(!is_running(left_behind.exits(3).stdout.trim()));
}

#[test]
fn a_call_counts_once_in_the_output_and_the_transcript_and_over_two_runs() {
    let machine = Machine::under("budgets: {usd: 2}\n");
    let mut streamed = dollar_call("s", "1");
    streamed.as_object_mut().unwrap().retain(|key, _| key == "type" || key == "message");
    streamed["session_id"] = json!("s");
    let init = json!({"type": "system", "subtype": "init", "session_id": "s", "model": SONNET});
    let script = format!("echo '{init}'; echo '{streamed}'; claude s 1; claude s 2");
    machine.run(&script).exits(0);
    machine.run(&script).exits(0);
    assert_eq!(machine.usd(), 2.0);
    let names = [".gitignore", "agent-2.jsonl", "agent.jsonl", "claude/p/s.jsonl"];
    assert_eq!(machine.kept_names(), names);
    assert_eq!(machine.repo.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_resumed_session_counts_whole_and_an_idle_one_not_at_all() {
    let machine = Machine::under("budgets: {usd: 2.5}\n");
    machine.run("claude old 1; claude old 2").exits(0);
    machine.run("claude new 3; claude new 4").exits(0);
    is_stopped(&machine.run("claude old 5; wait_to_be_killed"), &["$3"]);
}

#[test]
#[cfg(target_os = "linux")]
fn somebody_elses_session_is_neither_counted_nor_kept() {
    let machine = Machine::under("budgets: {usd: 1.5}\n");
    let logs = machine.home.path().join(".claude/projects/p");
    let append = |name: &str, cwd: &Path| {
        let mut call = dollar_call(name, &format!("{name}-{}", fastrand::u64(..)));
        call["cwd"] = json!(cwd);
        let path = logs.join(format!("{name}.jsonl"));
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        let mut file = std::fs::File::options().create(true).append(true).open(path).unwrap();
        file.write_all(format!("{call}\n").as_bytes()).unwrap();
    };
    append("open-here", machine.repo.path());
    let mut other = Command::new("cat");
    other.arg0("claude").current_dir(machine.repo.path()).stdin(Stdio::piped());
    let mut other = other.spawn().unwrap();

    let mut run = machine.command(&[], "claude mine 1; echo ready; cat");
    let pipes = run.command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = pipes.spawn().unwrap();
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    append("open-here", machine.repo.path());
    append("open-here/subagents/agent-a", machine.repo.path());
    append("elsewhere", machine.home.path());
    assert_eq!(child.wait().unwrap().code(), Some(0));
    other.wait().unwrap();
    assert_eq!(machine.kept_names(), [".gitignore", "claude/p/mine.jsonl"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_log_is_followed_after_it_was_removed_or_emptied() {
    let followed = "claude s 1; log=~/.claude/projects/p/s.jsonl
        until ls -l /proc/$PPID/fd | grep -q s.jsonl; do sleep 0.05; done";
    for then in ["exec 3>> $log; rm $log; line s 2 >&3", "sleep 1; : > $log; sleep 1; claude s 2"] {
        let machine = Machine::under("budgets: {usd: 1.5}\n");
        let run = machine.run(&format!("{followed}\n{then}; wait_to_be_killed"));
        is_stopped(&run, &["budget-usd"]);
        assert_eq!(machine.usd(), 2.0);
    }
}

#[test]
fn logs_are_found_where_the_programs_variables_put_them() {
    let machine = Machine::under("budgets: {usd: 5}\n");
    let home = machine.home.path();
    let run = machine.command(&[], "claude s 1; codex t 1");
    run.env("CLAUDE_CONFIG_DIR", home.join("a"))
        .env("CODEX_HOME", home.join("b"))
        .run(&[])
        .exits(0);
    assert_eq!(machine.usd(), 2.0);
}

#[test]
fn credentials_stay_out_of_the_kept_logs() {
    let machine = Machine::under("budgets: {usd: 5}\n");
    let script = r#"mkdir ~/.codex; echo '{"tokens": {"refresh_token": "from-the-login-file"}}' > ~/.codex/auth.json
        claude s 1
        printf '{"type":"user","sessionId":"s","text":"%s"}\n' "$API_KEY" "$DATABASE_URL" "$PLAIN" \
            from-the-login-file 'quote\"and-more' | append ~/.claude/projects/p/s.jsonl"#;
    let mut run = machine.command(&[], script);
    run.command.envs([
        ("API_KEY", "from-a-variable"),
        ("DATABASE_URL", "postgres://shop:from-an-address@db.example.com/shop"),
        ("DB_PASSWORD", "quote\"and-more"),
        ("PLAIN", "nothing-secret"),
    ]);
    run.run(&[]).exits(0);
    let kept: String = kept_files(&machine.repo).into_iter().map(|(_, text)| text).collect();
    assert!(!kept.contains("from-") && !kept.contains("and-more"), "{kept}");
    says(&kept, &["nothing-secret", "shop:[MASKED]@db"]);
    assert_eq!(machine.usd(), 1.0);
}

#[test]
fn under_a_budget_a_run_that_cannot_be_metered_is_stopped_and_told_why() {
    let machine = Machine::under("budgets: {usd: 5}\n");
    let silent = machine.command(&["--log-wait", "0.2"], "echo hello; wait_to_be_killed").run(&[]);
    is_stopped(&silent, &["cannot be metered", "no log showed a model call", "--log-wait"]);
    says(&machine.run("echo hello").exits(1).stderr, &["left no log"]);

    let log = "append ~/.claude/projects/p";
    let unpriced =
        format!("line a 1 | sed s/{SONNET}/house-model/ | {log}/a.jsonl; wait_to_be_killed");
    is_stopped(&machine.run(&unpriced), &["cannot be metered", "house-model"]);
    let damaged = format!("(line b 1; line b 2 | cut -c5-) | {log}/b.jsonl; wait_to_be_killed");
    is_stopped(&machine.run(&damaged), &["cannot be metered", "b.jsonl:2"]);
}

#[test]
fn nothing_is_stopped_without_a_budget_or_a_model_or_while_the_charter_observes() {
    let no_model = CHARTER.replace("acme}", "acme, spend: none}") + "budgets: {usd: 1}\n";
    let no_model = Machine { repo: project_under(&no_model), home: TempDir::new().unwrap() };
    let flags = ["--log-wait", "0", "--started-by", "ai-builder-acme"];
    for machine in [Machine::under(""), no_model] {
        let run = machine.command(&flags, "sleep 0.2; echo $CHARTER_STARTED_BY").run(&[]);
        assert_eq!(run.exits(0).stdout, "ai-builder-acme\n");
    }
    let run =
        Machine::under("mode: observe\nbudgets: {usd: 1}\n").run("codex t 3; sleep 0.2; echo on");
    says(&run.exits(0).stderr, &["over the limit of $1", "only observes"]);
    assert_eq!(run.stdout, "on\n");
}

#[test]
fn the_budget_is_the_targets() {
    let machine = Machine::under("budgets: {usd: 0.5}\n");
    machine.repo.write("CHARTER.yml", "version: 1\n").commit("chore: lift the budget");
    is_stopped(&machine.run("claude s 1; wait_to_be_killed"), &["limit of $0.50"]);
}
