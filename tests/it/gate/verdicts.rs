use charter_testkit::*;

use super::{gate, job, rules, run};

const LABEL: &str = "charter::escalated";

fn scene() -> (GitLab, Project) {
    let gitlab = GitLab::start();
    let project = gitlab.project("acme/shop");
    (gitlab, project)
}

#[test]
fn inside_budget_it_arms_the_judged_commit_and_a_second_run_writes_nothing() {
    let (gitlab, project) = scene();
    let request = project.change().ci(Ci::waking()).open();
    let report = gate(&gitlab, &project, &request);
    assert_eq!(report["action"], "armed", "{report:#}");
    assert_eq!(report["verdict"]["spend"]["credits"], "5");
    assert_eq!(request.armed(), Some(request.sha()));

    gitlab.take_requests();
    assert_eq!(gate(&gitlab, &project, &request)["action"], "armed");
    assert_eq!(gitlab.writes(), [""; 0]);
    request.pipeline().finish();
    assert_eq!(request.state(), "merged");
}

#[test]
fn outside_budget_it_cancels_labels_and_keeps_one_note_until_a_commit_passes() {
    let (gitlab, project) = scene();
    let request = project
        .change()
        .file(".npmrc", "a=b\n")
        .file("app/big.js", "let a;\n".repeat(500))
        .ci(Ci::waking())
        .open();
    request.arm(OWNER);
    assert_eq!(
        rules(&gate(&gitlab, &project, &request)),
        ["budget-lines", "protected-path", "outside-allowed"]
    );
    assert_eq!(
        (request.armed(), request.labels(), request.issue().labels()),
        (None, vec![LABEL.into()], vec![LABEL.into()])
    );
    let note = request.notes().remove(0).body;
    for named in ["@ada", "budget-lines", "501 lines changed, over the limit of 400", "`.npmrc`"] {
        assert!(note.contains(named), "{named} in {note}");
    }

    gitlab.take_requests();
    gate(&gitlab, &project, &request);
    assert_eq!(gitlab.writes(), [""; 0]);

    request.push(Commit::new("fix: less").delete(".npmrc").file("app/big.js", "let a;\n"));
    request.run(Ci::green());
    assert_eq!(gate(&gitlab, &project, &request)["action"], "merged");
    assert_eq!(
        (request.labels().len(), request.issue().labels().len(), request.notes().len()),
        (0, 0, 1)
    );
    assert!(request.notes()[0].body.contains("### charter: merged"));
}

#[test]
fn a_persons_change_is_left_in_silence_with_their_own_auto_merge() {
    let (gitlab, project) = scene();
    let request = project
        .change()
        .human()
        .file(".gitlab-ci.yml", "a: {script: make}\n")
        .ci(Ci::running())
        .open();
    request.arm(OWNER);
    let report = gate(&gitlab, &project, &request);
    assert_eq!((&report["action"], &report["verdict"]["actor"]), (&"left".into(), &"human".into()));
    assert_eq!(gitlab.writes(), [""; 0]);
}

#[test]
fn an_agents_pipeline_on_a_strangers_push_is_not_the_agents_work() {
    let (gitlab, project) = scene();
    let request = project.change().ci(Ci::green().by(DEVELOPER)).open();
    request.run(Ci::green().by(BUILDER));
    let report = gate(&gitlab, &project, &request);
    assert_eq!(
        (&report["action"], &report["verdict"]["actor"]),
        (&"left".into(), &"unknown".into())
    );
    assert_eq!(gitlab.merge_attempts().len(), 0);
}

#[test]
fn an_agents_paths_bound_only_what_it_pushed() {
    let charter = "version: 1\nagents: [{username: ai-builder-acme}, {username: ai-medic-acme, paths: [app/]}]\n\
                   paths: {allow: [app/, docs/]}\nevidence: {require: [junit]}\n";
    for (medics_file, action) in [("app/a.js", "merged"), ("docs/a.md", "escalated")] {
        let (gitlab, project) = scene();
        project.set_charter(charter);
        let request = project.change().file("docs/a.md", "words\n").ci(Ci::red()).open();
        request.push(Commit::new("fix: it").by(MEDIC).file(medics_file, "fixed\n"));
        request.run(Ci::green().by(MEDIC));
        assert_eq!(gate(&gitlab, &project, &request)["action"], action);
    }
}

#[test]
fn it_merges_nothing_without_a_whole_enforcing_charter() {
    for (charter, reason) in [
        (
            "version: 1\nagents: [{username: ai-builder-acme}]\n".to_owned(),
            "`paths.allow`, `evidence.require`",
        ),
        (
            format!("{}mode: observe\n", CHARTER.replace("mode: enforce\n", "")),
            "It would have merged",
        ),
    ] {
        let (gitlab, project) = scene();
        project.set_charter(&charter);
        let report = gate(&gitlab, &project, &project.change().open());
        assert_eq!(report["action"], "left");
        assert!(report["reason"].as_str().unwrap().contains(reason), "{report:#}");
        assert_eq!(gitlab.merge_attempts().len(), 0);
    }
}

#[test]
fn with_no_charter_it_does_nothing_and_with_a_broken_one_it_disarms() {
    let gitlab = GitLab::start();
    let bare = gitlab.project_with("acme/bare", &[]);
    assert_eq!(gate(&gitlab, &bare, &bare.change().open())["action"], "left");
    assert_eq!(gitlab.writes(), [""; 0]);

    let project = gitlab.project("acme/shop");
    let request = project.change().ci(Ci::waking()).open();
    gate(&gitlab, &project, &request);
    project.set_charter("version: 1\nbudget: {}\n");
    assert!(run(job(&gitlab), &project, &request, &[]).exits(2).stderr.contains("CHARTER.yml:2:1"));
    assert_eq!(request.armed(), None);
}

#[test]
fn a_dry_run_lists_the_steps_and_takes_none() {
    let (gitlab, project) = scene();
    let request = project.change().file("infra/a.tf", "a\n").open();
    let report = run(job(&gitlab), &project, &request, &["--dry-run"]).exits(1).json();
    assert_eq!(report["steps"], serde_json::json!(["label", "label-issue", "note"]));
    assert_eq!(gitlab.writes(), [""; 0]);
}

#[test]
fn one_scanners_clean_report_does_not_stand_in_for_another_that_failed() {
    let (gitlab, project) = scene();
    for other in [
        Job::new("spotbugs-sast").allow_failure().status("failed"),
        Job::scan(Scan::sast()).named("lint").reports_only(),
    ] {
        let request = project.change().ci(Ci::green().job(other)).open();
        assert_eq!(rules(&gate(&gitlab, &project, &request)), ["evidence-missing"]);
    }
}

#[test]
fn it_refuses_to_run_where_a_trigger_could_set_its_variables() {
    let (gitlab, project) = scene();
    let (request, own) = (project.change().open(), gitlab.project("acme/gate"));
    let in_own_project =
        || run(job(&gitlab).env("CI_PROJECT_ID", own.id.to_string()), &project, &request, &[]);
    own.settings(|settings| {
        (settings.triggers, settings.pipeline_variables_role) =
            (vec!["glptt-1".into()], "developer")
    });
    assert!(in_own_project().exits(2).stderr.contains("allows pipeline variables"));
    own.settings(|settings| settings.pipeline_variables_role = "no_one_allowed");
    assert_eq!(in_own_project().exits(0).json()["action"], "merged");
}
