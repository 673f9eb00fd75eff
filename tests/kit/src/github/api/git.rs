//! Who may fetch and push.

use super::call::{Answer, not_found};
use crate::github::Role;
use crate::github::handles::Shared;
use crate::github::world::World;
use crate::net::git::GitCall;
use crate::net::message::{Request, Response};
use crate::repo::git_command;

pub fn answer(shared: &Shared, request: &Request, path: &str, route: &str) -> Answer {
    let call = GitCall::read(request, route).ok_or_else(not_found)?;
    let (project, user) = shared.with(|world| admit(world, request, path, call.pushing))?;
    Ok(match user {
        // Under the lock, so that the refs in memory and on disk cannot part.
        Some(user) if call.writes() => shared.change(|world| {
            let report = call.answer(|| git_command(&world.git_dir(project)));
            world.absorb_push(project, &user);
            report
        }),
        _ => call.answer(|| git_command(&shared.with(|world| world.git_dir(project)))),
    })
}

/// Git takes a token as the password of Basic authentication, under any login.
fn admit(
    world: &World,
    request: &Request,
    path: &str,
    pushing: bool,
) -> Result<(u64, Option<String>), Response> {
    let refuse = |status, text: &str| Response::new(status, "text/plain", text);
    let denied = || {
        refuse(401, "Invalid username or token.")
            .header("www-authenticate", "Basic realm=\"GitHub\"")
    };
    let project = world.follow_project(path);
    let Some((_, secret)) = request.basic_auth() else {
        let public = project.filter(|project| project.settings.public && !pushing);
        return public.map(|project| (project.id, None)).ok_or_else(denied);
    };
    let token = world.tokens.iter().find(|token| token.secret == secret).ok_or_else(denied)?;
    let project = project.filter(|project| world.role(project.id, &token.user) > Role::None);
    let project = project.ok_or_else(|| refuse(404, "Repository not found."))?;
    if pushing && (token.read_only || world.role(project.id, &token.user) < Role::Write) {
        return Err(refuse(403, "Write access to repository not granted."));
    }
    Ok((project.id, Some(token.user.clone())))
}
