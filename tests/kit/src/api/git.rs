//! Git's smart HTTP protocol, answered by git itself.

use std::io::Write;
use std::process::{Command, Stdio};

use base64::prelude::{BASE64_STANDARD, Engine};

use super::auth;
use super::call::{Answer, no_route};
use crate::handles::Shared;
use crate::net::message::{Request, Response};
use crate::repo::git_command;
use crate::world::World;
use crate::world::records::Token;
use crate::world::settings::Role;

/// What `upload-pack` offers in protocol version 2, which takes no process to say.
const CAPABILITIES: [&str; 5] = [
    "version 2",
    "agent=git/stand-in",
    "ls-refs=unborn",
    "fetch=shallow wait-for-done filter",
    "object-format=sha1",
];

pub fn answer(shared: &Shared, request: &Request, path: &str, route: &str) -> Answer {
    let advertise = route == "info/refs";
    let service = if advertise { request.query.trim_start_matches("service=") } else { route };
    let pushing = match service {
        "git-upload-pack" => false,
        "git-receive-pack" => true,
        _ => return Err(no_route()),
    };
    let (project, token) = shared.with(|world| admit(world, request, path, pushing))?;
    let version_2 = request.header("git-protocol").is_some_and(|value| value.contains("version=2"));
    let git = || git_command(&shared.with(|world| world.git_dir(project)));
    let body = match token {
        _ if advertise && version_2 && !pushing => {
            CAPABILITIES.map(packet).concat().into_bytes().into_iter().chain(*b"0000").collect()
        }
        _ if advertise => {
            let header = packet(&format!("# service={service}")) + "0000";
            [header.into_bytes(), run(git(), service, request, &["--advertise-refs"])].concat()
        }
        // Under the lock, so that the refs in memory and on disk cannot part.
        Some(token) if pushing => shared.change(|world| {
            let report = run(git_with_push_rules(world, project), service, request, &[]);
            world.absorb_push(project, &token.user);
            report
        }),
        _ => run(git(), service, request, &[]),
    };
    let kind = if advertise { "advertisement" } else { "result" };
    Ok(Response::new(200, &format!("application/x-{service}-{kind}"), body))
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
    let Some(header) = request.header("authorization") else {
        let public = project.filter(|project| project.settings.public && !pushing);
        return public.map(|project| (project.id, None)).ok_or_else(denied);
    };
    let pair =
        header.strip_prefix("Basic ").and_then(|encoded| BASE64_STANDARD.decode(encoded).ok());
    let pair = pair.and_then(|bytes| String::from_utf8(bytes).ok()).unwrap_or_default();
    let (login, secret) = pair.split_once(':').ok_or_else(denied)?;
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

fn packet(line: &str) -> String {
    format!("{:04x}{line}\n", line.len() + 5)
}

fn run(mut git: Command, service: &str, request: &Request, flags: &[&str]) -> Vec<u8> {
    let mut git = git
        .args([service.trim_start_matches("git-"), "--stateless-rpc"])
        .args(flags)
        .arg(".")
        .env("GIT_PROTOCOL", request.header("git-protocol").unwrap_or_default())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .expect("git starts");
    let mut input = git.stdin.take().expect("it is piped");
    std::thread::scope(|scope| {
        // If git stops reading, its answer says why.
        scope.spawn(move || input.write_all(&request.body).ok());
        git.wait_with_output().expect("git ends").stdout
    })
}
