use charter_testkit::*;
use serde_json::json;

use super::{gate, job, rules, run};

fn scene() -> (GitLab, Project) {
    let gitlab = GitLab::start();
    let project = gitlab.project("acme/shop");
    (gitlab, project)
}

#[test]
fn calls_are_counted_through_compaction() {
    let (gitlab, project) = scene();
    let before = Checkpoint::new().calls("builder", 30, SONNET);
    let after = before.clone().compact("builder", SONNET).calls("builder", 2, SONNET);
    let request = project.change().session(Session::of([before, after])).open();
    assert_eq!(gate(&gitlab, &project, &request)["verdict"]["spend"]["calls"], 33);
}

#[test]
fn a_description_adds_a_session_and_replaces_none() {
    let (gitlab, project) = scene();
    let (cheap, elsewhere) = (
        project.session(Session::finished(1)),
        gitlab.project("acme/other").session(Session::finished(7)),
    );
    let request = project
        .change()
        .description(&format!("[Session]({}) {}", cheap.url(), elsewhere.url()))
        .open();
    assert_eq!(gate(&gitlab, &project, &request)["verdict"]["spend"]["calls"], 17);
}

#[test]
fn a_running_session_is_not_merged_on() {
    let (gitlab, project) = scene();
    let request = project.change().session(Session::running(3)).open();
    assert_eq!(gate(&gitlab, &project, &request)["action"], "waiting");
    request.sessions()[0].finish(200);
    assert!(rules(&gate(&gitlab, &project, &request)).contains(&"budget-credits"));
}

#[test]
fn no_session_an_archived_one_or_no_access_is_unknown_not_zero() {
    let (gitlab, project) = scene();
    for change in
        [project.change().no_session(), project.change().session(Session::finished(1).archived())]
    {
        assert_eq!(rules(&gate(&gitlab, &project, &change.open())), ["spend-unknown"]);
    }
    let report =
        run(job(&gitlab).env("CHARTER_DUO_TOKEN", ""), &project, &project.change().open(), &[])
            .exits(1)
            .json();
    assert!(
        report["verdict"]["breaches"][0]["remedy"].as_str().unwrap().contains("CHARTER_DUO_TOKEN"),
        "{report:#}"
    );
}

#[test]
fn one_agents_session_does_not_cover_for_another() {
    let (gitlab, project) = scene();
    let request = project.change().open();
    request.push(Commit::new("fix: more").by(MEDIC).file("app/more.js", "let more;\n"));
    request.run(Ci::green().by(MEDIC));
    assert_eq!(rules(&gate(&gitlab, &project, &request)), ["spend-unknown"]);
}

#[test]
fn a_trailer_leads_to_the_log_in_a_job_of_this_project_only() {
    let (gitlab, project) = scene();
    let usage = json!({"input_tokens": 1_000_000, "output_tokens": 0});
    let log = json!({"type": "assistant", "sessionId": "s", "parentUuid": null, "message": {"id": "m", "model": SONNET, "stop_reason": "end_turn", "usage": usage}});
    let agent_job = |project: &Project| {
        project
            .run("main", Ci::of([Job::new("agent").artifact("log.jsonl", format!("{log}\n"))]))
            .job_url("agent")
    };
    let opened_with = |url: String| {
        let commit =
            Commit::new(&format!("feat: add\n\nCharter-Usage: {url}")).file("docs/a.md", "words\n");
        gate(&gitlab, &project, &project.change().commit(commit).no_session().open())
    };
    assert_eq!(rules(&opened_with(agent_job(&gitlab.project("acme/other")))), ["spend-unknown"]);
    let verdict = &opened_with(agent_job(&project))["verdict"];
    assert_eq!(
        (&verdict["spend"]["usd"], &verdict["cost"]["lines"][0]["standing"]),
        (&json!("2"), &json!("reported"))
    );
}

