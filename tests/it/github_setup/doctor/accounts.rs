//! The gate's, the agents' and the owners' accounts.

use charter_testkit::github::*;

use super::{Problem, Scene, policy, problems};

#[test]
fn an_apps_permissions_are_neither_too_few_nor_too_many() {
    let scene = Scene::new();
    for (permission, expected) in [
        ((GATE, "contents", Some("read")), ("stall token", "may not write `contents`")),
        ((GATE, "checks", None), ("stall token", "may not read `checks`")),
        ((GATE, "workflows", Some("write")), ("note token", "does not need")),
        ((BUILDER, "administration", Some("write")), ("bypass roles", "`claude[bot]` can change")),
    ] {
        scene.github.server(|it| it.app_permissions = vec![permission]);
        scene.finds(&[expected]);
    }
}

#[test]
fn every_name_of_the_charter_is_looked_up() {
    let scene = Scene::new();
    scene.github.account("root", Role::Admin);
    scene.github.join("acme/web", OWNER, "active");
    let cases: [(&str, &str, &[Problem]); 6] = [
        (MEDIC, "renovate", &[("stall roles", "`renovate`, on line 6")]),
        (MEDIC, "renovat[bot]", &[("unknown roles", "is no App")]),
        (MEDIC, "root", &[("bypass roles", "`root` can change the settings")]),
        ("[ada]", "[acme/web]", &[]),
        ("[ada]", "[acme/wbe]", &[("stall roles", "is no team")]),
        ("[ada]", "[ada]\nareas: codeowners", &[("stall roles", "CODEOWNERS")]),
    ];
    for (old, new, expected) in cases {
        scene.put("CHARTER.yml", &policy().replace(old, new));
        scene.finds(expected);
    }
}

#[test]
fn an_admins_token_is_not_taken_for_the_gates() {
    let scene = Scene::new();
    scene.put("CHARTER.yml", CHARTER);
    let found = problems(scene.run_as(OWNER, &[]).exits(2));
    assert!(found.iter().all(|it| it.ends_with("the gate's account is not known")), "{found:#?}");
}
