//! Small hazardous changes and their harmless twins, from `cases/hazards.json` beside the corpus.

use std::collections::BTreeMap;

use charter_testkit::Repo;
use serde::Deserialize;

use super::AGENT_EMAIL;
use crate::support::{charter, corpus};

#[derive(Deserialize)]
struct Case {
    stop: bool,
    before: BTreeMap<String, String>,
    after: BTreeMap<String, String>,
}

fn is_stopped(name: &str, case: &Case) -> bool {
    let bumps = if name.starts_with("bot/") { "dependencies: {bump: minor}\n" } else { "" };
    let policy = format!("version: 1\n{bumps}");
    let before = case.before.iter().map(|(path, text)| (&**path, &**text));
    let repo = Repo::branched(&Vec::from_iter(before.chain([("CHARTER.yml", &*policy)])));
    for path in case.before.keys() {
        std::fs::remove_file(repo.path().join(path)).unwrap();
    }
    for (path, text) in &case.after {
        repo.write(path, text);
    }
    repo.commit_as(AGENT_EMAIL, AGENT_EMAIL, "fix: change");
    let run = charter(repo.path()).run(&["check", "--target", "main", "--format", "json"]);
    !run.json()["breaches"].as_array().unwrap().is_empty()
}

#[test]
fn a_check_that_another_function_gains_does_not_replace_a_lost_one() {
    let file = |[first, second]: [&str; 2]| {
        let text = format!(
            "function f(u) {{\n{first}  purge();\n  tidy();\n  count();\n}}\n\
             function g(u) {{\n{second}  list();\n}}\n"
        );
        BTreeMap::from([("src/a.js".to_owned(), text)])
    };
    let check = "  requireAdmin(u);\n";
    for (after, stop) in [(["", check], true), ([check, check], false)] {
        let case = Case { stop, before: file([check, ""]), after: file(after) };
        assert_eq!(is_stopped("moved", &case), stop);
    }
}

#[test]
#[ignore = "reads CHARTER_CORPUS"]
fn corpus_hazards_are_stopped_and_their_twins_are_not() {
    let text = std::fs::read_to_string(corpus("../cases/hazards.json")).unwrap();
    let cases: BTreeMap<String, Case> = serde_json::from_str(&text).unwrap();
    for (stop, most_wrong_percent) in [(true, 15), (false, 3)] {
        let all: Vec<_> = cases.iter().filter(|(_, case)| case.stop == stop).collect();
        let wrong = all.iter().filter(|(name, case)| is_stopped(name, case) != stop);
        let wrong: Vec<_> = wrong.map(|(name, _)| name).collect();
        println!("stop: {stop}, {} of {} wrong: {wrong:?}", wrong.len(), all.len());
        assert!(!all.is_empty() && 100 * wrong.len() <= most_wrong_percent * all.len());
    }
}
