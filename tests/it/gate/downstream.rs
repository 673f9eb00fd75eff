//! Child pipelines, those in other projects, and the second pipeline of the same commit.

use charter_testkit::*;

use super::rig::*;

fn one(status: &str) -> Ci {
    Ci::of([Job::new("e2e").status(status)])
}

#[test]
fn each_downstream_pipeline_counts_by_its_own_state() {
    let rig = Rig::new();
    let other = rig.gitlab.project("acme/other").id;
    for (child, action) in [
        (one("success"), "merged"),
        (one("created"), "waiting"),
        (one("manual"), "waiting"),
        (one("failed"), "escalated"),
        (one("success").child("deeper", one("created")), "waiting"),
        (one("failed").optional(), "merged"),
        (one("manual").optional(), "merged"),
        (one("running").optional(), "waiting"),
        (one("success").child("deeper", one("failed")).optional(), "merged"),
        (one("success").in_project(other), "merged"),
        (one("running").in_project(other), "waiting"),
        (one("failed").in_project(other), "escalated"),
        (one("success").child("deeper", one("failed")).in_project(other), "escalated"),
    ] {
        let request = rig.project.change().ci(Ci::green().child("more", child.clone())).open();
        assert_eq!(rig.gate(&request).json()["action"], action, "{child:?}");
    }
}

#[test]
fn a_child_that_failed_without_a_job_is_red() {
    let rig = Rig::new();
    let request = rig.project.change().ci(Ci::green().child("more", Ci::of([]))).open();
    request.pipeline().child("more").edit(|child| child.status = Some("failed"));
    rig.expect(&request, "escalated");
}

#[test]
fn the_report_of_a_job_that_only_the_branch_pipeline_runs_is_read() {
    let rig = Rig::new();
    let request = rig.project.change().file("app/a.py", "pass\n").open();
    let scan = Job::scan(Scan::sast().finding("Critical", "Injection", "app/a.py", 1));
    rig.project.run(&request.source_branch(), Ci::of([scan.named("other-sast")]).by(BUILDER));
    rig.expect_breach(&request, "blocking-finding");
}

#[test]
fn only_a_later_run_of_the_same_job_on_the_same_ref_undoes_a_failure() {
    let of = |jobs: &[(&str, &str)]| {
        Ci::of(jobs.iter().map(|(name, status)| Job::new(name).status(status))).by(BUILDER)
    };
    let red = || of(&[("e2e", "failed")]);
    for (pipelines, action) in [
        (vec![red(), of(&[("preview", "success")]).source("api")], "escalated"),
        (vec![red(), of(&[("e2e", "success")]).source("web")], "merged"),
        (vec![red(), of(&[("build", "success"), ("e2e", "manual")]).source("web")], "escalated"),
        (vec![red().source("web"), of(&[("preview", "success")]).source("web")], "escalated"),
        (
            vec![of(&[("e2e", "canceled")]), of(&[("build", "success"), ("e2e", "manual")])],
            "merged",
        ),
        (vec![of(&[("test", "canceled")])], "merged"),
        (vec![of(&[("test", "running")])], "waiting"),
        (vec![of(&[("build", "success"), ("deploy", "manual")])], "merged"),
        (vec![of(&[("build", "manual"), ("e2e", "created")])], "waiting"),
    ] {
        let rig = Rig::new();
        let request = rig.project.change().open();
        pipelines.iter().for_each(|ci| drop(rig.project.run(&request.source_branch(), ci.clone())));
        assert_eq!(rig.gate(&request).json()["action"], action, "{pipelines:?}");
    }
}

#[test]
fn a_branch_pipeline_that_failed_without_a_job_is_red() {
    let rig = Rig::new();
    let request = rig.project.change().open();
    let branch = rig.project.run(&request.source_branch(), Ci::of([]).by(BUILDER));
    branch.edit(|pipeline| pipeline.status = Some("failed"));
    rig.expect(&request, "escalated");
}

#[test]
fn the_target_is_red_until_the_job_that_failed_there_has_passed() {
    for (pipelines, action) in [
        (vec![Ci::green().child("more", one("failed"))], "waiting"),
        (vec![Ci::green().child("more", one("failed").optional())], "merged"),
        (vec![one("failed"), Ci::of([Job::new("docs")]).source("trigger")], "waiting"),
        (vec![one("failed"), one("success").source("web")], "merged"),
        (vec![one("failed"), one("manual").source("web")], "waiting"),
        (vec![one("failed").source("web"), Ci::of([Job::new("docs")]).source("web")], "waiting"),
        (vec![one("failed").job(Job::new("slow").status("running"))], "waiting"),
    ] {
        let rig = Rig::new();
        pipelines.iter().for_each(|ci| drop(rig.project.run("main", ci.clone())));
        let request = rig.project.change().open();
        assert_eq!(rig.gate(&request).json()["action"], action, "{pipelines:?}");
    }
}

#[test]
fn a_retry_in_an_older_pipeline_clears_the_target() {
    let rig = Rig::new();
    let older = rig.project.run("main", one("failed"));
    rig.project.run("main", one("failed").source("web"));
    older.add_job(Job::new("e2e"));
    rig.expect(&rig.project.change().open(), "merged");
}

#[test]
fn a_sweep_cancels_the_merge_when_any_pipeline_of_the_commit_fails() {
    type Pick = fn(&Rig, &MergeRequest) -> Pipeline;
    let picks: [Pick; 3] = [
        |rig, request| rig.project.run(&request.source_branch(), one("success").by(BUILDER)),
        |_, request| request.pipeline().child("own"),
        |_, request| request.pipeline().child("foreign"),
    ];
    for pick in picks {
        let rig = Rig::new();
        let foreign = one("success").in_project(rig.gitlab.project("acme/other").id);
        let own = Ci::of([Job::new("build")]);
        let ci = Ci::waking().child("own", own).child("foreign", foreign);
        let request = rig.project.change().ci(ci).open();
        let pipeline = pick(&rig, &request);
        assert_eq!(rig.sweep().json()[0]["action"], "armed");
        assert!(rig.sweep().json()[0]["verdict"].is_null());
        pipeline.add_job(Job::new("e2e").status("failed"));
        assert_held(&request, &rig.sweep());
    }
}
