//! Who pushed each commit of a request.

use charter_testkit::*;

use super::rig::*;

fn work(by: &str, path: &str) -> Commit {
    Commit::new("feat: work").by(by).file(path, "value = 1\n")
}

/// The Builder opens a request for the branch `work` as it is.
fn open(rig: &Rig) -> MergeRequest {
    rig.project.change().branch("work").open()
}

#[track_caller]
fn expect_unknown(rig: &Rig, request: &MergeRequest, why: &str) {
    let verdict = rig.expect_no_ask(request).json()["verdict"].clone();
    assert_eq!(verdict["actor"], "unknown");
    assert!(verdict["actor_reason"].as_str().unwrap().contains(why), "{}", verdict["actor_reason"]);
}

#[test]
fn a_developers_push_before_the_request_is_seen_even_after_a_force_push() {
    let rig = Rig::new();
    rig.project.commit("work", work(DEVELOPER, "app/a.py"));
    rig.project.commit("work", work(BUILDER, "app/b.py"));
    let request = open(&rig);
    expect_unknown(&rig, &request, DEVELOPER);

    request.rebase();
    request.run(Ci::green());
    expect_unknown(&rig, &request, DEVELOPER);
}

#[test]
fn a_push_with_no_pipeline_is_not_credited_to_the_next_pusher() {
    for (is_collapsed, why) in [(false, DEVELOPER), (true, "no push")] {
        let rig = Rig::new();
        let request = rig.project.change().open();
        request.push(work(DEVELOPER, "app/a.py"));
        if is_collapsed {
            rig.project.collapse_last_push();
        }
        request.push(work(BUILDER, "app/b.py"));
        request.run(Ci::green());
        expect_unknown(&rig, &request, why);
    }
}

#[test]
fn opening_a_request_for_a_collapsed_push_makes_it_nobodys_but_its_pushers() {
    for (pusher, action) in [(DEVELOPER, "left"), (BUILDER, "merged")] {
        let rig = Rig::new();
        rig.project.commit("work", work(pusher, "app/a.py"));
        rig.project.collapse_last_push();
        rig.expect(&open(&rig), action);
    }
}

#[test]
fn a_branch_made_from_the_middle_of_a_developers_branch_holds_their_commit() {
    type Then = fn(&Project);
    let cases: [(Then, Then, &str); 5] = [
        (
            |_| (),
            |project| drop(project.branch_off("theirs", "main", work(DEVELOPER, "app/z.py"))),
            DEVELOPER,
        ),
        (Project::collapse_last_push, |project| project.delete_branch("theirs"), "no push"),
        (|_| (), |_| (), DEVELOPER),
        (|_| (), |project| project.delete_branch("theirs"), DEVELOPER),
        (Project::collapse_last_push, |_| (), "no push"),
    ];
    for (after_their_push, after_ours, why) in cases {
        let rig = Rig::new();
        rig.project.branch("theirs", "main");
        let theirs = [work(DEVELOPER, "app/a.py"), work(DEVELOPER, "app/b.py")];
        let tip = rig.project.push_all("theirs", &theirs);
        after_their_push(&rig.project);
        let middle = rig.project.checkout("theirs").git(&["rev-parse", &format!("{tip}~1")]);
        rig.project.branch_off("work", middle.trim(), work(BUILDER, "app/c.py"));
        after_ours(&rig.project);
        expect_unknown(&rig, &open(&rig), why);
    }
}

#[test]
fn a_developers_commit_is_theirs_however_long_ago_and_to_whatever_ref_they_pushed_it() {
    for (days, is_tag) in [(0, true), (100, false)] {
        let rig = Rig::new();
        let age = std::time::Duration::from_secs(days * 86_400);
        rig.gitlab.rewind(age);
        let theirs = rig.project.branch_off("theirs", "main", work(DEVELOPER, "app/a.py"));
        if is_tag {
            rig.project.tag_last_push();
        }
        rig.gitlab.advance(age);
        rig.project.branch_off("work", &theirs, work(BUILDER, "app/b.py"));
        expect_unknown(&rig, &open(&rig), DEVELOPER);
    }
}

#[test]
fn a_commit_that_was_forced_off_the_target_does_not_merge_back_as_the_agents() {
    let rig = Rig::new();
    let before = rig.project.tip("main");
    rig.project.commit("main", work(OWNER, "app/mistake.py"));
    rig.project.branch_off("work", "main", work(BUILDER, "app/b.py"));
    rig.project.branch("main", &before);
    expect_unknown(&rig, &open(&rig), "no push");
}

#[test]
fn nothing_merges_while_the_pushes_cannot_be_read() {
    let rig = Rig::new();
    rig.project.commit("work", work(DEVELOPER, "app/a.py"));
    let request = open(&rig);
    rig.gitlab.on("GET */events").always().fail(403);
    rig.gate(&request).exits(2);
    assert!(request.merge_attempts().is_empty());
}

