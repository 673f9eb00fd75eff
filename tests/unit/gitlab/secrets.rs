use crate::forge::Forge;
use crate::gitlab::{ApiUrl, Token, TokenKind};
use crate::http::Failure;
use charter_testkit::{self as kit, DUO_TOKEN, GATE_TOKEN, Response};
use serde_json::json;

use super::{Scene, shown};

#[test]
fn a_token_that_the_server_repeats_is_hidden() {
    let Scene { server, client, id, request, .. } = Scene::new();
    let padding = "x".repeat(390);
    for answer in [
        Response::error(400, format!("bad {GATE_TOKEN} or {DUO_TOKEN}")),
        Response::new(403, "text/plain", format!("{padding}{GATE_TOKEN}")),
        Response::json(200, &json!({"iid": GATE_TOKEN})),
        Response::redirect(302, &format!("{}/?token={GATE_TOKEN}", server.cdn_url())),
    ] {
        server.on("*").answer(answer);
        let error = client.merge_request(id).unwrap_err();
        assert!(!format!("{error:?}").contains("standin-"), "{error:?}");
    }
    request.comment(kit::OWNER, &format!("pasted {GATE_TOKEN}"));
    assert_eq!(client.thread(id.into()).unwrap().comments.last().unwrap().body, "pasted [hidden]");
    assert!(!format!("{client:?}").contains("standin-"));
}

#[test]
fn neither_a_redirect_nor_a_link_leads_to_another_host() {
    let Scene { server, client, id, request, .. } = Scene::new();
    server.on("*").answer(Response::redirect(302, &format!("{}/api/v4/user", server.cdn_url())));
    assert!(shown(client.merge_request(id).unwrap_err()).contains("redirects to"));

    request.comment(kit::OWNER, "on the first real page");
    let link = format!("<{}/notes?page=1>; rel=\"next\"", server.cdn_url());
    server.on("*").answer(Response::json(200, &json!([])).header("link", link));
    assert!(
        client
            .thread(id.into())
            .unwrap()
            .comments
            .iter()
            .any(|note| note.body == "on the first real page")
    );
    assert!(server.cdn_requests().is_empty());
}

#[test]
fn a_write_follows_no_redirect() {
    let Scene { server, client, id, .. } = Scene::new();
    server.on("PUT *").answer(Response::redirect(307, &format!("{}/user", server.api_url())));
    assert_eq!(
        client.set_label(id.into(), "a", true).unwrap_err().failure,
        Some(Failure::Unusable)
    );
    assert_eq!(server.requests().len(), 1);
}

#[test]
fn a_pasted_token_is_trimmed_and_a_broken_one_is_not_quoted() {
    let scene = Scene::new();
    let client = scene.client_with(TokenKind::Access, &format!("\u{feff} {GATE_TOKEN}\r\n"));
    assert_eq!(client.current_user().unwrap().username.as_str(), kit::GATE);
    let error = Token::new(TokenKind::Duo, "secret\nsecond").unwrap_err().to_string();
    assert!(error.contains("CHARTER_DUO_TOKEN") && !error.contains("secret"), "{error}");
}

#[test]
fn the_address_may_be_typed_in_several_ways_but_holds_no_password() {
    for typed in ["https://example.com/lab", " https://EXAMPLE.com/lab/api/v4/\n"] {
        assert_eq!(
            typed.parse::<ApiUrl>().unwrap().join("api/v4").as_str(),
            "https://example.com/lab/api/v4"
        );
    }
    for typed in ["https://a:secret@example.com", "https://example.com?t=secret", "secret"] {
        assert!(!typed.parse::<ApiUrl>().unwrap_err().to_string().contains("secret"));
    }
}
