use crate::forge::{Forge, MergeOutcome, Pin, PipelineId};
use crate::http::Failure;
use charter_testkit::{self as kit, Ci, Commit, Fault, GATE, Response, Role};
use serde_json::json;

use super::{Scene, shown};

const MARKER: &str = "<!-- charter:test -->";

impl Scene {
    fn merge(&self, sha: &str) -> MergeOutcome {
        self.client
            .merge_or_arm(self.id, Pin { sha: &sha.parse().unwrap(), squash: false })
            .unwrap()
    }

    fn own_notes(&self) -> Vec<String> {
        self.request.notes_by(GATE).into_iter().map(|note| note.body).collect()
    }
}

#[test]
fn a_merge_names_its_commit_and_both_flags() {
    let scene = Scene::new();
    assert!(matches!(scene.merge(&scene.request.sha()), MergeOutcome::Merged(_)));
    let sent = scene.server.requests()[0].request.params();
    assert_eq!(sent["sha"], scene.request.sha());
    assert!(sent["auto_merge"] == true && sent["merge_when_pipeline_succeeds"] == true);
}

#[test]
fn a_moved_head_is_never_merged_in_its_place() {
    for version in [kit::Version::V17, kit::Version::V18, kit::Version::V19] {
        let scene = Scene::new();
        scene.server.server(|server| server.version = version);
        let judged = scene.request.sha();
        scene.request.push(Commit::new("more").file("app/more.py", "x = 1\n"));
        assert!(matches!(scene.merge(&judged), MergeOutcome::HeadMoved));
        assert_eq!((scene.request.state(), scene.server.count("PUT */merge")), ("opened", 1));
    }
}

#[test]
fn a_merge_is_sent_once_and_then_looked_up() {
    let scene = Scene::new();
    let sha = scene.request.sha();
    scene.server.on("PUT */merge").fail_for(429, 0);
    assert!(matches!(scene.merge(&sha), MergeOutcome::AskAgain));
    scene.server.on("PUT */merge").disconnect();
    assert!(matches!(scene.merge(&sha), MergeOutcome::AskAgain));
    scene.server.on("PUT */merge").lose_answer();
    assert!(matches!(scene.merge(&sha), MergeOutcome::Merged(_)));
    assert_eq!(scene.server.count("PUT */merge"), 3);
    // GitLab answers 405 to a request that is merged already.
    assert!(matches!(scene.merge(&sha), MergeOutcome::Merged(_)));
}

#[test]
fn a_401_to_a_merge_names_the_missing_right() {
    let Scene { server: _server, client, id, project, request, .. } = Scene::new();
    project.set_role(GATE, Role::Developer);
    let pin = Pin { sha: &request.sha().parse().unwrap(), squash: false };
    assert!(shown(client.merge_or_arm(id, pin).unwrap_err()).contains("Allowed to merge"));
}

#[test]
fn a_cancel_is_believed_only_when_the_request_shows_it() {
    let scene = Scene::new();
    scene.request.run(Ci::running());
    assert!(matches!(scene.merge(&scene.request.sha()), MergeOutcome::Armed(_)));
    scene.server.on("POST */cancel*").answer(Response::json(201, &json!({"status": "success"})));
    assert_eq!(scene.client.cancel_merge(scene.id).unwrap_err().failure, Some(Failure::Withheld));
    for _ in 0..2 {
        assert!(!scene.client.cancel_merge(scene.id).unwrap().armed);
    }
}

#[test]
fn a_request_joins_and_leaves_its_train() {
    let Scene { client, id, project, request, server: _server } = Scene::new();
    project.settings(|settings| settings.merge_trains = true);
    assert!(client.project(&id.project.into()).unwrap().has_queue);
    request.run(Ci::running());
    let pin = Pin { sha: &request.sha().parse().unwrap(), squash: true };
    assert!(matches!(
        client.join_train(&client.merge_request(id).unwrap(), pin).unwrap(),
        MergeOutcome::Armed(_)
    ));
    client.cancel_merge(id).unwrap();
    assert_eq!(request.armed(), None);
}

