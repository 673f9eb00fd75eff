//! Branches, tags, commits and files.

use serde_json::{Value, json};

use super::call::*;
use super::views;
use crate::net::message::{Response, wildcard};
use crate::world::settings::Role;

pub fn route(call: &mut Call, route: &[&str]) -> Answer {
    match (call.method(), route) {
        ("POST", ["tags"]) => return create_tag(call),
        ("POST", ["branches"]) => return create_branch(call),
        ("DELETE", ["branches", name]) => return delete_branch(call, name),
        ("POST", ["commits", name, "revert"]) => return revert(call, name),
        _ => {}
    }
    let project = &call.world.projects[call.project];
    let git = &project.git;
    let commit = |name: &str| {
        let name = if name == "HEAD" { &project.settings.default_branch } else { name };
        git.resolve(name).ok_or_else(|| not_found("Commit"))
    };
    let searched = |(name, _): &(&str, &str)| {
        call.text("search").is_none_or(|search| {
            let start = search.strip_prefix('^').map_or(format!("*{search}"), str::to_owned);
            wildcard(&start.strip_suffix('$').map_or(format!("{start}*"), str::to_owned), name)
        })
    };
    match (call.method(), route) {
        ("GET", ["branches"]) => call
            .page(git.refs_under("refs/heads/").filter(searched), |(name, id)| {
                branch(call, name, id)
            }),
        ("GET", ["branches", name]) => {
            ok(branch(call, name, git.branch(name).ok_or_else(|| not_found("Branch"))?))
        }
        ("GET", ["tags"]) => {
            let mut tags: Vec<_> = git.refs_under("refs/tags/").filter(searched).collect();
            tags.sort_by_key(|(_, id)| git.get(id).seconds);
            call.page(call.sorted(tags, "desc"), |(name, id)| tag(call, name, id))
        }
        ("GET", ["tags", name]) => {
            ok(tag(call, name, git.tag(name).ok_or_else(|| not_found("Tag"))?))
        }
        ("GET", ["files", path, "raw"]) => {
            let commit = commit(&call.text("ref").unwrap_or("HEAD".to_owned()))?;
            let bytes = git.read(&commit, path).ok_or_else(|| not_found("File"))?;
            Ok(Response::new(200, "text/plain", bytes).header("x-gitlab-commit-id", commit))
        }
        ("GET", ["commits", name]) => ok(views::commit(call.world, call.project, &commit(name)?)),
        ("GET", ["commits", name, "merge_requests"]) => requests_of(call, &commit(name)?),
        ("GET", ["commits", name, "refs"]) => {
            let commit = commit(name)?;
            let kinds = [("branch", "refs/heads/"), ("tag", "refs/tags/")].into_iter();
            let kinds =
                kinds.filter(|(kind, _)| call.allows("type", kind) || call.allows("type", "all"));
            let refs = kinds
                .flat_map(|(kind, prefix)| git.refs_under(prefix).map(move |each| (kind, each)));
            let holding = refs.filter(|(_, (_, tip))| git.contains(tip, &commit));
            call.page(holding, |(kind, (name, _))| json!({"type": kind, "name": name}))
        }
        _ => Err(no_route()),
    }
}

/// Those that hold the commit, or made it by a merge, a squash or a rebase.
fn requests_of(call: &Call, commit: &str) -> Answer {
    let project = &call.world.projects[call.project];
    let requests = project.requests.iter().filter(|&&id| {
        let (request, git) = (&call.world.requests[id], &project.git);
        let named =
            request.merged.iter().flat_map(|each| [&each.merge_commit, &each.squash_commit]);
        let mut made = named.flatten().chain(&request.rebased);
        let holds = || {
            git.contains(request.sha(), commit) && !git.contains(&request.version().base, commit)
        };
        call.allows("state", request.topic.state) && (made.any(|id| id == commit) || holds())
    });
    call.page(requests, |&id| views::listed_request(call.world, id))
}

fn pusher_to(call: &Call, branch: &str) -> Result<String, Response> {
    let user = call.user()?;
    call.world.may_push_to(call.project, branch, &user).then_some(user).ok_or_else(forbidden)
}

