//! What a hook answers, in the JSON that each program obeys.

use serde_json::{Value, json};

use crate::base::Error;
use crate::base::text::printable;
use crate::judge::Breach;
use crate::session::Program;

/// The model is shown this many breaches.
const SHOWN: usize = 10;

#[derive(Debug)]
pub enum Answer {
    /// Saying "allow" would skip the program's own permission prompt.
    Nothing,
    Brief(String),
    Deny(String),
    SendBack(String),
    /// For the person, not the model.
    Tell(String),
    /// For both, since a program without a terminal may show the person nothing.
    TellBoth(String),
}

impl Answer {
    pub fn failed(error: &Error) -> Self {
        Self::Tell(failure(error))
    }

    pub(super) fn failed_start(error: &Error) -> Self {
        Self::TellBoth(failure(error))
    }

    /// What the person is told.
    pub fn message(&self) -> Option<&str> {
        match self {
            Self::Tell(message) | Self::TellBoth(message) => Some(message),
            _ => None,
        }
    }

    /// Printed with exit code 0. Code 2 would block the agent, and any other would be passed over.
    pub fn json(&self, program: Program) -> Option<Value> {
        let dialect = program.dialect();
        let context =
            |text| json!({"hookEventName": dialect.start_event, "additionalContext": text});
        Some(match self {
            Self::Nothing => return None,
            Self::Brief(text) => json!({"hookSpecificOutput": context(text)}),
            Self::Deny(reason) if program == Program::Gemini => {
                json!({"decision": "deny", "reason": reason})
            }
            Self::Deny(reason) => json!({"hookSpecificOutput": {
                "hookEventName": dialect.tool_event,
                "permissionDecision": "deny",
                "permissionDecisionReason": reason,
            }}),
            Self::SendBack(reason) => json!({"decision": "block", "reason": reason}),
            Self::Tell(message) => json!({"systemMessage": message}),
            Self::TellBoth(text) => {
                json!({"systemMessage": text, "hookSpecificOutput": context(text)})
            }
        })
    }
}

fn failure(error: &Error) -> String {
    let remedy = error.remedy.as_ref().map(|remedy| format!("; {remedy}")).unwrap_or_default();
    printable(&format!("charter's hook checked nothing: {error}{remedy}")).into_owned()
}

/// One line for each breach.
pub fn listed(breaches: &[Breach]) -> String {
    let line = |breach: &Breach| {
        let place = breach.place().map(|place| place + ": ").unwrap_or_default();
        let limit = breach.limit.as_ref().filter(|_| breach.value.is_none());
        let limit = limit.map(|limit| format!(" ({limit})")).unwrap_or_default();
        printable(&format!("- {place}{}{limit} [{}]", breach.message, breach.rule)).into_owned()
    };
    let mut lines: Vec<_> = breaches.iter().take(SHOWN).map(line).collect();
    lines.extend((breaches.len() > SHOWN).then(|| format!("- {} more", breaches.len() - SHOWN)));
    lines.join("\n")
}
