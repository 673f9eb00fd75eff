//! The lint's schema answer against GitLab's own schemas under `check-jsonschema`.
//!
//! The schemas are GitLab's `flow_v2.json`, `agent_v1.json` and `duo_agent_config.json`, from
//! `app/validators/json_schemas/`; the corpus holds them in `flows/schemas/`.

use std::collections::HashSet;
use std::path::Path;
use std::process::Command;

use charter::base::yaml;
use charter::flows::lint;
use serde_json::{Value, json};

use super::{SHIPPED_FLOWS, shipped};
use crate::support::corpus;

fn read(path: &Path) -> Value {
    yaml::parse(&std::fs::read_to_string(path).unwrap()).unwrap()
}

/// What GitLab validates: the definition with its source added, or an agent with its tools by id.
fn as_stored(document: &Value) -> (&'static str, Value) {
    if let Some(prompt) = document.get("system_prompt") {
        let ids: Vec<_> = (1..=document["tools"].as_array().unwrap().len()).collect();
        return ("agent_v1.json", json!({"system_prompt": prompt, "tools": ids}));
    }
    let mut flow = document.get("definition").unwrap_or(document).clone();
    flow["yaml_definition"] = json!("");
    ("flow_v2.json", flow)
}

fn validator_accepts(schema: &str, documents: &[Value]) -> Vec<bool> {
    let dir = tempfile::tempdir().unwrap();
    let names: Vec<_> = (0..documents.len()).map(|index| format!("{index}.json")).collect();
    for (name, document) in names.iter().zip(documents) {
        std::fs::write(dir.path().join(name), document.to_string()).unwrap();
    }
    let output = Command::new("check-jsonschema")
        .current_dir(dir.path())
        .args(["--output-format", "json", "--schemafile"])
        .arg(corpus("flows/schemas").join(schema))
        .args(&names)
        .output()
        .expect("check-jsonschema is on PATH");
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let errors = report["errors"].as_array().unwrap();
    let refused: HashSet<_> = errors.iter().map(|e| e["filename"].as_str().unwrap()).collect();
    names.iter().map(|name| !refused.contains(name.as_str())).collect()
}

fn both_answers(path: &Path) -> (bool, bool) {
    let (schema, stored) = as_stored(&read(path));
    let linted = lint(&"flow.yml".into(), &std::fs::read(path).unwrap(), None);
    (linted.schema_valid, validator_accepts(schema, &[stored])[0])
}

#[test]
#[ignore = "needs CHARTER_CORPUS and check-jsonschema"]
fn corpus_shipped_flows_pass_gitlabs_schemas() {
    for name in SHIPPED_FLOWS.into_iter().chain(["counsel.yml"]) {
        assert_eq!(both_answers(&shipped(name)), (true, true), "{name}");
    }
    let config = read(&shipped("agent-config.yml"));
    assert_eq!(validator_accepts("duo_agent_config.json", &[config]), [true]);
}

#[test]
#[ignore = "needs CHARTER_CORPUS and check-jsonschema"]
fn corpus_the_lint_agrees_on_public_flows() {
    let mut answers = HashSet::new();
    for sample in std::fs::read_dir(corpus("flows/samples")).unwrap() {
        let path = sample.unwrap().path();
        let (ours, theirs) = both_answers(&path);
        assert_eq!(ours, theirs, "{path:?}");
        answers.insert(ours);
    }
    assert_eq!(answers.len(), 2);
}

/// Uses the parts of the format that the shipped flows do not.
const EVERY_KEY: &str = r#"
version: v1
environment: ambient
components:
  - {name: a, type: AgentComponent, prompt_id: p, prompt_version: ^1.0.0, description: d,
     subagents: [{name: b}], max_delegations: 2, model_tags: [small], ui_role_as: agent,
     inputs: [{from: "context:goal", as: g, optional: true}],
     toolset: [{create_issue_note: {internal: true, ids: [1], more: {k: v}}}]}
  - {name: b, type: OneOffComponent, prompt_id: p, toolset: [grep], max_correction_attempts: 0}
  - {name: c, type: DeterministicStepComponent, tool_name: grep, toolset: [grep], ui_role_as: tool}
  - {name: d, type: HumanInputComponent, sends_response_to: a, message_template: m,
     interaction_type: input, ui_log_events: [on_user_response]}
prompts:
  - {prompt_id: p, name: P, unit_primitives: [u], prompt_template: {},
     params: {timeout: 1, vertex_location: v}}
routers: []
flow: {inputs: [{category: c, input_schema: {f: {type: string, format: uri, description: d}}}]}
"#;

fn pointers(value: &Value, at: String, all: &mut Vec<String>) {
    match value {
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(i, v)| pointers(v, format!("{at}/{i}"), all))
        }
        Value::Object(map) => map.iter().for_each(|(k, v)| pointers(v, format!("{at}/{k}"), all)),
        _ => {}
    }
    all.push(at);
}

/// Deletes, replaces or adds one value, with a key or a value from anywhere in the seeds.
fn mutate(seeds: &[Value], random: &mut fastrand::Rng) -> Value {
    let mut somewhere = || {
        let (seed, mut all) = (random.choice(seeds).unwrap(), Vec::new());
        pointers(seed, String::new(), &mut all);
        all.pop();
        (seed, random.choice(all).unwrap())
    };
    let ((seed, place), (donor, from)) = (somewhere(), somewhere());
    let odd =
        json!([null, true, 0, -1, 1, 1.5, 2.0, "", "a b", "1.2", "~1.2.3", [], {}, [[]], [{}]]);
    let graft = donor.pointer(&from).unwrap().clone();
    let mut mutant = seed.clone();
    let (parent, key) = place.rsplit_once('/').unwrap();
    match (random.u8(..4), mutant.pointer_mut(parent).unwrap()) {
        (0, Value::Object(map)) => drop(map.remove(key)),
        (0, Value::Array(items)) => drop(items.remove(key.parse().unwrap())),
        (1, Value::Object(map)) => drop(map.insert(from.rsplit('/').next().unwrap().into(), graft)),
        (1 | 2, _) => *mutant.pointer_mut(&place).unwrap() = graft,
        _ => {
            let odd = random.choice(odd.as_array().unwrap()).unwrap();
            *mutant.pointer_mut(&place).unwrap() = odd.clone();
        }
    }
    mutant
}

#[test]
#[ignore = "needs CHARTER_CORPUS and check-jsonschema"]
fn corpus_the_lint_agrees_on_mutations() {
    let mut seeds = SHIPPED_FLOWS.map(|name| read(&shipped(name))).to_vec();
    seeds.extend(std::iter::repeat_n(yaml::parse::<Value>(EVERY_KEY).unwrap(), 3));
    let mut random = fastrand::Rng::with_seed(7);
    let mutants: Vec<_> = (0..3000).map(|_| mutate(&seeds, &mut random)).collect();
    let stored: Vec<_> = mutants.iter().map(|mutant| as_stored(mutant).1).collect();
    let theirs = validator_accepts("flow_v2.json", &stored);
    for (mutant, &accepted) in mutants.iter().zip(&theirs) {
        let linted = lint(&"flow.yml".into(), mutant.to_string().as_bytes(), None);
        assert_eq!(linted.schema_valid, accepted, "{mutant:#}\n{:#?}", linted.findings);
    }
    let valid = theirs.iter().filter(|&&accepted| accepted).count();
    println!("{valid} of {} mutants are valid", mutants.len());
    assert!((500..2500).contains(&valid));
}
