//! Which jobs' reports count.

use charter_testkit::*;

use super::rig::*;

#[test]
fn a_missing_report_is_not_a_clean_one() {
    let rig = Rig::new();
    let sast = || Job::scan(Scan::sast());
    for ci in [
        Ci::waking().without("semgrep-sast"),
        Ci::waking().job(sast().reports_only()),
        Ci::waking().job(Job::scan(Scan::sast().failed())),
        Ci::waking().job(Job::new("semgrep-sast").allow_failure().status("failed")),
        Ci::waking().job(Job { expired: true, ..sast() }),
        Ci::waking().job(sast().reports_only().named("other-sast")),
        Ci::waking().job(Job::new("test").report("junit", "junit.xml", "<testsuites><testcase")),
    ] {
        rig.expect_breach(&rig.project.change().ci(ci).open(), "evidence-missing");
    }
}

#[test]
fn reports_of_one_name_from_several_jobs_all_count() {
    let rig = Rig::new();
    let finding = || {
        Job::scan(Scan::sast().finding("Critical", "Injection", "app/a.py", 1)).named("other-sast")
    };
    let clean = || Job::scan(Scan::sast());
    for scans in [[finding(), clean()], [clean(), finding()]] {
        let ci = Ci::of(scans).job(Job::tests(Junit::passing(3)));
        let request = rig.project.change().file("app/a.py", "pass\n").ci(ci).open();
        rig.expect_breach(&request, "blocking-finding");
    }
}

#[test]
fn only_the_last_try_of_a_job_gives_evidence() {
    let rig = Rig::new();
    let mended = rig.project.change().ci(Ci::red()).open();
    mended.pipeline().add_job(Job::tests(Junit::passing(40)));
    rig.expect(&mended, "merged");

    let emptied = rig.project.change().open();
    emptied.pipeline().add_job(Job::new("test"));
    rig.expect_breach(&emptied, "evidence-missing");
}

#[test]
fn retried_and_child_jobs_count() {
    let rig = Rig::new();
    let carbon = |request: &MergeRequest| {
        rig.gate(request).json()["verdict"]["carbon"]["g"].as_f64().unwrap()
    };
    let long = || Job::new("build").seconds(3_600.0);
    let plain = carbon(&rig.waking().open());

    let retried = rig.project.change().ci(Ci::waking().job(long().status("failed"))).open();
    retried.pipeline().add_job(Job::new("build").seconds(0.0));
    let parent = rig.project.change().ci(Ci::waking().child("more", Ci::of([long()]))).open();
    assert!(carbon(&retried) > plain && carbon(&parent) > plain);

    let failing = Ci::of([Job::tests(Junit::passing(1).failing(1)).allow_failure()]);
    let request = rig.project.change().ci(Ci::waking().child("more", failing)).open();
    rig.expect_breach(&request, "tests-failed");
}
