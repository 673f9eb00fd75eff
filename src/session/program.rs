//! The agent programs, and what differs between them.

use crate::base::term;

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
}

impl Program {
    pub(super) fn dialect(self) -> Dialect {
        match self {
            Self::Claude => Dialect {
                settings: ".claude/settings.json",
                start_event: "SessionStart",
                tool_event: "PreToolUse",
                finish_event: "Stop",
                edit_tools: &["Write", "Edit", "MultiEdit", "NotebookEdit"],
                trust: None,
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
            },
        }
    }
}
