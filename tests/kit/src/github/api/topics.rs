//! Writes to pull requests and issues.

use serde_json::{Value, json};

use super::call::*;
use super::routes::Route;
use super::views::{self, time};
use crate::github::world::checks::id_for;
use crate::github::world::records::{COMMENT, Pull, REVIEW};
use crate::net::message::Response;

pub const ROUTES: &[Route] = &[
    ("POST R/pulls", open),
    ("PUT R/pulls/{pull_number}/merge", merge),
    ("POST R/pulls/{pull_number}/reviews", review),
    ("PUT R/pulls/{pull_number}/reviews/{review_id}/dismissals", dismiss),
    ("POST R/issues/{issue_number}/labels", add_labels),
    ("DELETE R/issues/{issue_number}/labels/{name}", remove_label),
    ("GET R/issues/{issue_number}/comments", comments),
    ("POST R/issues/{issue_number}/comments", comment),
    ("PATCH R/issues/comments/{comment_id}", edit_comment),
    ("DELETE R/issues/comments/{comment_id}", delete_comment),
];

const LONGEST_BODY: usize = 65_536;
const LONGEST_LABEL: usize = 50;

fn topic(call: &Call) -> Result<u64, Response> {
    Ok(call.world.find_topic(call.project, call.id("issue_number")?).ok_or_else(not_found)?.id)
}

fn pull(call: &Call) -> Result<u64, Response> {
    let topic = call.world.find_topic(call.project, call.id("pull_number")?);
    Ok(topic.filter(|it| it.pull.is_some()).ok_or_else(not_found)?.id)
}

fn body(call: &Call, resource: &str) -> Result<String, Response> {
    let body = call.text("body").unwrap_or_default();
    if body.chars().count() > LONGEST_BODY {
        return Err(invalid(
            resource,
            "body",
            "unprocessable",
            "Body is too long (maximum is 65536 characters)",
        ));
    } else if body.trim().is_empty() && resource == COMMENT {
        return Err(invalid(resource, "body", "unprocessable", "Body cannot be blank"));
    }
    Ok(body.to_owned())
}

fn open(call: &mut Call) -> Answer {
    let (title, base, body) =
        (call.required("title")?, call.required("base")?, body(call, "Issue")?);
    let branch = call.required("head")?.rsplit(':').next().unwrap_or_default().to_owned();
    let git = &call.repository().git;
    let tip = |field, name| {
        git.branch(name).ok_or_else(|| invalid("PullRequest", field, "invalid", "no such branch"))
    };
    let (head, base_tip) = (tip("head", &branch)?.clone(), tip("base", &base)?);
    let refuse = |message: String| Err(invalid("PullRequest", "base", "custom", &message));
    if git.contains(base_tip, &head) {
        return refuse(format!("No commits between {base} and {branch}"));
    }
    if call
        .world
        .pulls(call.project)
        .any(|(it, pull)| it.state == "open" && (&pull.branch, &pull.base) == (&branch, &base))
    {
        return refuse(format!(
            "A pull request already exists for {}:{branch}.",
            call.repository().owner()
        ));
    }
    let pull = Pull {
        branch,
        head,
        base,
        pusher: call.user.clone(),
        draft: call.flag("draft"),
        ..Pull::default()
    };
    let world = &mut *call.world;
    let id = world.add_topic(call.project, &title, &call.user);
    world.topics[id].body = body;
    world.open_pull(id, pull);
    let (topic, pull) = (&world.topics[id], world.pull(id));
    created(json!({
        "id": id, "number": topic.number, "html_url": world.topic_url(id), "state": "open",
        "title": title, "body": topic.body, "draft": pull.draft, "user": views::user(world, &call.user),
        "head": {"ref": pull.branch, "sha": pull.head}, "base": {"ref": pull.base, "sha": pull.base_sha},
    }))
}

fn merge(call: &mut Call) -> Answer {
    let id = pull(call)?;
    let sha = call
        .world
        .ask_to_merge(id, &call.user, &call.params)
        .map_err(|(status, why)| error(status, &why))?;
    ok(json!({"sha": sha, "merged": true, "message": "Pull Request successfully merged"}))
}

