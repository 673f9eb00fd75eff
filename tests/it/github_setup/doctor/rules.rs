//! Rulesets, the environment and secrets.

use charter_testkit::github::*;

use super::{Problem, Scene, policy, restricted, sound};

type Case = (fn(&mut Settings), &'static [Problem]);

fn each(scene: &Scene, cases: &[Case]) {
    for (spoil, expected) in cases {
        scene.shop.settings(sound);
        scene.shop.settings(spoil);
        scene.finds(expected);
    }
}

fn environment(settings: &mut Settings) -> &mut Environment {
    settings.gate_environment.as_mut().unwrap()
}

#[test]
fn whoever_can_change_a_branch_is_named() {
    const OPEN: Problem = ("bypass branch-protection", "which writers can change `main`");
    let cases: [Case; 11] = [
        (|s| s.more_rulesets[0].restricted = false, &[OPEN]),
        (|s| s.more_rulesets[0].branches = vec!["Main"], &[OPEN]),
        (|s| s.more_rulesets[0].other_bypass.push(("RepositoryRole", 4)), &[OPEN]),
        (|s| s.more_rulesets[0].other_bypass.push(("RepositoryRole", 5)), &[]),
        (
            |s| s.more_rulesets[0].bypass.push(BUILDER),
            &[("bypass branch-protection", "`claude[bot]`")],
        ),
        (|s| s.more_rulesets[0].bypass.push(ACTIONS), &[("note branch-protection", "another App")]),
        (|s| s.more_rulesets.push(restricted("main", &[GATE, BUILDER])), &[]),
        (
            |s| s.more_rulesets[0].bypass = vec![OWNER],
            &[("stall branch-protection", "keeps the gate")],
        ),
        (|s| _ = s.more_rulesets.pop(), &[("bypass ledger", "can change `ledger`")]),
        (|s| s.more_rulesets[1].bypass_only_to_merge = true, &[("stall ledger", "rules 3")]),
        (|s| s.ruleset.branches = vec!["*"], &[("stall ledger", "rules 1")]),
    ];
    each(&Scene::new(), &cases);
}

#[test]
fn an_agent_that_is_a_user_is_found_through_its_team() {
    let scene = Scene::new();
    scene.put("CHARTER.yml", &policy().replace(MEDIC, DEVELOPER));
    scene.github.join("acme/people", OWNER, "active");
    scene.github.join("acme/all", DEVELOPER, "active");
    let cases: [Case; 3] = [
        (|s| s.more_rulesets[0].other_bypass.push(("Team", 1)), &[]),
        (
            |s| s.more_rulesets[0].other_bypass.push(("Team", 2)),
            &[("bypass branch-protection", "`bob`")],
        ),
        (
            |s| s.more_rulesets[0].other_bypass.push(("RepositoryRole", 900)),
            &[("unknown branch-protection", "whether `bob` bypasses")],
        ),
    ];
    each(&scene, &cases);
}

#[test]
fn classic_protection_counts_too() {
    let scene = Scene::new();
    scene.shop.settings(|s| {
        s.protection =
            Rules { restricted: true, bypass: vec![GATE], ..std::mem::take(&mut s.ruleset) };
        s.more_rulesets.remove(0);
    });
    scene.finds(&[]);
    scene.shop.settings(|s| (s.protection.approvals, s.protection.bypass) = (2, vec![GATE, MEDIC]));
    scene.finds(&[
        ("bypass branch-protection", "`renovate[bot]`"),
        ("stall reviews", "2 approvals"),
        ("bypass reviews", "lets the gate past"),
    ]);
}

#[test]
fn the_charters_other_branches_are_checked() {
    let scene = Scene::new();
    scene.put("CHARTER.yml", &(policy() + "branches: [release/*]\n"));
    scene.finds(&[
        ("bypass branch-protection", "`release/*`"),
        ("stall required-checks", "`release/*`"),
    ]);
    scene.shop.settings(|s| {
        s.ruleset.branches.push("release/*");
        s.more_rulesets[0].branches.push("release/*");
    });
    scene.finds(&[]);
}

#[test]
fn checks_and_reviews() {
    let scene = Scene::new();
    let cases: [Case; 7] = [
        (|s| s.ruleset.required_checks.clear(), &[("stall required-checks", "requires no check")]),
        (|s| s.ruleset.required_checks[0].1 = None, &[("note required-checks", "any writer")]),
        (
            |s| s.ruleset.required_checks[0].0 = "charter-gate",
            &[("stall required-checks", "never runs")],
        ),
        (|s| s.ruleset.merge_queue = true, &[("stall required-checks", "merge queue")]),
        (|s| s.ruleset.bypass.push(GATE), &[("bypass required-checks", "lets the gate past")]),
        (|s| s.ruleset.approvals = 1, &[("stall reviews", "1 approval")]),
        (|s| s.actions_can_approve = true, &[]),
    ];
    each(&scene, &cases);

    scene.put("CHARTER.yml", &(policy() + "approve: true\n"));
    each(&scene, &[(|s| s.ruleset.approvals = 1, &[("bypass reviews", "pushed again")])]);
    scene.shop.settings(|s| s.ruleset.dismiss_stale_reviews = true);
    scene.finds(&[]);
    scene.shop.settings(|s| s.actions_can_approve = true);
    scene.finds(&[("bypass reviews", "a workflow on an agent's branch")]);
}

#[test]
fn the_key_reaches_only_the_default_branch() {
    let cases: [Case; 10] = [
        (|s| s.gate_environment = None, &[("stall environment", "no environment")]),
        (|s| environment(s).refs = None, &[("bypass environment", "an agent's branch")]),
        (|s| environment(s).refs = Some(vec![]), &[("bypass environment", "lists no branch")]),
        (
            |s| environment(s).refs = Some(vec![("tag", "main")]),
            &[("bypass environment", "the tag `main`")],
        ),
        (
            |s| environment(s).refs = Some(vec![("branch", "main*")]),
            &[("bypass environment", "`main*`")],
        ),
        (|s| environment(s).has_reviewers = true, &[("stall environment", "waits for a reviewer")]),
        (|s| environment(s).secrets.clear(), &[("stall environment", "CHARTER_APP_KEY")]),
        (|s| environment(s).variables.clear(), &[("stall environment", "CLIENT_ID")]),
        (
            |s| {
                s.secrets = vec![("actions/secrets", "NPM"), ("actions/secrets", "CHARTER_APP_KEY")]
            },
            &[("bypass token-exposure", "repository secret CHARTER_APP_KEY")],
        ),
        (
            |s| s.secrets.push(("actions/organization-secrets", "CHARTER_TOKEN")),
            &[("bypass token-exposure", "organisation secret")],
        ),
    ];
    each(&Scene::new(), &cases);
}
