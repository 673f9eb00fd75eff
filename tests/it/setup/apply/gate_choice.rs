//! Which gate and which account a later run on GitLab settles on.

use charter_testkit::*;

use super::gitlab::{Acme, FILES, GATE_PATH};
use super::{Group, says};

const GROUP: [&str; 2] = ["--group=acme", "--apply"];

#[test]
fn a_project_in_a_subgroup_joins_the_gate_above_it() {
    let acme = Acme::with_shop();
    acme.apply().exits(0);
    let blog = acme.project("acme/web/blog", &FILES);
    acme.run(&["--project=acme/web/blog", "--apply"]).exits(0);
    assert_eq!(blog.current_settings().variables[0].value, GATE_PATH);
    assert_eq!(acme.gitlab.service_tokens().len(), 1);
    acme.writes_nothing(&GROUP).exits(0);
}

#[test]
fn a_subgroups_gate_gets_the_whole_group_only_when_it_is_named() {
    let acme = Acme::with_shop();
    acme.project("acme/web/blog", &FILES);
    acme.run(&["--group=acme/web", "--apply"]).exits(0);
    says(acme.writes_nothing(&GROUP).exits(2), &["acme/web/charter-gate, is in another group"]);
    acme.run(&["--group=acme", "--gate-project=acme/web/charter-gate", "--apply"]).exits(0);
    acme.writes_nothing(&GROUP).exits(0);
}

#[test]
fn a_gate_of_another_name_gets_no_twin() {
    let acme = Acme::with_shop();
    let named = ["--group=acme", "--gate-project=acme/keeper", "--apply"];
    acme.run(&named).exits(0);
    acme.shop().request(1).merge(OWNER);
    acme.shop().settings(|it| it.variables[0].masked = true);
    let masked = ["CHARTER_GATE_PROJECT of acme/shop is masked"];
    says(acme.writes_nothing(&GROUP).exits(2), &masked);
    says(acme.doctor().exits(2), &masked);
    acme.writes_nothing(&named).exits(0);

    acme.project("acme/blog", &FILES);
    let run = acme.writes_nothing(&["--project=acme/blog", "--apply"]);
    says(run.exits(2), &["belongs to a gate already"]);
}

#[test]
fn another_gate_is_not_taken_for_a_project_to_serve() {
    let acme = Acme::with_shop();
    let other = acme.project("acme/keeper", &[("projects.txt", "elsewhere/*\n")]);
    says(acme.apply().exits(0), &["It has projects.txt, as a gate does"]);
    assert!(other.requests().is_empty() && other.current_settings().variables.is_empty());
}

#[test]
fn no_second_account_is_made_when_the_first_is_not_named_again() {
    let acme = Acme::with_shop();
    acme.run(&["--group=acme", "--gate-account", GATE, "--apply"]).exits(0);
    says(acme.writes_nothing(&GROUP).exits(2), &["a charter names `charter-bot`"]);
}

#[test]
fn a_groups_token_does_not_vouch_for_somebody_elses_project() {
    let acme = Acme::with_shop();
    let token = Variable::new("CHARTER_TOKEN", GATE_TOKEN).protected();
    acme.shop().settings(|it| it.group_variables.push(token));
    acme.gitlab.empty_project(GATE_PATH).settings(|it| it.creator = DEVELOPER.into());
    let run = acme.writes_nothing(&["--group=acme", "--gate-account", GATE, "--apply"]);
    says(run.exits(2), &["somebody else has made acme/charter-gate"]);
}
