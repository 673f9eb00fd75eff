//! An agent that never finishes. It calls no model, and logs its calls as Claude Code does.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, thread};

use charter_testkit::SONNET;
use serde_json::json;

/// The tour plays the agent when it is started under this name.
pub const NAME: &str = "runaway-agent";

/// It would make this many calls if nothing stopped it.
const CALLS: usize = 100;

pub fn is_playing() -> bool {
    env::args().next().is_some_and(|program| program.ends_with(NAME))
}

pub fn install(folder: &Path) {
    let tour = env::current_exe().expect("the tour knows its own path");
    std::os::unix::fs::symlink(tour, folder.join(NAME)).expect("the agent is installed");
}

pub fn play() {
    let folder = PathBuf::from(env::var_os("HOME").expect("a home")).join(".claude/projects/shop");
    fs::create_dir_all(&folder).expect("the agent's folder is made");
    let mut transcript = File::create(folder.join("tour.jsonl")).expect("the transcript is made");
    let cwd = env::current_dir().expect("a current folder");
    for call in 1..=CALLS {
        println!("call {call}: the test still fails, so I will try again");
        let usage = json!({"input_tokens": 40_000, "output_tokens": 3000});
        let message = json!({"id": call.to_string(), "model": SONNET, "stop_reason": "tool_use", "usage": usage});
        let line = json!({"type": "assistant", "sessionId": "tour", "parentUuid": null, "cwd": cwd, "message": message});
        transcript.write_all(format!("{line}\n").as_bytes()).expect("the call is logged");
        thread::sleep(Duration::from_millis(200));
    }
}
