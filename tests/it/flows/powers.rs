use charter::base::Privilege::{self, *};
use charter::flows::{Mismatch, Powers, powers};
use charter_testkit::Repo;

use super::{FLOW, edited};

fn of(path: &str, text: &str) -> Option<Powers> {
    powers(&path.into(), text.as_bytes())
}

fn reserved(text: &str) -> Vec<Privilege> {
    let powers = of("ai/flow.yml", text).unwrap();
    let privilege = |mismatch| match mismatch {
        Mismatch::Ungranted(need) => need.privilege,
        other => panic!("{other:?}"),
    };
    powers.compare(None).into_iter().map(privilege).collect()
}

#[test]
fn some_powers_always_need_a_grant() {
    assert_eq!(reserved(FLOW), []);
    for (tool, privilege) in [
        ("run_command", RunCommands),
        ("run_tests", RunCommands),
        ("run_git_command", RunCommands),
        ("update_merge_request", UpdateMergeRequests),
        ("set_discussion_resolved", UpdateMergeRequests),
        ("dismiss_vulnerability", DismissVulnerabilities),
        ("update_vulnerability_severity", DismissVulnerabilities),
        ("start_flow", StartFlows),
        ("accept_merge_request", RunMcpTools),
    ] {
        assert_eq!(reserved(&edited("get_issue", tool)), [privilege], "{tool}");
    }
}

#[test]
fn a_tool_is_found_however_it_is_written() {
    for flow in [
        edited("get_issue", "{get_issue: {}, run_command: {program: ls}}"),
        edited("toolset: [get_issue]", "tool_name: run_command"),
        edited("toolset: [get_issue]", "<<: {toolset: [run_command]}"),
        edited("name: triage", "name: &t run_command").replace("[get_issue]", "[*t]"),
        r#"components: [{"\x74oolset": ["run\x5fcommand"]}]"#.into(),
        r#"{"definition": {"components": [{"toolset": ["run_command"]}]}}"#.into(),
        "name: Helper\nsystem_prompt: Help.\ntools: [run_command]\n".into(),
    ] {
        assert_eq!(reserved(&flow), [RunCommands], "{flow}");
    }
}

#[test]
fn a_flow_is_known_by_its_content() {
    assert_eq!(of("notes/flow.txt", FLOW).unwrap().least(), [ReadWriteGitlab]);
    for (path, text) in [
        ("api.yml", "openapi: 3.1.0\ncomponents:\n  schemas: {toolset: {type: string}}\n"),
        ("azure-pipelines.yml", "trigger: [main]\nsteps:\n  - script: make\n"),
        (".gitlab-ci.yml", "child:\n  trigger: {include: child.yml}\n  script: !reference [a]\n"),
        ("bot.yml", "model: any\nsystem_prompt: Help.\ntools: [run_command]\n"),
        ("chart/job.yaml", "{{- if .Values.trigger }}\nkind: Job\n{{- end }}\n"),
        ("src/flow.rs", "struct AgentComponent { components: u8, toolset: u8 }"),
        (".gitlab/duo/flows/README.md", "# Flows\n"),
        (".gitlab/duo/agent-config.yml", "image: example\n"),
    ] {
        assert_eq!(of(path, text), None, "{path}");
    }
}

#[test]
fn a_flow_whose_tools_cannot_be_told_never_passes() {
    for (path, text) in [
        ("ai/flow.yml", edited("[get_issue]", "[get_issue]\n    toolset: [run_command]")),
        ("ai/flow.yml", edited("[get_issue]", "run_command")),
        ("ai/flow.yml", edited("[get_issue]", "[[run_command]]")),
        ("ai/flow.yml", format!("{FLOW}---\n{FLOW}")),
        ("ai/flow.yml", format!("{FLOW}include: [{{agent: 7}}]\n")),
        ("ai/flow.yml", format!("{FLOW}#{}", "x".repeat(2 << 20))),
        ("ai/agent.yml", "system_prompt: Help.\ntools: [41]\n".into()),
        (
            "ai/flow.json",
            r#"{"components": [], "components": [{"type": "AgentComponent", "toolset": []}]}"#
                .into(),
        ),
        (".gitlab/duo/flows/x.yml", "{".into()),
    ] {
        let powers = of(path, &text).unwrap();
        for granted in [None, Some(&[RunCommands][..])] {
            assert!(
                matches!(powers.compare(granted)[..], [Mismatch::Unreadable(_)]),
                "{text:.400}"
            );
        }
    }
}

#[test]
#[ignore = "needs CHARTER_CORPUS"]
fn corpus_every_tool_has_the_privilege_that_gitlab_gives_it() {
    let table = std::fs::read_to_string(crate::support::corpus("flows/tools.tsv")).unwrap();
    let by_id = [ReadWriteFiles, ReadOnlyGitlab, ReadWriteGitlab, RunCommands, UseGit]
        .into_iter()
        .chain([RunMcpTools, StartFlows, ReadOnlyFiles]);
    for (tool, id) in table.lines().skip(1).map(|row| row.split_once('\t').unwrap()) {
        let powers = of("flow.yml", &format!("components: [{{toolset: [{tool}]}}]")).unwrap();
        let expected = id.parse::<usize>().ok().and_then(|id| by_id.clone().nth(id - 1));
        assert_eq!(powers.needs.first().map(|need| need.privilege), expected, "{tool}");
    }
}

#[test]
fn check_holds_a_changed_flow_against_the_targets_grants() {
    let charter = |list| {
        format!(
            "version: 1\nhumans: ['*@example.com']\nflows:\n  triage: {{file: ai/t.yml, privileges: [{list}]}}\n"
        )
    };
    let repo =
        Repo::branched(&[("CHARTER.yml", &charter("read_write_gitlab")), ("ai/t.yml", FLOW)]);
    let breaches = || {
        repo.commit("feat: change the flow");
        let args = ["check", "--started-by", "ada", "--format", "json"];
        let verdict = crate::support::charter(repo.path()).run(&args).json();
        let all = verdict["breaches"].as_array().unwrap().iter();
        all.map(|b| format!("{} {} {}", b["rule"], b["path"], b["line"])).collect::<Vec<_>>()
    };
    repo.write("ai/t.yml", edited("get_issue", "list_issues"));
    assert_eq!(breaches(), [""; 0]);
    repo.write("ai/t.yml", edited("get_issue", "run_command"));
    repo.write("CHARTER.yml", charter("read_write_gitlab, run_commands"));
    assert_eq!(breaches(), [r#""flow-privilege" "ai/t.yml" 9"#]);
}