#[test]
fn running_an_agents_job_again_adds_to_the_spend() {
    let (gitlab, project) = scene();
    let agent = |id: &str| {
        let usage = json!({"input_tokens": 1_000_000, "output_tokens": 0});
        let log = json!({"type": "assistant", "sessionId": id, "parentUuid": null, "message": {"id": id, "model": SONNET, "stop_reason": "end_turn", "usage": usage}});
        Job::new("agent").artifact("log.jsonl", format!("{log}\n"))
    };
    let request = project.change().no_session().ci(Ci::green().job(agent("first"))).open();
    request.run(Ci::green().job(agent("second"))).add_job(agent("third"));
    assert_eq!(gate(&gitlab, &project, &request)["verdict"]["spend"]["usd"], "6");

    let task = project.run("main", Ci::of([agent("fourth")]));
    task.add_job(agent("fifth"));
    let message = format!("feat: add\n\nCharter-Usage: {}", task.job_url("agent"));
    let commit = Commit::new(&message).file("docs/a.md", "words\n");
    let request = project.change().commit(commit).no_session().open();
    assert_eq!(gate(&gitlab, &project, &request)["verdict"]["spend"]["usd"], "4");
}

#[test]
fn carbon_counts_retried_and_child_jobs_and_earlier_pipelines() {
    let (gitlab, project) = scene();
    project.set_charter("version: 1\nagents: [{username: ai-builder-acme}]\ncarbon: {wh_per_call: 2.8, model_grid: 432, model_embodied_g_per_kwh: 0, ci_grid: 579}\n");
    let request = project.change().ci(Ci::of([Job::new("test").seconds(1000.0)])).open();
    let pipeline = request.run(
        Ci::of([Job::new("test").seconds(500.0).status("failed")])
            .child("more", Ci::of([Job::new("lint").seconds(95.0)])),
    );
    pipeline.add_job(Job::new("test").seconds(400.0));
    assert_eq!(gate(&gitlab, &project, &request)["verdict"]["carbon"]["g"], 21.55);
}

#[test]
fn code_review_has_a_flat_price_with_or_without_its_checkpoints() {
    let (gitlab, project) = scene();
    let review = Session::finished(40).definition("code_review/v1").link(Link::Source);
    for review in [review.clone(), review.archived()] {
        let request = project.change().session(Session::finished(16)).open();
        request.add_session(review);
        assert_eq!(gate(&gitlab, &project, &request)["verdict"]["spend"]["credits"], "5.25");
    }
}

fn sessions_without_a_call() -> [Session; 3] {
    [
        Session::of([Checkpoint::new()]).status("failed"),
        Session::of([]).status("failed"),
        Session::of([]).status("stopped"),
    ]
    .map(|session| session.link(Link::Source))
}

#[test]
fn a_session_that_made_no_call_does_not_block_the_retry() {
    let (gitlab, project) = scene();
    let request = project.change().session(Session::finished(16)).open();
    sessions_without_a_call().into_iter().for_each(|session| _ = request.add_session(session));
    let verdict = &gate(&gitlab, &project, &request)["verdict"];
    assert_eq!([&verdict["outcome"], &verdict["spend"]["credits"]], ["pass", "5"]);
}

#[test]
fn a_session_that_made_no_call_does_not_pass_for_the_work() {
    let (gitlab, project) = scene();
    for session in sessions_without_a_call() {
        let request = project.change().no_session().open();
        request.issue().add_session(session);
        assert_eq!(rules(&gate(&gitlab, &project, &request)), ["spend-unknown"]);
    }
}

#[test]
fn a_session_that_ran_and_shows_no_checkpoint_is_unknown() {
    let (gitlab, project) = scene();
    for lost in [
        Session::of([]),
        Session::of([]).status("stopped"),
        Session::of([]).status("failed").archived(),
    ] {
        let request = project.change().session(lost).open();
        request.add_session(Session::finished(1));
        assert_eq!(rules(&gate(&gitlab, &project, &request)), ["spend-unknown"]);
    }
}

#[test]
fn a_jobs_log_that_has_no_end_is_not_merged_on() {
    let (gitlab, project) = scene();
    let usage = json!({"input_tokens": 1_000_000, "output_tokens": 0});
    let reply = json!({"type": "assistant", "session_id": "s", "message": {"id": "m", "model": SONNET, "usage": usage}});
    let mut running = Checkpoint::new().calls("builder", 1, SONNET).json();
    running["channel_values"]["status"] = json!("Execution");
    for log in [reply, running] {
        let agent = Job::new("agent").artifact("log.jsonl", format!("{log}\n"));
        let request = project.change().no_session().ci(Ci::green().job(agent)).open();
        let report = gate(&gitlab, &project, &request);
        assert_eq!((rules(&report), request.state()), (vec!["spend-unknown"], "opened"));
        assert_eq!(report["verdict"]["cost"]["at_least"], true);
    }
}
