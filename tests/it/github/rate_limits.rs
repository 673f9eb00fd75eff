use std::time::Duration;

use charter_testkit::github::*;

use super::rig::*;

#[test]
fn a_sweep_with_nothing_changed_costs_no_call_for_each_request() {
    let rig = Rig::new();
    rig.project.change().commit(forbidden()).open_many(3);
    rig.project.change().human().no_ci().open_many(30);
    rig.project.change().draft().no_ci().open_many(30);
    rig.sweep();
    rig.github.take_cost();
    let reports = rig.sweep();
    assert!(reports.as_array().unwrap().iter().all(|it| it["verdict"].is_null()));
    let (calls, points) = rig.github.take_cost();
    assert!(calls <= 16 && points <= 16, "{calls} calls and {points} points");
}

#[test]
fn what_is_read_again_before_a_merge_is_free() {
    let rig = Rig::new();
    rig.merges(&rig.project.change().open());
    let log = rig.github.requests();
    let of_runs = log.iter().filter(|it| it.request.path.ends_with("/jobs"));
    assert_eq!(Vec::from_iter(of_runs.map(|it| it.status)), [Some(200), Some(304)]);
}

#[test]
fn a_short_limit_is_waited_out_and_is_not_taken_for_a_refusal() {
    let rig = Rig::new();
    rig.project.settings(|it| it.ruleset.required_checks.push(("slow", None)));
    let request = rig.project.change().open();
    rig.github.on("GET */rules/*").times(2).answer(secondary_limit(403, Some(0)));
    rig.expect(&request, "waiting", "`slow`");
    rig.github.leave_allowance(100, 0, Duration::from_secs(1));
    rig.expect(&request, "waiting", "`slow`");
}

#[test]
fn after_the_hours_allowance_no_more_calls_are_made() {
    for (calls, points) in [(8, 5_000), (5_000, 3)] {
        let rig = Rig::new();
        rig.project.change().open_many(3);
        rig.github.leave_allowance(calls, points, Duration::from_secs(3_000));
        let run = rig.charter().run(&["gate", "--project", "acme/shop", "--all"]);
        assert!(run.exits(2).stderr.contains("rate limit is used up"), "{run:#?}");
        assert!(rig.github.requests().len() < 30 && rig.github.merge_attempts().is_empty());
    }
}
