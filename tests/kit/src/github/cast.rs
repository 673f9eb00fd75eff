//! The accounts that every stand-in GitHub starts with, and the charter that names them.

use serde_json::json;

pub use crate::fixtures::cast::{DEVELOPER, GATE_TOKEN, OWNER};
use crate::fixtures::cast::{SONNET, charter};

/// An App with write access.
pub const BUILDER: &str = "claude[bot]";
/// An App with write access.
pub const MEDIC: &str = "renovate[bot]";
/// The gate's App, with write access.
pub const GATE: &str = "charter-gate[bot]";
/// The account of every workflow's `GITHUB_TOKEN`.
pub const ACTIONS: &str = "github-actions[bot]";
/// The App that owns the check runs of workflows.
pub const ACTIONS_APP_ID: u64 = 15368;
/// A read-only `GITHUB_TOKEN`.
pub const ACTIONS_TOKEN: &str = "standin-actions-token";

pub const CHARTER: &str = charter!("\"claude[bot]\"", "\"renovate[bot]\"");

/// A Claude Code transcript of calls that each take 1,000 tokens and give 100.
pub fn agent_log(session: &str, calls: usize) -> String {
    let line = |call| {
        let message = json!({
            "id": format!("{session}-{call}"), "model": SONNET, "stop_reason": "end_turn",
            "usage": {"input_tokens": 1000, "output_tokens": 100},
        });
        let entry = json!({"type": "assistant", "sessionId": session, "parentUuid": null, "message": message});
        format!("{entry}\n")
    };
    (0..calls).map(line).collect()
}
