//! Before an edit, and when a hook cannot answer.

use std::os::unix::fs::symlink;

use charter_testkit::Repo;
use serde_json::json;

use super::{PROGRAMS, Session, project, says};
use crate::support::charter;

#[test]
fn a_forbidden_path_is_denied_with_the_reason_and_an_allowed_one_gets_no_answer() {
    let repo = project("");
    for session in PROGRAMS.map(Session::of) {
        let denial = |path| session.denial(repo.path(), repo.path().join(path));
        assert_eq!(denial("app/new/page.py"), None);
        says(&denial("app/billing/tax.py").unwrap(), &["app/billing/tax.py", "`/app/billing/`"]);
        says(&denial("infra/notes.txt").unwrap(), &["outside-allowed", "/app/, /docs/"]);
        says(&denial("app/Makefile").unwrap(), &["protected-path", "build configuration"]);
        says(&denial("CHARTER.yml").unwrap(), &["always protected"]);
    }
}

#[test]
fn every_tool_that_edits_is_judged_and_no_other() {
    let repo = project("");
    let cases = [
        ("claude", "Edit", "file_path", true),
        ("claude", "MultiEdit", "file_path", true),
        ("claude", "NotebookEdit", "notebook_path", true),
        ("claude", "Read", "file_path", false),
        ("claude", "Bash", "command", false),
        ("gemini", "replace", "file_path", true),
        ("gemini", "read_file", "file_path", false),
    ];
    for (program, tool, key, is_denied) in cases {
        let session = Session::of(program);
        let answer = session.tool(repo.path(), tool, json!({key: "CHARTER.yml"}));
        assert_eq!(session.reason(&answer).is_some(), is_denied, "{tool}");
    }
}

#[test]
fn a_path_is_judged_by_where_it_leads() {
    let (repo, outside) = (project(""), tempfile::tempdir().unwrap());
    let app = repo.path().join("app");
    symlink("billing", app.join("money")).unwrap();
    symlink("../infra/absent.txt", app.join("dangling")).unwrap();
    symlink("../infra", app.join("up")).unwrap();
    symlink("loop", app.join("loop")).unwrap();
    symlink(repo.path(), outside.path().join("project")).unwrap();
    for session in PROGRAMS.map(Session::of) {
        for path in
            ["billing/x", "./new/../../infra/x", "money/x", "dangling", "up/../x", "BILLING/x"]
        {
            assert!(session.denial(&app, path).is_some(), "{path}");
        }
        for path in ["main.py", "../docs/a b.md", "billing/../x.py", "loop", "../../elsewhere"] {
            assert_eq!(session.denial(&app, path), None, "{path}");
        }
        assert!(session.denial(&outside.path().join("project"), "infra/x").is_some());
        assert!(session.denial(outside.path(), "project/infra/x").is_some());
        assert_eq!(session.denial(&app, outside.path().join("Makefile")), None);
    }
}

#[test]
fn a_file_is_judged_in_the_checkout_that_holds_it() {
    let (repo, session) = (project(""), Session::of("claude"));
    repo.git(&["worktree", "add", "--quiet", ".claude/worktrees/side"]);
    let side = repo.path().join(".claude/worktrees/side");
    for cwd in [repo.path(), &side] {
        assert_eq!(session.denial(cwd, side.join("app/main.py")), None);
        says(&session.denial(cwd, side.join("infra/x")).unwrap(), &["- infra/x:"]);
    }

    let library = Repo::branched(&[("Makefile", "all:\n")]);
    assert_eq!(session.denial(repo.path(), library.path().join("Makefile")), None);
    repo.git(&["clone", "--quiet", library.path().to_str().unwrap(), "infra/library"]);
    let denial = session.denial(&repo.path().join("infra/library"), "code.c");
    says(&denial.unwrap(), &["infra/library/code.c"]);
}

#[test]
fn every_file_of_a_patch_is_judged() {
    let (repo, codex) = (project(""), Session::of("codex"));
    let denial = |hunks| codex.patch_denial(repo.path(), hunks);
    let several = "*** Update File: app/main.py\n@@\n-a\n+b\n*** Delete File: infra/notes.txt\r\n  \
                   *** Add File: app/billing/new.py\n+x";
    let reason = denial(several).unwrap();
    says(&reason, &["infra/notes.txt", "app/billing/new.py"]);
    assert!(!reason.contains("main.py"));
    assert!(denial("*** Update File: app/main.py\n*** Move to: infra/main.py").is_some());
    assert!(denial("*** Update File: app/billing/tax.py\n*** Move to: app/tax.py").is_some());
    assert_eq!(denial("*** Update File: docs/a.md\n@@\n *** Add File: a\n+*** Add File: b"), None);

    repo.write("infra/stray.txt", "made by a shell command\n");
    assert_eq!(denial("*** Delete File: infra/stray.txt"), None);
    assert_eq!(denial("*** Update File: infra/stray.txt\n*** Move to: app/stray.txt"), None);
}

