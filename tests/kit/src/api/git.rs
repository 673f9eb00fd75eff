//! Who may fetch and push.

use std::process::Command;

use super::auth;
use super::call::{Answer, no_route};
use crate::handles::Shared;
use crate::net::git::GitCall;
use crate::net::message::{Request, Response};
use crate::repo::git_command;
use crate::world::World;
use crate::world::records::Token;
use crate::world::settings::Role;

pub fn answer(shared: &Shared, request: &Request, path: &str, route: &str) -> Answer {
    let call = GitCall::read(request, route).ok_or_else(no_route)?;
    let (project, token) = shared.with(|world| admit(world, request, path, call.pushing))?;
    Ok(match token {
        // Under the lock, so that the refs in memory and on disk cannot part.
        Some(token) if call.writes() => shared.change(|world| {
            let report = call.answer(|| git_with_push_rules(world, project));
            world.absorb_push(project, &token.user);
            report
        }),
        _ => call.answer(|| git_command(&shared.with(|world| world.git_dir(project)))),
    })
}

/// Git takes tokens only as the password of Basic authentication.
fn admit(
    world: &World,
    request: &Request,
    path: &str,
    pushing: bool,
) -> Result<(u64, Option<Token>), Response> {
    let refuse = |status, text: &str| Response::new(status, "text/plain", text);
    let denied = || {
        refuse(401, "HTTP Basic: Access denied.")
            .header("www-authenticate", "Basic realm=\"GitLab\"")
    };
    let project = world.find_project(path);
    if request.header("authorization").is_none() {
        let public = project.filter(|project| project.settings.public && !pushing);
        return public.map(|project| (project.id, None)).ok_or_else(denied);
    }
    let (login, secret) = request.basic_auth().ok_or_else(denied)?;
    let enough = |scope: &String| match &**scope {
        "api" | "write_repository" => true,
        scope => scope == "read_repository" && !pushing,
    };
    let token =
        world.tokens.iter().find(|token| token.secret == secret && !auth::has_expired(token));
    let token = token.filter(|token| match token.job {
        Some(_) => login == "gitlab-ci-token",
        None => token.scopes.iter().any(enough),
    });
    let token = token.ok_or_else(denied)?;
    let project = project.filter(|project| auth::admit(world, Some(token), project.id).is_ok());
    let project = project.ok_or_else(|| refuse(404, "The project could not be found."))?;
    let role = world.role(project.id, &token.user);
    let allowed = match pushing {
        true => role >= Role::Developer && token.job.is_none(),
        false => role >= Role::Reporter || project.settings.public,
    };
    if allowed {
        Ok((project.id, Some(token.clone())))
    } else {
        Err(refuse(403, "You are not allowed to do that."))
    }
}

fn git_with_push_rules(world: &mut World, project: u64) -> Command {
    let mut git = git_command(&world.git_dir(project));
    if world.projects[project].settings.push_rule_members_only {
        let host = world.url.split(['/', ':']).nth(3).unwrap_or_default();
        let users = world.users.rows.iter();
        let members = users.filter(|user| world.role(project, &user.username) > Role::None);
        // Every account also has a private commit email.
        let emails = members.flat_map(|user| {
            [user.email.clone(), format!("{}-{}@users.noreply.{host}", user.id, user.username)]
        });
        git.args(["-c", concat!("core.hooksPath=", env!("CARGO_MANIFEST_DIR"), "/hooks")]);
        git.env("MEMBER_EMAILS", emails.collect::<Vec<_>>().join("\n"));
    }
    git
}
