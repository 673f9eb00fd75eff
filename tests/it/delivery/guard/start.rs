//! Where the walk starts, and under which charter.

use super::*;

#[test]
fn only_a_job_of_this_branch_deploying_to_production_moves_the_start() {
    let shop = Shop::new();
    shop.push("app/direct.py");
    shop.deploy("main", "staging", "success");
    shop.project.deploy("main", "production", "success");
    shop.project.branch("side", "main");
    shop.deploy("side", "production", "success");
    shop.merge();
    assert_eq!(shop.verdicts(), ["refused pushed", "pass"]);
    let tip = shop.project.tip("main");
    shop.run_at(&tip, &["--environment", "staging"]).exits(0);
    assert!(shop.run_at(&tip, &["--environment", "stagign"]).exits(1).stderr.contains("`staging`"));

    shop.deploy("main", "production", "success");
    assert!(shop.verdicts().is_empty());
    shop.merge();
    assert_eq!(shop.verdicts(), ["pass"]);
    shop.gitlab.on("GET */environments").fail(403);
    assert_eq!(shop.verdicts(), ["refused pushed", "pass", "pass"]);
}

#[test]
fn an_older_pipeline_can_be_run_again() {
    let shop = Shop::new();
    let older = shop.merge().landed().unwrap();
    shop.merge();
    shop.deploy("main", "production", "success");
    shop.run_at(&older, &[]).exits(0);
}

#[test]
fn a_force_push_that_drops_deployed_work_is_refused_until_it_is_reviewed() {
    let shop = Shop::new();
    let kept = shop.merge().landed().unwrap();
    shop.merge();
    shop.deploy("main", "production", "success");
    shop.project.branch("main", &kept);
    assert_eq!(shop.verdicts(), ["refused rewritten", "pass"]);
    shop.gitlab.advance(Duration::from_secs(60));
    shop.merge_charter(DEVELOPER, &with_baseline(&kept));
    assert_eq!(shop.verdicts(), ["pass"]);
}

#[test]
fn a_baseline_counts_only_when_the_merge_that_set_it_passes() {
    for (setter, expected) in [
        (None, &["refused pushed", "refused pushed"][..]),
        (Some(BUILDER), &["refused pushed", "refused protected-path outside-allowed"]),
        (Some(DEVELOPER), &["pass"]),
    ] {
        let shop = Shop::new();
        let charter = with_baseline(&shop.push("app/direct.py"));
        match setter {
            Some(account) => drop(shop.merge_charter(account, &charter)),
            None => drop(shop.project.set_charter(&charter)),
        }
        assert_eq!(shop.verdicts(), expected);
    }
}

#[test]
fn a_push_cannot_switch_the_guard_off() {
    let edit = || Commit::new("chore: relax");
    for push in [
        edit().file("CHARTER.yml", format!("{CHARTER}mode: observe\n")),
        edit().file("CHARTER.yml", "version: [\n"),
        edit().delete("CHARTER.yml"),
    ] {
        let shop = Shop::new();
        shop.project.commit("main", push);
        shop.merge();
        assert_eq!(shop.report()["outcome"], "refused");
        shop.project.set_charter(CHARTER);
        assert_eq!(shop.verdicts()[0], "refused pushed");
    }
}

#[test]
fn each_merge_answers_to_the_charter_before_it() {
    let shop = Shop::new();
    shop.merge();
    shop.merge_charter(DEVELOPER, &CHARTER.replace("files: 12", "files: 1"));
    shop.merge();
    shop.merge_charter(DEVELOPER, CHARTER);
    assert_eq!(shop.verdicts(), ["pass", "pass", "refused budget-files", "pass"]);
}

#[test]
fn observe_mode_refuses_nothing_then_or_later() {
    let observing = format!("{CHARTER}mode: observe\n");
    let shop = Shop::under(&observing);
    shop.push("app/a.py");
    shop.merge_charter(DEVELOPER, CHARTER);
    assert_eq!(shop.verdicts(), ["observed pushed", "pass"]);
    shop.push("app/b.py");
    assert_eq!(shop.report()["outcome"], "refused");
    shop.merge_charter(DEVELOPER, &observing);
    assert_eq!(shop.report()["outcome"], "observed");
}

#[test]
fn guarding_starts_after_whatever_added_the_charter() {
    for (method, squash) in WAYS_TO_MERGE {
        let gitlab = GitLab::start();
        let shop = Shop { project: gitlab.project_with("acme/shop", &[]), gitlab };
        shop.project.settings(|settings| settings.merge_method = method);
        shop.push("app/early.py");
        assert_eq!(shop.report()["since"]["kind"], "no_charter");

        let request = shop.project.change().file("CHARTER.yml", CHARTER).open();
        request.push(Commit::new("ci: add the jobs").file(".gitlab-ci.yml", "a: {script: b}\n"));
        request.edit(|record| record.squash = squash);
        request.merge(OWNER);
        shop.merge();
        assert_eq!(shop.verdicts(), ["pass"], "{method:?} {squash}");
    }
}
