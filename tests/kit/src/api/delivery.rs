//! Releases, deployments, environments and the container registry.

use serde_json::{Value, json};

use super::call::*;
use super::views;
use crate::net::message::Response;
use crate::world::records::{Deployment, Release};
use crate::world::settings::Role;
use crate::world::store::sha1;

pub fn route(call: &mut Call, route: &[&str]) -> Answer {
    let project = &call.world.projects[call.project];
    match (call.method(), route) {
        ("POST", ["releases"]) => create_release(call),
        ("GET", ["releases"]) => call
            .page(call.sorted(project.releases.iter().collect(), "desc"), |each| {
                release(call, each)
            }),
        ("GET", ["releases", tag]) => ok(release(
            call,
            project.releases.iter().find(|each| each.tag == *tag).ok_or_else(missing)?,
        )),
        ("GET", ["deployments"]) => {
            let deployments = project.deployments.iter().filter(|each| {
                call.allows("environment", &each.environment)
                    && call.allows("status", &each.status)
                    && call.within("updated", each.at)
            });
            call.page(call.sorted(deployments.collect(), "asc"), |each| deployment(call, each))
        }
        ("GET", ["deployments", id]) => {
            let found = project.deployments.iter().find(|each| each.id.to_string() == *id);
            ok(deployment(call, found.ok_or_else(missing)?))
        }
        ("GET", ["environments"]) => {
            let mut names: Vec<_> =
                project.deployments.iter().map(|each| &each.environment).collect();
            names.sort();
            names.dedup();
            names.retain(|name| call.allows("name", name));
            call.page(names, |name| environment(call, name))
        }
        ("GET", ["registry", "repositories", route @ ..]) => registry(call, route),
        _ => Err(no_route()),
    }
}

fn create_release(call: &mut Call) -> Answer {
    let (user, tag) = (call.user_with(Role::Developer)?, call.required("tag_name")?);
    let project = &call.world.projects[call.project];
    if project.releases.iter().any(|release| release.tag == tag) {
        return Err(Response::error(409, "Release already exists"));
    }
    // An existing tag is used wherever it points, and `ref` is ignored.
    let sha = project.git.tag(&tag).cloned().or_else(|| project.git.resolve(&call.text("ref")?));
    let sha = sha.ok_or_else(|| Response::error(422, "Ref is not specified"))?;
    let (name, description) = (call.text("name"), call.text("description"));
    let record = call.world.add_release(call.project, &tag, &sha, &user);
    (record.name, record.description) = (name.unwrap_or(tag), description.unwrap_or_default());
    let record = record.clone();
    created(release(call, &record))
}

fn release(call: &Call, release: &Release) -> Value {
    let url = format!("{}/-/releases/{}", call.world.web_url(call.project), release.tag);
    json!({
        "tag_name": release.tag, "name": release.name, "description": release.description,
        "created_at": views::time(release.at), "released_at": views::time(release.at),
        "author": views::user(call.world, &release.author), "upcoming_release": false,
        "commit": views::commit(call.world, call.project, &release.sha), "_links": {"self": url},
    })
}

fn deployment(call: &Call, deployment: &Deployment) -> Value {
    json!({
        "id": deployment.id, "iid": deployment.id % 1_000, "status": deployment.status,
        "sha": deployment.sha, "ref": deployment.git_ref,
        "created_at": views::time(deployment.at), "updated_at": views::time(deployment.at),
        "environment": {"name": deployment.environment},
        "user": views::user(call.world, &deployment.user),
        "deployable": deployment.job.map(|job| views::job(call.world, job)),
    })
}

fn environment(call: &Call, name: &str) -> Value {
    let deployments = &call.world.projects[call.project].deployments;
    let tiers = [
        ("prod", "production"),
        ("live", "production"),
        ("stag", "staging"),
        ("review", "development"),
    ];
    let tier = tiers.iter().find(|(hint, _)| name.contains(hint)).map_or("other", |(_, tier)| tier);
    json!({
        "id": deployments.iter().position(|each| each.environment == name).map(|index| index + 1),
        "name": name, "slug": name, "tier": tier, "state": "available",
        "external_url": format!("https://{}.example.com", name.replace('/', "-")),
    })
}

fn registry(call: &Call, route: &[&str]) -> Answer {
    let project = &call.world.projects[call.project];
    let path = |name: &str| format!("{}/{name}", project.path).trim_end_matches('/').to_owned();
    let entry = |name: &str, path: String| json!({"name": name, "location": format!("registry.example.com/{path}"), "path": path});
    let [id, "tags", route @ ..] = route else {
        return call.page(project.images.iter().zip(1..), |((name, _), id)| {
            views::with(entry(name, path(name)), json!({"id": id, "project_id": project.id}))
        });
    };
    let image = project.images.iter().zip(1..).find(|(_, each)| Ok(*each) == id.parse::<u64>());
    let ((image, tags), _) = image.ok_or_else(missing)?;
    let tag = |tag: &str| entry(tag, format!("{}:{tag}", path(image)));
    match route {
        [] => call.page(tags, |name| tag(name)),
        [name] if tags.iter().any(|tag| tag == name) => {
            let digest = format!("sha256:{}", &sha1(name.as_bytes()).repeat(2)[..64]);
            ok(views::with(tag(name), json!({"digest": digest})))
        }
        _ => Err(not_found("Tag")),
    }
}
