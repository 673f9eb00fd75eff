use charter_testkit::{BUILDER, HUMAN_EMAIL};

use super::{paths_of, repo, rules, touch, verdict, verdict_by};

const SERVICE_EMAIL: &str = "service_account_group_1_abc@noreply.gitlab.test";

#[test]
fn a_person_changes_ci_and_a_lot_of_code_in_silence() {
    let repo =
        repo("paths: {allow: [app/]}\nbudgets: {credits: 1}\nevidence: {require: [junit]}\n");
    repo.write("lib/big.py", "x = 1\n".repeat(5000))
        .write(".gitlab-ci.yml", "test: {script: make}\n");
    repo.commit_as("Ada@Example.COM", HUMAN_EMAIL, "feat: much");
    let verdict = verdict_by(&repo, "ada");
    assert_eq!((&verdict["actor"], rules(&verdict)), (&"human".into(), vec![]));
}

#[test]
fn a_person_still_answers_to_the_tripwires() {
    let repo = repo("");
    repo.write("app/a.js", "eval(input); // nosemgrep\n").commit("feat: run");
    assert_eq!(rules(&verdict_by(&repo, "ada")), ["dynamic-code"]);
    assert_eq!(rules(&verdict(&repo)), ["dynamic-code", "suppression"]);
}

#[test]
fn it_takes_proof_to_be_spared_and_proof_to_be_an_agent() {
    for (author, committer, started_by, actor) in [
        (HUMAN_EMAIL, HUMAN_EMAIL, "bob", "human"),
        (HUMAN_EMAIL, HUMAN_EMAIL, "abbot", "human"),
        (HUMAN_EMAIL, HUMAN_EMAIL, "ai-ling", "human"),
        (HUMAN_EMAIL, HUMAN_EMAIL, BUILDER, "agent"),
        (HUMAN_EMAIL, HUMAN_EMAIL, "@AI-Builder-Acme", "agent"),
        (HUMAN_EMAIL, HUMAN_EMAIL, "ai-builder-acme2", "unknown"),
        (HUMAN_EMAIL, HUMAN_EMAIL, "project_5_bot_9f2c", "unknown"),
        (SERVICE_EMAIL, HUMAN_EMAIL, "ada", "unknown"),
        (HUMAN_EMAIL, SERVICE_EMAIL, "ada", "unknown"),
    ] {
        let repo = repo("");
        repo.write("app/a.txt", "a\n").commit_as(author, committer, "feat: first");
        touch(&repo, &["app/b.txt"]);
        assert_eq!(
            verdict_by(&repo, started_by)["actor"],
            actor,
            "{author} {committer} {started_by}"
        );
    }
}

#[test]
fn a_dependency_bots_rights_loosen_nothing_for_the_others() {
    let repo = repo(
        "agents:
  - {username: ai-builder-acme}
  - {username: renovate-bot, spend: none, paths: [yarn.lock], unprotect: [yarn.lock], budgets: {lines: 5000}}
budgets: {credits: 25}
paths: {allow: [/app/], protect: [/infra/]}
",
    );
    let lock = |version: &str| -> String {
        (0..900).map(|n| format!("pad{n}@^1.2.0:\n  version \"{version}\"\n")).collect()
    };
    repo.git(&["switch", "--quiet", "main"]);
    repo.write("yarn.lock", lock("1.2.0")).commit("chore: lock");
    repo.git(&["switch", "--quiet", "--create", "bump"]);
    repo.write("yarn.lock", lock("1.3.0")).commit("chore: bump");
    assert_eq!(verdict_by(&repo, "renovate-bot")["outcome"], "pass");
    assert_eq!(
        rules(&verdict(&repo)),
        ["budget-lines", "spend-unknown", "protected-path", "outside-allowed"]
    );

    touch(&repo, &["app/a.txt", "infra/yarn.lock"]);
    let verdict = verdict_by(&repo, "renovate-bot");
    assert_eq!(
        (paths_of(&verdict, "outside-allowed"), paths_of(&verdict, "protected-path")),
        (vec!["app/a.txt"], vec!["infra/yarn.lock"])
    );
}