fn create_branch(call: &mut Call) -> Answer {
    let (name, start) = (call.required("branch")?, call.required("ref")?);
    let (user, git) = (pusher_to(call, &name)?, &call.world.projects[call.project].git);
    if git.branch(&name).is_some() {
        return Err(Response::error(400, "Branch already exists"));
    }
    let invalid = || Response::error(400, format!("Invalid reference name: {start}"));
    let id = git.resolve(&start).ok_or_else(invalid)?;
    call.world.move_branch(call.project, &name, &id, &user);
    created(branch(call, &name, &id))
}

fn delete_branch(call: &mut Call, name: &str) -> Answer {
    let user = pusher_to(call, name)?;
    call.world.projects[call.project].git.branch(name).ok_or_else(|| not_found("Branch"))?;
    call.world.push(call.project, name, None, &user);
    Ok(Response::new(204, "text/plain", ""))
}

/// A merge commit is reverted against its first parent, and its message names its request.
fn revert(call: &mut Call, name: &str) -> Answer {
    let onto = call.required("branch")?;
    let user = pusher_to(call, &onto)?;
    let (world, project) = (&*call.world, &call.world.projects[call.project]);
    let id = project.git.resolve(name).ok_or_else(|| not_found("Commit"))?;
    let tip = project.git.branch(&onto).ok_or_else(|| not_found("Branch"))?.clone();
    let request = project.requests.iter().map(|&each| &world.requests[each]).find(|each| {
        each.merged.as_ref().is_some_and(|merged| merged.merge_commit.as_ref() == Some(&id))
    });
    let what =
        request.map_or(format!("commit {id}"), |it| format!("merge request !{}", it.topic.iid));
    let email = world.user(&user).email.clone();
    let git = &mut call.world.projects[call.project].git;
    let (commit, by) = (git.get(&id).clone(), (&*email, &*email));
    let message = format!(
        "Revert \"{}\"\n\nThis reverts {what}",
        commit.message.lines().next().unwrap_or_default()
    );
    // Both sides get the commit as their parent, which makes it the base of their merge.
    let [ours, theirs] = [&tip, &commit.parents[0]]
        .map(|side| git.commit((*git.get(side).files).clone(), vec![id.clone()], side, by));
    let refuse = |code: &str| {
        let message = "Sorry, we cannot revert this commit automatically.";
        Response::json(400, &json!({"message": message, "error_code": code}))
    };
    let files = git.merge(&ours, &theirs).ok_or_else(|| refuse("conflict"))?;
    if files == *git.get(&tip).files {
        return Err(refuse("empty"));
    }
    let made = git.commit(files, vec![tip], &message, by);
    call.world.move_branch(call.project, &onto, &made, &user);
    created(views::commit(call.world, call.project, &made))
}

fn create_tag(call: &mut Call) -> Answer {
    call.user_with(Role::Developer)?;
    let (name, target) = (call.required("tag_name")?, call.required("ref")?);
    let git = &mut call.world.projects[call.project].git;
    if git.tag(&name).is_some() {
        return Err(Response::error(400, format!("Tag {name} already exists")));
    }
    let id = git
        .resolve(&target)
        .ok_or_else(|| Response::error(400, format!("Target {target} is invalid")))?;
    git.set_ref(&format!("refs/tags/{name}"), &id);
    created(tag(call, &name, &id))
}

fn branch(call: &Call, name: &str, id: &str) -> Value {
    let settings = &call.world.projects[call.project].settings;
    let can_push = call.user().is_ok_and(|user| call.world.may_push_to(call.project, name, &user));
    json!({
        "name": name, "commit": views::commit(call.world, call.project, id),
        "default": name == settings.default_branch, "can_push": can_push,
        "protected": settings.protected_branches.iter().any(|rule| wildcard(&rule.name, name)),
    })
}

fn tag(call: &Call, name: &str, id: &str) -> Value {
    let release = call.world.projects[call.project].releases.iter().find(|each| each.tag == name);
    json!({
        "name": name, "target": id, "commit": views::commit(call.world, call.project, id),
        "release": release.map(|each| json!({"tag_name": name, "description": each.description})),
        "message": "", "protected": false,
    })
}
