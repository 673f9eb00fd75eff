use crate::forge::{Forge, Number, Project, SessionId};
use crate::gitlab::TokenKind;
use crate::gitlab::duo::{flows::NewSession, links::LinkKind};
use crate::http::{ApiError, Failure};
use charter_testkit::{self as kit, Checkpoint, Link, SONNET, Session};

use super::{Scene, shown};

impl Scene {
    fn settings_on_gitlab(&self) -> Project {
        self.client.project(&self.id.project.into()).unwrap()
    }
}

#[test]
fn sessions_are_found_by_gitlabs_links() {
    let scene = Scene::new();
    let (client, builder) = (&scene.client, SessionId(scene.request.sessions()[0].id));
    let found =
        client.merge_request_sessions(&scene.settings_on_gitlab(), scene.id.number).unwrap();
    assert_eq!((found[0].session, found[0].kind), (builder, LinkKind::Created));
    let issue = &client.closed_issues(scene.id).unwrap()[0];
    assert_eq!(client.issue_sessions(issue).unwrap()[0].session, builder);

    let session = client.session(builder).unwrap();
    assert!(session.status.is_finished() && session.latest_checkpoint().is_some());
    assert_eq!(session.project(), Some(scene.id.project));
}

#[test]
fn an_older_server_links_fewer_sessions() {
    let scene = Scene::new();
    scene.request.add_session(Session::finished(2).link(Link::Source));
    for (version, count) in [(kit::Version::V18, 1), (kit::Version::V17, 0)] {
        scene.server.server(|server| server.version = version);
        let found =
            scene.client.merge_request_sessions(&scene.settings_on_gitlab(), scene.id.number);
        assert_eq!(found.unwrap().len(), count);
    }
}

#[test]
fn no_access_is_not_no_session() {
    let scene = Scene::new();
    let project = scene.settings_on_gitlab();
    let bot = scene.client_with(TokenKind::Access, kit::GATE_TOKEN);
    let error = bot.merge_request_sessions(&project, scene.id.number).unwrap_err();
    assert!(error.is_denied() && shown(error).contains("CHARTER_DUO_TOKEN"));
    assert!(bot.session(SessionId(scene.request.sessions()[0].id)).unwrap_err().is_denied());
    assert!(scene.client.session(SessionId(404)).unwrap_err().is_denied());

    let bare = Number(scene.project.change().no_session().open().iid);
    assert!(scene.client.merge_request_sessions(&project, bare).unwrap().is_empty());
}

#[test]
fn every_checkpoint_is_read() {
    let scene = Scene::new();
    let checkpoints: Vec<_> = (1..=12).map(|n| Checkpoint::new().calls("a", n, SONNET)).collect();
    let id = SessionId(scene.project.session(Session::of(checkpoints)).id);
    scene.server.on("POST */graphql").nth(2).fail(503);
    let mut read = Vec::new();
    let each = |checkpoint: &str| {
        read.push(checkpoint.to_owned());
        Ok::<_, ApiError>(())
    };
    scene.client.each_checkpoint(id, each).unwrap();
    assert!(Some(read[0].as_str()) == scene.client.session(id).unwrap().latest_checkpoint());
    read.dedup();
    assert_eq!(read.len(), 12);
}

#[test]
fn a_flow_whose_answer_was_lost_is_not_started_again() {
    let Scene { server, client, id, project, .. } = Scene::new();
    project.enable_flow("Medic", kit::MEDIC);
    let item = client.catalog_items(id.project).unwrap().remove(0);
    assert_eq!(item.name, "Medic");
    let start = NewSession {
        project: id.project,
        consumer_id: item.consumer_id,
        goal: "repair",
        merge_request: id.number,
        source_branch: None,
    };
    server.on("POST */workflows").fail_for(429, 0);
    server.on("POST */workflows").lose_answer();
    assert_eq!(client.start_session(start).unwrap_err().failure, Some(Failure::AnswerLost));
    assert_eq!(project.started_flows().len(), 1);
    assert_eq!(client.start_session(start).unwrap().0, project.started_flows()[1].id);
}
