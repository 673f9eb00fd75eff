//! The agent programs, and what differs between them.

use std::path::PathBuf;

use crate::base::{env, term};

term! {
    #[derive(clap::ValueEnum)]
    Program { Claude, Codex, Gemini }
}

/// One program's own words and places.
pub(super) struct Dialect {
    /// The project's file that lists hooks.
    pub settings: &'static str,
    pub start_event: &'static str,
    pub tool_event: &'static str,
    pub finish_event: &'static str,
    pub edit_tools: &'static [&'static str],
    /// What a person must do before the program runs a project's hooks.
    pub trust: Option<&'static str>,
    /// These two are in the program's own folder in the user's home.
    logs: &'static str,
    login: &'static str,
}

impl Program {
    /// Below it are the logs of all the user's sessions.
    pub(super) fn log_folder(self) -> Option<PathBuf> {
        Some(self.home()?.join(self.dialect().logs))
    }

    pub(super) fn login_file(self) -> Option<PathBuf> {
        Some(self.home()?.join(self.dialect().login))
    }

    fn home(self) -> Option<PathBuf> {
        let stated = |name| env::var(name).map(PathBuf::from);
        let in_home = |name| Some(std::env::home_dir()?.join(name));
        match self {
            Self::Claude => stated("CLAUDE_CONFIG_DIR").or_else(|| in_home(".claude")),
            Self::Codex => stated("CODEX_HOME").or_else(|| in_home(".codex")),
            Self::Gemini => {
                Some(stated("GEMINI_CLI_HOME").or_else(std::env::home_dir)?.join(".gemini"))
            }
        }
    }

    pub(super) fn dialect(self) -> Dialect {
        match self {
            Self::Claude => Dialect {
                settings: ".claude/settings.json",
                start_event: "SessionStart",
                tool_event: "PreToolUse",
                finish_event: "Stop",
                edit_tools: &["Write", "Edit", "MultiEdit", "NotebookEdit"],
                trust: None,
                logs: "projects",
                login: ".credentials.json",
            },
            Self::Codex => Dialect {
                settings: ".codex/hooks.json",
                start_event: "SessionStart",
                tool_event: "PreToolUse",
                finish_event: "Stop",
                edit_tools: &["apply_patch"],
                trust: Some(
                    "Trust the project in Codex, and then its hooks with `/hooks`: until then Codex \
                     skips them in silence. A CI job passes --dangerously-bypass-hook-trust.",
                ),
                logs: "sessions",
                login: "auth.json",
            },
            Self::Gemini => Dialect {
                settings: ".gemini/settings.json",
                start_event: "SessionStart",
                tool_event: "BeforeTool",
                finish_event: "AfterAgent",
                edit_tools: &["write_file", "replace"],
                trust: Some(
                    "Trust the folder in Gemini CLI. A CI job sets GEMINI_CLI_TRUST_WORKSPACE=true.",
                ),
                logs: "tmp",
                login: "oauth_creds.json",
            },
        }
    }
}
