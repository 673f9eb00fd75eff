//! `on_failure.revert`

use std::time::Duration;

use charter_testkit::{BUILDER, CHARTER, Ci, Commit, GATE, MergeMethod, MergeRequest, OWNER};

use super::Shop;
use super::blame::{DAY, jobs};
use super::reverts::revert;

const ON: &str = "on_failure: {revert: true}\n";

impl Shop {
    /// A merge whose test has failed twice.
    fn broken(&self) -> MergeRequest {
        self.merged_between(jobs("test:success"), jobs("test:failed test:failed")).0
    }

    fn revert_requests(&self) -> usize {
        let made = self.gitlab.requests().into_iter().filter(|it| {
            it.request.method == "POST" && it.request.path.ends_with("/merge_requests")
        });
        made.count()
    }
}

/// What the gate has said about a revert on the merged request.
fn said(request: &MergeRequest) -> Vec<String> {
    let notes = request.notes_by(GATE).into_iter().map(|note| note.body);
    notes.filter(|body| body.contains("should be reverted")).collect()
}

#[test]
fn one_request_is_opened_the_owners_are_called_and_its_merge_is_a_revert() {
    let shop = Shop::under(ON);
    let request = shop.broken();
    shop.sweep("receipt", &["--dry-run"]);
    assert_eq!(shop.revert_requests(), 0);
    shop.sweep("receipt", &[]);
    let undo = shop.project.request(2);
    assert!(
        undo.topic().description.contains(&format!("@{OWNER} ")),
        "{}",
        undo.topic().description
    );
    assert_eq!(shop.project.read(&undo.sha(), "app/discount_1.py"), None);
    assert!(said(&request)[0].contains("merge_requests/2"), "{:?}", said(&request));

    undo.close();
    shop.project.delete_branch(&undo.source_branch());
    request.delete_comment(request.notes_by(GATE).last().unwrap().id);
    shop.receipt(&request);
    assert_eq!((shop.revert_requests(), said(&request).len()), (1, 1));
    undo.reopen();
    let landed = undo.merge(OWNER);
    assert_eq!(shop.aftermath(&request)["reverted_by"], landed);
}

#[test]
fn the_gate_never_merges_it_whoever_takes_it_over() {
    // Even where the gate's own account counts as an owner.
    let charter = CHARTER.replace("owners: [", &format!("owners: [{GATE}, "));
    assert_ne!(charter, CHARTER);
    let shop = Shop::with_charter(&format!("{charter}{ON}"));
    shop.project.run("main", jobs("test:success"));
    let request = shop.project.change().file("app/b.py", "b = 1\n").open();
    assert_eq!(shop.gate(&request)["action"], "merged");
    let broken = shop.project.run("main", jobs("test:failed test:failed"));
    shop.receipt(&request);
    broken.set_job("test", "success");
    let undo = shop.project.request(2);
    undo.run(Ci::green().by(GATE));
    shop.gate(&undo);
    undo.push(Commit::new("feat: more").by(BUILDER).file("app/c.py", "c = 1\n"));
    undo.run(Ci::green().by(BUILDER));
    undo.add_session(charter_testkit::Session::finished(4));
    let report = shop.gate(&undo);
    assert_eq!([&report["verdict"]["actor"], &report["verdict"]["outcome"]], ["agent", "pass"]);
    assert_eq!((undo.state(), undo.merge_attempts().len()), ("opened", 0), "{report}");
}

#[test]
fn a_test_is_run_once_more_first_and_a_pass_opens_nothing() {
    for (retry, opened) in [("success", 0), ("failed", 1)] {
        let shop = Shop::under(ON);
        let (request, pipeline) = shop.merged_between(jobs("test:success"), jobs("test:failed"));
        shop.receipt(&request);
        shop.aftermath(&request);
        assert_eq!((pipeline.jobs().len(), shop.revert_requests()), (2, 0));
        pipeline.set_job("test", retry);
        assert!(shop.aftermath(&request)["awaits_revert_request"].is_null());
        assert_eq!((pipeline.jobs().len(), shop.revert_requests()), (2, opened));
    }
}

#[test]
fn a_canary_is_not_run_again_and_gets_half_an_hour() {
    for (minutes, opened) in [(5, 0), (40, 1)] {
        let shop = Shop::under(ON);
        shop.gitlab.rewind(Duration::from_secs(60 * minutes));
        let (request, pipeline) =
            shop.merged_between(jobs("canary:success"), jobs("canary:failed"));
        let awaits = &shop.receipt(&request)["run"]["merge"]["aftermath"]["awaits_revert_request"];
        assert_eq!((pipeline.jobs().len(), shop.revert_requests()), (1, opened));
        assert_eq!(awaits.is_null(), opened == 1);
    }
}

