use super::{CHARTER, PROGRAMS, Session, project, project_under, says};
use crate::support::charter;

#[test]
fn it_says_where_to_work_what_needs_a_person_and_what_is_left() {
    let repo = project("budgets: {usd: 5, files: 4, lines: 1}\nevidence: {require: [junit]}\n");
    repo.write("app/new.py", "a = 1\nb = 2\nc = 3\n");
    let session = Session::of("claude");
    session.spends("s.jsonl", 2);
    let log = session.home.path().join("s.jsonl");
    let run = charter(repo.path()).run(&["brief", "--usage", log.to_str().unwrap()]);
    let places = ["Only in `/app/`, `/docs/`.", "Changing `/app/billing/`.", "`junit`"];
    says(&run.exits(0).stdout, &places);
    says(&run.stdout, &["3 of 5 US dollars", "3 of 4 changed files", "None of 1 lines", "2 over"]);
}

#[test]
fn each_program_gets_the_brief_of_the_targets_charter_at_the_start() {
    let repo = project("budgets: {usd: 5}\n");
    repo.write("CHARTER.yml", "version: 1\nbudgets: {usd: 900}\n");
    let brief = charter(repo.path()).run(&["brief"]).stdout;
    says(&brief, &["5 US dollars for the whole task", "`/app/`"]);
    for program in PROGRAMS {
        let answer = Session::of(program).start(&repo.path().join("app"));
        assert_eq!(answer["hookSpecificOutput"]["hookEventName"], "SessionStart");
        assert_eq!(answer["hookSpecificOutput"]["additionalContext"], *brief);
    }
}

#[test]
fn it_gives_the_limits_of_the_agent_that_is_named_or_is_the_only_one() {
    let agents = |more: &str| {
        let own = format!("[{{username: writer, paths: [/docs/], budgets: {{usd: 2}}}}, {more}]");
        project_under(&CHARTER.replace("[{username: ai-builder-acme}]", &own))
    };
    let own = ["Only in `/docs/`.", "2 US dollars"];
    let repo = agents("{username: renovate, spend: none}");
    says(&charter(repo.path()).run(&["brief"]).stdout, &own);

    let repo = agents("{username: builder}");
    says(&charter(repo.path()).run(&["brief", "--started-by", "@Writer"]).stdout, &own);
    says(&charter(repo.path()).env("CHARTER_STARTED_BY", "writer").run(&["brief"]).stdout, &own);
    let general = charter(repo.path()).run(&["brief"]);
    says(&general.stdout, &["Only in `/app/`, `/docs/`."]);
    says(&general.stderr, &["the general limits apply"]);
}

#[test]
fn it_stays_under_400_words_however_long_the_charter_is() {
    let list = |each: &dyn Fn(u32) -> String| (0..300).map(each).collect::<Vec<_>>().join(", ");
    let repo = project_under(&format!(
        "version: 1\ndependencies: {{bump: minor}}\nbudgets: {{credits: 9, usd: 9, carbon_g: 9}}\n\
         evidence: {{require: [junit, sast, secrets, dependencies, container, sbom, coverage]}}\n\
         paths: {{allow: [{}], protect: [{}], unprotect: [{}]}}\n",
        list(&|n| format!("/a{n}/")),
        list(&|n| format!("/my old files {n}/")),
        list(&|n| format!("{{path: /a{n}/Makefile, reason: it is the agent's own}}")),
    ));
    let run = charter(repo.path()).run(&["brief"]);
    says(&run.exits(0).stdout, &["more in the charter", "up to a minor release"]);
    assert!(run.stdout.split_whitespace().count() < 400, "{}", run.stdout);
}