#[test]
fn pushes_that_an_earlier_request_of_the_branch_merged_do_not_count() {
    let rig = Rig::new();
    rig.project.settings(|settings| settings.squash_option = "always");
    rig.project.commit("work", work(DEVELOPER, "app/a.py"));
    let earlier = rig.project.change().branch("work").human().open();
    earlier.merge(OWNER);
    rig.project.branch_off("work", "main", work(BUILDER, "app/b.py"));
    rig.expect(&open(&rig), "merged");
}

#[test]
fn what_brings_none_of_a_developers_work_leaves_it_the_agents() {
    let rig = Rig::new();
    // An earlier branch of the same name, and then an empty one made for the agent.
    rig.project.commit("work", work(DEVELOPER, "app/old.py"));
    rig.project.delete_branch("work");
    rig.project.commit("main", work(DEVELOPER, "app/a.py"));
    rig.project.branch("work", "main");
    rig.project.push_all("work", &[work(BUILDER, "app/b.py"), work(BUILDER, "app/c.py")]);
    let request = open(&rig);
    rig.project.branch_off("on-top", "work", work(DEVELOPER, "app/d.py"));
    rig.project.commit("main", work(DEVELOPER, "app/e.py"));
    request.merge_target(BUILDER);
    request.run(Ci::green());
    rig.expect(&request, "merged");
}

#[test]
fn a_persons_request_stays_theirs_whatever_gitlab_recorded() {
    let rig = Rig::new();
    let request = rig.breaching().human().open();
    request.push(work(OWNER, "app/a.py"));
    rig.project.collapse_last_push();
    request.rebase_by(OWNER);
    assert_eq!(rig.expect(&request, "left").json()["verdict"]["actor"], "human");
    rig.sweep().exits(0);
    assert_eq!(rig.gitlab.writes(), [""; 0]);
}

#[test]
fn an_agents_push_under_a_persons_name_is_seen_by_a_sweep_too() {
    let rig = Rig::new();
    let disguised = forbidden_commit().by(BUILDER).emails("bob@example.com", "bob@example.com");
    rig.project.commit("work", disguised);
    rig.project.commit("work", work(DEVELOPER, "app/a.py"));
    rig.project.change().branch("work").human().open();
    assert_eq!(rig.sweep().json()[0]["action"], "escalated");
}

#[test]
fn the_user_of_a_pushs_own_pipeline_outranks_its_event() {
    let rig = Rig::new();
    // A flow may be recorded as the person who started it.
    rig.project.commit("work", work(DEVELOPER, "app/a.py"));
    let request = rig.project.change().branch("work").ci(Ci::green().on_branch()).open();
    rig.expect(&request, "merged");
}

/// The Medic may change only `tests/`, and neither agent needs a log.
fn with_a_narrow_medic() -> Rig {
    let rig = Rig::new();
    let charter = CHARTER.replace("medic-acme}", "medic-acme, paths: [tests/], spend: none}");
    rig.project.set_charter(&charter.replace("builder-acme}", "builder-acme, spend: none}"));
    rig
}

#[test]
fn a_commit_whose_merged_result_is_gone_stays_its_pushers() {
    let rig = with_a_narrow_medic();
    let request = rig.project.change().ci(Ci::green().merged_result()).open();
    request.push(work(MEDIC, "app/a.py"));
    let gone = request.run(Ci::green().merged_result()).sha();
    rig.gitlab.on(&format!("GET */commits/{gone}")).always().fail(404);
    request.push(work(BUILDER, "app/b.py"));
    request.run(Ci::green().merged_result());
    rig.expect_breach(&request, "outside-allowed");
}

#[test]
fn a_job_token_neither_blames_nor_excuses_the_last_pusher() {
    for (first_pusher, code) in [(BUILDER, 0), (MEDIC, 1)] {
        let rig = with_a_narrow_medic();
        rig.project.commit("work", work(first_pusher, "app/a.py"));
        rig.project.commit("work", work(MEDIC, "tests/data.py"));
        let request = rig.project.change().branch("work").by(MEDIC).open();
        let checkout = rig.project.checkout("work");
        checkout
            .write("junit.xml", Junit::passing(40).to_string())
            .write("sast.json", Scan::sast().to_string());
        crate::support::charter(checkout.path())
            .env("CI_API_V4_URL", rig.gitlab.api_url())
            .env("CI_JOB_TOKEN", rig.project.job_token())
            .env("CI_MERGE_REQUEST_PROJECT_ID", rig.project.id.to_string())
            .env("CI_MERGE_REQUEST_IID", "1")
            .env("GITLAB_USER_LOGIN", MEDIC)
            .run(&["check", "--defer", "spend", "--report", "junit.xml", "sast.json"])
            .exits(code);
        rig.gate(&request).exits(code);
    }
}