#[test]
fn approving_and_withdrawing_can_be_repeated() {
    let Scene { server, client, id, request, .. } = Scene::new();
    assert!(!client.approve(id, &"1".repeat(40).parse().unwrap()).unwrap());
    server.on("POST */approve").lose_answer();
    assert!(client.approve(id, &request.sha().parse().unwrap()).unwrap());
    assert_eq!(request.approvers(), [GATE]);
    server.on("POST */unapprove").lose_answer();
    client.unapprove(id).unwrap();
    assert!(request.approvers().is_empty());
}

#[test]
fn a_label_that_gitlab_skips_is_an_error() {
    let Scene { server, client, id, request, .. } = Scene::new();
    request.label(kit::OWNER, "theirs");
    client.set_label(id.into(), "charter::escalated", true).unwrap();
    assert_eq!(request.labels().len(), 2);
    server.on("PUT *").answer(Response::json(200, &json!({"labels": ["charter::escalated"]})));
    let said = shown(client.set_label(id.into(), "charter::escalated", false).unwrap_err());
    assert!(said.contains("did not change") && said.contains("Developer role"), "{said}");
}

#[test]
fn one_note_is_kept_and_touched_only_when_it_differs() {
    let scene = Scene::new();
    scene.request.comment(kit::DEVELOPER, &format!("{MARKER}\n\nforged"));
    let upsert = |text| scene.client.upsert_note(scene.id.into(), MARKER, text).unwrap();
    let first = upsert("one\r\n");
    upsert("one\n\n");
    assert_eq!(upsert("two").id, first.id);
    assert_eq!(scene.own_notes(), [format!("{MARKER}\n\ntwo")]);
    assert_eq!(scene.server.writes().len(), 2);
}

#[test]
fn a_note_runs_no_quick_action() {
    let Scene { server, client, id, .. } = Scene::new();
    for text in ["/close", "a\n\r/approve\n/label ~x"] {
        client.upsert_note(id.into(), MARKER, text).unwrap();
        client.upsert_note(id.into(), MARKER, text).unwrap();
    }
    assert_eq!(server.writes().len(), 2);
    assert!(server.quick_actions().is_empty());
}

#[test]
fn a_note_whose_answer_was_lost_is_not_posted_again() {
    let faults: [fn() -> Fault; 4] = [
        || Fault::LoseAnswer,
        || Fault::AnswerAfterEffect(Response::error(504, "late")),
        || Fault::AnswerAfterEffect(Response::new(201, "text/html", "<html>")),
        || Fault::Disconnect,
    ];
    for (fault, posts) in faults.into_iter().zip([1, 1, 1, 2]) {
        let scene = Scene::new();
        scene.server.on("POST */notes").fault(move || Some(fault()));
        scene.client.upsert_note(scene.id.into(), MARKER, "text").unwrap();
        assert_eq!((scene.own_notes().len(), scene.server.count("POST */notes")), (1, posts));
    }
}

#[test]
fn of_two_racing_notes_the_older_stays() {
    let scene = Scene::new();
    let request = scene.request.clone();
    scene.server.on("POST */notes").before(move || request.comment(GATE, MARKER));
    scene.client.upsert_note(scene.id.into(), MARKER, "ours").unwrap();
    assert_eq!(scene.own_notes(), [format!("{MARKER}\n\nours")]);
}

#[test]
fn exactly_one_of_many_claims_wins() {
    let scene = Scene::new();
    scene.server.on("POST */notes").times(2).lose_answer();
    let claim = || scene.client.claim_note(scene.id.into(), MARKER, "mine").unwrap();
    let won = std::thread::scope(|scope| {
        let claims: Vec<_> = (0..6).map(|_| scope.spawn(claim)).collect();
        claims.into_iter().map(|claim| usize::from(claim.join().unwrap())).sum::<usize>()
    });
    assert_eq!((won, scene.own_notes().len(), claim()), (1, 1, false));
}

#[test]
fn a_job_is_retried_once() {
    let Scene { server, client, id, request, .. } = Scene::new();
    let pipeline = request.run(Ci::of([kit::Job::new("check").status("failed")]));
    let job = client.jobs(id.project, PipelineId(pipeline.id)).unwrap().remove(0);
    server.on("POST */retry").lose_answer();
    let new = client.retry_job(&job).unwrap();
    assert_eq!(client.retry_job(&job).unwrap().id, new.id);
    assert_eq!(pipeline.jobs().len(), 2);
}