fn review(call: &mut Call) -> Answer {
    let (id, body) = (pull(call)?, body(call, REVIEW)?);
    let state = match call.text("event") {
        Some("APPROVE") => "APPROVED",
        Some("REQUEST_CHANGES") => "CHANGES_REQUESTED",
        _ => "COMMENTED",
    };
    if state != "COMMENTED" && call.world.topics[id].author == call.user {
        let errors = ["Review Can not approve your own pull request"];
        return Err(Response::json(
            422,
            &json!({"message": "Unprocessable Entity", "errors": errors}),
        ));
    }
    let commit = call.commit(call.text("commit_id").unwrap_or(&call.world.pull(id).head))?;
    let review = call.world.add_review(id, &call.user, state);
    (review.commit, review.body) = (commit, body);
    let review = review.id;
    ok(review_view(call, id, review))
}

fn dismiss(call: &mut Call) -> Answer {
    let (id, review, _) = (pull(call)?, call.id("review_id")?, call.required("message")?);
    let state = call.world.topics[id]
        .events(REVIEW)
        .find(|it| it.id == review)
        .ok_or_else(not_found)?
        .state;
    if matches!(state, "DISMISSED" | "COMMENTED") {
        return Err(error(
            422,
            &format!("Can not dismiss a {} pull request review", state.to_lowercase()),
        ));
    }
    call.world.dismiss_review(id, review, &call.user);
    ok(review_view(call, id, review))
}

fn review_view(call: &mut Call, topic: u64, id: u64) -> Value {
    let review = call.world.event_mut(topic, id).clone();
    json!({
        "id": id, "user": views::user(call.world, &review.author), "body": review.body,
        "state": review.state, "commit_id": review.commit, "submitted_at": time(review.created_at),
    })
}

fn labels(call: &Call, topic: u64) -> Answer {
    ok(call.world.topics[topic]
        .labels
        .iter()
        .map(|name| json!({"id": id_for(name), "name": name}))
        .collect())
}

/// A label that the repository lacks is made.
fn add_labels(call: &mut Call) -> Answer {
    let id = topic(call)?;
    let names = call.params.get("labels").and_then(Value::as_array).into_iter().flatten();
    let names: Vec<_> = names.filter_map(Value::as_str).collect();
    if names.is_empty() || names.iter().any(|name| name.chars().count() > LONGEST_LABEL) {
        return Err(invalid("Label", "name", "invalid", "name is invalid"));
    }
    for name in names {
        call.world.set_label(id, &call.user, name, true);
    }
    labels(call, id)
}

fn remove_label(call: &mut Call) -> Answer {
    let (id, name) = (topic(call)?, call.arg("name").to_owned());
    match call.world.set_label(id, &call.user, &name, false) {
        true => labels(call, id),
        false => Err(error(404, "Label does not exist")),
    }
}

fn comments(call: &mut Call) -> Answer {
    let topic = topic(call)?;
    let ids = Vec::from_iter(call.world.topics[topic].events(COMMENT).map(|it| it.id));
    let views = ids.into_iter().map(|id| comment_view(call, topic, id)).collect();
    call.page(views, |view| view)
}

fn comment(call: &mut Call) -> Answer {
    let (topic, body) = (topic(call)?, body(call, COMMENT)?);
    let id = call.world.add_comment(topic, &call.user, &body);
    created(comment_view(call, topic, id))
}

/// The comment in the path, after the issue or pull request that has it.
fn find_comment(call: &Call) -> Result<(u64, u64), Response> {
    let id = call.id("comment_id")?;
    let has_it = |topic: &&u64| call.world.topics[**topic].events(COMMENT).any(|it| it.id == id);
    Ok((*call.repository().topics.iter().find(has_it).ok_or_else(not_found)?, id))
}

fn edit_comment(call: &mut Call) -> Answer {
    let ((topic, id), body) = (find_comment(call)?, body(call, COMMENT)?);
    call.world.edit_comment(topic, id, &call.user, &body);
    ok(comment_view(call, topic, id))
}

fn delete_comment(call: &mut Call) -> Answer {
    let (topic, id) = find_comment(call)?;
    call.world.delete_comment(topic, id);
    Ok(Response { status: 204, headers: Vec::new(), body: Vec::new() })
}

fn comment_view(call: &mut Call, topic: u64, id: u64) -> Value {
    let comment = call.world.event_mut(topic, id).clone();
    json!({
        "id": id, "body": comment.body, "user": views::user(call.world, &comment.author),
        "html_url": format!("{}#issuecomment-{id}", call.world.topic_url(topic)),
        "performed_via_github_app": comment.via.map(|app| json!({"id": id_for(&app), "slug": app})),
        "created_at": time(comment.created_at),
        "updated_at": time(comment.edited.map_or(comment.created_at, |(_, at)| at)),
    })
}
