//! Releases and environments.

use serde_json::json;

use super::call::*;
use super::routes::Route;
use super::views::{self, time};
use crate::github::world::checks::id_for;

pub const ROUTES: &[Route] = &[("POST R/releases", release), ("GET R/environments", environments)];

const LONGEST_NOTES: usize = 125_000;

/// A tag that exists stays where it is, whatever `target_commitish` says.
fn release(call: &mut Call) -> Answer {
    let (tag, body) =
        (call.required("tag_name")?, call.text("body").unwrap_or_default().to_owned());
    if call.repository().releases.iter().any(|it| it.tag == tag && !it.draft) {
        return Err(invalid("Release", "tag_name", "already_exists", "tag_name already exists"));
    } else if body.chars().count() > LONGEST_NOTES {
        return Err(invalid(
            "Release",
            "body",
            "custom",
            "body is too long (maximum is 125000 characters)",
        ));
    }
    let target =
        call.text("target_commitish").unwrap_or(&call.settings().default_branch).to_owned();
    let sha = call.repository().git.tag(&tag).cloned().map_or_else(|| call.commit(&target), Ok)?;
    let (name, draft) = (call.text("name").unwrap_or(&tag).to_owned(), call.flag("draft"));
    let (url, author) = (call.world.web_url(call.project), views::user(call.world, &call.user));
    let release = call.world.add_release(call.project, &tag, &sha, &call.user, draft);
    (release.name, release.body) = (name, body);
    created(json!({
        "id": release.id, "tag_name": tag, "target_commitish": target, "name": release.name,
        "body": release.body, "draft": draft, "prerelease": false, "author": author,
        "html_url": format!("{url}/releases/tag/{tag}"), "created_at": time(release.at),
    }))
}

fn environments(call: &mut Call) -> Answer {
    let all = &call.settings().environments;
    call.counted(
        "environments",
        all.len(),
        all.iter().collect(),
        |name| json!({"id": id_for(name), "name": name}),
    )
}