#[test]
fn none_is_opened_where_it_is_not_due() {
    type Case = (&'static str, &'static str, fn(&Shop) -> MergeRequest);
    fn then(shop: &Shop, step: impl FnOnce(&MergeRequest) -> String) -> MergeRequest {
        let request = shop.broken();
        step(&request);
        request
    }
    let cases: [Case; 7] = [
        ("turned on later", "", |shop| {
            then(shop, |_| shop.project.set_charter(&format!("{CHARTER}{ON}")))
        }),
        ("turned off since", ON, |shop| then(shop, |_| shop.project.set_charter(CHARTER))),
        ("observing since", ON, |shop| {
            let charter = CHARTER.replace("mode: enforce\n", "");
            then(shop, |_| shop.project.set_charter(&format!("{charter}{ON}mode: observe\n")))
        }),
        ("reverted", ON, |shop| {
            then(shop, |it| shop.by_git("main", revert(&it.landed().unwrap())))
        }),
        ("fixed", ON, |shop| {
            then(shop, |_| {
                shop.project.commit("main", Commit::new("fix: it").file("app/b.py", "b = 1\n"));
                shop.project.run("main", jobs("test:success")).sha()
            })
        }),
        ("old", ON, |shop| {
            shop.gitlab.rewind(8 * DAY);
            shop.broken()
        }),
        ("a person's merge", ON, |shop| {
            shop.project.run("main", jobs("test:success"));
            let request = shop.project.change().open();
            request.merge(OWNER);
            shop.project.run("main", jobs("test:failed test:failed"));
            request
        }),
    ];
    for (case, more, make) in cases {
        let shop = Shop::under(more);
        let request = make(&shop);
        let aftermath = &shop.receipt(&request)["run"]["merge"]["aftermath"];
        assert_eq!(aftermath["pipeline"], "broke_pipeline", "{case}");
        assert!(aftermath["awaits_revert_request"].is_null(), "{case}");
        assert_eq!((shop.revert_requests(), said(&request).len()), (0, 0), "{case}");
    }
}

#[test]
fn a_conflict_or_a_taken_branch_calls_the_owners_and_says_so() {
    for (branch, words) in
        [("main", "conflicts with later changes"), ("charter/revert-1", "holds other changes")]
    {
        let shop = Shop::under(ON);
        let request = shop.broken();
        shop.project.commit(branch, Commit::new("feat: more").file("app/discount_1.py", "x = 1\n"));
        shop.receipt(&request);
        shop.receipt(&request);
        let [note] = &said(&request)[..] else { panic!("{:?}", said(&request)) };
        assert!(note.contains(words) && note.contains(&format!("@{OWNER} ")), "{note}");
        assert_eq!(shop.revert_requests(), 0);
    }
}

#[test]
fn every_commit_of_a_fast_forward_is_reverted_whichever_write_fails() {
    for (write, nth) in [
        ("POST */branches", 1),
        ("POST */revert", 1),
        ("POST */revert", 2),
        ("POST */merge_requests", 1),
    ] {
        for is_lost in [false, true] {
            let shop = Shop::under(ON);
            shop.project.settings(|settings| settings.merge_method = MergeMethod::FastForward);
            shop.project.run("main", jobs("test:success"));
            let request = shop.project.change().open();
            request.push(Commit::new("feat: more").by(BUILDER).file("app/more.py", "more = 1\n"));
            request.run(Ci::green());
            assert_eq!(shop.gate(&request)["action"], "merged");
            shop.project.run("main", jobs("test:failed test:failed"));
            let script = shop.gitlab.on(write).nth(nth);
            if is_lost {
                script.lose_answer()
            } else {
                script.fail(418)
            }
            shop.receipt(&request);
            assert!(shop.aftermath(&request)["awaits_revert_request"].is_null(), "{write}");
            let undo = shop.project.request(2).sha();
            assert_eq!(
                ["app/more.py", "app/discount_1.py"].map(|it| shop.project.read(&undo, it)),
                [None, None]
            );
            assert_eq!((shop.project.change().open().iid, said(&request).len()), (3, 1), "{write}");
        }
    }
}

#[test]
fn jobs_that_run_at_once_open_one_request() {
    let shop = Shop::under(ON);
    let request = shop.broken();
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| shop.on("receipt", &request, &[]).exits(0).json());
        }
    });
    assert_eq!((shop.project.change().open().iid, said(&request).len()), (3, 1));
    assert!(said(&request)[0].contains("merge_requests/2"), "{:?}", said(&request));
}

#[test]
fn a_floor_asks_for_it_in_a_project_that_does_not() {
    let shop = Shop::under("on_failure: {revert: false}\n");
    std::fs::write(shop.dir.path().join("floor.yml"), format!("version: 1\n{ON}")).unwrap();
    shop.broken();
    shop.sweep("receipt", &["--floor", "floor.yml"]);
    assert_eq!(shop.revert_requests(), 1);
}

#[test]
fn a_floor_that_has_stopped_asking_for_it_opens_none() {
    let shop = Shop::under("");
    let set_floor = |more: &str| {
        std::fs::write(shop.dir.path().join("floor.yml"), format!("version: 1\n{more}")).unwrap();
    };
    set_floor(ON);
    shop.merged_between(jobs("test:success"), jobs("test:failed"));
    shop.sweep("receipt", &["--floor", "floor.yml"]);
    shop.project.pipelines().last().unwrap().set_job("test", "failed");
    set_floor("");
    shop.sweep("receipt", &["--floor", "floor.yml"]);
    assert_eq!(shop.revert_requests(), 0);
    set_floor(ON);
    shop.on("receipt", &shop.project.request(1), &["--floor", "floor.yml"]).exits(0);
    assert_eq!(shop.revert_requests(), 1);
}

#[test]
fn a_parent_in_another_project_asks_for_it() {
    let shop = Shop::under("extends: {project: acme/policy, file: base.yml}\n");
    shop.gitlab.project_with("acme/policy", &[("base.yml", &format!("version: 1\n{ON}"))]);
    shop.broken();
    shop.sweep("receipt", &[]);
    assert_eq!(shop.revert_requests(), 1);
}
