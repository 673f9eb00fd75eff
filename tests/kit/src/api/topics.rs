//! Issues, and the notes and labels that they share with merge requests.

use serde_json::{Value, json};

use super::call::*;
use super::views;
use crate::net::message::Response;
use crate::world::notes::NOTE_LIMIT;
use crate::world::settings::Role;

pub fn route(call: &mut Call, route: &[&str]) -> Answer {
    let project = &call.world.projects[call.project];
    let (id, route) = match route {
        ["issues", iid, route @ ..] => (by_iid(&project.issues, iid)?, route),
        [_, iid, route @ ..] => (by_iid(&project.requests, iid)?, route),
        _ => return call.page(project.issues.iter().rev(), |&id| views::issue(call.world, id)),
    };
    match (call.method(), route) {
        ("GET", []) => ok(views::issue(call.world, id)),
        ("PUT", []) => update(call, id).and_then(|()| ok(views::issue(call.world, id))),
        ("GET", ["notes"]) => notes(call, id),
        ("GET", ["related_merge_requests"]) => {
            let related = call.world.requests.rows.iter().filter(|each| each.closes.contains(&id));
            call.page(related, |each| views::listed_request(call.world, each.topic.id))
        }
        ("GET", ["discussions"]) => {
            let topic = call.world.topic(id);
            call.page(topic.notes.iter().filter(|note| !note.hidden), |note| {
                let notes = [views::note(call.world, topic, note)];
                json!({"id": format!("{:040x}", note.id), "individual_note": true, "notes": notes})
            })
        }
        ("POST", ["notes"]) => match call.world.add_note(id, &call.user()?, &body(call)?) {
            Some(note) => created(note_view(call, id, note)?),
            None => Ok(Response::json(202, &json!({"commands_changes": {}}))),
        },
        (_, ["notes", note]) => one_note(call, id, note.parse().map_err(|_| missing())?),
        ("GET", ["resource_label_events"]) => {
            call.page(call.world.topic(id).label_events.iter().zip(1..), |(event, number)| {
                json!({
                    "id": number, "action": if event.added { "add" } else { "remove" },
                    "user": views::user(call.world, &event.user), "label": {"name": event.label},
                    "created_at": views::time(event.at),
                })
            })
        }
        _ => Err(no_route()),
    }
}

pub fn update(call: &mut Call, id: u64) -> Result<(), Response> {
    let user = call.user()?;
    let (mut added, mut removed) = (call.list("add_labels"), call.list("remove_labels"));
    if call.params.contains_key("labels") {
        added.extend(call.list("labels"));
        let present = call.world.topic(id).labels.iter();
        removed.extend(present.filter(|label| !added.contains(label)).cloned());
    }
    for (labels, add) in [(added, true), (removed, false)] {
        labels.iter().for_each(|label| call.world.set_label(id, &user, label, add));
    }
    if let Some(event) = call.text("state_event") {
        call.user_with(Role::Developer)?;
        call.world.set_state(id, if event == "close" { "closed" } else { "opened" }, &user);
    }
    Ok(())
}

fn notes(call: &Call, id: u64) -> Answer {
    let topic = call.world.topic(id);
    let filter = call.text("activity_filter");
    let notes = topic.notes.iter().filter(|note| match filter.as_deref() {
        Some("only_comments") => !note.system || note.hidden,
        Some("only_activity") => note.system,
        _ => true,
    });
    let mut notes: Vec<_> = notes.collect();
    if call.text("order_by").is_some_and(|order| order == "updated_at") {
        notes.sort_by_key(|note| note.updated_at);
    }
    call.page(call.sorted(notes, "desc"), |note| match note.hidden {
        true => Value::Null,
        false => views::note(call.world, topic, note),
    })
}

fn one_note(call: &mut Call, id: u64, note: u64) -> Answer {
    let (view, user) = (note_view(call, id, note)?, call.user()?);
    if call.method() == "GET" {
        return ok(view);
    }
    // A Maintainer can edit anyone's note, and it keeps its author.
    if view["system"] == true
        || (view["author"]["username"] != user && call.role() < Role::Maintainer)
    {
        return Err(forbidden());
    }
    match call.method() {
        "PUT" => {
            call.world.edit_note(id, note, &user, &body(call)?);
            ok(note_view(call, id, note).unwrap_or(view))
        }
        "DELETE" => {
            call.world.topic_mut(id).notes.retain(|each| each.id != note);
            Ok(Response::new(204, "text/plain", ""))
        }
        _ => Err(no_route()),
    }
}

fn note_view(call: &Call, id: u64, note: u64) -> Result<Value, Response> {
    let topic = call.world.topic(id);
    let note = topic.notes.iter().find(|each| each.id == note && !each.hidden);
    note.map(|note| views::note(call.world, topic, note)).ok_or_else(missing)
}

fn body(call: &Call) -> Result<String, Response> {
    let body = call.required("body")?;
    let problem = match body.chars().count() {
        _ if body.trim().is_empty() => "can't be blank",
        ..=NOTE_LIMIT => return Ok(body),
        _ => "is too long (maximum is 1000000 characters)",
    };
    Err(Response::error(400, json!({"note": [problem]})))
}
