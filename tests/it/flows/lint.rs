use charter_testkit::Repo;
use serde_json::{Value, json};

use super::{FLOW, edited};
use crate::support::{Run, charter};

const FILE: &str = ".gitlab/duo/flows/triage.yml";

fn run(flow: impl AsRef<[u8]>, privileges: Option<&str>, format: &str) -> Run {
    let dir = tempfile::tempdir().unwrap();
    std::fs::create_dir_all(dir.path().join(".gitlab/duo/flows")).unwrap();
    std::fs::write(dir.path().join(FILE), flow).unwrap();
    if let Some(list) = privileges {
        let text = format!("version: 1\nflows:\n  triage: {{privileges: [{list}]}}\n");
        std::fs::write(dir.path().join("CHARTER.yml"), text).unwrap();
    }
    charter(dir.path()).run(&["flows", "lint", FILE, "--format", format])
}

/// Each finding as `line level check: message (remedy)`.
fn findings(flow: impl AsRef<[u8]>, privileges: Option<&str>) -> Vec<String> {
    let run = run(flow, privileges, "json");
    let json = run.json();
    let all = json[0]["findings"].as_array().unwrap();
    run.exits(all.iter().any(|finding| finding["level"] == "error").into());
    let show = |f: &Value| {
        let [level, check, message, remedy] =
            ["level", "check", "message", "remedy"].map(|key| f[key].as_str().unwrap());
        format!("{} {level} {check}: {message} ({remedy})", f["line"])
    };
    all.iter().map(show).collect()
}

#[track_caller]
fn finds(flow: &str, privileges: Option<&str>, expected: &[(&str, &str)]) {
    let found = findings(flow, privileges);
    assert_eq!(found.len(), expected.len(), "{found:#?}");
    for (finding, (start, words)) in found.iter().zip(expected) {
        assert!(finding.starts_with(start) && finding.contains(words), "{found:#?}");
    }
}

