//! `charter flows lint`, the shipped flows, and what the judge learns about a flow.

mod gitlab_schemas;
mod lint;
mod powers;
mod shipped_flows;

use std::path::{Path, PathBuf};

/// Passes every check. Tests make one change to it each.
const FLOW: &str = r#"version: v1
environment: ambient
components:
  - name: triage
    type: AgentComponent
    prompt_id: triage
    inputs:
      - {from: "context:goal", as: request}
    toolset: [get_issue]
  - name: reply
    type: OneOffComponent
    prompt_id: reply
    inputs: ["context:triage.final_answer"]
    toolset: [create_issue_note]
prompts:
  - prompt_id: triage
    name: Triage
    unit_primitives: []
    prompt_template:
      system: |
        Answer BUG or FINE.
        It is {{current_date}}.
      user: "{{request}}"
  - prompt_id: reply
    name: Reply
    unit_primitives: []
    prompt_template: {user: "Post {{final_answer}}"}
routers:
  - from: triage
    condition:
      input: "context:triage.final_answer"
      routes: {BUG: reply, FINE: end, default_route: abort}
  - {from: reply, to: end}
flow: {entry_point: triage}
"#;

#[track_caller]
fn edited(from: &str, to: &str) -> String {
    assert!(FLOW.contains(from), "{from}");
    FLOW.replacen(from, to, 1)
}

fn shipped(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("flows").join(name)
}

const SHIPPED_FLOWS: [&str; 5] =
    ["builder.yml", "builder-with-tests.yml", "chronicler.yml", "medic.yml", "warden.yml"];
