//! `charter init --hooks`

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use charter_testkit::Repo;
use serde_json::{Value, json};

use super::{project, says};
use crate::support::{Run, charter};

const CLAUDE: &str = ".claude/settings.json";

fn install(repo: &Repo, program: &str) -> Run {
    charter(repo.path()).run(&["init", "--hooks", program, "--format", "json"])
}

fn read(repo: &Repo, path: &str) -> String {
    fs::read_to_string(repo.path().join(path)).unwrap()
}

#[test]
fn beside_a_charter_it_writes_only_the_hooks_and_only_once() {
    let programs = [
        ("claude", CLAUDE, ["SessionStart", "PreToolUse", "Stop"], "Write|Edit"),
        ("codex", ".codex/hooks.json", ["SessionStart", "PreToolUse", "Stop"], "apply_patch"),
        (
            "gemini",
            ".gemini/settings.json",
            ["SessionStart", "BeforeTool", "AfterAgent"],
            "replace",
        ),
    ];
    for (program, file, events, tools) in programs {
        let repo = project("");
        assert_eq!(install(&repo, program).exits(0).json()["created"], json!([file]));
        assert_eq!(repo.git(&["status", "--porcelain", "-uall"]), format!("?? {file}"));
        let text = read(&repo, file);
        let hooks = &serde_json::from_str::<Value>(&text).unwrap()["hooks"];
        let command = json!([{"type": "command", "command": format!("charter hook {program}")}]);
        assert!(events.iter().all(|event| hooks[event][0]["hooks"] == command), "{text}");
        says(hooks[events[1]][0]["matcher"].as_str().unwrap(), &[tools]);

        assert_eq!(install(&repo, program).exits(0).json()["kept"], json!([file]));
        assert_eq!(read(&repo, file), text);
    }
}

#[test]
fn without_a_charter_it_writes_one_too() {
    let repo = Repo::branched(&[("app/main.py", "one = 1\n")]);
    says(
        &install(&repo, "claude").exits(0).json()["created"].to_string(),
        &["CHARTER.yml", CLAUDE],
    );
}

#[test]
fn it_only_adds_to_the_users_settings() {
    let settings = r#"{
    // The team's "own"
    "zebra": {"url": "https://example.com/*", "n": 1.50, "é": "\\"},
    "hooks": {
        "Stop": [
            {"hooks": [{"type": "command", "command": "make lint"}]} // first
        ]
    },
    "apple": true
}
"#;
    let expected = r#"{
    // The team's "own"
    "zebra": {"url": "https://example.com/*", "n": 1.50, "é": "\\"},
    "hooks": {
        "Stop": [
            {"hooks": [{"type": "command", "command": "make lint"}]}, // first
            {
                "hooks": [{ "type": "command", "command": "charter hook claude" }]
            }
        ],
        "SessionStart": [
            {
                "hooks": [{ "type": "command", "command": "charter hook claude" }]
            }
        ],
        "PreToolUse": [
            {
                "matcher": "Write|Edit|MultiEdit|NotebookEdit",
                "hooks": [{ "type": "command", "command": "charter hook claude" }]
            }
        ]
    },
    "apple": true
}
"#;
    for (mark, newline) in [("", "\n"), ("\u{feff}", "\r\n")] {
        let repo = project("");
        repo.write(CLAUDE, format!("{mark}{}", settings.replace('\n', newline)));
        assert_eq!(install(&repo, "Claude").exits(0).json()["updated"], json!([CLAUDE]));
        assert_eq!(read(&repo, CLAUDE), expected.replace('\n', newline));
    }
}

#[test]
fn any_layout_stays_valid() {
    for settings in ["", " \n", "{}", "{\"a\":1}", "\n{\"hooks\":{\"Stop\":[ ]}}\n\n"] {
        let repo = project("");
        repo.write(CLAUDE, settings);
        install(&repo, "claude").exits(0);
        let after: Value = serde_json::from_str(&read(&repo, CLAUDE)).unwrap();
        assert_eq!(after["hooks"]["Stop"].as_array().unwrap().len(), 1, "{settings}");
    }
}

#[test]
fn settings_that_it_cannot_read_are_left_alone() {
    for settings in ["{\"a\": 1,", "[]", "{\"hooks\": []}", "{\"hooks\": {\"Stop\": null}}"] {
        let repo = Repo::branched(&[(CLAUDE, settings)]);
        says(&install(&repo, "claude").exits(2).stderr, &[CLAUDE, "mend the file"]);
        assert_eq!(repo.git(&["status", "--porcelain"]), "");
    }
}

#[test]
fn settings_in_another_encoding_are_left_alone() {
    let (repo, settings) = (project(""), b"{\"name\": \"Ren\xe9\"}");
    repo.write(CLAUDE, "");
    fs::write(repo.path().join(CLAUDE), settings).unwrap();
    says(&install(&repo, "claude").exits(2).stderr, &[CLAUDE, "UTF-8"]);
    assert_eq!(fs::read(repo.path().join(CLAUDE)).unwrap(), settings);
}

#[test]
fn a_link_stays_a_link_and_a_private_file_private() {
    let repo = project("");
    let real = repo.write("docs/settings.json", "{}").path().join("docs/settings.json");
    fs::set_permissions(&real, fs::Permissions::from_mode(0o600)).unwrap();
    fs::create_dir(repo.path().join(".claude")).unwrap();
    symlink(&real, repo.path().join(CLAUDE)).unwrap();
    install(&repo, "claude").exits(0);
    says(&read(&repo, "docs/settings.json"), &["charter hook claude"]);
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}