#[test]
fn a_sound_flow_passes_however_it_was_saved() {
    let utf16: Vec<u8> =
        format!("\u{feff}{FLOW}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let indented: String = FLOW.lines().map(|line| format!("  {line}\n")).collect();
    for saved in [
        FLOW.into(),
        FLOW.replace('\n', "\r\n").into_bytes(),
        format!("\u{feff}---\n{FLOW}\n\n").into_bytes(),
        format!("name: Triage\npublic: true\ndefinition:\n{indented}").into_bytes(),
        format!("name: Triage\ndefinition: |\n{indented}").into_bytes(),
        utf16,
    ] {
        assert_eq!(findings(saved, Some("read_write_gitlab")), [""; 0]);
    }
}

#[test]
fn the_schema_is_checked_at_every_level() {
    for (from, to, start, words) in [
        ("version: v1", "version: 1", "1 error schema", "must be `v1`"),
        ("ambient", "chat", "2 error schema", "use `ambient`"),
        ("environment:", "enviroment:", "2 error schema", "did you mean `environment`?"),
        ("components:", "name: x\ncomponents:", "3 error schema", "AI Catalog"),
        ("AgentComponent", "AgentComponnet", "5 error schema", "did you mean `AgentComponent`?"),
        ("[get_issue]", "get_issue", "9 error schema", "must be a list"),
        ("[get_issue]", "[get_issue]\n    max_cycles: 3", "10 error schema", "budgets.credits"),
        ("[create_issue_note]", "[]", "14 error schema", "is empty"),
        ("    unit_primitives: []\n", "", "16 error schema", "no `unit_primitives`"),
        ("name: Triage", "name: 7", "17 error schema", "in quotes"),
        ("name: Triage", "name: Triage\n    name: Again", "18 error syntax", "repeated"),
    ] {
        finds(&edited(from, to), None, &[(start, words)]);
    }
}

#[test]
fn what_pasting_leaves_behind_is_named() {
    finds(&format!("```yaml\n{FLOW}```\n"), None, &[("1 error syntax", "Markdown fence")]);
    finds(&edited("version: ", "version:\u{a0}"), None, &[("2 error syntax", "no-break")]);
}

#[test]
fn a_conversation_with_a_person_needs_no_end() {
    let ask = "  - {name: ask, type: HumanInputComponent, sends_response_to: reply, message_template: m}\nprompts:";
    let looped =
        edited("to: end}", "to: ask}\n  - {from: ask, to: reply}").replace("prompts:", ask);
    finds(&looped, None, &[]);
}

#[test]
fn bare_words_are_read_as_gitlab_reads_them() {
    finds(&FLOW.replace("request", "y"), None, &[]);
    finds(&edited("FINE: end", "\"NO\": end"), None, &[]);
    finds(&edited("FINE: end", "NO: end"), None, &[("32 error routes", "put it in quotes")]);
}

#[test]
fn variables_and_inputs_must_match_both_ways() {
    let unused = ("8 error variables", "never uses the input `request`");
    let missing = ("23 error variables", "did you mean `request`?");
    finds(&edited("{{request}}", "{{reqest}}"), None, &[unused, missing]);
    finds(&edited("current_date", "team"), None, &[("22 error variables", "`team`")]);
    finds(&edited("{{request}}", "{{request"), None, &[("23 error variables", "not valid Jinja")]);
    let looped = "{% for word in request.split() %}{{loop.index}} {{word | upper}}{% endfor %}";
    finds(&edited("{{request}}", looped), None, &[]);
    finds(&edited("{{request}}", "").replace("as: request", "as: r, optional: true"), None, &[]);
}

#[test]
fn an_input_must_have_a_source() {
    let input = "[\"context:triage.final_answer\"]";
    let slip = edited(input, "[\"context:triag.final_answer\"]");
    finds(&slip, None, &[("13 error variables", "did you mean `triage`?")]);
    let wrong_output =
        edited("input: \"context:triage.final_answer", "input: \"context:triage.approval");
    finds(&wrong_output, None, &[("31 error variables", "read `final_answer`")]);
    finds(&edited("context:goal", "README.md"), None, &[("8 error variables", "literal: true")]);
    let no_prompt = edited("prompt_id: reply", "prompt_id: answer");
    finds(&no_prompt, None, &[("12 error", "no prompt `answer`"), ("24 warning", "no component")]);
}

#[test]
fn every_route_leads_somewhere() {
    let unreachable = ("10 error routes", "`reply` is unreachable");
    finds(&edited("BUG: reply, ", ""), None, &[unreachable]);
    finds(&edited("BUG: reply", "BUG: repli"), None, &[unreachable, ("32 error", "mean `reply`")]);
    for (from, to, start, words) in [
        (", default_route: abort", "", "32 error routes", "no `default_route`"),
        ("  - {from: reply, to: end}\n", "", "10 error routes", "no router leads on"),
        ("reply, to: end", "reply, to: reply", "10 error routes", "ever reaches `end`"),
        ("flow: {", "  - {from: reply, to: abort}\nflow: {", "34 error routes", "two routers"),
        ("entry_point: triage", "entry_point: start", "34 error routes", "no component `start`"),
        ("entry_point: triage", "", "34 error routes", "no `entry_point`"),
    ] {
        finds(&edited(from, to), None, &[(start, words)]);
    }
}

#[test]
fn a_subagent_is_reached_through_its_supervisor() {
    let helper = "[get_issue]\n    subagents: [{name: helper}]\n  - {name: helper, type: \
                  AgentComponent, description: d, prompt_id: stock, prompt_version: ^1.0.0}";
    finds(&edited("[get_issue]", helper), None, &[]);
}

#[test]
fn an_unknown_tool_is_an_error_unless_mcp_is_granted() {
    let slip = edited("get_issue", "get_isue");
    finds(&slip, None, &[("9 error tools", "did you mean `get_issue`?")]);
    let with_mcp = Some("read_write_gitlab, run_mcp_tools");
    finds(&slip, with_mcp, &[("9 warning tools", "did you mean `get_issue`?")]);
    finds(&edited("get_issue", "jira_lookup"), with_mcp, &[]);
}

#[test]
fn privileges_are_compared_in_both_directions() {
    finds(FLOW, Some("read_only_gitlab"), &[("14 error privileges", "needs `read_write_gitlab`")]);
    finds(FLOW, Some("read_write_gitlab, use_git"), &[("1 error privileges", "grants `use_git`")]);
    finds(
        FLOW,
        Some(""),
        &[("9 error privileges", "get_issue"), ("14 error", "create_issue_note")],
    );
    finds(&edited("get_issue", "run_tests"), None, &[("9 error privileges", "gives a shell")]);
}

#[test]
fn the_table_shows_each_flow_against_each_privilege() {
    let run = run(edited("get_issue", "run_command"), Some("read_write_gitlab, use_git"), "text");
    let table = "  flow    read_write_gitlab  run_commands  use_git\n  \
                 triage  granted            NOT GRANTED   UNUSED\n";
    assert!(run.stdout.starts_with("1 file: 2 errors, 0 warnings\n"), "{}", run.stdout);
    assert!(run.exits(1).stdout.ends_with(table), "{}", run.stdout);
    assert!(run.stdout.contains(&format!("{FILE}:9:1: error[privileges]: `run_command`")));
}

#[test]
fn a_name_cannot_drive_the_terminal() {
    let run = run(edited("get_issue", "\"\\e[2Jx\\ny\""), None, "text");
    assert!(run.exits(1).stdout.contains("`\\u{1b}[2Jx\\ny`"), "{}", run.stdout);
}

#[test]
fn the_trigger_and_steps_dialect_is_named() {
    let flow =
        "name: nightly\ntrigger:\n  event: schedule\nflow:\n  steps:\n    - {action: scan}\n";
    finds(flow, None, &[("2 error dialect", "docs/flows.md")]);
}

#[test]
fn a_custom_agent_is_linted_too() {
    let agent = "name: Helper\nsystem_prompt: Help.\ntools: [grep, gerp]\nmcp_tools: [deploy]\n";
    finds(agent, None, &[("3 error tools", "`grep`"), ("4 error privileges", "run_mcp_tools")]);
}

#[test]
fn what_is_no_flow_at_all_never_passes() {
    for text in ["", "# to do\n", "[1, 2]", "words", "a: b: c", &"[".repeat(5000)] {
        run(text, None, "text").exits(1);
    }
    finds(&format!("{FLOW}# {}\n", "x".repeat(41_000)), None, &[("1 error size", "40960")]);
    let chain = format!("{{{{request{}}}}}", "+1".repeat(19_000));
    assert!(matches!(run(edited("{{request}}", &chain), None, "text").code, Some(0 | 1)));
    assert!(run("#".repeat(2 << 20), None, "text").exits(2).stderr.contains("over the limit"));
}

#[test]
fn folders_are_searched_by_content_and_grants_follow_the_file() {
    let repo = Repo::new();
    let declared = "{file: ai/triage.yaml, privileges: [read_write_gitlab]}";
    repo.write("CHARTER.yml", format!("version: 1\nflows:\n  triage: {declared}\n"))
        .write("ai/triage.yaml", FLOW)
        .write("ai/openapi.yml", "openapi: 3.1.0\ncomponents: {schemas: {toolset: {}}}\n")
        .write("other/notes.md", "no flow");
    for paths in [&["."][..], &["*.yaml"], &[]] {
        let args = [&["flows", "lint", "--format", "json"], paths].concat();
        let json = charter(repo.path().join("ai")).run(&args).exits(0).json();
        assert_eq!(json.as_array().unwrap().len(), 1);
        assert_eq!(json[0]["file"], "ai/triage.yaml");
        assert_eq!(json[0]["declared"]["privileges"], json!(["read_write_gitlab"]));
    }
    let none = charter(repo.path()).run(&["flows", "lint", "other"]);
    assert!(none.exits(2).stderr.contains("found no flow"));
}