#[test]
fn an_edit_that_the_gate_would_pass_for_what_it_says_is_allowed() {
    let charter = "version: 1\ndependencies: {bump: minor}\n";
    let settings = "{\n  \"strict\": false\n}\n";
    let files =
        [("CHARTER.yml", charter), ("pyrightconfig.json", settings), ("package.json", "{}\n")];
    let (repo, [claude, codex, gemini]) = (Repo::branched(&files), PROGRAMS.map(Session::of));
    assert_eq!(claude.denial(repo.path(), "package.json"), None);
    for (value, is_denied) in [("true", false), ("null", true)] {
        let edit =
            json!({"file_path": "pyrightconfig.json", "old_string": "false", "new_string": value});
        let write =
            json!({"file_path": "pyrightconfig.json", "content": settings.replace("false", value)});
        let several = json!({"file_path": "pyrightconfig.json", "edits": [edit]});
        let patch = format!(
            "*** Update File: pyrightconfig.json\n@@\n {{\n-  \"strict\": false\n+  \"strict\": {value}"
        );
        let denials = [
            claude.reason(&claude.tool(repo.path(), "Write", write)),
            claude.reason(&claude.tool(repo.path(), "MultiEdit", several)),
            gemini.reason(&gemini.tool(repo.path(), "replace", edit)),
            codex.patch_denial(repo.path(), &patch),
        ];
        assert_eq!(denials.map(|denial| denial.is_some()), [is_denied; 4]);
    }

    repo.write("CHARTER.yml", "changed by a shell command\n");
    let restore = json!({"file_path": "CHARTER.yml", "content": charter});
    assert!(claude.tool(repo.path(), "Write", restore).is_null());
}

#[test]
fn an_ignored_file_is_free_unless_it_can_switch_the_hooks_off() {
    let (repo, session) = (project(""), Session::of("claude"));
    assert_eq!(session.denial(repo.path(), "out/scratch.txt"), None);
    assert!(session.denial(repo.path(), ".claude/settings.local.json").is_some());
    assert!(session.denial(repo.path(), ".git/hooks/pre-commit").is_some());
}

#[test]
fn the_charter_is_the_targets_whatever_the_agent_has_written_or_committed() {
    let (origin, session) = (project(""), Session::of("claude"));
    origin.write("CHARTER.yml", "version: 1\n").commit("chore: open up");
    assert!(session.denial(origin.path(), "infra/x").is_some());

    origin.git(&["clone", "--quiet", "--branch=main", ".", "out/clone"]);
    let clone = origin.path().join("out/clone");
    origin.git(&["-C", "out/clone", "remote", "set-head", "origin", "main"]);
    origin.git(&["-C", "out/clone", "merge", "--quiet", "origin/work"]);
    assert!(session.denial(&clone, "infra/x").is_some());
    assert_eq!(session.finish(&clone)["decision"], "block");
}

#[test]
fn a_charter_that_observes_refuses_nothing() {
    let (repo, session) = (project("mode: observe\n"), Session::of("claude"));
    assert_eq!(session.denial(repo.path(), "infra/x"), None);
    repo.write("infra/x", "x\n");
    assert!(session.finish(repo.path()).is_null());
}

/// Opening a pipe that nobody writes to would never return.
#[test]
fn a_tool_call_never_opens_the_transcript() {
    let (repo, session) = (project("budgets: {usd: 1}\n"), Session::of("claude"));
    let mut mkfifo = std::process::Command::new("mkfifo");
    assert!(mkfifo.arg(session.home.path().join("s.jsonl")).status().unwrap().success());
    assert_eq!(session.denial(repo.path(), "app/x"), None);
    assert!(session.denial(repo.path(), "infra/x").is_some());
}

#[test]
fn a_hook_that_fails_lets_the_agent_go_on_and_says_why() {
    let repo = project("budgets: {lines: many}\n");
    for session in PROGRAMS.map(Session::of) {
        for input in ["", "{", "[]", "{\"cwd\": 3}"] {
            let run = session.send(repo.path(), input.as_bytes());
            says(&run.exits(0).stderr, &["not a hook's event"]);
            assert_eq!(run.json().as_object().unwrap().len(), 1);
        }
        let answer = session.finish(repo.path());
        says(answer["systemMessage"].as_str().unwrap(), &["checked nothing", "CHARTER.yml:5"]);
        assert!(answer["decision"].is_null());
        let context = &session.start(session.home.path())["hookSpecificOutput"];
        says(context["additionalContext"].as_str().unwrap(), &["not in a git repository"]);
        assert!(session.event(repo.path(), json!({"hook_event_name": "Notification"})).is_null());
    }
    // With 2, an agent would be sent back without end.
    says(&charter(repo.path()).run(&["hook", "cursor"]).exits(1).stderr, &["claude"]);
}
