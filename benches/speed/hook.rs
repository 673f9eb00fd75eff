//! `charter hook`, which an agent waits for before each edit and at the end of each turn.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use serde_json::{Value, json};

use crate::inputs::{SMALL, clone_of};
use crate::timing::{binary, command, median_ms_of, shown};

pub fn each_event() {
    println!("| Transcript | An edit | A denied edit | The end of a turn |\n|---|--:|--:|--:|");
    let (repo, folder) = (clone_of(SMALL, 1_000, 0), tempfile::tempdir().expect("a folder"));
    repo.write(".git/info/exclude", "/junit.xml\n/gl-*\n");
    let (transcript, input) = (folder.path().join("s.jsonl"), folder.path().join("event.json"));
    let time = |mut event: Value, is_denied: bool| {
        (event["cwd"], event["transcript_path"]) = (json!(repo.path()), json!(transcript));
        fs::write(&input, event.to_string()).expect("written");
        let (ms, output) = median_ms_of(|| {
            let mut hook = command(&binary(), repo.path(), &["hook", "claude"]);
            hook.env("TMPDIR", folder.path()).stdin(File::open(&input).expect("the event"));
            hook.output().expect("charter starts")
        });
        let denies = String::from_utf8_lossy(&output.stdout).contains("\"deny\"");
        assert!(output.stderr.is_empty() && denies == is_denied, "{output:?}");
        shown(Some(ms), " ms")
    };
    let edit = |path: &str| {
        let input = json!({"file_path": repo.path().join(path), "content": "export {};\n"});
        json!({"hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": input})
    };
    for megabytes in [1, 200] {
        write_transcript(&transcript, repo.path(), megabytes * 1_000_000);
        println!(
            "| {megabytes} MB | {} | {} | {} |",
            time(edit("app/new.ts"), false),
            time(edit("infra/new.ts"), true),
            time(json!({"hook_event_name": "Stop", "session_id": "s"}), false)
        );
    }
}

/// One call in each 10 kB, as in a session that reads many files.
pub fn write_transcript(path: &Path, checkout: &Path, bytes: usize) {
    let mut file = BufWriter::new(File::create(path).expect("a file"));
    let result = json!({"role": "user", "content": "a line of a file\n".repeat(540)});
    let result = json!({"type": "user", "sessionId": "s", "message": result}).to_string();
    for call in 0..bytes / 10_000 {
        let usage = json!({"input_tokens": 3, "output_tokens": 1});
        let reply =
            json!({"id": format!("msg_{call}"), "model": "claude-sonnet-4-6", "usage": usage});
        let reply =
            json!({"type": "assistant", "sessionId": "s", "cwd": checkout, "message": reply});
        writeln!(file, "{reply}\n{result}").expect("written");
    }
    file.flush().expect("written");
}
